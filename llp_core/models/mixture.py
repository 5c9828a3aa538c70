"""The mixture likelihood: a proper score for class probabilities that needs only proportions."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

TINY = 1e-12


def mixture_loss(probabilities: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Each cell's negative log likelihood; 0 is what knowing nothing scores, and lower is better.

    `priors` holds each cell's bag shares. Both have shape (cells, classes) and pool several bags.
    """
    return -np.log((probabilities * _enrichment(priors)).sum(axis=1) + TINY)


def fit_calibration(scores: np.ndarray, priors: np.ndarray) -> tuple[float, np.ndarray]:
    """The scale and biases under which `softmax(scale * scores + biases)` best explains the bags."""
    enrichment, pooled = _enrichment(priors), priors.mean(axis=0)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scale = np.exp(parameters[0])
        probabilities = softmax(scale * scores + parameters[1:], axis=1)
        joint = probabilities * enrichment
        likelihood = joint.sum(axis=1, keepdims=True) + TINY
        gradient = (probabilities - joint / likelihood) / len(scores)
        return -np.log(likelihood).mean(), np.r_[scale * (gradient * scores).sum(), gradient.sum(axis=0)]

    start = np.r_[0.0, np.zeros_like(pooled)]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(-3, 3)] + [(-10, 10)] * len(pooled)).x
    return float(np.exp(best[0])), best[1:]


def _enrichment(priors: np.ndarray) -> np.ndarray:
    return priors / np.maximum(priors.mean(axis=0), TINY)
