"""Neighbours as a sparse matrix, whose rows are in the order of the table's."""

from typing import Any

import numpy as np
from scipy import sparse

from softroot._input.names import positions


def as_graph(neighbors: Any, index: Any) -> Any:
    """Convert a matrix of weights, or libpysal's ``W`` or ``Graph``."""
    is_frame = hasattr(neighbors, "iloc")
    matrix = neighbors if is_frame else getattr(neighbors, "sparse", neighbors)
    if not sparse.issparse(matrix):
        matrix = np.asarray(neighbors)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(
            "neighbors must be a square sparse matrix of weights, or libpysal weights, got "
            f"{type(neighbors).__name__} of shape {matrix.shape} and dtype {matrix.dtype}."
        )
    matrix = sparse.csr_array(matrix, dtype=np.float64)
    ids = (
        None if is_frame else getattr(neighbors, "id_order", getattr(neighbors, "unique_ids", None))
    )
    if index is None or (ids is None and not is_frame):
        return matrix
    rows = _order(neighbors.index if is_frame else ids, index)
    columns = _order(neighbors.columns, index) if is_frame else rows
    matrix = matrix if rows is None else matrix[rows]
    return matrix if columns is None else matrix[:, columns]


def _order(ids: Any, index: Any) -> Any:
    import pandas as pd

    if not index.is_unique:
        raise ValueError(
            f"The label {index[index.duplicated()].tolist()[0]!r} is repeated in the index of X, "
            "so it cannot be aligned with neighbors. To go by position, pass neighbors.sparse."
        )
    ids = pd.Index(ids)
    if ids.inferred_type == "string" and index.dtype.kind in "iu":
        index = index.astype(str)  # A GAL file keeps numbers as text.
    return positions(ids, index, "neighbors", unlabelled="neighbors.sparse")
