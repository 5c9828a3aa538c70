"""Whether cells of known class, left out of training, are ranked correctly."""

import numpy as np
import pandas as pd

from llp_core.evaluation.metrics import Z_95
from llp_core.evaluation.verdict import Check, Outcome
from llp_core.models.training_set import UNKNOWN

TITLE = "Labelled cells"
USEFUL_AUC = 0.7
USELESS_AUC = 0.6
PRECISE_ENOUGH = 0.1
MOST_CELLS = 100_000


def check_labels(held_out: np.ndarray, labels: np.ndarray, bags: np.ndarray, noun: str) -> Check | None:
    """None without labels. Cells of one bag are compared if possible: recognising bags is no help there."""
    rows = np.flatnonzero(labels != UNKNOWN)
    if len(rows) == 0:
        return None
    n_labelled, rows = len(rows), rows[:: 1 + len(rows) // MOST_CELLS]
    cells = [(held_out[rows, k], labels[rows] == k, bags[rows]) for k in np.unique(labels[rows])]
    more = f"Label some randomly drawn cells of every class, 30 or more of each, from several {noun}s."
    if len(cells) < 2:
        sentence = "All labelled cells are of one class, so they cannot test the model."
        return Check(title=TITLE, outcome="undecided", sentence=sentence, advice=more)

    auc, error = _pooled([_within_bags(*one_class) for one_class in cells])
    where = f" from the same {noun}" if len(np.unique(bags[rows])) > 1 else ""
    across = _pooled([_across_bags(*one_class) for one_class in cells])
    if error > max(PRECISE_ENOUGH, across[1]):
        (auc, error), where = across, ""
    outcome: Outcome = "undecided"
    reading, advice = "That is too weak to rely on.", "Add measurements in which the classes differ more."
    if auc >= USEFUL_AUC and auc - Z_95 * error > 0.5:
        outcome, reading, advice = "passed", "", ""
    elif auc + Z_95 * error < USELESS_AUC:
        outcome = "failed"
    elif auc + Z_95 * error >= USEFUL_AUC:
        reading, advice = f"These are too few cells, or from too few {noun}s, to be sure.", more
    sentence = (
        f"Among {n_labelled:,} labelled cells that the model had not seen, it put two cells of different "
        f"classes{where} in the right order {auc:.0%} of the time (chance is 50%). {reading}"
    )
    return Check(title=TITLE, outcome=outcome, sentence=sentence.strip(), advice=advice)


def _within_bags(scores: np.ndarray, positive: np.ndarray, bags: np.ndarray) -> tuple[float, float]:
    """The AUC over pairs of cells in one bag, and its variance under chance (van Elteren's test)."""
    _, bags, sizes = np.unique(bags, return_inverse=True, return_counts=True)
    positives = np.bincount(bags, positive)
    pairs = (positives * (sizes - positives) / (sizes + 1)).sum()
    if pairs == 0:
        return 0.5, np.inf
    ranks = pd.Series(scores).groupby(bags).rank().to_numpy() / (sizes[bags] + 1)
    return 0.5 + (ranks[positive] - 0.5).sum() / pairs, 1 / (12 * pairs)


def _across_bags(scores: np.ndarray, positive: np.ndarray, bags: np.ndarray) -> tuple[float, float]:
    """The AUC over all pairs, with a variance that counts bags, not cells, as the replicates."""
    one, other = len(np.unique(bags[positive])), len(np.unique(bags[~positive]))
    return _within_bags(scores, positive, np.zeros_like(bags))[0], (one + other + 1) / (12 * one * other)


def _pooled(classes: list[tuple[float, float]]) -> tuple[float, float]:
    """The mean AUC and its standard error. Each class is tested against the rest, so one is redundant."""
    areas, variances = np.array(classes).T
    precision = 1 / variances
    if not precision.any():
        return 0.5, np.inf
    return np.average(areas, weights=precision), (precision.sum() * (len(areas) - 1) / len(areas)) ** -0.5
