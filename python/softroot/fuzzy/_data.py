"""From what users hold to arrays that the core reads in place."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

_READ_IN_PLACE = frozenset(map(np.dtype, "?bBhHiIlLqQfd"))
_LARGEST_CONVERTED_MAP = 20_000_000  # cells


@dataclass(slots=True)
class Table:
    """Points for the core, and the names that came with them."""

    points: dict[str, Any]
    shape: tuple[int, int]
    float_type: type[np.floating]
    feature_names: NDArray[np.object_] | None = None
    index: Any = None


def as_table(X: Any, sample_weight: ArrayLike | None = None) -> Table:
    """Prepare ``X`` for the core, copying it only if its type requires that."""
    values = as_values(X)
    points = _sparse_points(values) if sparse.issparse(values) else {"dense": values}
    points["stream"] = _is_memory_mapped(X)
    if sample_weight is not None:
        points["weights"] = as_weights(sample_weight, values.shape[0])
    table = Table(points, values.shape, np.float32 if values.dtype == np.float32 else np.float64)
    if hasattr(X, "columns"):
        table.feature_names = feature_names_of(X)
        table.index = getattr(X, "index", None)
    return table


def is_lazy(X: Any) -> bool:
    """Tell a Dask collection, or an xarray backed by one, without importing Dask."""
    if type(X).__module__.startswith("xarray"):
        return bool(X.chunks)
    return hasattr(type(X), "__dask_graph__")


def feature_names_of(frame: Any) -> NDArray[np.object_] | None:
    """Return a frame's column names, by scikit-learn's conventions."""
    holder = BaseEstimator()
    validate_data(holder, frame, skip_check_array=True)
    return getattr(holder, "feature_names_in_", None)


def as_values(X: Any) -> Any:
    """Return a two-dimensional array, or a CSR matrix, with NaN for masked cells."""
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(X.dtype if X.dtype == np.float32 else np.float64), np.nan)
    if type(X) in (np.ndarray, np.memmap) and X.ndim == 2 and X.size and _is_readable(X):
        return X
    if _is_memory_mapped(X) and not _is_readable(X) and X.size > _LARGEST_CONVERTED_MAP:
        raise ValueError(
            f"A memory map of dtype {X.dtype.str} cannot be read in place, and converting it would "
            f"take {X.size * 8 / 1e9:.1f} GB. Pass dask.array.from_array(X).astype('float32'), "
            "which converts a block at a time."
        )
    if is_lazy(X):
        raise ValueError(
            f"This call needs all of X in memory, but got a lazy {type(X).__name__}. Pass "
            "X.compute() if it is small enough, or one block or a sample of it."
        )
    if isinstance(X, str | bytes | os.PathLike):
        raise ValueError(
            f"X must be an array or a data frame, got the path or text {X!r}. "
            "Read the file first, for instance with pandas.read_csv."
        )
    if hasattr(X, "columns"):
        refuse_other_than_numbers(X)
    elif isinstance(X, np.ndarray) and X.dtype.kind == "f" and X.dtype.itemsize == 4:
        X = X.astype(np.float32, copy=False)  # Whatever its byte order.
    try:
        values = check_array(
            X,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
            input_name="X",
        )
    except ValueError as error:
        if "could not convert" in str(error):
            _refuse_text_cell(np.asarray(X, dtype=object))
        raise
    return values if sparse.issparse(values) or _is_readable(values) else values.copy()


def as_weights(sample_weight: ArrayLike, n_rows: int) -> NDArray[Any]:
    """Return one weight for each row. The core checks their values."""
    weights = np.asarray(sample_weight)
    if weights.dtype.kind not in "biufO" or weights.shape not in ((), (n_rows,)):
        raise ValueError(
            f"sample_weight must hold one number for each of the {n_rows} rows of X, "
            f"got shape {weights.shape} and dtype {weights.dtype}."
        )
    if np.ma.is_masked(sample_weight):
        weights = np.ma.filled(sample_weight, 0)
    return np.broadcast_to(weights if _is_readable(weights) else weights.astype(float), n_rows)


def _is_readable(array: NDArray[Any]) -> bool:
    return array.dtype in _READ_IN_PLACE and array.flags.aligned


def _is_memory_mapped(X: Any) -> bool:
    while isinstance(X, np.ndarray) and not isinstance(X, np.memmap):
        X = X.base
    return isinstance(X, np.memmap) and X.filename is not None


def _sparse_points(matrix: Any) -> dict[str, Any]:
    if matrix.shape[1] >= 2**31:
        raise ValueError(f"Sparse X must have fewer than 2**31 columns, got {matrix.shape[1]}.")
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return {
        "values": np.ascontiguousarray(matrix.data),
        "columns": np.ascontiguousarray(matrix.indices, dtype=np.int32),
        "row_starts": np.ascontiguousarray(matrix.indptr, dtype=np.int64),
        "n_columns": matrix.shape[1],
    }


def refuse_other_than_numbers(frame: Any) -> None:
    """Name the first column of a frame that does not hold numbers."""
    for name, dtype in zip(frame.columns, getattr(frame, "dtypes", ()), strict=False):
        # pandas gives a kind; polars has the method.
        numeric = dtype.is_numeric() if hasattr(dtype, "is_numeric") else dtype.kind in "biuf"
        if (
            numeric
            or str(dtype) == "Boolean"
            or (str(dtype) == "object" and _holds_numbers(frame[name]))
        ):
            continue
        raise ValueError(
            f"Column {name!r} of X has dtype {dtype}, but only numbers can be clustered. "
            "Drop it, make it the index, or encode it as numbers."
        )


def _holds_numbers(column: Any) -> bool:
    try:
        np.asarray(column, dtype=float)
    except (TypeError, ValueError):
        return False
    return True


def _refuse_text_cell(cells: NDArray[np.object_]) -> None:
    for place, value in np.ndenumerate(cells):
        if len(place) == 2 and not _holds_numbers(value):
            raise ValueError(
                f"X must hold numbers, but row {place[0]}, column {place[1]} is {value!r}."
            ) from None
