"""Proximities from long tables of pairs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from softroot.proximity._alignment import named
from softroot.proximity._cells import as_names, as_numbers, some
from softroot.proximity._data import Proximities, Scale, all_missing, finish
from softroot.proximity._long import (
    data_columns,
    filled_rows,
    long_columns,
    names_in,
    plain_names,
    refuse_two_spellings,
)


def from_pairs(
    table: Any,
    columns: Sequence[Any] | None = None,
    *,
    subjects: Iterable[Any] | None = None,
    objects: Iterable[Any] | None = None,
    symmetrize: bool = False,
    scale: Scale = None,
) -> Proximities:
    """Build proximities from a long table with one judgement in each row.

    Parameters
    ----------
    table : data frame, dict of columns, or list of rows
        Subject, object, object, value; or object, object, value for one subject. A pair may come
        in either order or in both. Pairs that do not come are missing. A pandas index of subjects
        or objects counts as the first columns.
    columns : sequence, optional
        The names of those columns, in that order. By default the table's own order, without row
        numbers and empty columns.
    subjects, objects : iterable, optional
        Their order. By default, as they first appear; two names that differ only in case are then
        refused as a slip, unless they are objects that are compared. Outer spaces never count.
    symmetrize, scale
        As in :func:`from_matrices`.

    Returns
    -------
    Proximities
    """
    found = long_columns(table, "table")
    chosen = data_columns(found) if columns is None else list(columns)
    if len(chosen) not in (3, 4) or any(name not in found for name in chosen):
        raise ValueError(
            "columns must name the table's subject, object, object and value columns (or the last "
            f"three), got {chosen!r} for a table with {some(list(found))}."
        )
    *who, first, second, cells = (found[name] for name in chosen)
    cells = np.asarray(cells)
    cells = cells if cells.dtype.kind in "biuf" else cells.astype(object)
    numbers = as_numbers(cells, f"The value column {chosen[-1]!r}")
    names, (i, k) = names_in([first, second])
    people, (h,) = names_in(who) if who else ([0], [np.minimum(i, 0)])
    rows = filled_rows([h, i, k], ~np.isnan(numbers))
    h, i, k, numbers = h[rows], i[rows], k[rows], numbers[rows]
    if columns is None and len(names) > 2 and not np.isin(i, k).any():
        raise ValueError(
            f"The labels do not match: no object of column {chosen[-3]!r} occurs in column "
            f"{chosen[-2]!r}. Name the subject, object, object and value columns with columns=..."
        )

    values = all_missing(len(people), len(names))
    given = np.flatnonzero(~np.isnan(numbers))
    place = ((h * len(names) + i) * len(names) + k)[given]
    values.put(place, numbers[given])
    if (conflicts := given[values.take(place) != numbers[given]]).size:
        row = conflicts[0]
        raise ValueError(
            f"Subject {people[h[row]]!r} has conflicting duplicates of the pair "
            f"({names[i[row]]!r}, {names[k[row]]!r}): {numbers[row]:.9g} and "
            f"{values[h[row], i[row], k[row]]:.9g}. "
            "Keep one, average them, or give each repetition a subject name of its own."
        )
    data = Proximities(
        values, as_names(people, "subjects") if who else None, as_names(names, "objects")
    )
    if subjects is None:
        refuse_two_spellings(people, "subject")
    if objects is None:
        refuse_two_spellings(names, "object", values)
    data = named(data, plain_names(subjects, "subjects"), plain_names(objects, "objects"))
    return finish(data, symmetrize, scale)
