"""Raw measurements to finite, comparable numbers."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

SOFT_CLIP = 5.0
HARD_CLIP = 100.0
TAIL = 0.005
CELLS_FOR_STATISTICS = 10_000


@dataclass(frozen=True)
class Scaler:
    """Standardises each feature, fills gaps with its centre, and tames outliers with a soft clip."""

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray) -> Self:
        values = np.array(X[:: max(1, len(X) // CELLS_FOR_STATISTICS)], dtype=np.float64)
        values[~np.isfinite(values)] = np.nan
        # A feature with no value at all warns of an empty slice; it ends as a constant zero.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            low = np.nanquantile(values, TAIL, axis=0, method="higher")
            high = np.nanquantile(values, 1 - TAIL, axis=0, method="lower")
            trimmed = np.clip(values, low, high)
            centre = np.nanmean(trimmed, axis=0)
            spread = np.where(high > low, np.nanstd(trimmed, axis=0), np.nanstd(values, axis=0))
            varies = np.nanmax(values, axis=0) > np.nanmin(values, axis=0)
        return cls(np.nan_to_num(centre), np.where(varies, spread, np.inf))

    def transform(self, X: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore", over="ignore"):
            scaled = ((X - self.centre) / (self.spread * SOFT_CLIP)).astype(np.float32)
        scaled[~np.isfinite(X)] = 0
        np.clip(scaled, -HARD_CLIP / SOFT_CLIP, HARD_CLIP / SOFT_CLIP, out=scaled)
        np.arcsinh(scaled, out=scaled)
        scaled *= SOFT_CLIP
        return scaled
