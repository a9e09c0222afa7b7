"""Images, and tables with neighbours, as values with their channels last."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from softroot import _core
from softroot._input import labelled
from softroot._input.arrays import as_points, is_lazy, is_xarray, readable, refuse_path, stacked
from softroot._input.graph import as_graph
from softroot._input.names import Schema, follow, row_labels
from softroot._input.table import Table, as_table, joined


@dataclass(slots=True)
class Image(Table):
    """A table whose rows have places. All its arrays have their channels last."""

    channel_axis: int | None = None  #: Where the input had them.
    mask: NDArray[np.bool_] | None = None  #: The pixels to use, as one channel.
    missing: NDArray[np.bool_] | None = None  #: The cells that hold no data.
    neighbors: Any = None
    spacing: tuple[float, ...] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape without the channels."""
        return self.values.shape[:-1]

    def for_core(self) -> "_core.Image":
        """Hand the arrays to the core."""
        return {
            "values": self.values,
            "mask": self.mask,
            "missing": self.missing,
            "weights": self.weights,
            "known_labels": None if self.known_labels is None else self.known_labels[..., None],
            "priors": self.priors,
            "neighbors": None if self.neighbors is None else as_points(self.neighbors),
            "spacing": self.spacing,
        }

    def as_rows(self) -> NDArray[Any]:
        """Return a row for each pixel, with NaN in masked cells."""
        values = self.values
        if self.missing is not None:
            values = np.where(self.missing, np.nan, values)
        if self.mask is not None and values.dtype.kind == "f":
            values = np.where(self.mask, values, np.nan)
        return values.reshape(-1, values.shape[-1])

    def shaped(self, name: str, flat: NDArray[Any]) -> NDArray[Any]:
        """Reshape one of the core's outputs, which have a row for each pixel."""
        array = flat.reshape(self.shape + flat.shape[1:])
        if name not in ("bias_field", "corrected_image"):
            return array
        if self.channel_axis is None:
            return array[..., 0]
        return np.moveaxis(array, -1, self.channel_axis)

    def channels_last(self, cells: NDArray[Any]) -> NDArray[Any]:
        """Lay out an array of the input's shape as the values are."""
        axis = self.channel_axis
        return cells[..., None] if axis is None else np.moveaxis(cells, axis, -1)


def as_image(
    X: Any,
    channel_axis: Any,
    mask: Any = None,
    neighbors: Any = None,
    spacing: Any = None,
    *,
    sample_weight: Any = None,
    like: Schema | None = None,
) -> Image:
    """Prepare an image, or a table with ``neighbors``, copying only what must be converted."""
    X = joined(X)
    if is_lazy(X) and (neighbors is not None or hasattr(X, "columns")):
        raise ValueError(
            "A table with neighbors cannot be fitted block by block. Pass X.compute() if it fits "
            "in memory, or use FuzzyCMeans on its rows."
        )
    if sparse.issparse(X):
        raise ValueError("X must be dense. If this is the graph, pass it as neighbors=.")
    if is_xarray(X):
        labelled.require_array(X)
    if neighbors is not None:
        image = _on_graph(X, channel_axis, neighbors, like)
    elif is_xarray(X):
        X, image = _from_xarray(X, channel_axis, like)
    else:
        image = _from_array(X, channel_axis)
    if mask is not None:
        flags = _aligned(mask, X, image, "mask")
        _add_mask(image, flags if flags.dtype == bool else flags > 0)
    if sample_weight is not None:
        _add_weights(image, _aligned(sample_weight, X, image, "sample_weight"))
    if spacing is not None:
        image.spacing = _as_spacing(spacing, image)
    return image


def split_masked(array: Any) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """Return values that the core can read, and the cells that are masked, if any may be."""
    missing = None if np.ma.getmask(array) is np.ma.nomask else np.ma.getmaskarray(array)
    return readable(np.asarray(np.ma.getdata(array))), missing


def _on_graph(X: Any, channel_axis: Any, neighbors: Any, like: Schema | None) -> Image:
    if is_xarray(X) and channel_axis in X.dims:
        X = X.transpose(..., channel_axis)
    elif channel_axis not in ("auto", 1, -1):
        raise ValueError(
            "With neighbors, X has a row for each point and a column for each feature: leave "
            f"channel_axis='auto', got {channel_axis!r}."
        )
    if np.ndim(X) == 1:
        table = as_table(np.ma.asanyarray(labelled.masked(X) if is_xarray(X) else X)[:, None])
        table.index = row_labels(X)
    else:
        table = as_table(X, like=like)
    graph = as_graph(neighbors, table.index)
    return Image(
        table.values, table.schema, None, table.index, table.coords, channel_axis=1, neighbors=graph
    )


def _from_array(X: Any, channel_axis: Any) -> Image:
    refuse_path(X, "nibabel or rasterio")
    if hasattr(X, "columns"):
        raise ValueError(
            "X is a data frame, so its neighbours are not known. Pass them as neighbors=, for "
            "instance sklearn.neighbors.kneighbors_graph(coordinates, 8)."
        )
    array = X if is_lazy(X) else np.asanyarray(stacked(X))
    if array.dtype.kind not in "biuf" or array.ndim == 0 or not array.size > 0:
        raise ValueError(
            f"X must be a non-empty array of real numbers, got {type(X).__name__} of shape "
            f"{array.shape} and dtype {array.dtype}."
        )
    axis = _channel_axis(channel_axis, array.shape)
    image = Image(None, Schema(1 if axis is None else array.shape[axis]), channel_axis=axis)
    values, missing = (array, None) if is_lazy(array) else split_masked(array)
    image.values = image.channels_last(values)
    image.missing = None if missing is None else image.channels_last(missing)
    return image


def _from_xarray(X: Any, channel_axis: Any, like: Schema | None) -> tuple[Any, Image]:
    """Return X too, with its channels in the order of the fit."""
    if like is not None and like.dim in X.dims:
        channel_axis = like.dim
    if channel_axis in X.dims:
        channel_axis = X.dims.index(channel_axis)
    axis = _channel_axis(channel_axis, X.shape, X.dims)
    dim = None if axis is None else X.dims[axis]
    X, schema = labelled.with_features_of(X, dim, like)
    image = _from_array(labelled.masked(X, lazy_filler=None), axis)
    return X, replace(image, schema=schema, coords=labelled.coords_of(X, dim))


def _channel_axis(
    channel_axis: Any, shape: tuple[int, ...], dims: tuple[Hashable, ...] = ()
) -> int | None:
    ndim = len(shape)
    by_name = f" It may be the name of one of its dimensions, {dims}." * bool(dims)
    if isinstance(channel_axis, str) and channel_axis == "auto":
        if ndim > 2:
            raise ValueError(
                f"An image of shape {shape} needs channel_axis: None for a volume, -1 for rows x "
                "columns x channels, or 0 for bands x rows x columns as rasterio reads them."
                + by_name
            )
        return None
    if channel_axis is None:
        return None
    is_axis = isinstance(channel_axis, Integral) and not isinstance(channel_axis, bool)
    if not is_axis or not -ndim <= channel_axis < ndim or ndim == 1:
        raise ValueError(
            f"channel_axis must be None, 'auto' or an axis of an image of shape {shape} that "
            f"leaves it another, got {channel_axis!r}.{by_name}"
        )
    return int(channel_axis)


def _aligned(grid: Any, X: Any, image: Image, name: str) -> Any:
    """Lay a mask or weights out as X is, with 0 for no data. They stay lazy beside a lazy image."""
    if is_xarray(grid) and is_xarray(X):
        channels = None if image.coords is None else image.coords["feature_dim"]
        # Their file has one band for all, whose label says nothing.
        places = set(X.dims) - {channels}
        lone = [dim for dim, size in grid.sizes.items() if size == 1 and dim not in places]
        grid = follow(grid.squeeze(lone, drop=True), X, name)
        absent = {dim: X.sizes[dim] for dim in places if dim not in grid.dims}
        grid = grid.expand_dims(absent).transpose(*X.dims, missing_dims="ignore")
    else:
        grid = follow(grid, X, name)
    if is_lazy(grid) and not is_lazy(image.values):
        grid = grid.compute()
    if hasattr(grid, "iloc") and grid.ndim == 1 and grid.dtype.kind in "biuf":
        grid = grid.to_numpy(float, na_value=0)
    cells = labelled.masked(grid, lazy_filler=0) if is_xarray(grid) else stacked(grid)
    if is_lazy(cells):
        array = cells.map_blocks(np.ma.filled, 0, meta=np.ma.filled(cells._meta))
    else:
        array = np.asarray(np.ma.filled(cells, 0))
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold booleans or numbers, got dtype {array.dtype}.")
    return array


def _add_weights(image: Image, weights: Any) -> None:
    if weights.ndim == 0:
        weights = np.broadcast_to(weights, image.shape)
    if weights.shape not in (image.shape, (1, *image.shape), (*image.shape, 1)):
        raise ValueError(
            f"sample_weight must have the image's shape {image.shape}, got {weights.shape}."
        )
    weights = weights.reshape(*image.shape, 1)
    image.weights = weights.astype(float) if is_lazy(weights) else readable(weights)


def _add_mask(image: Image, mask: NDArray[np.bool_]) -> None:
    if mask.shape == image.shape:
        image.mask = mask[..., None]
        return
    has_channels = image.channel_axis is not None and mask.ndim == image.values.ndim
    cells = image.channels_last(mask) if has_channels else mask
    if has_channels and cells.shape == (*image.shape, 1):
        image.mask = cells  # One band for all, as rasterio reads a mask's file.
    elif has_channels and cells.shape == image.values.shape:
        image.missing = ~cells if image.missing is None else ~cells | image.missing
    else:
        raise ValueError(f"mask must have the image's shape {image.shape}, got {mask.shape}.")


def _as_spacing(spacing: Any, image: Image) -> tuple[float, ...]:
    if hasattr(spacing, "keys"):
        dims = () if image.coords is None else image.coords["dims"]
        if set(spacing.keys()) != set(dims):
            raise ValueError(f"spacing must name the dimensions {dims} of X, got {spacing!r}.")
        spacing = [spacing[dim] for dim in dims]
    steps = np.asarray(spacing)
    if steps.dtype.kind not in "iuf" or steps.ndim > 1:
        raise ValueError(f"spacing must be a number for each axis of the image, got {spacing!r}.")
    return tuple(map(float, steps if steps.ndim else np.full(len(image.shape), steps)))
