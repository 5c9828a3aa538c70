"""Sums of simple curves, one a feature, in which the features that matter earn the weight."""

from typing import ClassVar

import numpy as np

from llp_core.matrix import row_chunks
from llp_core.models.auto.learner import Learner, centred
from llp_core.models.auto.logistic import Round, fit_logistic
from llp_core.models.base import Weights

CELLS_FOR_MOMENTS = 5_000
RAMP_HALF_WIDTH = 2 / 3


class Additive(Learner):
    """A term is a feature clipped to a stretch of its range; the first stretch is the whole range.

    The prior variance of the logits is shared among the terms: first by how closely each follows the bag
    shares, and in each later round by the size of its slopes.

    RAMPS : the quantiles at which the other stretches lie
    """

    TITLE = "Telling features"
    TRUST = 4
    MAX_CELLS = 10_000
    MAX_TERMS: ClassVar[int] = 500
    RAMPS: ClassVar[tuple[float, ...]] = (0.2, 0.5, 0.8)
    ROUNDS: ClassVar[tuple[Round, ...]] = (Round(1.5, 0.1), Round(1.5, 0.1))

    def __init__(self, features: np.ndarray) -> None:
        self.features = features
        sample = features[:CELLS_FOR_MOMENTS]
        middles = np.sort(sample, axis=0)[(np.array(self.RAMPS) * len(sample)).astype(int)]
        whole = np.full((1, features.shape[1]), np.inf, dtype=np.float32)
        self.lows = np.vstack([-whole, middles - RAMP_HALF_WIDTH])
        self.highs = np.vstack([whole, middles + RAMP_HALF_WIDTH])
        spreads = [
            sample.clip(low, high).std(axis=0) for low, high in zip(self.lows, self.highs, strict=True)
        ]
        self.spreads = np.concatenate(spreads) + 0.01

    def fit(self, priors: np.ndarray) -> Weights:
        relevance = self._agreement(centred(priors))
        terms = np.sort(np.argsort(-relevance, kind="stable")[: self.MAX_TERMS])
        weights = {
            "columns": terms % self.features.shape[1],
            "lows": self.lows.ravel()[terms],
            "highs": self.highs.ravel()[terms],
        }
        basis = _terms(weights, self.features)
        basis -= basis.mean(axis=0)
        basis /= self.spreads[terms]
        relevance, slopes = relevance[terms] + 1e-12, np.zeros((len(priors), len(terms)))
        for settings in self.ROUNDS:
            parts = relevance / relevance.sum() + 1e-7
            slopes = fit_logistic(
                basis, priors, settings, relevance=parts, basis_variances=np.ones_like(parts), start=slopes
            )
            relevance = np.linalg.norm(slopes, axis=0) + 1e-12
        return {**weights, "slopes": slopes / self.spreads[terms]}

    @staticmethod
    def scores(weights: Weights, features: np.ndarray) -> np.ndarray:
        return weights["slopes"] @ _terms(weights, features).T

    def _agreement(self, targets: np.ndarray) -> np.ndarray:
        """Each term's squared correlation with the priors, averaged over the classes, up to a factor."""
        targets = targets / (np.linalg.norm(targets, axis=1, keepdims=True) + 1e-3)
        stretches = list(zip(self.lows, self.highs, strict=True))
        products = sum(
            np.hstack([targets[:, rows] @ self.features[rows].clip(low, high) for low, high in stretches])
            for rows in row_chunks(self.features)
        )
        return ((products / self.spreads) ** 2).mean(axis=0)


class SharpAdditive(Additive):
    """For classes that barely overlap, and for plates with cells enough to afford a looser prior."""

    TITLE = "Sharp boundaries"
    TRUST = 2
    MAX_CELLS = 50_000
    ROUNDS = (Round(1.5, 0.1), Round(2, 0.1), Round(5, 0.3, counting=2))


class SparseLinear(Additive):
    TITLE = "Straight boundaries"
    TRUST = 1
    MAX_CELLS = 120_000
    MAX_TERMS = 2_000
    RAMPS = ()
    ROUNDS = (Round(2, 0.1), Round(3, 0.3, counting=1))


def _terms(weights: Weights, features: np.ndarray) -> np.ndarray:
    terms = features.take(weights["columns"], axis=1)
    np.maximum(terms, weights["lows"], out=terms)
    return np.minimum(terms, weights["highs"], out=terms)
