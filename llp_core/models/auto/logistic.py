"""Multinomial logistic regression that learns from bag shares."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from llp_core.models.mixture import MixtureObjective, softmax_of_rows

ITERATIONS = 15
DOUBT = 0.1
TYPICAL_CURVATURE = 0.1
STRAY_CELLS = 0.3


class Round(NamedTuple):
    """One fit in a series, each of which starts from the last: cautious at first, then bolder.

    variance : of the logits, under the prior
    decisiveness : see `MixtureObjective`
    counting : the weight of the batch averager's loss. It uses the fact that a bag's shares were counted on
        these very cells, which helps with many distinct classes and misleads where classes overlap.
    """

    variance: float
    decisiveness: float
    counting: float = 0


def fit_logistic(
    basis: np.ndarray,
    priors: np.ndarray,
    settings: Round,
    *,
    relevance: np.ndarray,
    basis_variances: np.ndarray,
    start: np.ndarray,
) -> np.ndarray:
    """(classes, columns) slopes on a centred `basis` (cells, columns).

    A column's slopes have a Gaussian prior, with variance `settings.variance * relevance`.
    """
    n_classes, n_cells = priors.shape
    mixture = MixtureObjective(priors, pull=1, doubt=DOUBT, decisiveness=settings.decisiveness)
    counts = CountObjective(priors, settings.counting)
    # The last column is the bias, which has no penalty.
    penalties = np.append(1 / (settings.variance * relevance), 0)
    # In these units the loss curves about equally in every direction, so a few iterations suffice.
    units = 1 / np.sqrt(np.append(basis_variances, 1) * n_cells * TYPICAL_CURVATURE / n_classes + penalties)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slopes = parameters.reshape(n_classes, -1) * units
        scores = _times(slopes[:, :-1], basis.T) + slopes[:, -1:].astype(np.float32)
        value, by_score = mixture(scores)
        if settings.counting:
            miscount, by_score_too = counts(scores + np.log(mixture.pooled))
            value, by_score = value + miscount, by_score + by_score_too
        gradient = np.column_stack([_times(by_score, basis), by_score.sum(axis=1)]) + slopes * penalties
        return value + (slopes**2 * penalties).sum() / 2, (gradient * units).ravel()

    first = np.column_stack([start, np.zeros(n_classes)]) / units
    options = {"maxiter": ITERATIONS, "maxcor": 5, "ftol": 1e-5}
    best = minimize(loss, first.ravel(), jac=True, method="L-BFGS-B", options=options).x
    return (best.reshape(n_classes, -1) * units)[:, :-1].astype(np.float32)


class CountObjective:
    """The divergence of expected from given class counts, where cells with equal priors count as one bag."""

    def __init__(self, priors: np.ndarray, weight: float) -> None:
        fingerprints = (priors * np.exp(np.linspace(0, 1, len(priors)))[:, None]).sum(axis=0)
        self.bags, self.weight = np.unique(fingerprints, return_inverse=True)[1], weight
        self.given = self._counts(priors)

    def __call__(self, logits: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = softmax_of_rows(logits)
        ratios = self.given / self._counts(probabilities)
        gains = probabilities * (self.weight * ratios).astype(np.float32).take(self.bags, axis=1)
        loss = self.weight * float((self.given * np.log(ratios)).sum())
        return loss, probabilities * gains.sum(axis=0) - gains

    def _counts(self, probabilities: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(self.bags, row) for row in probabilities]) + STRAY_CELLS


def _times(by_class: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`by_class @ matrix`. Two classes mirror each other, and one vector product is several times faster."""
    by_class = by_class.astype(np.float32)
    if len(by_class) > 2:
        return by_class @ matrix
    second = by_class[1] @ matrix
    return np.stack([-second, second])
