"""Numbers, names and columns out of arrays and frames, without importing a frame library."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

Name = str | int | float
Names = tuple[Name, ...]

# In fewer rows than this, ordinary labels too often happen to look like names or row numbers.
ROWS_TO_TELL = 5


def is_frame(data: Any) -> bool:
    """Whether this is a pandas or polars data frame."""
    return hasattr(data, "columns") and hasattr(data, "to_numpy")


def is_series(data: Any) -> bool:
    """Whether this is a pandas series, whose index names its values."""
    return (
        getattr(data, "ndim", 0) == 1 and hasattr(data, "reindex") and row_names(data) is not None
    )


def is_record(row: Any) -> bool:
    """Whether a row's cells have names."""
    return isinstance(row, Mapping) or is_series(row)


def is_unnamed(header: Any) -> bool:
    """Whether a column had no header in its file, as pandas and polars then call it."""
    return is_blank(header) or bool(re.fullmatch(r"Unnamed: \d+|_duplicated_\d+", str(header)))


def folded(label: Any) -> str:
    """Spell a label without regard to case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split())


def label_key(label: Any) -> Any:
    """Reduce a label to its meaning, so that 1, 1.0 and " 1" are equal, or "Ab" and "ab"."""
    text = folded(label)
    for number in int, float:
        try:
            if math.isfinite(value := number(text)) and "_" not in text:
                return value
        except (ValueError, OverflowError):
            continue
    return text


def counts_rows(cells: Iterable[Any]) -> bool:
    """Whether the filled cells are rising whole numbers, as in a saved index, filtered or not."""
    keys = (label_key(cell) for cell in cells if not is_blank(cell))
    steps = pairwise(chain([-1], keys))
    return all(not isinstance(key, str) and key % 1 == 0 and key > last for last, key in steps)


def is_blank(value: Any) -> bool:
    """Whether a cell is None, NaN, pandas' NA, masked or only white space."""
    if isinstance(value, str):
        return not value.strip()
    equal = value == value  # False for NaN; NA and masked give themselves back.
    return value is None or not (equal is True or equal is np.True_)


def as_names(labels: Iterable[Any], what: str, count: int | None = None) -> Names:
    """Distinct names, as plain text and numbers. They are compared as text: 1 is "1"."""
    plain = (label.item() if isinstance(label, np.generic) else label for label in labels)
    names = tuple(name if isinstance(name, str | int | float) else str(name) for name in plain)
    if count is not None and len(names) != count:
        raise ValueError(f"{what} must hold {count} names, got {len(names)}.")
    if repeated := [name for name, times in Counter(map(str, names)).items() if times > 1]:
        raise ValueError(f"{what} must be distinct, but {some(repeated)} repeat: rename them.")
    return names


def absent(labels: Sequence[Any], others: Sequence[Any]) -> list[Any]:
    """List the labels that are not among the others, as text."""
    known = set(map(str, others))
    return [label for label in labels if str(label) not in known]


def places_of(labels: Names, names: Names, whose: str, what: str, cure: str) -> NDArray[np.intp]:
    """Find each label among the names, or say which is not there."""
    if unknown := absent(labels, names):
        raise ValueError(
            f"The labels do not match: {some(unknown)} of {whose} cannot be found among the {what} "
            f"{some(names)}. {cure}"
        )
    places = {str(name): place for place, name in enumerate(names)}
    return np.array([places[str(label)] for label in labels], dtype=np.intp)


def some(names: Sequence[Any]) -> str:
    """List the first few names, for a message."""
    return ", ".join(map(repr, names[:5])) + (f" and {len(names) - 5} more" * (len(names) > 5))


def as_numbers(data: Any, what: str) -> NDArray[np.float64]:
    """Convert to row-major float64, with NaN in blank and masked cells. Copies only if it must."""
    if issparse(data):
        raise ValueError(
            f"{what} is sparse, so an absent cell could be 0 or missing: pass .toarray(), with NaN "
            "in any missing cell."
        )
    try:
        array = np.asarray(data)
        if array.dtype.kind not in "biufO" or array.ndim == 0:
            raise TypeError(f"it is {type(data).__name__} of {array.dtype}")
        if array.dtype == object:
            array = np.where(np.vectorize(is_blank, otypes=[bool])(array), np.nan, array)
        if not np.ma.is_masked(data):
            return np.asarray(array, np.float64, order="C")
        numbers = np.full(array.shape, np.nan)
        np.copyto(numbers, array, casting="unsafe", where=~data.mask)
        return numbers
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must be an array of real numbers, but {error}.") from None


def row_names(frame: Any) -> list[Any] | None:
    """Read a pandas index, unless it only counts the rows."""
    index = getattr(frame, "index", None)
    return None if index is None or type(index).__name__ == "RangeIndex" else list(index)


def columns_of(table: Any, what: str) -> dict[Any, Any]:
    """Split a frame, a dictionary of columns, an array or a list of rows into columns."""
    if isinstance(table, list | tuple) and table and all(map(is_record, table)):
        keys = dict.fromkeys(key for row in table for key in row.keys())  # noqa: SIM118
        return {key: [row.get(key) for row in table] for key in keys}
    if is_frame(table):
        as_names(table.columns, f"The columns of {what}")
        return {name: table[name] for name in table.columns}
    if isinstance(table, Mapping):
        columns = {name: list(column) for name, column in table.items()}
        if len(set(map(len, columns.values()))) == 1:
            return columns
    elif getattr(getattr(table, "dtype", None), "names", None):
        return {name: table[name].tolist() for name in table.dtype.names}
    else:
        array = table if isinstance(table, np.ndarray) else np.array(table, dtype=object)
        if array.ndim == 2:
            return dict(enumerate(array.T.tolist()))
    raise ValueError(f"{what} must be a data frame, or rows or columns of equal length.")


def cells_of(column: Any) -> list[Any]:
    """List a column's cells as Python values."""
    return column.to_list() if hasattr(column, "to_list") else list(column)


def encode(*columns: Any) -> tuple[list[Any], list[NDArray[np.intp]]]:
    """List the distinct labels as they come, row by row, and code each cell by its label's place.

    A blank is -1.
    """
    factored = [_factorize(column) for column in columns]
    # A column's own codes first appear in rising order.
    first_rows = [
        np.maximum.accumulate(own).searchsorted(range(len(seen))) for own, seen in factored
    ]
    labels = [label for _, seen in factored for label in seen]
    order = np.argsort(np.concatenate(first_rows), kind="stable")
    distinct = [label for label in dict.fromkeys(labels[i] for i in order) if not is_blank(label)]
    places = {label: place for place, label in enumerate(distinct)}
    return distinct, [
        np.array([*(places.get(label, -1) for label in seen), -1])[own] for own, seen in factored
    ]


def _factorize(column: Any) -> tuple[NDArray[np.intp], list[Any]]:
    if hasattr(column, "factorize"):  # pandas
        own, seen = column.factorize()
        return own, seen.tolist()
    cells = cells_of(column)
    places = {label: place for place, label in enumerate(dict.fromkeys(cells))}
    return np.fromiter(map(places.__getitem__, cells), np.intp, len(cells)), list(places)
