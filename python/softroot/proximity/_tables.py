"""Proximities from long tables of pairs and from sortings."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softroot.proximity._alignment import reordered
from softroot.proximity._cells import (
    as_names,
    as_numbers,
    columns_of,
    encode,
    is_frame,
    row_names,
    some,
)
from softroot.proximity._data import Proximities, Scale, all_missing, finish


def from_pairs(
    table: Any,
    columns: Sequence[Any] | None = None,
    *,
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
        The names of those columns, in that order. By default the table's own order.
    objects : iterable, optional
        The order of the objects. By default, as they first appear; two names that differ only in
        case or spaces, and are never compared, are then refused as a slip.
    symmetrize, scale
        As in :func:`from_matrices`.

    Returns
    -------
    Proximities
    """
    if hasattr(table, "reset_index") and _index_holds_data(table.index):
        table = table.reset_index()
    found = columns_of(table, "table")
    chosen = list(found if columns is None else columns)
    if len(chosen) not in (3, 4) or any(name not in found for name in chosen):
        raise ValueError(
            "columns must name the table's subject, object, object and value columns (or the last "
            f"three), got {chosen!r} for a table with {some(list(found))}."
        )
    *who, first, second, cells = (found[name] for name in chosen)
    cells = np.asarray(cells)
    cells = cells if cells.dtype.kind in "biuf" else cells.astype(object)
    numbers = as_numbers(cells, f"The value column {chosen[-1]!r}")
    subjects, (h,) = encode(*who) if who else ([0], [np.zeros(len(cells), np.intp)])
    names, (i, k) = encode(first, second)
    if (unnamed := np.flatnonzero((h < 0) | (i < 0) | (k < 0))).size:
        raise ValueError(f"Row {unnamed[0]} of the table lacks a subject or an object: drop it.")
    if columns is None and len(names) > 2 and not np.isin(i, k).any():
        raise ValueError(
            f"The labels do not match: no object of column {chosen[-3]!r} occurs in column "
            f"{chosen[-2]!r}. Name the subject, object, object and value columns with columns=..."
        )

    values = all_missing(len(subjects), len(names))
    given = np.flatnonzero(~np.isnan(numbers))
    place = ((h * len(names) + i) * len(names) + k)[given]
    values.put(place, numbers[given])
    if (conflicts := given[values.take(place) != numbers[given]]).size:
        row = conflicts[0]
        raise ValueError(
            f"Subject {subjects[h[row]]!r} has conflicting duplicates of the pair "
            f"({names[i[row]]!r}, {names[k[row]]!r}): {numbers[row]:.9g} and "
            f"{values[h[row], i[row], k[row]]:.9g}. "
            "Keep one, average them, or give each repetition a subject name of its own."
        )
    data = Proximities(
        values, as_names(subjects, "subjects") if who else None, as_names(names, "objects")
    )
    if objects is None:
        _refuse_two_spellings(names, values)
    else:
        data = reordered(data, as_names(objects, "objects"))
    return finish(data, symmetrize, scale)


def from_sortings(
    sortings: Any,
    *,
    subjects: Iterable[Any] | None = None,
    objects: Iterable[Any] | None = None,
    scale: Scale = None,
) -> Proximities:
    """Build similarities from free sortings: 1 for a pair in one group and 0 otherwise.

    Parameters
    ----------
    sortings : array-like or data frame of shape (n_subjects, n_objects), or dict of rows
        The group in which each subject put each object: any numbers or words, compared only
        within a subject. A blank (None, NaN, "" or masked) means not sorted, and makes that
        object's pairs missing. A frame's columns name the objects; a column called
        "subject", or else its index, names the subjects.
    subjects, objects : iterable, optional
        Names, in place of those.
    scale
        As in :func:`from_matrices`.

    Returns
    -------
    Proximities
        Marked as similarities, so the estimators need no ``proximity``.
    """
    who = row_names(sortings) if is_frame(sortings) else None
    if isinstance(sortings, Mapping):
        who, sortings = list(sortings), list(sortings.values())
    columns = columns_of(sortings, "sortings")
    who = next((columns.pop(key) for key in list(columns) if str(key).lower() == "subject"), who)
    if len(columns) < 2:
        raise ValueError(f"sortings must have at least 2 objects as columns, got {len(columns)}.")
    _, (codes,) = encode([label for column in columns.values() for label in column])
    groups = codes.reshape(len(columns), -1).T
    n_subjects, n_objects = groups.shape
    if subjects is None and objects is None and _begins_with_names(groups):
        raise ValueError(
            f"Column {next(iter(columns))!r} of sortings seems to name the subjects, since it "
            "differs in every row. Call it 'subject' or drop it; if it is an object, say so by "
            "listing the objects in objects=..."
        )

    values = all_missing(n_subjects, n_objects)
    done = groups >= 0
    for matrix, row, sorted_ in zip(values, groups, done, strict=True):
        np.copyto(matrix, row[:, None] == row, where=sorted_[:, None] & sorted_)
    if subjects is None:
        subjects = who
    if objects is None and is_frame(sortings):
        objects = columns
    data = Proximities(
        values,
        None if subjects is None else as_names(subjects, "subjects", n_subjects),
        None if objects is None else as_names(objects, "objects", n_objects),
        "similarity",
    )
    return finish(data, False, scale)


def _index_holds_data(index: Any) -> bool:
    """Whether a pandas index holds subjects or objects, rather than numbering the rows."""
    return None not in index.names and (index.nlevels > 1 or not index.is_unique)


def _refuse_two_spellings(names: list[Any], values: NDArray[np.float64]) -> None:
    first_places: dict[str, int] = {}
    for k, name in enumerate(names):
        i = first_places.setdefault(str(name).strip().casefold(), k)
        if i != k and np.isnan(values[:, [i, k], [k, i]]).all():
            raise ValueError(
                f"The labels do not match: {names[i]!r} and {name!r} seem to be one object. "
                "Correct the spelling or, if they are two, list all objects in objects=..."
            )


def _begins_with_names(groups: NDArray[np.intp]) -> bool:
    """Whether the first column, unlike most, differs in every row and tends to stand alone."""
    ordered = np.sort(groups, axis=0)
    distinct = (ordered[1:] != ordered[:-1]).all(axis=0)
    alone = (groups[:, 1:] != groups[:, :1]).all(axis=1)
    return len(groups) >= 5 and distinct[0] and distinct.mean() < 0.5 and alone.mean() > 0.5
