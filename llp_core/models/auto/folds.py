"""Which cells `auto` holds out to judge its learners."""

import numpy as np

from llp_core.models.training_set import UNKNOWN

FOLDS = 5
ENOUGH_HELD_OUT = 5_000
BAGS_PER_CLASS = 8


def held_out_folds(
    bags: np.ndarray, proportions: np.ndarray, priors: np.ndarray, usable: np.ndarray
) -> list[np.ndarray]:
    """The `usable` rows of each fold; on a large plate, only as many folds as are needed.

    Whole bags are held out where the others can do without them, since holding out cells hides well effects.
    """
    folds = _dealt(np.lexsort((priors.argmax(axis=0), bags)))
    in_bag = bags != UNKNOWN
    if len(proportions) >= BAGS_PER_CLASS * len(priors):
        deviations = proportions - proportions.mean(axis=0)
        main_contrast = np.linalg.svd(deviations, full_matrices=False)[0][:, 0]
        by_bag = _dealt(np.argsort(main_contrast, kind="stable"))[bags[in_bag]]
        information = (deviations**2)[bags[in_bag]]
        if all(
            (information[by_bag == fold].sum(axis=0) <= information.sum(axis=0) / 2).all()
            for fold in range(FOLDS)
        ):
            folds[in_bag] = by_bag
    folds[~usable] = FOLDS
    needed = np.searchsorted(np.cumsum(np.bincount(folds[usable])), ENOUGH_HELD_OUT) + 1
    return [np.flatnonzero(folds == fold) for fold in np.unique(folds[usable])[:needed]]


def _dealt(order: np.ndarray) -> np.ndarray:
    """Deal in `order`, to and fro, so that every fold gets its part of both ends."""
    turns = np.argsort(order) % (2 * FOLDS)
    return np.minimum(turns, 2 * FOLDS - 1 - turns)
