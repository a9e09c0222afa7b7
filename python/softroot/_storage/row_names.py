"""A pandas index, or one of its labels, as plainer parts."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import numpy as np


def take_apart(value: Any) -> dict[str, Any] | None:
    """Split an index, a series, a scalar or a frame with text in it; None for anything else."""
    import pandas as pd

    if value is pd.NA or value is pd.NaT:
        return {"kind": "NA" if value is pd.NA else "NaT"}
    if isinstance(value, pd.Timestamp | pd.Timedelta | pd.Period | pd.Interval):
        return {"kind": "label", "index": pd.Index([value])}
    if isinstance(value, pd.Series):
        return {"kind": "series", "values": value.to_numpy(), "index": value.index}
    if isinstance(value, pd.DataFrame) and value.to_numpy().dtype == object:
        cells = [pd.Index(column, tupleize_cols=False) for _, column in value.items()]
        return {"kind": "frame", "cells": cells}
    if isinstance(value, pd.MultiIndex):
        parts = {"levels": list(map(_spelt_out, value.levels)), "codes": list(value.codes)}
        return {"kind": "multi", "names": list(value.names), **parts}
    if isinstance(value, pd.Index):
        return {"name": value.name, **_flat_parts(value, pd)}
    return None


def _flat_parts(index: Any, pd: Any) -> dict[str, Any]:
    if isinstance(index, pd.RangeIndex):
        return {"kind": "range", "range": [index.start, index.stop, index.step]}
    if isinstance(index, pd.CategoricalIndex):
        parts = {
            "codes": index.codes,
            "categories": _spelt_out(index.categories),
            "ordered": index.ordered,
        }
        return {"kind": "categorical", **parts}
    if isinstance(index, pd.IntervalIndex):
        return {
            "kind": "interval",
            "ends": [_spelt_out(index.left), _spelt_out(index.right)],
            "closed": index.closed,
        }
    if isinstance(index, pd.PeriodIndex):
        return {"kind": "period", "ordinals": index.asi8, "freq": index.freqstr}
    if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        zone = getattr(index, "tz", None)
        values = (index if zone is None else index.tz_convert(None)).to_numpy()
        return {"kind": "times", "values": values, "zone": _named(zone), "freq": index.freqstr}
    if isinstance(index.dtype, np.dtype):
        return {"kind": "plain", "values": index.to_numpy(), "dtype": str(index.dtype)}
    values = index.to_numpy(object, na_value=None)
    is_arrow_text = isinstance(index.dtype, pd.ArrowDtype) and str(index.dtype) == "string[pyarrow]"
    # pandas reads "string[pyarrow]" as its own type of string, and not as Arrow's.
    dtype = "utf8[pyarrow]" if is_arrow_text else str(index.dtype)
    if dtype == "string":  # Its name does not say how it is stored.
        dtype = f"string[{index.dtype.storage}]"
    return {"kind": "plain", "values": values, "dtype": dtype}


def _named(zone: Any) -> Any:
    """Keep a pytz zone as its bare name, from which pandas 2 makes one again."""
    return getattr(zone, "zone", None) or zone


def put_together(parts: dict[str, Any]) -> Any:
    """Undo :func:`take_apart`. Without pandas there are no row names, and the model still loads."""
    if find_spec("pandas") is None:
        return None
    import pandas as pd

    match parts["kind"]:
        case "NA":
            return pd.NA
        case "NaT":
            return pd.NaT
        case "label":
            return parts["index"][0]
        case "series":
            return pd.Series(parts["values"], parts["index"])
        case "frame":
            return pd.DataFrame({column.name: column for column in _held(parts["cells"])})
        case "multi":
            return pd.MultiIndex(
                *map(_held, (parts["levels"], parts["codes"])), names=parts["names"]
            )
        case "range":
            index = pd.RangeIndex(*parts["range"])
        case "categorical":
            codes, categories = _held([parts["codes"], parts["categories"]])
            index = pd.CategoricalIndex(
                pd.Categorical.from_codes(codes, categories, parts["ordered"])
            )
        case "interval":
            index = pd.IntervalIndex.from_arrays(*_held(parts["ends"]), closed=parts["closed"])
        case "period":
            index = pd.PeriodIndex.from_ordinals(_array(parts["ordinals"]), freq=parts["freq"])
        case "times":
            index = pd.Index(_array(parts["values"]))
            if parts["zone"] is not None:
                index = index.tz_localize("UTC").tz_convert(parts["zone"])
            with suppress(ValueError):  # A calendar with holidays of its own has no name.
                index = type(index)(index, freq=parts["freq"])
        case "plain":
            dtype = pd.api.types.pandas_dtype(parts["dtype"])
            if isinstance(dtype, np.dtype) and dtype.kind not in "biufO":
                raise ValueError(f"an index cannot have dtype {dtype}")
            index = pd.Index(_array(parts["values"]), dtype=dtype, tupleize_cols=False)
        case kind:
            raise ValueError(f"{kind!r} is not a kind of index")
    return index.rename(parts["name"])


def _array(values: Any) -> Any:
    if not isinstance(values, np.ndarray):
        raise ValueError("an index's values must be an array")
    return values


def _held(parts: list[Any]) -> list[Any]:
    """Refuse a range inside an index: it could be of any length, and costs the file nothing."""
    if any(hasattr(part, "step") for part in parts):
        raise ValueError("a range can only be a whole index")
    return parts


def _spelt_out(index: Any) -> Any:
    import pandas as pd

    return pd.Index(index.to_numpy(), name=index.name) if hasattr(index, "step") else index
