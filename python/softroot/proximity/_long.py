"""What long tables of pairs and of sorted cards share: their columns, and names in their cells."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softroot.proximity._cells import (
    ROWS_TO_TELL,
    Names,
    as_names,
    columns_of,
    counts_rows,
    encode,
    folded,
    is_blank,
    is_unnamed,
)

Codes = NDArray[np.intp]


def long_columns(table: Any, what: str) -> dict[Any, Any]:
    """Split a long table into columns, with those that a pandas index holds."""
    if hasattr(table, "reset_index") and _index_holds_data(table.index):
        table = table.reset_index()
    return columns_of(table, what)


def _index_holds_data(index: Any) -> bool:
    """Whether a pandas index holds subjects or objects, rather than numbering the rows."""
    return None not in index.names and (index.nlevels > 1 or not index.is_unique)


def data_columns(columns: dict[Any, Any]) -> list[Any]:
    """List the columns, but for empty ones without a header and a first that numbers the rows."""
    keys = [key for key in columns if not is_unnamed(key) or not all(map(is_blank, columns[key]))]
    if len(keys) <= 3:
        return keys
    # Subjects with one judgement each look like row numbers too, so a tiny or bare table is kept.
    is_long = isinstance(keys[0], str) and len(columns[keys[0]]) >= ROWS_TO_TELL
    return keys[1:] if (is_unnamed(keys[0]) or is_long) and counts_rows(columns[keys[0]]) else keys


def names_in(columns: Sequence[Any]) -> tuple[list[Any], list[Codes]]:
    """Encode columns of names. Outer spaces make no new name, and nor does 1.0 for 1."""
    labels, codes = encode(*columns)
    names, (merged,) = encode([plain_name(label) for label in labels])
    return names, [np.append(merged, -1)[own] for own in codes]


def plain_name(label: Any) -> Any:
    """Undo what a file does to a name: outer spaces, and a blank cell making numbers floats."""
    if isinstance(label, float) and label.is_integer():
        return int(label)
    return label.strip() if isinstance(label, str) else label


def plain_names(labels: Iterable[Any] | None, what: str) -> Names | None:
    """Read ``subjects`` or ``objects`` as a table's own names are read."""
    return None if labels is None else as_names(map(plain_name, labels), what)


def filled_rows(names: Sequence[Codes], has_value: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Find the rows that are not empty. They must have all their names."""
    blank = np.array(names) < 0
    filled = has_value | ~blank.all(axis=0)
    if (lacking := np.flatnonzero(filled & blank.any(axis=0))).size:
        raise ValueError(
            f"Row {lacking[0]} of the table lacks a subject or an object: fill it in, or drop it."
        )
    return np.flatnonzero(filled)


def refuse_two_spellings(
    names: Sequence[Any], what: str, compared: NDArray[np.float64] | None = None
) -> None:
    """Refuse names that differ only in case, spaces or a full stop, unless they are compared."""
    first_places: dict[Any, int] = {}
    for k, name in enumerate(names):
        i = first_places.setdefault(folded(name).rstrip("."), k)
        if i != k and (compared is None or np.isnan(compared[:, [i, k], [k, i]]).all()):
            raise ValueError(
                f"The labels do not match: {names[i]!r} and {name!r} seem to be one {what}. "
                f"Correct the spelling or, if they are two, list all {what}s in {what}s=..."
            )
