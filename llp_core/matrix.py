"""Tables of features that may be larger than memory."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

VALUES_PER_CHUNK = 4_000_000


class Matrix(Protocol):
    """Cells by features: an array, or a view of a file that gives an array for a slice or a list of rows."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: Any, /) -> np.ndarray: ...


def row_chunks(matrix: Matrix) -> Iterator[slice]:
    """Slices that cover the rows, each small enough to work on in memory."""
    n_rows, n_columns = matrix.shape
    step = max(1, VALUES_PER_CHUNK // max(n_columns, 256))
    for start in range(0, n_rows, step):
        yield slice(start, min(start + step, n_rows))
