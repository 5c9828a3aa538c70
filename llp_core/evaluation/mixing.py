"""Two kinds of cell mixed in the given shares, or one kind that shifts with them?

Both move a bag's average alike, so held-out shares cannot tell them apart. But only a mixture is more
spread out in mixed bags than in nearly pure ones, by an amount that the averages predict. The spread is
taken along straight lines through the features, because a classifier's probabilities flatten toward 0 and
1, which would make any shift look like a mixture.
"""

from dataclasses import dataclass

import numpy as np

from llp_core.evaluation.regression import RIDGE, centred, effective_sizes, fit_line
from llp_core.evaluation.shares import bag_sizes
from llp_core.evaluation.verdict import Check, Outcome
from llp_core.models.matching import bag_means

MOST_FEATURES = 300
SHRINKAGE = 0.2
OUTLIER = 3.0
FEWEST_CELLS = 3
NEARLY_PURE = 0.9
Z_LIKELY, Z_SURE = 1.64, 2.33

LABEL_SOME = "Label about 50 randomly drawn cells for checking, or add nearly pure controls of each class."


@dataclass(frozen=True)
class Mixing:
    """The extra spread of mixed bags, as a part of what a mixture predicts: 1 for a mixture, 0 for a shift.

    error : its standard error
    prediction_error : the relative standard error of the prediction
    room : the bags' whole spread over the least that the mixture would need; below 1 rules a mixture out
    """

    strength: float
    error: float
    prediction_error: float
    room: float


def check_mixing(mixing: Mixing, noun: str) -> Check:
    shortfall = (1 - mixing.strength) / np.hypot(mixing.error, mixing.prediction_error)
    some_mixture = mixing.strength > Z_LIKELY * mixing.error
    cramped = mixing.room < 1 / (1 + Z_SURE * mixing.prediction_error)
    outcome: Outcome
    if not some_mixture and (
        (cramped and mixing.room < 0.5) or (shortfall > Z_SURE and mixing.strength < 0.25)
    ):
        outcome = "failed"
        sentence = (
            f"Mixed {noun}s do not hold distinct kinds of cell: all their cells shift together, as under a "
            f"dose. Shares can then be predicted, but which cell gets which label is arbitrary."
        )
    elif (cramped and mixing.room < 0.8) or (shortfall > Z_LIKELY and mixing.strength < 0.5):
        outcome = "undecided"
        sentence = (
            f"Mixed {noun}s vary less than a mix of distinct kinds of cell would. All their cells may be "
            "shifting together, as under a dose, which would make single labels arbitrary."
        )
    elif some_mixture:
        outcome = "passed"
        sentence = f"Mixed {noun}s are more varied than purer ones, as a mix of distinct kinds of cell is."
    else:
        outcome = "caution"
        sentence = (
            "These data cannot tell distinct kinds of cell from a treatment that shifts every cell a little. "
            "The shares hold either way; single labels hold only if distinct kinds exist."
        )
    advice = "" if outcome == "passed" else LABEL_SOME
    return Check(title="Distinct kinds of cell", outcome=outcome, sentence=sentence, advice=advice)


def measure_mixing(scaled: np.ndarray, bags: np.ndarray, given: np.ndarray, tolerance: np.ndarray) -> Mixing:
    """`scaled` holds cells of the bags whose shares are `given`, numbered from 0 with none empty."""
    sizes, n_classes = bag_sizes(bags, len(given)), given.shape[1]
    usable = sizes >= FEWEST_CELLS
    if usable.sum() <= n_classes + 1:
        return Mixing(0.0, np.inf, np.inf, np.inf)
    scores = _held_out_scores(scaled, bags, given)
    means = bag_means(scores, bags, len(given))
    line = fit_line(means, given, effective_sizes(sizes))
    centres = line.coefficients
    reach = OUTLIER + np.ptp(centres, axis=0)
    squares = np.clip(scores - means[bags], -reach, reach) ** 2
    spread = bag_means(squares, bags, len(given))[usable] * (sizes / np.maximum(sizes - 1, 1))[usable, None]
    weights, shares = effective_sizes(sizes[usable] - 1, 0.002), given[usable]

    def between_classes(shares: np.ndarray) -> np.ndarray:
        return shares @ centres**2 - (shares @ centres) ** 2

    # Classes may differ in their own spread, which is linear in the shares; only the bend is evidence.
    bend = fit_line(between_classes(shares), shares, weights).residuals
    seen = fit_line(spread, shares, weights)
    information, agreement = weights @ bend**2 + RIDGE, weights @ (bend * seen.residuals)
    misfit = (weights @ seen.residuals**2 - agreement**2 / information) / max(seen.freedom - 1, 1)
    noise = np.maximum(misfit, squares.var(axis=0)) + RIDGE
    precision = (information / noise).sum()

    contrasts = centres - np.average(given, axis=0, weights=line.weights) @ centres
    explained = line.weights @ (given @ contrasts) ** 2
    independent = (n_classes - 1) / n_classes
    purest = np.maximum(shares - tolerance[usable, None], 0) + RIDGE
    needed = between_classes(purest / purest.sum(axis=1, keepdims=True))
    return Mixing(
        strength=(agreement / noise).sum() / precision,
        error=(precision * independent) ** -0.5,
        prediction_error=2 * np.sqrt(np.trace(line.residual_covariance) / (explained.sum() + RIDGE)),
        room=(weights @ spread).sum() / ((weights @ needed).sum() + RIDGE),
    )


def _held_out_scores(scaled: np.ndarray, bags: np.ndarray, given: np.ndarray) -> np.ndarray:
    """(cells, classes): each cell's place along the direction in which the other bags' shares rise.

    Every direction is scaled to the same spread within bags, so that the bags can be compared.
    """
    sizes = bag_sizes(bags, len(given))
    weights = effective_sizes(sizes)
    means = bag_means(scaled, bags, len(given))
    columns = np.argsort(-(weights @ centred(means, weights) ** 2))[:MOST_FEATURES]
    origin = np.average(means[:, columns], axis=0, weights=weights)
    cells, means = scaled[:, columns] - origin.astype(np.float32), means[:, columns] - origin
    total = cells.T @ cells / len(cells)
    within = total - (means.T * sizes) @ means / len(cells)
    whitened = np.linalg.solve(total + SHRINKAGE * np.eye(len(columns)), means.T).T
    scores = []
    for share in centred(given, weights).T:
        pulls = (weights * share)[:, None] * whitened
        directions = pulls.sum(axis=0) - pulls * (weights.sum() / (weights.sum() - weights))[:, None]
        lengths = np.sqrt(np.abs(((directions @ within) * directions).sum(axis=1, keepdims=True)))
        directions = (directions / (lengths + RIDGE)).astype(np.float32)
        scores.append(np.einsum("ij,ij->i", cells, directions[bags]))
    return np.column_stack(scores)
