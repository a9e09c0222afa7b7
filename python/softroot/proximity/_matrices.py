"""Proximities from square matrices and from SciPy's condensed vectors."""

import math
from collections.abc import Iterable, Iterator, Mapping, ValuesView
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softroot.proximity._alignment import named, not_square, stack
from softroot.proximity._cells import (
    as_names,
    as_numbers,
    columns_of,
    is_blank,
    is_frame,
    is_record,
    row_names,
)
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
        data frames, a pandas frame indexed by subject and object (as from ``groupby().corr()``),
        or one matrix. Frames are aligned by their labels. NaN, None and masked cells are missing.
        One triangle is enough, with zeros or NaN in the other.
    subjects : iterable, optional
        Names of the subjects. If they have names, such as a dictionary's keys, this sets their
        order.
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
    if isinstance(matrices, Iterator | ValuesView):
        matrices = list(matrices)
    objects = None if objects is None else as_names(objects, "objects")
    items = _by_subject(matrices)
    if isinstance(matrices, Proximities):
        data = matrices
    elif items is not None:
        data = stack(items, objects)
    else:
        data = Proximities(_as_cube(matrices))
    data = named(data, subjects, objects)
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
    who = row_names(vectors) if is_frame(vectors) else None
    if isinstance(vectors, Mapping):
        who, vectors = list(vectors), list(vectors.values())
    if isinstance(vectors, list | tuple) and vectors and all(map(is_record, vectors)):
        vectors = np.transpose(list(columns_of(vectors, "vectors").values()))
    if isinstance(vectors, list | tuple) and any(map(np.ma.isMaskedArray, vectors)):
        vectors = np.ma.stack(vectors)
    rows = np.atleast_2d(as_numbers(vectors, "vectors"))
    n_objects = (1 + math.isqrt(1 + 8 * rows.shape[1])) // 2
    if rows.ndim != 2 or math.comb(n_objects, 2) != rows.shape[1]:
        raise ValueError(
            "vectors must have one row for each subject, of n * (n - 1) / 2 values for n objects, "
            f"got shape {rows.shape}."
        )
    if is_frame(vectors):  # A row with neither a name nor a value is a spreadsheet's padding.
        labels = who or [None] * len(rows)
        kept = [
            not is_blank(name) or not np.isnan(row).all()
            for name, row in zip(labels, rows, strict=True)
        ]
        rows, who = rows[kept], who and list(compress(who, kept))
    values = all_missing(len(rows), n_objects)
    upper = ~np.tri(n_objects, dtype=bool)
    for matrix, row in zip(values, rows, strict=True):
        matrix[upper] = row
    data = Proximities(values, None if who is None else as_names(who, "subjects"))
    return finish(named(data, subjects, objects), False, scale)


def _by_subject(matrices: Any) -> Mapping[Any, Any] | list[Any] | None:
    """Take apart input that must be read one matrix at a time."""
    if hasattr(matrices, "to_pandas") and hasattr(matrices, "dims"):  # xarray
        if matrices.ndim == 2:
            return [matrices.to_pandas()]
        if matrices.ndim == 3 and matrices.shape[1] == matrices.shape[2]:
            frames = [matrix.to_pandas() for matrix in matrices]
            if matrices.dims[0] not in matrices.coords:
                return frames
            names = as_names(matrices[matrices.dims[0]].values, "subjects")
            return dict(zip(names, frames, strict=True))
    if is_frame(matrices):
        if [axis.nlevels for axis in getattr(matrices, "axes", ())] != [2, 1]:
            return [matrices]
        by_subject = matrices.groupby(level=0, sort=False, observed=True, dropna=False)
        return {name: rows.droplevel(0) for name, rows in by_subject}
    if isinstance(matrices, list | tuple):
        holds_matrices = any(getattr(item, "ndim", 0) == 2 or is_frame(item) for item in matrices)
        return list(matrices) if holds_matrices else None
    return matrices if isinstance(matrices, Mapping) else None


def _subjects_last(shape: tuple[int, ...]) -> ValueError:
    return ValueError(
        f"The subjects seem to be on the last axis of this array of shape {shape}, but must be on "
        "the first: pass numpy.moveaxis(X, -1, 0)."
    )


def _as_cube(matrices: Any) -> NDArray[np.float64]:
    values = as_numbers(matrices, "The proximities")
    shape = values.shape
    if values.ndim == 3 and shape[0] == shape[1] != shape[2]:
        raise _subjects_last(shape)
    if values.ndim not in (2, 3) or shape[-1] != shape[-2]:
        raise not_square("Each subject's matrix", shape)
    return values if values.ndim == 3 else values[None]
