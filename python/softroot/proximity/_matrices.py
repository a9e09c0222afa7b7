"""Proximities from square matrices and from SciPy's condensed vectors."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from softroot.proximity._cells import Names, as_names, as_numbers, is_frame, row_names, some
from softroot.proximity._data import (
    Proximities,
    Scale,
    all_missing,
    asymmetric_cell,
    finish,
    mirror_if_triangle,
)


def from_matrices(
    matrices: Any,
    *,
    subjects: Iterable[Any] | None = None,
    objects: Iterable[Any] | None = None,
    symmetrize: bool = False,
    scale: Scale = None,
) -> Proximities:
    """Build proximities from one square matrix for each subject.

    The estimators call this on their input, so it is needed only for its options.

    Parameters
    ----------
    matrices : array-like, list or dict
        An array of shape (n_subjects, n_objects, n_objects), a list or dictionary of matrices or
        data frames, or one matrix. Frames are aligned by their labels. NaN, None and masked cells
        are missing. One triangle is enough, with zeros or NaN in the other.
    subjects : iterable, optional
        Names of the subjects. By default a dictionary's keys.
    objects : iterable, optional
        Names of the objects. For labelled input this sets their order, and an object that a
        subject's frame lacks is missing for that subject.
    symmetrize : bool, default=False
        Average the two orders of each pair. Otherwise they must agree.
    scale : {"standard", "range"}, optional
        Bring each subject's pairs to mean 0 and variance 1, or to the range 0 to 1, so that
        subjects who use more of the rating scale do not count for more.

    Returns
    -------
    Proximities
        It shares the memory of a float64 array that needed no change.
    """
    items = _by_subject(matrices)
    if isinstance(matrices, Proximities):
        data = matrices
        if objects is not None and data.objects:
            data = reordered(data, as_names(objects, "objects"))
    elif items is not None:
        data = _stack(items, None if objects is None else as_names(objects, "objects"))
    else:
        data = Proximities(_as_cube(matrices))
    data = _named(data, subjects, None if data.objects else objects)
    if not symmetrize and scale is None and not asymmetric_cell(data.values):
        return data

    values = data.values
    is_cube = items is None and len(values) == values.shape[1]
    if is_cube and asymmetric_cell(values) and not asymmetric_cell(np.moveaxis(values, -1, 0)):
        raise _subjects_last(values.shape)
    if items is None and np.may_share_memory(values, matrices):
        values = all_missing(*values.shape[:2])
    for matrix, given in zip(values, data.values, strict=True):
        matrix[:] = given
        mirror_if_triangle(matrix)
    return finish(replace(data, values=values), symmetrize, scale)


def from_condensed(
    vectors: Any,
    *,
    subjects: Iterable[Any] | None = None,
    objects: Iterable[Any] | None = None,
    scale: Scale = None,
) -> Proximities:
    """Build proximities from vectors in the order of ``scipy.spatial.distance.pdist``.

    Parameters
    ----------
    vectors : array-like of shape (n_subjects, n_pairs) or (n_pairs,), or dict
        The pairs (0, 1), (0, 2), ..., (1, 2), ... of each subject. The diagonal is missing.
    subjects, objects, scale
        As in :func:`from_matrices`.

    Returns
    -------
    Proximities
    """
    if isinstance(vectors, Mapping):
        subjects, vectors = vectors if subjects is None else subjects, list(vectors.values())
    elif is_frame(vectors) and subjects is None:
        subjects = row_names(vectors)
    if isinstance(vectors, list | tuple) and any(map(np.ma.isMaskedArray, vectors)):
        vectors = np.ma.stack(vectors)
    rows = np.atleast_2d(as_numbers(vectors, "vectors"))
    n_objects = (1 + math.isqrt(1 + 8 * rows.shape[1])) // 2
    if rows.ndim != 2 or math.comb(n_objects, 2) != rows.shape[1]:
        raise ValueError(
            "vectors must have one row for each subject, of n * (n - 1) / 2 values for n objects, "
            f"got shape {rows.shape}."
        )
    values = all_missing(len(rows), n_objects)
    upper = ~np.tri(n_objects, dtype=bool)
    for matrix, row in zip(values, rows, strict=True):
        matrix[upper] = row
    return finish(_named(Proximities(values), subjects, objects), False, scale)


def reordered(data: Proximities, objects: Names) -> Proximities:
    """Put named objects in this order; those that the data lack are missing."""
    assert data.objects is not None
    if list(map(str, data.objects)) == list(map(str, objects)):
        return data
    places = _places(data.objects, objects, "the data")
    values = all_missing(len(data), len(objects))
    values[:, places[:, None], places] = data.values
    return replace(data, values=values, objects=objects)


class _Matrix(NamedTuple):
    values: NDArray[np.float64]
    rows: Names | None = None
    columns: Names | None = None


def _named(
    data: Proximities, subjects: Iterable[Any] | None, objects: Iterable[Any] | None
) -> Proximities:
    if subjects is not None:
        data = replace(data, subjects=as_names(subjects, "subjects", len(data)))
    if objects is not None:
        data = replace(data, objects=as_names(objects, "objects", data.shape[1]))
    return data


def _by_subject(matrices: Any) -> Mapping[Any, Any] | list[Any] | None:
    """Take apart input that must be read one matrix at a time."""
    if hasattr(matrices, "to_pandas") and hasattr(matrices, "dims"):  # xarray
        if matrices.ndim == 2:
            return [matrices.to_pandas()]
        if matrices.ndim == 3 and matrices.shape[1] == matrices.shape[2]:
            names = matrices[matrices.dims[0]].values
            return {
                name: matrices[h].to_pandas() for h, name in enumerate(as_names(names, "subjects"))
            }
    if is_frame(matrices):
        return [matrices]
    if isinstance(matrices, list | tuple):
        holds_matrices = any(getattr(item, "ndim", 0) == 2 or is_frame(item) for item in matrices)
        return list(matrices) if holds_matrices else None
    return matrices if isinstance(matrices, Mapping) else None


def _subjects_last(shape: tuple[int, ...]) -> ValueError:
    return ValueError(
        f"The subjects seem to be on the last axis of this array of shape {shape}, but must be on "
        "the first: pass numpy.moveaxis(X, -1, 0)."
    )


def _not_square(what: str, shape: tuple[int, ...]) -> ValueError:
    return ValueError(
        f"{what} must be square, objects x objects, got shape {shape}. In softroot.proximity, "
        "from_pairs reads a long table, from_sortings group labels and from_condensed vectors."
    )


def _as_cube(matrices: Any) -> NDArray[np.float64]:
    values = as_numbers(matrices, "The proximities")
    shape = values.shape
    if values.ndim == 3 and shape[0] == shape[1] != shape[2]:
        raise _subjects_last(shape)
    if values.ndim not in (2, 3) or shape[-1] != shape[-2]:
        raise _not_square("Each subject's matrix", shape)
    return np.ascontiguousarray(values if values.ndim == 3 else values[None])


def _read(item: Any, what: str) -> _Matrix:
    if not is_frame(item):
        values = as_numbers(item, what)
        if values.ndim != 2 or len(values) != values.shape[1]:
            raise _not_square(what, values.shape)
        return _Matrix(values)
    rows, columns = row_names(item), list(item.columns)
    if rows is None and len(columns) == len(item) + 1:  # The labels are in the first column.
        rows, columns = item[columns[0]].to_list(), columns[1:]
        item = item[columns]
    if rows is None:
        if len(columns) != len(item):
            raise _not_square(what, item.shape)
        index = getattr(item, "index", columns)
        rows = list(index) if set(index) == set(columns) else columns
    return _Matrix(
        as_numbers(item.to_numpy(), what),
        as_names(rows, f"{what}: its row labels"),
        as_names(columns, f"{what}: its column labels"),
    )


def _places(labels: Names, objects: Names, what: str) -> NDArray[np.intp]:
    places = {str(name): place for place, name in enumerate(objects)}
    if unknown := [label for label in labels if str(label) not in places]:
        raise ValueError(
            f"The labels do not match: {some(unknown)} of {what} are not among the objects "
            f"{some(objects)}. Correct the spelling or, if not everyone judged every object, "
            "list them all in softroot.proximity.from_matrices(..., objects=...)."
        )
    return np.array([places[str(label)] for label in labels], dtype=np.intp)


def _stack(items: Mapping[Any, Any] | list[Any], objects: Names | None) -> Proximities:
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
                _places(names, rows, f"subject {keys[0]!r}, sought in the rows of subject {key!r},")
                _places(names, columns, f"subject {keys[0]!r}, sought in subject {key!r},")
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
