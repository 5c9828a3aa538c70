import numpy as np
import pytest

from llp_core.models.base import ProportionModel


class QuickModel(ProportionModel):
    """Linear discriminant analysis with class means inferred from the shares; it fits in a millisecond."""

    def __init__(self, tolerance=0.05, random_state=0):
        self.tolerance = tolerance
        self.random_state = random_state

    def _fit(self, data, rng, on_progress):
        priors, features = data.cell_priors, data.features.astype(float)
        means = np.linalg.solve(priors.T @ priors + np.eye(data.n_classes), priors.T @ features)
        pooled = priors.mean(axis=0)
        within = (features.T @ features) / len(features) - (means.T * pooled) @ means
        sizes, axes = np.linalg.eigh(within)
        slopes = (axes / np.maximum(sizes, 0.2)) @ axes.T @ means.T
        return {"slopes": slopes, "biases": np.log(pooled + 1e-6) - (means.T * slopes).sum(axis=0) / 2}

    def _logits(self, features):
        return features @ self.weights_["slopes"] + self.weights_["biases"]


@pytest.fixture(scope="session")
def quick_model():
    return QuickModel
