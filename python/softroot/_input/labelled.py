"""From an xarray to values, and from results back to its coordinates."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from softroot._input.arrays import float_type
from softroot._input.names import Schema, as_names, positions

# CF's two names for the value that stands for no data, and rasterio's.
_FILL_ATTRIBUTES = ("_FillValue", "missing_value", "nodata")


class Coords(TypedDict):
    """Where an xarray's points lie, as plain data that can be saved."""

    dims: tuple[Hashable, ...]  # Of the points, in order.
    feature_dim: Hashable | None
    variables: dict[Hashable, tuple[Any, ...]]  # Each coordinate's dims, values and attributes.
    stacked: dict[Hashable, Any]  # The MultiIndex of each dimension that has one.
    attrs: dict[str, Any]  # The CRS, where no coordinate holds it.
    grid_mapping: str | None  # The coordinate that holds the CRS.


def require_array(X: Any) -> None:
    """Refuse a Dataset."""
    if hasattr(X, "data_vars"):
        # On its own, to_dataarray would drop the variables' fill values.
        raise ValueError(
            "X must be a DataArray, got a Dataset: pass xarray.decode_cf(X).to_dataarray()."
        )


def masked(X: Any, lazy_filler: float | None = np.nan) -> Any:
    """Return the values, masked where they are a declared fill value. Lazy ones take a filler.

    Once xarray has replaced that by NaN, it is in the encoding and no longer in the attributes.
    With no filler, lazy values keep their type, in masked blocks.
    """
    declared = [X.attrs[name] for name in _FILL_ATTRIBUTES if X.attrs.get(name) is not None]
    fills = [fill for fill in np.hstack([[], *declared]).astype(float) if not np.isnan(fill)]
    values = X.data if X.chunks else X.values
    if not fills:
        return values
    # An attribute in double must be rounded as the cells were.
    is_fill = np.isin(values, np.array(fills, values.dtype if values.dtype.kind == "f" else float))
    if not X.chunks:
        return np.ma.masked_array(values, is_fill) if is_fill.any() else values
    if lazy_filler is None:
        return values.map_blocks(np.ma.masked_array, is_fill, meta=np.ma.array(values._meta))
    return np.where(is_fill, lazy_filler, values)


def stacked(parts: list[Any]) -> Any:
    """Stack aligned arrays along a new first dimension: the coordinate that tells them apart."""
    import xarray as xr

    first = parts[0]
    scalars = [name for name in first.coords if all(_has_scalar(part, name) for part in parts)]
    telling = [name for name in scalars if len({str(p[name].values) for p in parts}) == len(parts)]
    dim = "band" if "band" in telling or not telling else telling[0]
    coords = {name: coord.variable for name, coord in first.coords.items() if name != dim}
    if telling:
        coords[dim] = [part[dim].values[()] for part in parts]
    # Each part may have a fill value of its own.
    cells: Any = np.ma.stack([masked(part.compute()) for part in parts])
    attrs = {name: x for name, x in first.attrs.items() if name not in _FILL_ATTRIBUTES}
    values = (
        cells.astype(float_type(cells.dtype)).filled(np.nan) if cells.mask.any() else cells.data
    )
    array = xr.DataArray(values, coords, (dim, *first.dims), attrs=attrs)
    if "grid_mapping" in first.encoding:
        array.encoding["grid_mapping"] = first.encoding["grid_mapping"]
    return array


def with_features_of(X: Any, dim: Hashable | None, like: Schema | None) -> tuple[Any, Schema]:
    """Put the features along ``dim`` in the order of the fit, and describe them."""
    schema = Schema(1 if dim is None else X.sizes[dim], dim=dim)
    if dim not in X.indexes:
        return X, schema
    own = X.indexes[dim]
    if like is None or like.names is None:
        return X, replace(schema, names=as_names(own))
    import pandas as pd

    fitted = pd.Index(list(like.names))
    if set(own) != set(fitted):
        raise ValueError(f"The {dim!r} of X must be {list(fitted)}, in any order, got {list(own)}.")
    order = positions(own, fitted, "X", repr(dim))
    return X if order is None else X.isel({dim: order}), replace(schema, names=like.names)


def coords_of(X: Any, feature_dim: Hashable | None) -> Coords:
    """Take the coordinates of the points, and their reference system."""
    dims = tuple(dim for dim in X.dims if dim != feature_dim)
    stacked = {
        dim: X.indexes[dim] for dim in dims if dim in X.indexes and X.indexes[dim].nlevels > 1
    }
    levels = {name for dim, index in stacked.items() for name in (dim, *index.names)}
    variables = {
        name: (coord.dims, _plain(coord.values), dict(coord.attrs))
        for name, coord in X.coords.items()
        if name not in levels and feature_dim not in coord.dims
    }
    readers: dict[str, Any] = {"crs": str, "transform": tuple}
    return Coords(
        dims=dims,
        feature_dim=feature_dim,
        variables=variables,
        stacked=stacked,
        attrs={name: read(X.attrs[name]) for name, read in readers.items() if name in X.attrs},
        grid_mapping=X.encoding.get("grid_mapping", X.attrs.get("grid_mapping")),
    )


def to_dataset(coords: Coords, variables: Mapping[str, tuple[Any, Any]]) -> Any:
    """Make a Dataset of (dims, values) pairs, on the coordinates of the input."""
    import xarray as xr

    dataset = xr.Dataset(variables, coords["variables"], coords["attrs"])
    for dim, index in coords["stacked"].items():
        dataset = dataset.assign_coords(xr.Coordinates.from_pandas_multiindex(index, dim))
    for variable in dataset.data_vars.values():
        variable.attrs.update(coords["attrs"])
        if coords["grid_mapping"] is not None:
            variable.encoding["grid_mapping"] = coords["grid_mapping"]
    return dataset


def _has_scalar(X: Any, name: Hashable) -> bool:
    return name in X.coords and X[name].ndim == 0


def _plain(values: Any) -> Any:
    is_text = values.dtype.kind in "OT" and all(isinstance(cell, str) for cell in values.flat)
    return np.array(values.tolist(), str) if is_text else values
