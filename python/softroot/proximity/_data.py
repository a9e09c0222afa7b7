"""Checked proximities, and the steps that every builder ends with."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from softroot import _core
from softroot._options import Proximity
from softroot._run import running
from softroot.proximity._cells import Names

Scale = Literal["standard", "range"] | None


@dataclass(frozen=True, eq=False, repr=False)
class Proximities:
    """One symmetric matrix for each subject, with names. The ``from_`` functions build it.

    ``numpy.asarray`` gives the values, and ``data[rows]`` selects subjects by position.

    Attributes
    ----------
    values : ndarray of shape (n_subjects, n_objects, n_objects)
        NaN marks a missing cell.
    subjects, objects : tuple or None
        Names, where the input had them.
    proximity : {"similarity", "dissimilarity"} or None
        Set where the source leaves no doubt, as for sortings.
    piles : ndarray of shape (n_subjects, n_objects) or None
        For sortings, the name of the pile that holds each object, or None if it was not sorted.
    """

    values: NDArray[np.float64]
    subjects: Names | None = None
    objects: Names | None = None
    proximity: Proximity | None = None
    piles: NDArray[np.object_] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of ``values``."""
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Proximities":
        kept = np.atleast_1d(np.arange(len(self))[rows])
        subjects = self.subjects and tuple(self.subjects[h] for h in kept)
        piles = None if self.piles is None else self.piles[kept]
        return Proximities(self.values[kept], subjects, self.objects, self.proximity, piles)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def __repr__(self) -> str:
        return f"Proximities({len(self)} subjects x {self.shape[1]} objects)"


def all_missing(n_subjects: int, n_objects: int) -> NDArray[np.float64]:
    """Allocate matrices of NaN, if memory allows."""
    _core.require_proximity_memory(n_subjects, n_objects)
    values = np.empty((n_subjects, n_objects, n_objects))
    for matrix in values:  # One at a time, so that Ctrl-C is heard.
        matrix.fill(np.nan)
    return values


def asymmetric_cell(values: NDArray[np.float64]) -> tuple[int, int, int] | None:
    """Find a cell that the core would refuse as asymmetric."""
    with running(n_threads=1) as run:
        return _core.find_asymmetry(values, run)


def mirror_if_triangle(matrix: NDArray[np.float64]) -> None:
    """Fill a triangle that holds only zeros, as numpy.triu and numpy.tril leave it."""
    for side in (matrix, matrix.T):
        if (
            not (np.abs(np.diagonal(side, 1)) > 0).any()
            and not (np.abs(np.triu(side, 1)) > 0).any()
        ):
            lower = np.tri(len(side), k=-1, dtype=bool)
            if (np.abs(side[lower]) > 0).any():
                side.T[lower] = side[lower]
                return


def finish(data: Proximities, symmetrize: bool, scale: Scale) -> Proximities:
    """Make the matrices symmetric, or say why not, and scale them. Works in place."""
    if scale not in (None, "standard", "range"):
        raise ValueError(f"scale must be None, 'standard' or 'range', got {scale!r}.")
    for matrix in data.values:
        np.copyto(matrix, matrix.T, where=np.isnan(matrix))
        if symmetrize:
            matrix[:] = matrix / 2 + matrix.T / 2
    if cell := asymmetric_cell(data.values):
        h, i, k = cell
        subject = data.subjects[h] if data.subjects else h
        first, second = (data.objects[i], data.objects[k]) if data.objects else (i, k)
        raise ValueError(
            f"The matrix of subject {subject!r} is asymmetric: ({first!r}, {second!r}) is "
            f"{data.values[h, i, k]:.9g} but ({second!r}, {first!r}) is {data.values[h, k, i]:.9g}"
            ". To average the two orders, pass symmetrize=True to "
            "softroot.proximity.from_matrices or from_pairs."
        )
    if scale:
        for matrix in data.values:
            _rescale(matrix, scale)
    return data


def _rescale(matrix: NDArray[np.float64], scale: Scale) -> None:
    pairs = matrix[np.tri(len(matrix), k=-1, dtype=bool) & np.isfinite(matrix)]
    if not pairs.size:
        return
    low, width = pairs.min(), np.ptp(pairs)
    matrix -= low
    if width == 0:
        return
    matrix /= width
    if scale == "standard":
        pairs = (pairs - low) / width
        matrix -= pairs.mean()
        matrix /= pairs.std()
