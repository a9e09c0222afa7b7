"""Anything with a row for each point, as values with their names."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from softroot._input import frames, labelled
from softroot._input.arrays import as_matrix, as_weights, float_type, is_lazy, is_xarray
from softroot._input.labelled import Coords
from softroot._input.names import Schema, check_columns, follow, row_labels


@dataclass(slots=True)
class Table:
    """Values that the core can read, and the names that came with them."""

    values: Any  #: An array, a CSR matrix or a Dask array.
    schema: Schema
    weights: Any = None
    index: Any = None  #: A pandas index of the rows.
    coords: Coords | None = None
    lazy_frame: Any = None  #: The Dask frame that the values come from.
    known_labels: Any = None  #: Each point's cluster, or -1.
    priors: Any = None
    cluster_names: tuple[Any, ...] | None = None

    @property
    def float_type(self) -> type[np.floating]:
        """The precision of the results."""
        return float_type(self.values.dtype)


def as_table(
    X: Any, sample_weight: Any = None, *, like: Schema | None = None, mixed: bool = False
) -> Table:
    """Convert ``X``, copying it only if its type requires that. A lazy one stays lazy.

    Parameters
    ----------
    X : array, sparse matrix, data frame, xarray or Dask collection
    sample_weight : array-like, optional
    like : Schema, optional
        The columns of a fit, which ``X`` must have too.
    mixed : bool, default=False
        Take a frame's text and categories, and list them in the schema.
    """
    X = joined(X)
    if is_xarray(X):
        return _from_xarray(X, sample_weight, like)
    if not is_lazy(X):
        frame = frames.as_frame(X)
        table = _from_array(X, like) if frame is None else _from_frame(X, frame, like, mixed)
        return _weighted(table, follow(sample_weight, X, "sample_weight"))
    if not hasattr(X, "columns"):
        return _weighted(_from_array(X, like), sample_weight)
    from softroot._input import lazy  # Dask is optional, and slow to import.

    schema = _checked(X._meta, frames.schema_of(X), like)
    if mixed and like is None:
        schema = lazy.with_categories(X, schema)
    values, weights = lazy.frame_values(X, schema, sample_weight)
    return Table(values, schema, weights, lazy_frame=X)


def as_values(X: Any) -> Any:
    """Return the numbers of a table that must be in memory."""
    require_in_memory(X)
    return as_table(X).values


def joined(X: Any) -> Any:
    """Make a list of series into a frame, and one of xarrays into an xarray, aligned by name."""
    if not isinstance(X, list | tuple) or not X:
        return X
    if all(hasattr(part, "iloc") and part.ndim == 1 for part in X):
        import pandas as pd

        return pd.DataFrame(list(X))
    if all(map(is_xarray, X)):
        return labelled.stacked([follow(part, X[0], "band") for part in X])
    return X


def require_in_memory(X: Any) -> None:
    """Refuse a lazy collection."""
    if is_lazy(X):
        raise ValueError(
            f"This call needs all of X in memory, but got a lazy {type(X).__name__}. Pass "
            "X.compute() if it is small enough, or one block or a sample of it."
        )


def _from_array(X: Any, like: Schema | None) -> Table:
    if like is not None and any(like.categories or ()):
        raise ValueError(
            f"X must be a data frame, as in the fit, which had categories; got {type(X).__name__}."
        )
    if is_lazy(X):
        from softroot._input import lazy

        values = lazy.array_values(X)
    else:
        values = as_matrix(X)
    return Table(values, _checked(values, Schema(values.shape[1]), like))


def _from_frame(X: Any, frame: Any, like: Schema | None, mixed: bool) -> Table:
    schema = _checked(X, frames.schema_of(frame), like)
    if 0 in frame.shape:
        return _from_array(np.empty(frame.shape), None)  # Which is refused in the usual words.
    if mixed and like is None:
        schema = frames.with_categories(schema, [frames.categories_in(frame)], len(frame))
    values = frames.codes_of(frame, schema) if schema.categories else frames.numbers_of(frame)
    return Table(values, schema, index=row_labels(X))


def _from_xarray(X: Any, sample_weight: Any, like: Schema | None) -> Table:
    labelled.require_array(X)
    if X.ndim != 2:
        raise ValueError(
            f"X must have two axes, samples and features, got {dict(X.sizes)}. For an image, stack "
            "its pixels into rows, or use SpatialFuzzyCMeans."
        )
    dim = like.dim if like is not None and like.dim in X.dims else X.dims[1]
    X, schema = labelled.with_features_of(X.transpose(..., dim), dim, like)
    # Features that were aligned by name need no other check.
    aligned = like is not None and like.names is not None and schema.names is not None
    table = _from_array(labelled.masked(X), None if aligned else like)
    table.schema = like or schema
    table.index, table.coords = row_labels(X), labelled.coords_of(X, dim)
    weights = follow(sample_weight, X.isel({dim: 0}), "sample_weight")
    return _weighted(table, weights)


def _checked(X: Any, found: Schema, like: Schema | None) -> Schema:
    if like is None:
        return found
    check_columns(X, found, like)
    return like


def _weighted(table: Table, sample_weight: Any) -> Table:
    if is_xarray(sample_weight):
        sample_weight = labelled.masked(sample_weight, 0)
    if sample_weight is not None and is_lazy(table.values):
        from softroot._input import lazy

        table.weights = lazy.weights_by_position(sample_weight, table.values)
    elif sample_weight is not None:
        table.weights = as_weights(sample_weight, table.values.shape[0])
    return table
