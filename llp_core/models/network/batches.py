"""Dynamic batches (the thesis's algorithm 2): each step sees one bag, or one piece of a large bag."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from llp_core.models.training_set import UNKNOWN, TrainingSet

MAX_CELLS_PER_EPOCH = 10_000
MIN_CELLS_PER_STEP = 32
LABELLED_PER_STEP = 64
MIN_LABELLED_STEPS = 8


class Epoch(NamedTuple):
    """Steps made of groups of cells: a bag, a piece of one, or a labelled cell as a bag of one.

    rows : (visits,), rows of the training set, step by step
    groups : (visits,), ascending from 0
    targets : (groups, classes), each group's shares times its weight in its step
    starts : (steps + 1,), where each step begins in `rows`
    """

    rows: np.ndarray
    groups: np.ndarray
    targets: np.ndarray
    starts: np.ndarray

    @property
    def entropy(self) -> float:
        """The least cross-entropy that a step can reach, on average; the excess is the KL divergence."""
        shares = self.targets / self.targets.sum(axis=1, keepdims=True)
        return float(-xlogy(self.targets, shares).sum() / (len(self.starts) - 1))


class Batches:
    """Deals the training set into epochs. On a large plate an epoch is a fresh draw of its bags."""

    def __init__(self, data: TrainingSet, limit: int, reshuffle: bool = True) -> None:
        self._data, self._reshuffle = data, reshuffle
        self._labelled = np.flatnonzero(data.labels != UNKNOWN)
        self._bags = [
            (bag, rows, -(-len(rows) // limit))
            for bag, rows in enumerate(_rows_by_bag(data.bags, len(data.proportions)))
        ]

    def epoch(self, rng: np.random.Generator) -> Epoch:
        pieces, shares = self._pieces(rng)
        sizes = np.array([len(piece) for piece in pieces], dtype=int)
        # Bags of a few cells share a step, which would otherwise be all overhead.
        steps = np.unique((np.cumsum(sizes) - sizes) // MIN_CELLS_PER_STEP, return_inverse=True)[1]
        targets = shares * (sizes / np.bincount(steps, sizes)[steps])[:, None]
        rows = np.concatenate([np.empty(0, int), *pieces])

        if len(self._labelled):
            per_step = min(len(self._labelled), LABELLED_PER_STEP)
            needed = -(-min(len(self._labelled), MAX_CELLS_PER_EPOCH) // per_step)
            n_steps = max(needed, MIN_LABELLED_STEPS, steps.max(initial=0) + 1)
            labelled = np.resize(rng.permutation(self._labelled), n_steps * per_step)
            rows, sizes = np.r_[rows, labelled], np.r_[sizes, np.ones_like(labelled)]
            steps = np.r_[steps, np.arange(len(labelled)) // per_step]
            targets = np.vstack([targets, np.eye(shares.shape[1])[self._data.labels[labelled]] / per_step])

        order = np.argsort(steps, kind="stable")
        return Epoch(
            rows=rows[np.argsort(np.repeat(steps, sizes), kind="stable")].astype(np.int32),
            groups=np.repeat(np.arange(len(order), dtype=np.int32), sizes[order]),
            targets=targets[order].astype(np.float32),
            starts=np.r_[0, np.cumsum(np.bincount(steps, sizes))].astype(np.int32),
        )

    def _pieces(self, rng: np.random.Generator) -> tuple[list[np.ndarray], np.ndarray]:
        pieces = []
        for bag, rows, n_pieces in self._bags:
            dealt = rng.permutation(rows) if self._reshuffle else rows
            pieces += [
                (bag, piece) for piece in (np.array_split(dealt, n_pieces) if n_pieces > 1 else [dealt])
            ]
        chosen, n_cells = [], 0
        for index in rng.permutation(len(pieces)):
            if n_cells >= MAX_CELLS_PER_EPOCH:
                break
            chosen.append(pieces[index])
            n_cells += len(pieces[index][1])
        return [rows for _, rows in chosen], self._data.proportions[[bag for bag, _ in chosen]]


def _rows_by_bag(bags: np.ndarray, n_bags: int) -> list[np.ndarray]:
    order = np.argsort(bags, kind="stable")
    return np.split(order, np.searchsorted(bags[order], np.arange(n_bags)))[1:]
