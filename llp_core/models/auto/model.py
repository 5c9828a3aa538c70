"""A ridge regression of bag shares on features, calibrated on leave-one-out scores."""

import numpy as np

from llp_core.models.base import ProportionModel, Weights
from llp_core.models.matching import DEFAULT_TOLERANCE
from llp_core.models.mixture import fit_calibration
from llp_core.models.training_set import TrainingSet
from llp_core.progress import OnProgress, Progress


class AutoModel(ProportionModel):
    """The default model."""

    def __init__(self, tolerance: float = DEFAULT_TOLERANCE, random_state: int | None = None) -> None:
        self.tolerance = tolerance
        self.random_state = random_state

    def _fit(self, data: TrainingSet, rng: np.random.Generator, on_progress: OnProgress) -> Weights:
        priors, centre = data.cell_priors, data.features.mean(axis=0)
        features, centred = (data.features - centre).astype(float), priors - priors.mean(axis=0)
        n_cells, n_features = features.shape
        targets = centred @ np.linalg.inv(centred.T @ centred / n_cells + 1e-3 * np.eye(data.n_classes))
        solver = np.linalg.solve(
            features.T @ features + 20 * n_features**0.5 * np.eye(n_features), features.T
        )
        slopes, leverage = solver @ targets, (features * solver.T).sum(axis=1, keepdims=True)
        held_out = (features @ slopes - leverage * targets) / (1 - leverage)
        scale, biases = fit_calibration(held_out, priors)
        on_progress(Progress(0.9, "Calibrating", {"Sharpness": scale}))
        return {"slopes": (scale * slopes).astype(np.float32), "biases": biases - scale * centre @ slopes}

    def _logits(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights_["slopes"] + self.weights_["biases"]
