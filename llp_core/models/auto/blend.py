"""Weighing the learners by their scores on held-out cells."""

import numpy as np

from llp_core.models.mixture import fit_blend, mixture_loss, softmax_of_rows

SMALLEST_PART = 0.04
CELLS_TO_SPOT_REDUNDANCY = 5_000
WORTH_ITS_TIME = 3e-4


def weigh(scores: np.ndarray, priors: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """A weight for each learner's calibrated `scores`; 0 for one that is not worth the time it takes.

    scores : (learners, classes, cells), the slowest learner last
    priors : (classes, cells)
    """

    def fitted(kept: np.ndarray) -> tuple[np.ndarray, float]:
        weights = np.zeros(len(scores), dtype=np.float32)
        weights[kept], biases = fit_blend(scores[kept], priors, trust[kept] / trust[kept].sum())
        return weights, held_out_loss(np.tensordot(weights, scores, 1) + biases[:, None], priors)

    weights, loss = fitted(np.ones(len(scores), dtype=bool))
    weights, loss = fitted(influence(weights, scores) >= SMALLEST_PART)
    if priors.shape[1] > CELLS_TO_SPOT_REDUNDANCY:
        for learner in np.flatnonzero(weights)[::-1]:
            others = (weights > 0) & (np.arange(len(weights)) != learner)
            if others.any() and (leaner := fitted(others))[1] < loss + WORTH_ITS_TIME:
                weights = leaner[0]
    return weights


def influence(weights: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each learner's part in the blend. A useless one keeps its prior weight, but its scores are flat."""
    sizes = weights * (scores - scores.mean(axis=1, keepdims=True)).std(axis=2).mean(axis=1) + 1e-12
    return sizes / sizes.sum()


def held_out_loss(evidence: np.ndarray, priors: np.ndarray) -> float:
    """The mean mixture loss of log likelihood ratios; both are (classes, cells)."""
    probabilities = softmax_of_rows(evidence + np.log(priors.mean(axis=1, keepdims=True)))
    return float(mixture_loss(probabilities.T, priors.T).mean())
