"""What the learners inside `auto` share. Scores and priors have classes in rows, which is far faster."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from scipy.linalg import eigh

from llp_core.models.base import Weights

NEGLIGIBLE_VARIANCE = 1e-5


class Learner(ABC):
    """Is built from the features alone, once, and then fitted for each fold.

    TITLE : what users see while it trains
    TRUST : its part in the blend, relative to the others, until held-out cells say otherwise
    MAX_CELLS : how many cells it is given at most
    HUNGRY : whether, once it proves useful, it is worth training again on every sampled cell
    """

    TITLE: ClassVar[str]
    TRUST: ClassVar[float] = 1
    MAX_CELLS: ClassVar[int]
    HUNGRY: ClassVar[bool] = False

    @abstractmethod
    def __init__(self, features: np.ndarray) -> None:
        """`features` (cells, features) are centred and in random order."""

    @abstractmethod
    def fit(self, priors: np.ndarray) -> Weights:
        """`priors` (classes, cells) is what is known of each cell: the pooled shares if it is held out."""

    @staticmethod
    @abstractmethod
    def scores(weights: Weights, features: np.ndarray) -> np.ndarray:
        """(classes, cells): the evidence for each class, as a log likelihood ratio up to scale and bias."""


def principal_axes(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit axes (columns, axes) of centred cells and the variance along each, largest first; never none."""
    n_rows, n_columns = cells.shape
    wide = n_columns > n_rows
    variances, axes = eigh((cells @ cells.T if wide else cells.T @ cells) / n_rows, driver="evd")
    variances = np.maximum(variances[::-1], 1e-12)
    kept = max(1, np.count_nonzero(variances > max(variances[0] * NEGLIGIBLE_VARIANCE, 1e-9)))
    variances, axes = variances[:kept], np.ascontiguousarray(axes[:, ::-1][:, :kept])
    return (cells.T @ axes / np.sqrt(variances * n_rows) if wide else axes), variances


def squared_distances(cells: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """(cells, landmarks)."""
    distances = cells @ (-2 * landmarks.T)
    distances += np.einsum("ij,ij->i", cells, cells)[:, None]
    distances += np.einsum("ij,ij->i", landmarks, landmarks)
    return distances


def centred(priors: np.ndarray) -> np.ndarray:
    return priors - priors.mean(axis=1, keepdims=True)


def agreement(features: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """How closely each feature's level or spread follows `targets` (classes, cells), up to a factor."""
    level, spread = (
        ((centred(targets) @ columns) ** 2).sum(axis=0) / (columns.var(axis=0) + 1e-3)
        for columns in (features, features**2)
    )
    return level + spread / 2
