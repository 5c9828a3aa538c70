"""Linear discriminant analysis by expectation-maximisation, for classes that form clouds of their own."""

import numpy as np

from llp_core.models.auto.learner import Learner, centred, principal_axes
from llp_core.models.base import Weights
from llp_core.models.mixture import fit_blend, softmax_of_rows

ROUNDS = 5
RIDGE = 0.003


class Discriminant(Learner):
    """Each round regresses soft labels on the features, and relabels each cell by a fit that left it out.

    Without leaving the cell out, a wide table would only hand every cell its own guess back.
    """

    TITLE = "Clouds of cells"
    MAX_CELLS = 60_000

    def __init__(self, features: np.ndarray) -> None:
        self.axes, variances = principal_axes(features)
        self.components = features @ self.axes
        self.gains = 1 / (variances + RIDGE * variances.sum()) / len(features)
        self.leverages = np.minimum(
            np.einsum("ij,ij,j->i", self.components, self.components, self.gains), 0.99
        )

    def fit(self, priors: np.ndarray) -> Weights:
        slopes, scores = self._regress(priors)
        for _ in range(ROUNDS - 1):
            scale, biases = fit_blend(scores[None], priors)
            labels = softmax_of_rows(scale * scores + biases[:, None] + np.log(priors))
            for _ in range(3):
                labels *= priors.sum(axis=1, keepdims=True) / (labels.sum(axis=1, keepdims=True) + 1e-9)
                labels /= labels.sum(axis=0)
            slopes, scores = self._regress(labels)
            rotation = _discriminant_rotation(scores, labels)
            slopes, scores = rotation @ slopes, rotation @ scores
        return {"slopes": slopes @ self.axes.T}

    @staticmethod
    def scores(weights: Weights, features: np.ndarray) -> np.ndarray:
        return weights["slopes"] @ features.T

    def _regress(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Slopes, and leave-one-out scores."""
        roots = np.sqrt(labels.mean(axis=1, keepdims=True)) + 1e-3
        targets = centred(labels) / roots
        # Classes that rise and fall together from bag to bag must be told apart by what little differs.
        targets = _steady_inverse(targets @ targets.T / labels.shape[1], 0.7) @ targets / roots
        slopes = targets @ self.components * self.gains
        return slopes, (slopes @ self.components.T - self.leverages * targets) / (1 - self.leverages)


def _discriminant_rotation(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Turns regression scores, in which a middle class is masked by its neighbours, into discriminants."""
    scores, sizes = centred(scores), labels.sum(axis=1, keepdims=True) + 1e-6
    means = labels @ scores.T / sizes
    within = (scores @ scores.T - means.T @ (means * sizes)) / scores.shape[1]
    return means @ _steady_inverse(within, 0.2)


def _steady_inverse(covariance: np.ndarray, ridge: float) -> np.ndarray:
    lift = ridge * abs(np.trace(covariance)) / len(covariance) + 1e-9
    return np.linalg.inv(covariance + lift * np.eye(len(covariance))).astype(np.float32)
