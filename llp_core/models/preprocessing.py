"""Raw measurements to finite, comparable numbers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

SOFT_CLIP = 5.0
HARD_CLIP = 100.0
TAIL = 0.005
CELLS_FOR_STATISTICS = 10_000
VALUES_IN_CACHE = 65_536
LARGEST_MEASUREMENT = 1e150


@dataclass(frozen=True)
class Scaler:
    """Standardises each feature, fills gaps with its centre, and tames outliers with a soft clip.

    A feature that was constant or empty in training has an infinite spread, and so becomes 0.
    """

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray) -> Self:
        values = np.array(X[:: max(1, len(X) // CELLS_FOR_STATISTICS)].T, dtype=np.float64, order="C")
        values[~(np.abs(values) < LARGEST_MEASUREMENT)] = np.nan
        values.sort(axis=1)
        counts = np.count_nonzero(~np.isnan(values), axis=1)
        values[counts == 0] = 0
        features, last = np.arange(len(values)), np.maximum(counts - 1, 0)
        cut = np.minimum(np.ceil(TAIL * last).astype(int), last // 2)
        low, high = values[features, cut], values[features, last - cut]
        varies = values[features, last] > values[:, 0]
        # A feature that is the same in all but a few cells has its whole spread in the tails.
        tailed = high > low
        values = values.clip(np.where(tailed, low, -np.inf)[:, None], np.where(tailed, high, np.inf)[:, None])
        spread = np.nanstd(values, axis=1)
        return cls(np.nanmean(values, axis=1), np.where(varies & (spread > 0), spread, np.inf))

    def transform(self, X: np.ndarray) -> np.ndarray:
        """`SOFT_CLIP * asinh(z / SOFT_CLIP)` of the standard scores `z`, as float32."""
        scaled = np.empty(X.shape, dtype=np.float32)
        precision = np.result_type(X.dtype, np.float32)
        step = max(1, VALUES_IN_CACHE // X.shape[1])
        with np.errstate(invalid="ignore", over="ignore"):
            centre, factor = self.centre.astype(precision), (1 / self.spread / SOFT_CLIP).astype(precision)
            for start in range(0, len(X), step):
                raw, block = X[start : start + step], scaled[start : start + step]
                np.multiply(raw - centre, factor, out=block)
                if not np.isfinite(block).all():
                    block[~np.isfinite(raw) | np.isnan(block)] = 0
                _soft_clip(block)
        return scaled


def _soft_clip(block: np.ndarray) -> None:
    """In place. NumPy vectorises the logarithm, but on most processors not `arcsinh`."""
    size = np.minimum(np.abs(block), HARD_CLIP / SOFT_CLIP)
    size += np.sqrt(size * size + 1)
    np.copysign(SOFT_CLIP * np.log(size), block, out=block)
