"""Taking out the shift that a bag gives to all of its cells, before a learner can mistake it for a class."""

import numpy as np
from scipy.optimize import nnls
from scipy.sparse import csr_array

from llp_core.matrix import row_chunks
from llp_core.models.auto.learner import principal_axes
from llp_core.models.training_set import UNKNOWN

CELLS_FOR_SPREAD = 6_000
CELLS_FOR_FULL_WEIGHT = 30
SIGNIFICANCE = 4
SIGNAL_POWER = 1.5


def scatter_well_effects(
    features: np.ndarray, bags: np.ndarray, proportions: np.ndarray, rng: np.random.Generator
) -> None:
    """Replace each bag's shared shift, in place, by shifts of the same size drawn cell by cell.

    A learner then cannot recognise a bag, yet sees how far cells move from well to well. The size comes from
    the part of the bag means that neither the shares nor sampling explain; without such a part, nothing is
    changed. The part that goes with the shares is kept as far as the cells' own spread makes it believable:
    two classes that differ in some direction also spread each mixed bag in that direction.
    """
    members = np.flatnonzero(bags != UNKNOWN)
    sizes = np.bincount(bags[members], minlength=len(proportions))
    weights = np.sqrt(np.minimum(sizes / CELLS_FOR_FULL_WEIGHT, 1))[:, None]
    if len(members) < max(4 * len(sizes), CELLS_FOR_FULL_WEIGHT):
        return
    contrasts, strengths, _ = np.linalg.svd(
        weights * (proportions - np.average(proportions, axis=0, weights=weights[:, 0] ** 2)),
        full_matrices=False,
    )
    contrasts = contrasts[:, strengths > 1e-6]
    freedom = len(sizes) - 1 - contrasts.shape[1]
    if freedom < 1:
        return

    averager = csr_array((1 / sizes[bags[members]], (bags[members], members)), (len(sizes), len(bags)))
    means = averager.astype(np.float32) @ features
    sample = members[:CELLS_FOR_SPREAD]
    axes, spreads = _axes_within_bags(features[sample] - means[bags[sample]])
    spreads *= len(members) / (len(members) - len(sizes))
    offsets = weights * (means - np.average(means, axis=0, weights=weights[:, 0] ** 2)) @ axes
    explained = contrasts.T @ offsets
    residuals = offsets - contrasts @ explained

    sampling = spreads * (weights[:, 0] ** 2 / sizes).mean()
    scatter = (residuals**2).sum(axis=0) / freedom
    if not _exceeds_sampling(scatter / sampling, freedom):
        return
    effects = _effect_variances(scatter, sampling, np.column_stack([(axes**2).sum(axis=0), spreads]))
    signal = np.array([_signal_variances(row, effects + sampling, spreads) for row in explained])
    unwanted = residuals * effects / (effects + sampling)
    unwanted += contrasts @ (explained * effects / (effects + sampling + signal.reshape(explained.shape)))

    shifts = (unwanted / weights @ axes.T).astype(np.float32)
    draws = rng.standard_normal((2_000, len(effects))) * np.sqrt(effects / (weights**2).mean())
    jitter = (draws @ axes.T).astype(np.float32)
    for chunk in row_chunks(features):
        rows = members[chunk]
        features[rows] += jitter[rows % len(jitter)] - shifts[bags[rows]]


def _axes_within_bags(deviations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Variances come from other cells than the axes do; in a wide table they would otherwise be too small."""
    axes = principal_axes(deviations[::2])[0]
    # What lies outside those axes is described feature by feature.
    outside = np.eye(len(axes), dtype=np.float32) - axes @ axes.T
    axes = np.hstack([axes, outside[:, outside.diagonal() > 1e-3]])
    return axes, ((deviations[1::2] @ axes) ** 2).mean(axis=0, dtype=np.float64) + 1e-6


def _exceeds_sampling(ratios: np.ndarray, freedom: int) -> bool:
    """Wrong shares inflate the scatter along a few axes only, so no axis may count for much."""
    return bool(np.minimum(ratios, 4).mean() - 1 > SIGNIFICANCE * np.sqrt(2 / freedom / len(ratios)))


def _effect_variances(scatter: np.ndarray, sampling: np.ndarray, design: np.ndarray) -> np.ndarray:
    """The variance of well effects along each axis: a constant, plus a part in step with the spread."""
    expected = sampling + np.median(scatter)
    for _ in range(5):
        excess = np.minimum(scatter, 5 * expected) - sampling
        effects = design @ nnls(design / expected[:, None], excess / expected)[0]
        expected = sampling + effects
    return effects


def _signal_variances(observed: np.ndarray, noise: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """The likeliest variance of a true class difference along each axis, which grows with the spread."""
    candidates = np.geomspace(1e-4, 1e2, 40)[:, None] * spreads**SIGNAL_POWER
    totals = candidates + noise
    return candidates[(np.log(totals) + observed**2 / totals).sum(axis=1).argmin()]
