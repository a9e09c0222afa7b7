"""The rows that a plot draws."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from softroot.metrics._applied import Applied
from softroot.metrics._geometry import row_shapes

Floats = NDArray[np.floating]


def sample(data: Applied, most: int) -> tuple[NDArray[np.intp], Floats]:
    """Choose rows that hold data, in a random order so that no cluster is drawn over the others."""
    if not isinstance(most, Integral) or most < 1:
        raise ValueError(f"max_points must be a positive integer, got {most!r}.")
    rows = np.random.default_rng(0).choice(data.n, min(most, data.n), replace=False)
    (u,) = data.outputs(rows, "memberships")
    kept = ~np.isnan(u[:, 0])
    if not kept.any():
        raise ValueError("X has no row with data to draw.")
    return rows[kept], u[kept]


def as_compared(data: Applied, rows: NDArray[np.intp]) -> Any:
    """Scale rows as the centres are, for a model that compares only their directions."""
    values = data.X[rows].astype(float)
    if not data.traits["angular"] or not len(rows):
        return values
    return row_shapes(values) if data.traits["centers_rows"] else normalize(values)
