"""Dask collections as lazy arrays of whole rows."""

import re
from dataclasses import replace
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from softroot._input import frames
from softroot._input.arrays import float_type
from softroot._input.names import Schema, follow

# Dask's names for the tasks whose rows come in the order in which they happen to arrive.
_UNORDERED_SHUFFLE = re.compile("diskshuffle|p2pshuffle|hashjoinp2p")


def array_values(X: Any) -> da.Array:
    """Check an array, and join the chunks of each row."""
    if not isinstance(X, da.Array) or X.ndim != 2:
        raise ValueError(
            f"X must have two axes, samples and features, got {getattr(X, 'shape', type(X))}. "
            "For an image, reshape or stack its pixels into rows."
        )
    if X.dtype.kind not in "biuf":
        raise ValueError(f"X must hold numbers, got dtype {X.dtype}.")
    if np.isnan(X.shape[1]):
        raise ValueError("X has an unknown number of columns. Call X.compute_chunk_sizes().")
    return X.rechunk({1: -1}) if X.numblocks[1] > 1 else X


def with_categories(frame: Any, schema: Schema) -> Schema:
    """Find the columns' categories, in one pass."""
    describe = dask.delayed(lambda part: (frames.categories_in(part), len(part)))
    parts, sizes = zip(*dask.compute(*map(describe, frame.to_delayed())), strict=True)
    return frames.with_categories(schema, parts, sum(sizes))


def frame_values(frame: Any, schema: Schema, sample_weight: Any) -> tuple[da.Array, Any]:
    """Return a frame's values and any weights, in the same blocks."""
    import dask.dataframe as dd

    schema = replace(schema, estimator=None)  # Or it would travel to every worker.
    dtype = (
        float if schema.categories else float_type(frames.numbers_of(frame._meta_nonempty).dtype)
    )
    no_rows = np.empty((0, schema.n_features), dtype)
    if not hasattr(sample_weight, "index") or not hasattr(sample_weight, "dtype"):
        values = frame.map_partitions(frames.partition_values, schema, dtype, meta=no_rows)
        return values, None if sample_weight is None else weights_by_position(sample_weight, values)

    weights = sample_weight
    if not isinstance(weights, dd.Series):
        weights = dd.from_pandas(weights, npartitions=1)
    if frame.known_divisions and weights.known_divisions and frame.divisions != weights.divisions:
        first, last = frame.divisions[0], frame.divisions[-1]
        weights = weights.loc[first:last].repartition(divisions=frame.divisions, force=True)
    if weights.npartitions != frame.npartitions:
        raise ValueError(
            f"sample_weight has {weights.npartitions} partitions and X has {frame.npartitions}, "
            "and their divisions are unknown. Take both from one frame."
        )
    # A shuffle orders rows anew each time it runs, so one task must see both.
    no_rows = np.empty((0, schema.n_features + 1))
    both = dd.map_partitions(
        _weighted_values, frame, weights, schema, meta=no_rows, align_dataframes=False
    )
    return both[:, :-1].astype(dtype), both[:, -1]


def weights_by_position(sample_weight: Any, rows: da.Array) -> da.Array:
    """Cut weights that have no labels to follow into the blocks of the rows."""
    if np.isscalar(sample_weight):
        return rows.map_blocks(lambda block: np.full(len(block), sample_weight), drop_axis=1)
    if hasattr(sample_weight, "to_dask_array"):
        sample_weight = sample_weight.to_dask_array()
    weights = da.asarray(sample_weight)
    if _shuffles_in(weights) != _shuffles_in(rows):
        raise ValueError(
            "A lazy shuffle orders its rows anew each time, so sample_weight cannot be paired with "
            "X by position. Pass X as a frame and the weights as a column of the same frame, or "
            "persist() that first."
        )
    if weights.shape == rows.shape[:1] and not np.isnan(rows.shape[0]):
        return weights.rechunk((rows.chunks[0],))
    unknown = np.isnan(rows.shape[0]) or np.isnan(weights.size)
    if weights.ndim == 1 and unknown and weights.numblocks[0] == rows.numblocks[0]:
        return weights
    raise ValueError(
        f"sample_weight must hold one number for each row of X, in the same blocks if their sizes "
        f"are unknown, got chunks {weights.chunks} for rows {rows.chunks[0]}."
    )


def _shuffles_in(array: da.Array) -> set[Any]:
    return {key for key in array.dask if _UNORDERED_SHUFFLE.search(str(key))}


def _weighted_values(partition: Any, weights: Any, schema: Schema) -> NDArray[np.float64]:
    weights = follow(weights, partition, "sample_weight").to_numpy(float, na_value=np.nan)
    return np.column_stack([frames.partition_values(partition, schema, float), weights])
