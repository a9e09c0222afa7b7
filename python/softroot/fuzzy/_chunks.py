"""A lazy image as chunks with halos. The fit itself stays in the core."""

from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize, overlap

from softroot import _core
from softroot._input import Image, split_masked
from softroot.fuzzy._dask import Blocks, add_objectives, merge_tallies
from softroot.fuzzy._model import n_clusters_of


@dataclass(frozen=True)
class _Layout:
    """All that a task needs to know beside its blocks."""

    edges: tuple[tuple[int, ...], ...]  # Along each axis: where the chunks start, and the end.
    halo: int
    names: tuple[str, ...]  # Of the arrays that follow the values.
    spacing: tuple[float, ...] | None

    def image_of(self, chunk: int | tuple[int, ...], values: Any, *others: Any) -> "_core.Image":
        """Hand over the chunk that has this number, or these places along the axes."""
        counts = [len(edges) - 1 for edges in self.edges]
        places: Any = np.unravel_index(chunk, counts) if isinstance(chunk, int) else chunk
        whole, origin, first, end = [], [], [], []
        for edges, i in zip(self.edges, places, strict=True):
            whole.append(edges[-1])
            origin.append(max(edges[i] - self.halo, 0))
            first.append(edges[i] - origin[-1])
            end.append(edges[i + 1] - origin[-1])
        image: Any = dict(zip(self.names, others, strict=True))
        image["values"], missing = split_masked(values)
        if missing is not None:
            image["missing"] = missing | image.get("missing", False)
        return image | {"spacing": self.spacing, "placement": (whole, origin, first, end)}


class Chunks(Blocks):
    """The pixels of a lazy image. Each chunk comes with the neighbours that it needs."""

    def __init__(self, image: Image, window: Any) -> None:
        # Measuring the noise looks at the neighbours' neighbours. The core refuses a bad window.
        halo = max(window - 1, 0) if isinstance(window, int | np.integer) else 0
        depths = {axis: min(halo, length) for axis, length in enumerate(image.shape)}
        self._sizes = tuple(
            ensure_minimum_chunksize(depth, image.values.chunks[axis])
            for axis, depth in depths.items()
        )

        def with_halos(array: Any) -> da.Array:
            chunks = (*self._sizes, -1)
            lazy = (
                array.rechunk(chunks)
                if hasattr(array, "dask")
                else da.from_array(array, chunks, name=False)
            )
            return overlap(lazy, depths, "none", allow_rechunk=False)

        grids = {"mask": image.mask, "missing": image.missing, "weights": image.weights}
        given = {name: grid for name, grid in grids.items() if grid is not None}
        edges = tuple(tuple(np.cumsum([0, *sizes]).tolist()) for sizes in self._sizes)
        self._layout = _Layout(edges, halo, tuple(given), image.spacing)
        self.n_features, self._float_type = image.schema.n_features, image.float_type
        self._rows, self._beside = with_halos(image.values), tuple(map(with_halos, given.values()))

    def total(self, request: "_core.Request", blending: Any = None) -> "_core.Tally":
        """Have every chunk answer the request, and merge the answers."""
        on_chunk = partial(_answer, self._layout, request, blending)
        return self._reduce(on_chunk, merge_tallies, request["task"] == "sample")

    def segment(self, model: Any, settings: Any, output: "_core.Output") -> Any:
        """Return one of the model's outputs as a lazy array; the objective is computed."""
        predict = partial(_predict, self._layout, model, settings, output)
        if output == "objective":
            return self._reduce(predict, add_objectives)
        last = () if output in ("labels", "noise_memberships") else ((n_clusters_of(model),),)
        chunks = (*self._sizes, *last)
        return da.map_blocks(
            _PerChunk(predict, len(self._sizes)),
            self._rows,
            *self._beside,
            chunks=chunks,
            drop_axis=[] if last else [len(chunks)],
            meta=np.empty((0,) * len(chunks), np.int32 if output == "labels" else self._float_type),
            name=f"{output}-{uuid4().hex}",
        )


@dataclass(frozen=True)
class _PerChunk:
    call: Any
    n_axes: int

    def __call__(self, *blocks: Any, block_id: Any = None) -> Any:
        return self.call(block_id[: self.n_axes], *blocks)


def _answer(layout: _Layout, request: Any, blending: Any, chunk: int, *blocks: Any) -> Any:
    return _core.answer_chunk(request, blending, layout.image_of(chunk, *blocks), {"n_threads": 1})


def _predict(
    layout: _Layout, model: Any, settings: Any, output: "_core.Output", chunk: Any, *blocks: Any
) -> Any:
    image = layout.image_of(chunk, *blocks)
    found = _core.predict_spatial(model, settings, image, {"n_threads": 1}, (output,))[output]
    if output == "objective":
        return found
    _, _, first, end = image["placement"]
    return found.reshape(image["values"].shape[:-1] + found.shape[1:])[
        tuple(map(slice, first, end))
    ]
