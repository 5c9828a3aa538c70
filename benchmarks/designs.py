"""Bags drawn afresh from a task's real cells: a sound plate, and the ways real plates are spoiled."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.tasks import TEST, UNUSED, Split, Task

TEST_SHARE = 0.25
CELLS_PER_WELL = 50
FEWEST_WELLS, MOST_WELLS = 12, 24
WELL_EFFECT = 0.3
RARE_SHARE = 0.02


def sound(task: Task, rng: np.random.Generator) -> Split:
    """12 to 24 wells, whose shares are spread evenly over all that are possible."""
    return task.split(_assign(task, rng))


def well_effects(task: Task, rng: np.random.Generator) -> Split:
    """Each well shifts each feature by a draw with 0.3 of its spread. Test cells lie in new wells."""
    split = sound(task, rng)
    shifts = rng.normal(size=(2, MOST_WELLS, task.X.shape[1])) * WELL_EFFECT * np.nanstd(task.X, axis=0)
    test_wells = rng.integers(MOST_WELLS, size=len(split.X_test))
    return replace(split, X=split.X + shifts[0, split.bags], X_test=split.X_test + shifts[1, test_wells])


def wrong_shares(task: Task, rng: np.random.Generator, error: float) -> Split:
    """In each well, `error` of the cells are credited to a class that they are not in."""
    split = sound(task, rng)
    proportions = split.proportions.copy()
    for shares in proportions:
        loser = rng.choice(np.flatnonzero(shares >= error))
        shares[loser] -= error
        shares[(loser + rng.integers(1, len(shares))) % len(shares)] += error
    return replace(split, proportions=proportions)


def rare_class(task: Task, rng: np.random.Generator) -> Split:
    """The last class is thinned to 2 % of the training cells; the test cells keep all of theirs."""
    assignment = _assign(task, rng)
    rare = np.flatnonzero((assignment >= 0) & (task.y == task.n_classes - 1))
    wanted = round((np.count_nonzero(assignment >= 0) - len(rare)) * RARE_SHARE / (1 - RARE_SHARE))
    assignment[rng.permutation(rare)[wanted:]] = UNUSED
    return task.split(assignment)


def unequal_wells(task: Task, rng: np.random.Generator) -> Split:
    """The largest well has about 200 times the cells of the smallest."""
    return task.split(_assign(task, rng, size_ratio=200))


def pure_controls(task: Task, rng: np.random.Generator) -> Split:
    """Two wells a class, which hold that class alone."""
    wells = 2 * task.y + rng.integers(2, size=len(task.y))
    return task.split(np.where(rng.random(len(task.y)) < TEST_SHARE, TEST, wells))


def _assign(task: Task, rng: np.random.Generator, size_ratio: float = 1) -> np.ndarray:
    assignment = np.where(rng.random(len(task.y)) < TEST_SHARE, TEST, 0)
    n_wells = int(np.clip(len(task.y) // CELLS_PER_WELL, FEWEST_WELLS, MOST_WELLS))
    pull = rng.dirichlet(np.ones(task.n_classes), n_wells) * np.geomspace(1, size_ratio, n_wells)[:, None]
    for label, weights in enumerate(pull.T):
        cells = np.flatnonzero((assignment != TEST) & (task.y == label))
        assignment[cells] = rng.choice(n_wells, len(cells), p=weights / weights.sum())
    return assignment


DESIGNS: dict[str, Callable[[Task, np.random.Generator], Split]] = {
    "sound": sound,
    "well effects": well_effects,
    "shares wrong by 5": partial(wrong_shares, error=0.05),
    "shares wrong by 10": partial(wrong_shares, error=0.10),
    "rare class": rare_class,
    "unequal wells": unequal_wells,
    "pure controls": pure_controls,
}
