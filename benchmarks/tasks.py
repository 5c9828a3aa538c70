"""The real benchmark tasks, read in place from a folder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

N_FOLDS = 5
TEST = -1
UNUSED = -2


@dataclass(frozen=True)
class Split:
    """Training cells in bags with their true shares, and test cells."""

    X: np.ndarray
    y: np.ndarray
    bags: np.ndarray
    proportions: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


@dataclass(frozen=True)
class Task:
    name: str
    X: np.ndarray
    y: np.ndarray
    folds: np.ndarray

    @property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1

    def split(self, assignment: np.ndarray) -> Split:
        """`assignment` gives each cell's bag, -1 for a test cell and -2 for an unused one."""
        training, test = assignment >= 0, assignment == TEST
        bags, y = np.unique(assignment[training], return_inverse=True)[1], self.y[training]
        counts = np.zeros((bags.max() + 1, self.n_classes))
        np.add.at(counts, (bags, y), 1)
        shares = counts / counts.sum(axis=1, keepdims=True)
        return Split(self.X[training], y, bags, shares, self.X[test], self.y[test])

    def frozen_splits(self) -> list[Split]:
        return [self.split(assignment) for assignment in self.folds.T]


def load_tasks(folder: Path) -> dict[str, Task]:
    fold_columns = [f"fold{fold}" for fold in range(N_FOLDS)]
    tasks = {}
    for path in sorted(folder.glob("*.parquet")):
        table = pd.read_parquet(path)
        X = table.drop(columns=["label", *fold_columns]).to_numpy(dtype=float)
        y = np.unique(table["label"], return_inverse=True)[1]
        tasks[path.stem] = Task(path.stem, X, y, table[fold_columns].to_numpy(dtype=int))
    return tasks
