"""A Dask collection as a source of rows. The fit itself stays in the core."""

from functools import cached_property, partial
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from dask.base import get_scheduler
from dask.core import flatten
from dask.task_spec import Task, TaskRef
from numpy.typing import NDArray

from softroot import _core
from softroot.fuzzy._data import Table, as_table, as_values, feature_names_of, is_lazy

# Dask runs the blocks side by side, so each takes one thread.
_RUN = {"n_threads": 1, "report": None}
_FAN_IN = 32


class Blocks:
    """The rows of a Dask array or data frame, or of an xarray backed by one.

    The core calls :meth:`total` once for each pass. Only its small requests and the blocks' sums
    travel; the blocks stay where they are.
    """

    def __init__(self, X: Any, sample_weight: Any = None) -> None:
        is_frame = hasattr(X, "columns")
        self.no_rows = X._meta if is_frame else None
        self._rows = _frame_to_array(X) if is_frame else _as_rows(X)
        self._weights = _align_weights(sample_weight, self._rows)
        self.n_features = int(self._rows.shape[1])
        if not is_frame:
            self.no_rows = np.empty((0, self.n_features))
        self.table = Table(
            points={},
            shape=self._rows.shape,
            float_type=np.float32 if self._rows.dtype == np.float32 else np.float64,
            feature_names=feature_names_of(self.no_rows),
        )

    def total(self, request: dict[str, Any]) -> dict[str, Any]:
        """Have every block answer the request, and merge the answers."""
        # The order of a sample's rows decides the seeds; that of sums changes only their rounding.
        return self._reduce(partial(_answer, request), _merge, request["task"] == "sample")

    def apply(self, model: dict[str, Any], output: str) -> Any:
        """Return one of the model's outputs as a lazy array; the objective is computed."""
        if output == "objective":
            return self._reduce(partial(_objective, model), _add)
        k = len(model["coefficients" if "coefficients" in model else "centers"])
        shape = () if output in ("labels", "noise_memberships") else (k,)
        no_rows = np.empty((0, *shape), np.int32 if output == "labels" else self.table.float_type)
        return self._rows.map_blocks(
            partial(_predict, model, output, no_rows),
            chunks=(self._rows.chunks[0], *((size,) for size in shape)),
            drop_axis=[] if shape else [1],
            meta=no_rows,
            name=f"{output}-{uuid4().hex}",
        )

    def _reduce(self, on_block: Any, merge: Any, in_order: bool = False) -> Any:
        keys, graph = self._keys_and_graph
        batches = [] if in_order else self._batches_by_worker()
        batches = batches or [[i] for i in range(len(keys))]
        name = f"softroot-{uuid4().hex}"
        tasks = {}
        for number, batch in enumerate(batches):
            blocks = [Task(None, partial(on_block, i), *map(TaskRef, keys[i])) for i in batch]
            tasks[name, 0, number] = Task((name, 0, number), merge, *blocks)
        level, depth = list(tasks), 0
        while len(level) > _FAN_IN:
            depth += 1
            groups = [level[i : i + _FAN_IN] for i in range(0, len(level), _FAN_IN)]
            level = [(name, depth, i) for i in range(len(groups))]
            for key, group in zip(level, groups, strict=True):
                tasks[key] = Task(key, merge, *map(TaskRef, group))
        return merge(*get_scheduler(collections=[self._rows])(graph | tasks, level))

    @cached_property
    def _keys_and_graph(self) -> tuple[list[tuple[Any, ...]], dict[Any, Any]]:
        """Optimise once, since that can take longer than a pass. Keys are given block by block."""
        inputs = dask.optimize(self._rows, *self._weights)
        keys = zip(*(flatten(array.__dask_keys__()) for array in inputs), strict=True)
        return list(keys), {key: task for array in inputs for key, task in array.dask.items()}

    def _batches_by_worker(self) -> list[list[int]]:
        """Share each worker's persisted blocks among its threads; nothing if any is not there.

        A cluster's scheduler takes about as long over a task as we take over a million rows.
        """
        futures = [self._rows.dask[key] for key in flatten(self._rows.__dask_keys__())]
        if not all(hasattr(future, "client") for future in futures):
            return []
        client = futures[0].client
        holders, n_threads = client.who_has(futures), client.nthreads()
        held: dict[str, list[int]] = {}
        for i, future in enumerate(futures):
            held.setdefault(min(holders.get(future.key) or [""]), []).append(i)
        if not held.keys() <= n_threads.keys():
            return []
        return [
            blocks[thread :: n_threads[worker]]
            for worker, blocks in held.items()
            for thread in range(min(n_threads[worker], len(blocks)))
        ]


def _as_rows(X: Any) -> da.Array:
    array = X.data if type(X).__name__ == "DataArray" else X
    if not isinstance(array, da.Array) or array.ndim != 2:
        raise ValueError(
            f"X must have two axes, samples and features, got {getattr(X, 'shape', type(X))}. "
            "For an image, reshape or stack its pixels into rows; "
            "for a Dataset, call to_dataarray() first."
        )
    if array.dtype.kind not in "biuf":
        raise ValueError(f"X must hold numbers, got dtype {array.dtype}.")
    if np.isnan(array.shape[1]):
        raise ValueError("X has an unknown number of columns. Call X.compute_chunk_sizes().")
    return array.rechunk({1: -1}) if array.numblocks[1] > 1 else array


def _frame_to_array(frame: Any) -> da.Array:
    dtype = np.float32 if as_values(frame._meta_nonempty).dtype == np.float32 else np.float64
    no_rows = np.empty((0, len(frame.columns)), dtype)
    return frame.map_partitions(_partition_values, dtype, meta=no_rows)


def _partition_values(partition: Any, dtype: type) -> NDArray[Any]:
    return partition.to_numpy(dtype, na_value=np.nan)


def _align_weights(sample_weight: Any, rows: da.Array) -> tuple[da.Array, ...]:
    if sample_weight is None:
        return ()
    if np.isscalar(sample_weight):
        return (rows.map_blocks(lambda block: np.full(len(block), sample_weight), drop_axis=1),)
    if hasattr(sample_weight, "to_dask_array"):
        sample_weight = sample_weight.to_dask_array()
    weights = da.asarray(
        sample_weight.data
        if is_lazy(sample_weight) and hasattr(sample_weight, "dims")
        else sample_weight
    )
    if weights.shape == rows.shape[:1] and not np.isnan(rows.shape[0]):
        return (weights.rechunk((rows.chunks[0],)),)
    unknown = np.isnan(rows.shape[0]) or np.isnan(weights.size)
    if weights.ndim == 1 and unknown and weights.numblocks[0] == rows.numblocks[0]:
        return (weights,)
    raise ValueError(
        f"sample_weight must hold one number for each row of X, in the same blocks if their sizes "
        f"are unknown, got chunks {weights.chunks} for rows {rows.chunks[0]}."
    )


def _on_block(call: Any, number: int, block: Any, weights: Any) -> Any:
    try:
        return call(as_table(block, weights).points)
    except ValueError as error:
        raise ValueError(f"In block {number}: {error}") from None


def _answer(request: dict[str, Any], number: int, block: Any, weights: Any = None) -> Any:
    if block.shape[0] == 0:
        return {}
    return _on_block(lambda points: _core.answer(request, points, _RUN), number, block, weights)


def _objective(model: dict[str, Any], number: int, block: Any, weights: Any = None) -> float:
    if block.shape[0] == 0:
        return 0.0
    found = _on_block(lambda p: _core.predict_fuzzy(model, p, _RUN, ()), number, block, weights)
    return found["objective"]


def _predict(model: dict[str, Any], output: str, no_rows: NDArray[Any], block: Any) -> Any:
    if block.shape[0] == 0:
        return no_rows
    return _core.predict_fuzzy(model, as_table(block).points, _RUN, (output,))[output]


def _merge(*tallies: dict[str, Any]) -> dict[str, Any]:
    return _core.merge_tallies(tallies)


def _add(*objectives: float) -> float:
    return sum(objectives)
