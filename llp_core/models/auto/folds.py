"""Which cells `auto` holds out to judge its learners."""

import numpy as np

from llp_core.models.auto.learner import centred
from llp_core.models.training_set import UNKNOWN

FOLDS = 5
ENOUGH_HELD_OUT = 5_000
ENOUGH_INFORMATION = 0.1
BAGS_PER_CLASS = 8


def held_out_folds(
    bags: np.ndarray, proportions: np.ndarray, priors: np.ndarray, usable: np.ndarray
) -> list[np.ndarray]:
    """The `usable` rows of each fold; on a large plate, only as many folds as are needed.

    Whole bags are held out where the others can do without them, since holding out cells hides well effects.
    """
    folds = _dealt(np.lexsort((priors.argmax(axis=0), bags)))
    if len(proportions) >= BAGS_PER_CLASS * len(priors):
        main_contrast = np.linalg.svd(proportions - proportions.mean(axis=0), full_matrices=False)[0][:, 0]
        by_bag = np.where(bags == UNKNOWN, folds, _dealt(np.argsort(main_contrast, kind="stable"))[bags])
        if _information(priors, by_bag).max() <= 1 / 2:
            folds = by_bag
    sizes = np.bincount(folds[usable], minlength=FOLDS)
    informed = _information(priors[:, usable], folds[usable]).cumsum(axis=1).min(axis=0) >= ENOUGH_INFORMATION
    needed = FOLDS + 1 - np.count_nonzero(informed & (sizes.cumsum() >= ENOUGH_HELD_OUT))
    return [np.flatnonzero(usable & (folds == fold)) for fold in np.flatnonzero(sizes[:needed])]


def _information(priors: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """(classes, folds): each fold's part of the variance of each class's share."""
    sums = np.array([np.bincount(folds, row**2 + 1e-12, FOLDS) for row in centred(priors)])
    return sums / sums.sum(axis=1, keepdims=True)


def _dealt(order: np.ndarray) -> np.ndarray:
    """Deal in `order`, to and fro, so that every fold gets its part of both ends."""
    turns = np.argsort(order) % (2 * FOLDS)
    return np.minimum(turns, 2 * FOLDS - 1 - turns)
