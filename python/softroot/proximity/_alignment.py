"""Bringing subjects and objects into one order, by their labels."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from softroot.proximity._cells import (
    Names,
    absent,
    as_names,
    as_numbers,
    cells_of,
    is_blank,
    is_frame,
    is_unnamed,
    places_of,
    row_names,
    some,
)
from softroot.proximity._data import Proximities, all_missing, mirror_if_triangle

_CURE = (
    "Correct the spelling or, if not everyone judged every object, list them all in "
    "objects=... of softroot.proximity.from_matrices or another builder."
)


def stack(items: Mapping[Any, Any] | list[Any], objects: Names | None) -> Proximities:
    """Read one matrix or frame for each subject. Without ``objects`` their labels must agree."""
    subjects = as_names(items, "subjects") if isinstance(items, Mapping) else None
    sources = list(items.values()) if isinstance(items, Mapping) else items
    if not sources:
        raise ValueError("The proximities must hold at least one subject, got none.")
    keys = subjects or range(len(sources))
    first = _read(sources[0], f"The matrix of subject {keys[0]!r}")
    names = first.columns and (objects or first.columns)
    values = all_missing(len(sources), len(names or first.values))
    for key, source, target in zip(keys, sources, values, strict=True):
        matrix, rows, columns = _read(source, f"The matrix of subject {key!r}")
        if names and rows and columns:
            if objects is None:
                _require_same(rows, f"the rows of subject {key!r}", columns, "its columns")
                _require_same(names, f"subject {keys[0]!r}", columns, f"subject {key!r}")
            row_places = _places(rows, names, f"subject {key!r}")
            column_places = _places(columns, names, f"subject {key!r}")
            if np.array_equal(row_places, column_places):  # A triangle shows only in its own order.
                mirror_if_triangle(matrix := matrix.copy())
            target[row_places[:, None], column_places] = matrix
        elif names or columns or matrix.shape != target.shape:
            raise ValueError(
                f"Subjects {keys[0]!r} and {key!r} cannot be aligned: both matrices must have "
                f"labels, or neither and one shape (got {first.values.shape} and {matrix.shape}). "
                "Pass a labelled data frame for every subject."
            )
        else:
            target[:] = matrix
    return Proximities(values, subjects, names)


def reordered(data: Proximities, objects: Names) -> Proximities:
    """Put named objects in this order; those that the data lack are missing."""
    assert data.objects is not None
    if list(map(str, data.objects)) == list(map(str, objects)):
        return data
    places = _places(data.objects, objects, "the data")
    values = all_missing(len(data), len(objects))
    values[:, places[:, None], places] = data.values
    piles = None
    if data.piles is not None:
        piles = np.full(values.shape[:2], None)
        piles[:, places] = data.piles
    return replace(data, values=values, objects=objects, piles=piles)


def named(
    data: Proximities, subjects: Iterable[Any] | None, objects: Iterable[Any] | None
) -> Proximities:
    """Apply a builder's ``subjects`` and ``objects``: they order named data, and name the rest."""
    if subjects is not None and data.subjects:
        wanted = as_names(subjects, "subjects")
        cure = (
            "subjects=... orders named data, and must list just its names: rename them at source."
        )
        places_of(data.subjects, wanted, "the data", "subjects", cure)
        order = places_of(wanted, data.subjects, "subjects=...", "data's subjects", cure)
        data = data if (np.diff(order) > 0).all() else data[order]
    elif subjects is not None:
        data = replace(data, subjects=as_names(subjects, "subjects", len(data)))
    if objects is not None and data.objects:
        data = reordered(data, as_names(objects, "objects"))
    elif objects is not None:
        data = replace(data, objects=as_names(objects, "objects", data.shape[1]))
    return data


def not_square(what: str, shape: tuple[int, ...]) -> ValueError:
    """Make the error for a table that is no matrix of proximities."""
    return ValueError(
        f"{what} must be square, objects x objects, got shape {shape}. In softroot.proximity, "
        "from_pairs reads a long table, from_sortings group labels and from_condensed vectors."
    )


class _Matrix(NamedTuple):
    values: NDArray[np.float64]
    rows: Names | None = None
    columns: Names | None = None


def _read(item: Any, what: str) -> _Matrix:
    if not is_frame(item):
        values = as_numbers(item, what)
        if values.ndim != 2 or len(values) != values.shape[1]:
            raise not_square(what, values.shape)
        return _Matrix(values)
    item = _without_padding(item)
    rows, columns = row_names(item), list(item.columns)
    if len(columns) == len(item) + 1:  # The labels may be in the first column.
        labels = item[columns[0]].to_list()
        if rows is None or not absent(labels, columns):
            rows, columns = labels, columns[1:]
            item = item[columns]
    if rows is None:
        if len(columns) != len(item):
            raise not_square(what, item.shape)
        index = getattr(item, "index", columns)
        rows = list(index) if set(index) == set(columns) else columns
    return _with_corners(
        as_numbers(item.to_numpy(), what),
        as_names(rows, f"{what}: its row labels"),
        as_names(columns, f"{what}: its column labels"),
    )


def _without_padding(frame: Any) -> Any:
    """Drop the rows and columns that have neither a label nor a value, as spreadsheets leave."""
    padding = [
        key for key in frame.columns if is_unnamed(key) and all(map(is_blank, cells_of(frame[key])))
    ]
    if padding:
        frame = frame[[key for key in frame.columns if key not in padding]]
    labels = row_names(frame)
    if labels is None and len(frame) == len(frame.columns) and not _begins_with_labels(frame):
        return frame  # The rows go by position, so an empty one is an object that was not judged.
    rows = zip(labels or [None] * len(frame), frame.to_numpy(), strict=True)
    kept = [
        i
        for i, (label, row) in enumerate(rows)
        if not (is_blank(label) and all(map(is_blank, row)))
    ]
    return frame if len(kept) == len(frame) else getattr(frame, "iloc", frame)[kept]


def _begins_with_labels(frame: Any) -> bool:
    first = cells_of(frame[frame.columns[0]]) if len(frame) else []
    return any(isinstance(cell, str) and cell in frame.columns for cell in first)


def _with_corners(values: NDArray[np.float64], rows: Names, columns: Names) -> _Matrix:
    """Complete a triangle that comes, as R prints one, without its empty row and column."""
    for block, late, early in (values, rows, columns), (values.T, columns, rows):
        is_shifted = list(map(str, late[:-1])) == list(map(str, early[1:]))
        if len(late) > 1 and is_shifted and absent(late[-1:], early):
            names = early + late[-1:]
            return _Matrix(np.pad(block, ((1, 0), (0, 1)), constant_values=np.nan), names, names)
    return _Matrix(values, rows, columns)


def _require_same(labels: Names, where: str, others: Names, elsewhere: str) -> None:
    sides = (absent(labels, others), where, elsewhere), (absent(others, labels), elsewhere, where)
    if found := [f"{some(odd)} in {here} but not in {there}" for odd, here, there in sides if odd]:
        raise ValueError(f"The labels do not match: {'; '.join(found)}. {_CURE}")


def _places(labels: Names, objects: Names, what: str) -> NDArray[np.intp]:
    return places_of(labels, objects, what, "objects", _CURE)
