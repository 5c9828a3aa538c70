"""Extremely randomised trees, grown on the other learners' soft labels and stored as plain arrays."""

import numpy as np

from llp_core.models.auto.learner import agreement
from llp_core.models.base import Weights

TREES = 60
DEPTH = 14
LEAF_CELLS = 3
MAX_FEATURES = 40
FLOOR = 0.02


def fit_forest(
    features: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> tuple[Weights, np.ndarray]:
    """The forest for soft `labels` (classes, cells), and each cell's scores by the trees without it."""
    from sklearn.tree import ExtraTreeRegressor

    n_cells, pooled = len(features), labels.mean(axis=1, keepdims=True)
    columns = np.argsort(-agreement(features, labels / np.sqrt(pooled + 1e-3)))[:MAX_FEATURES]
    cells = np.ascontiguousarray(features[:, columns])
    tried = min(0.5, 2 / len(columns) ** 0.5)
    totals, votes = pooled.T.repeat(n_cells, axis=0), np.ones((n_cells, 1))
    trees = []
    for seed in rng.integers(2**31, size=TREES):
        draws = np.bincount(rng.integers(n_cells, size=n_cells), minlength=n_cells)
        grower = ExtraTreeRegressor(
            max_depth=DEPTH, min_samples_leaf=LEAF_CELLS, max_features=tried, random_state=seed
        )
        trees.append(grower.fit(cells, labels.T, sample_weight=draws).tree_)
        totals[draws == 0] += trees[-1].predict(cells[draws == 0])[:, :, 0]
        votes[draws == 0] += 1
    return _as_arrays(trees, columns), np.log(totals / votes + FLOOR).T.astype(np.float32)


def forest_scores(weights: Weights, features: np.ndarray) -> np.ndarray:
    """(classes, cells)."""
    values, starts = features.ravel(), np.arange(len(features)) * features.shape[1]
    columns, thresholds, children = weights["columns"], weights["thresholds"], weights["children"].ravel()
    totals = np.zeros((len(features), weights["shares"].shape[1]), dtype=np.float32)
    for root in weights["roots"]:
        nodes = np.full(len(features), root)
        for _ in range(DEPTH):
            nodes = children.take(
                2 * nodes + (values.take(starts + columns.take(nodes)) > thresholds.take(nodes))
            )
        totals += weights["shares"].take(nodes, axis=0)
    return np.log(totals / len(weights["roots"]) + FLOOR).T


def _as_arrays(trees: list, columns: np.ndarray) -> Weights:
    """All nodes in one numbering, in which a leaf is its own child."""
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum(sizes) - sizes
    children = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
    own = np.arange(len(children))[:, None]
    return {
        "roots": roots,
        "children": np.where(children < 0, own, children + np.repeat(roots, sizes)[:, None]),
        "columns": columns[np.concatenate([tree.feature for tree in trees]).clip(0)],
        "thresholds": np.concatenate([tree.threshold for tree in trees]).astype(np.float32),
        "shares": np.vstack([tree.value[:, :, 0] for tree in trees]).astype(np.float32),
    }
