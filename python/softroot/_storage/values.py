"""Python values to and from JSON. Anything beyond JSON's own types is ``{tag: content}``."""

import datetime as dt
import math
from collections.abc import Callable
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from softroot._storage import row_names
from softroot._storage.archive import ARRAY_KINDS

# Types that are kept as text: how to write each, and how to read it.
_TEXTUAL: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, repr, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (dt.datetime, dt.datetime.isoformat, dt.datetime.fromisoformat),
    "date": (dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "time": (dt.time, dt.time.isoformat, dt.time.fromisoformat),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
    "path": (PurePath, str, PurePath),
}
_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


class Encoder:
    """Turns values into JSON, and sets their arrays aside."""

    def __init__(self) -> None:
        self.arrays: list[NDArray[Any]] = []

    def __call__(self, value: Any) -> Any:
        """Encode one value, or raise TypeError."""
        if isinstance(value, np.datetime64 | np.timedelta64):
            return {"scalar": self(np.asarray(value))}
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, int | str):
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        if isinstance(value, list):
            return value if set(map(type, value)) <= {str, int} else list(map(self, value))
        if isinstance(value, tuple):
            return {"tuple": self(list(value))}
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {"dict": {key: self(item) for key, item in value.items()}}
        if isinstance(value, dict):
            return {"pairs": self(list(value.items()))}
        if isinstance(value, np.ndarray) and value.dtype.kind in ARRAY_KINDS:
            self.arrays.append(np.asarray(value))
            return {"array": len(self.arrays) - 1}
        if isinstance(value, np.ndarray) and value.dtype.kind == "O" and value.ndim == 1:
            return {"objects": self(value.tolist())}
        return self._rarer(value)

    def _rarer(self, value: Any) -> Any:
        if isinstance(value, np.random.RandomState):
            return {"random_state": self(value.get_state(legacy=False))}
        if isinstance(value, np.random.Generator):
            return {"generator": self(value.bit_generator.state)}
        if type(value).__module__.startswith("pandas") and (parts := row_names.take_apart(value)):
            return {"pandas": self(parts)}
        if isinstance(value, dt.timedelta):
            return {"timedelta": [value.days, value.seconds, value.microseconds]}
        if isinstance(value, dt.tzinfo):
            if (offset := value.utcoffset(None)) is not None and not isinstance(value, ZoneInfo):
                return {"utc_offset": offset.total_seconds()}
            for attribute in ("key", "zone", "_filename"):  # zoneinfo, pytz and dateutil.
                if name := getattr(value, attribute, None):
                    return {"zone": name.rpartition("zoneinfo/")[2]}
        for tag, (kind, write, _) in _TEXTUAL.items():
            if isinstance(value, kind):
                return {tag: write(value)}
        if callable(value):
            raise TypeError(
                f"it is a callable, {value!r}, and a saved model holds no code. Use a built-in or "
                "precomputed kernel or metric, or pickle the model"
            )
        if not isinstance(value, np.ndarray) and np.ndim(value) > 0:
            return self(np.asarray(value))
        raise TypeError(f"it holds a {type(value).__name__}, but only plain data can be saved")


def decode(value: Any, read_array: Callable[[int], NDArray[Any]]) -> Any:
    """Undo :class:`Encoder`."""
    if isinstance(value, list):
        return [decode(x, read_array) if isinstance(x, list | dict) else x for x in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "dict":
        return {key: decode(item, read_array) for key, item in content.items()}
    if tag == "array":
        return read_array(content)
    if tag in _TEXTUAL:
        return _TEXTUAL[tag][2](content)
    return _READERS[tag](decode(content, read_array))


def _bit_generator(state: dict[str, Any]) -> Any:
    # NumPy uses these positions without checking them.
    in_range = 0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4
    if state["bit_generator"] not in _BIT_GENERATORS or not in_range:
        raise ValueError("random_state is not a state of one of NumPy's generators")
    bits = getattr(np.random, state["bit_generator"])()
    bits.state = state
    return bits


def _random_state(state: dict[str, Any]) -> np.random.RandomState:
    generator = np.random.RandomState(_bit_generator(state))
    generator.set_state(state)
    return generator


_READERS: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "pairs": dict,
    "scalar": lambda array: array[()],
    "objects": lambda items: np.fromiter(items, object, len(items)),
    "random_state": _random_state,
    "generator": lambda state: np.random.Generator(_bit_generator(state)),
    "pandas": row_names.put_together,
    "timedelta": lambda parts: dt.timedelta(*parts),
    "utc_offset": lambda seconds: dt.timezone(dt.timedelta(seconds=seconds)),
    "zone": ZoneInfo,
}
