"""Labelling a cell with the help of its bag's known shares."""

import numpy as np
from scipy.special import softmax

from llp_core.models.training_set import in_known_bag

DEFAULT_TOLERANCE = 0.05
MAX_SHIFT = 6.0


def bag_means(values: np.ndarray, bags: np.ndarray, n_bags: int) -> np.ndarray:
    """(bags, columns): the mean of each column in each bag, NaN where a bag is empty. Bag -1 is skipped."""
    sums = np.column_stack([np.bincount(bags + 1, column, n_bags + 1)[1:] for column in values.T])
    with np.errstate(invalid="ignore"):
        return sums / np.bincount(bags + 1, minlength=n_bags + 1)[1:, None]


def match_shares(
    probabilities: np.ndarray, bags: np.ndarray, proportions: np.ndarray, tolerance: float | np.ndarray
) -> np.ndarray:
    """Shift each known bag's logits until its mean probabilities are within `tolerance` of its shares.

    `tolerance` is one number, or one a bag. The shift is bounded, so strong evidence overrules a 0 or a 1.
    """
    known = in_known_bag(bags, proportions)
    logits, members = np.log(probabilities[known] + 1e-12), bags[known]
    slack = np.broadcast_to(tolerance, len(proportions))[:, None] / 2
    start = bag_means(probabilities[known], members, len(proportions))
    target = np.clip(start, proportions - slack, proportions + slack) + 1e-9
    shift = np.zeros_like(proportions)
    for _ in range(50):
        means = bag_means(softmax(logits + shift[members], axis=1), members, len(proportions))
        shift = np.clip(shift + np.log(target / (means + 1e-9)), -MAX_SHIFT / 2, MAX_SHIFT / 2)
    matched = probabilities.copy()
    matched[known] = softmax(logits + shift[members], axis=1)
    return matched
