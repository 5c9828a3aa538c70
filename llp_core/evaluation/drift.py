"""Whether the wells of a new plate look like those that a model was trained on."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from llp_core.evaluation.holdout import SomeRows
from llp_core.matrix import Matrix, row_chunks
from llp_core.models.preprocessing import Scaler
from llp_core.models.training_set import UNKNOWN, sample_rows
from llp_core.storage import Record

MOST_VALUES_SAMPLED = 5_000_000
MOST_CELLS_SAMPLED = 20_000
CELLS_A_BAG = 150
TAIL = 0.002
# A well departs by: the shift of all features and of the most shifted one, in deviations of the training
# cells; the log of the change in their spread; and the rise in the part of its values that are missing.
LEAST_LIMITS = np.array([0.5, 2.5, np.log(1.8), 0.2])
# How large each departure can be by chance in a well of one cell.
CHANCE = np.array([3.0, 8.0, 3.0, 1.0])
MARGIN_OVER_TRAINING = 1.75


class Reference(Record):
    """What the training cells looked like. Directions and ranges are in scaled features.

    class_directions : orthonormal rows, along which a well moves when only its shares change
    class_ranges : the lowest and highest place of cells along each of them
    spread_range : the least and greatest spread of a class, off those directions
    """

    centre: list[float]
    spread: list[float]
    class_directions: list[list[float]]
    class_ranges: list[tuple[float, float]]
    spread_range: tuple[float, float]
    missing: float
    limits: list[float]


@dataclass(frozen=True)
class _Summary:
    sizes: np.ndarray
    means: np.ndarray
    spreads: np.ndarray
    missing: np.ndarray


def make_reference(matrix: Matrix, bags: np.ndarray, seed: int, probabilities: np.ndarray) -> Reference:
    """`probabilities`, the model's for these cells, show which differences are only those of class."""
    rng = np.random.default_rng(seed)
    limit = min(MOST_CELLS_SAMPLED, MOST_VALUES_SAMPLED // matrix.shape[1])
    rows = sample_rows(probabilities.argmax(axis=1), limit, rng)
    raw, weights = matrix[rows], probabilities[rows] / (probabilities[rows].sum(axis=0) + 1e-9)
    scaler = Scaler.fit(raw)
    scaled = scaler.transform(raw)
    class_means = weights.T @ scaled
    directions = np.linalg.svd(class_means - scaled.mean(axis=0), full_matrices=False)[2][
        : len(class_means) - 1
    ]
    places = scaled @ directions.T
    spreads = np.sqrt(weights.T @ _squares_off(scaled, directions))
    reference = Reference(
        centre=scaler.centre.tolist(),
        spread=scaler.spread.tolist(),
        class_directions=directions.round(6).tolist(),
        class_ranges=np.quantile(places, [TAIL, 1 - TAIL], axis=0).T.tolist(),
        spread_range=(spreads.min(), spreads.max()),
        missing=np.mean(~np.isfinite(raw)),
        limits=LEAST_LIMITS.tolist(),
    )
    summary = _summarise(reference, matrix, bags, bags.max() + 1, MOST_CELLS_SAMPLED)
    ample = summary.sizes >= np.quantile(np.append(summary.sizes, 1), 0.5)
    if not ample.any():
        return reference
    beyond_chance = _departures(reference, summary)[ample] ** 2 - 1 / summary.sizes[ample, None]
    usual = np.sqrt(np.quantile(np.maximum(beyond_chance, 0), 0.9, axis=0))
    return reference.model_copy(
        update={"limits": np.maximum(LEAST_LIMITS, MARGIN_OVER_TRAINING * usual).tolist()}
    )


def unlike_training(
    reference: Reference, matrix: Matrix, bags: np.ndarray, n_bags: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each bag's departure as a multiple of what is tolerated (NaN if empty), and whether it is above 1."""
    summary = _summarise(reference, matrix, bags, n_bags, CELLS_A_BAG * n_bags)
    limits = np.hypot(reference.limits, CHANCE / np.sqrt(np.maximum(summary.sizes, 1))[:, None])
    score = np.where(summary.sizes > 0, (_departures(reference, summary) / limits).max(axis=1), np.nan)
    return score, score > 1


def _directions(reference: Reference) -> np.ndarray:
    return np.reshape(reference.class_directions, (-1, len(reference.centre)))


def _squares_off(scaled: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Each cell's mean square, leaving out the class directions."""
    along = scaled @ directions.T.astype(np.float32)
    return np.maximum(np.einsum("ij,ij->i", scaled, scaled) - (along**2).sum(axis=1), 0) / scaled.shape[1]


def _summarise(reference: Reference, matrix: Matrix, bags: np.ndarray, n_bags: int, limit: int) -> _Summary:
    scaler, directions = (
        Scaler(np.array(reference.centre), np.array(reference.spread)),
        _directions(reference),
    )
    rows = np.flatnonzero(bags != UNKNOWN)
    sample = SomeRows(matrix, rows[sample_rows(bags[rows], limit, np.random.default_rng(0))])
    sizes = np.bincount(bags[sample.rows], minlength=n_bags)
    means, squares, missing = np.zeros((n_bags, matrix.shape[1])), np.zeros(n_bags), np.zeros(n_bags)
    for chunk in row_chunks(sample):
        raw, members = sample[chunk], bags[sample.rows[chunk]]
        scaled, parts = scaler.transform(raw), (1 / sizes[members]).astype(np.float32)
        averaging = csr_array((parts, (members, np.arange(len(raw)))), shape=(n_bags, len(raw)))
        means += averaging @ scaled
        squares += averaging @ _squares_off(scaled, directions)
        missing += averaging @ (~np.isfinite(raw)).mean(axis=1)
    return _Summary(sizes, means, np.sqrt(squares), missing)


def _departures(reference: Reference, summary: _Summary) -> np.ndarray:
    """(bags, 4), in the order of `LEAST_LIMITS`."""
    directions = _directions(reference)
    lowest, highest = np.reshape(reference.class_ranges, (-1, 2)).T
    shifts = summary.means - np.clip(summary.means @ directions.T, lowest, highest) @ directions
    n_varying = max(1, np.isfinite(reference.spread).sum())
    # A small floor keeps the ratio calm when the class directions leave nothing over.
    spreads = np.log(summary.spreads + 0.05)
    return np.column_stack(
        [
            np.sqrt((shifts**2).sum(axis=1) / n_varying),
            np.abs(shifts).max(axis=1),
            np.abs(spreads - np.clip(spreads, *np.log(np.add(reference.spread_range, 0.05)))),
            np.maximum(summary.missing - reference.missing, 0),
        ]
    )
