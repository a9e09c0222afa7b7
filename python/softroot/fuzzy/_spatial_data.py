"""From images, masks and graphs as users hold them to arrays that the core reads in place."""

import os
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from softroot.fuzzy._data import Table, _is_readable, _sparse_points, as_table, is_lazy


@dataclass(slots=True)
class Scene:
    """An image for the core, and what it takes to give results its shape."""

    image: dict[str, Any]
    table: Table
    channel_axis: int | None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape without the channels."""
        return self.image["values"].shape[:-1]

    def shaped(self, name: str, flat: NDArray[Any]) -> NDArray[Any]:
        """Reshape one of the core's outputs, which have a row for each pixel."""
        array = flat.reshape(self.shape + flat.shape[1:])
        if name not in ("bias_field", "corrected_image"):
            return array
        if self.channel_axis is None:
            return array[..., 0]
        return np.moveaxis(array, -1, self.channel_axis)


def as_scene(X: Any, channel_axis: Any, mask: Any, neighbors: Any, spacing: Any) -> Scene:
    """Prepare an image, or a table with ``neighbors``, copying only what must be converted."""
    if is_lazy(X):
        raise ValueError(
            "A spatial model needs each pixel's neighbours, so it cannot be fitted block by block. "
            "Pass X.compute() if the image fits in memory, or use FuzzyCMeans on its pixels."
        )
    if sparse.issparse(X):
        raise ValueError("X must be dense. If this is the graph, pass it as neighbors=.")
    if neighbors is None:
        array = _as_image(X)
        axis = _channel_axis(channel_axis, array.shape)
        n_channels = 1 if axis is None else array.shape[axis]
        float_type = np.float32 if array.dtype == np.float32 else np.float64
        table = Table({}, (array.size // n_channels, n_channels), float_type)
    else:
        if channel_axis not in ("auto", 1, -1):
            raise ValueError(
                "With neighbors, X has a row for each point and a column for each feature: leave "
                f"channel_axis='auto', got {channel_axis!r}."
            )
        table = as_table(np.ma.asanyarray(X)[:, None] if np.ndim(X) == 1 else X)
        array, axis = table.points["dense"], 1
        neighbors = _as_graph(neighbors, table.index)

    def channels_last(cells: NDArray[Any]) -> NDArray[Any]:
        return cells[..., None] if axis is None else np.moveaxis(cells, axis, -1)

    values = channels_last(np.ma.getdata(array))
    missing = None if np.ma.getmask(array) is np.ma.nomask else np.ma.getmaskarray(array)
    if mask is not None:
        mask = _as_mask(mask)
        if mask.shape == values.shape[:-1]:
            mask = mask[..., None]
        elif mask.ndim == array.ndim and channels_last(mask).shape == (*values.shape[:-1], 1):
            mask = channels_last(mask)  # One band for all, as rasterio reads a mask's file.
        elif mask.shape == array.shape:
            missing, mask = ~mask if missing is None else ~mask | missing, None
        else:
            raise ValueError(
                f"mask must have the image's shape {values.shape[:-1]}, got {mask.shape}."
            )
    image = {
        "values": values,
        "mask": mask,
        "missing": None if missing is None else channels_last(missing),
        "neighbors": neighbors,
        "spacing": None if spacing is None else _as_spacing(spacing, values.ndim - 1),
    }
    return Scene(image, table, axis)


def _as_image(X: Any) -> NDArray[Any]:
    if isinstance(X, str | bytes | os.PathLike):
        raise ValueError(
            f"X must be an array, got the path or text {X!r}. Read the file first, for instance "
            "with nibabel or rasterio."
        )
    if hasattr(X, "columns"):
        raise ValueError(
            "X is a data frame, so its neighbours are not known. Pass them as neighbors=, for "
            "instance sklearn.neighbors.kneighbors_graph(coordinates, 8)."
        )
    array = X if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
    if array.dtype.kind not in "biuf" or array.ndim == 0 or array.size == 0:
        raise ValueError(
            f"X must be a non-empty array of real numbers, got {type(X).__name__} of shape "
            f"{array.shape} and dtype {array.dtype}."
        )
    if _is_readable(array):
        return array
    native = array.dtype.newbyteorder("=")
    return array.astype(native if native.char not in "eg" else np.float64)


def _channel_axis(channel_axis: Any, shape: tuple[int, ...]) -> int | None:
    ndim = len(shape)
    if isinstance(channel_axis, str) and channel_axis == "auto":
        if ndim > 2:
            raise ValueError(
                f"An image of shape {shape} needs channel_axis: None for a volume, -1 for rows x "
                "columns x channels, or 0 for bands x rows x columns as rasterio reads them."
            )
        return None
    if channel_axis is None:
        return None
    is_axis = isinstance(channel_axis, Integral) and not isinstance(channel_axis, bool)
    if not is_axis or not -ndim <= channel_axis < ndim or ndim == 1:
        raise ValueError(
            f"channel_axis must be None, 'auto' or an axis of an image of shape {shape} that "
            f"leaves it another, got {channel_axis!r}."
        )
    return int(channel_axis)


def _as_mask(mask: ArrayLike) -> NDArray[np.bool_]:
    array = np.asarray(np.ma.filled(mask, 0))
    if array.dtype.kind not in "biuf":
        raise ValueError(f"mask must hold booleans or numbers, got dtype {array.dtype}.")
    return array if array.dtype == bool else array > 0


def _as_spacing(spacing: ArrayLike, n_axes: int) -> tuple[float, ...]:
    steps = np.asarray(spacing)
    if steps.dtype.kind not in "iuf" or steps.ndim > 1:
        raise ValueError(f"spacing must be a number for each axis of the image, got {spacing!r}.")
    return tuple(map(float, steps if steps.ndim else np.full(n_axes, steps)))


def _as_graph(neighbors: Any, index: Any) -> dict[str, Any]:
    matrix = getattr(neighbors, "sparse", neighbors)  # libpysal's W and Graph
    if not sparse.issparse(matrix):
        matrix = np.asarray(neighbors)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(
            "neighbors must be a square sparse matrix of weights, or libpysal weights, got "
            f"{type(neighbors).__name__} of shape {matrix.shape} and dtype {matrix.dtype}."
        )
    matrix = sparse.csr_array(matrix, dtype=np.float64)

    # libpysal names its rows, unless it merely numbers them, and the frame's order may differ.
    ids = getattr(neighbors, "id_order", getattr(neighbors, "unique_ids", None))
    if ids is not None and index is not None and list(ids) != list(range(len(ids))):
        positions = {name: position for position, name in enumerate(ids)}
        if len(index) == len(positions) and positions.keys() == set(index):
            order = [positions[name] for name in index]
            matrix = matrix[order][:, order]
    matrix.has_canonical_format = True  # The core orders each row as it reads it: spare the copy.
    return _sparse_points(matrix)
