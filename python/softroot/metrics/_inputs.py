"""Memberships, labels and points as the core reads them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from softroot import _core
from softroot._input import Table, as_table, as_values, require_in_memory
from softroot._run import running

Labels = NDArray[np.int32]


def as_memberships(memberships: ArrayLike, least_clusters: int = 2) -> NDArray[Any]:
    """Return one row for each point; the clusters are on an image's last axis."""
    shape = np.shape(memberships)
    if len(shape) < 2 or shape[0] < 1 or shape[-1] < least_clusters:
        raise ValueError(
            f"memberships must have shape (n_samples, n_clusters), with at least {least_clusters} "
            f"clusters, got shape {shape}."
        )
    if len(shape) > 2:
        memberships = np.asanyarray(memberships).reshape(-1, shape[-1])
    values = as_values(memberships)
    return values.toarray() if sparse.issparse(values) else values


def as_rows(X: Any, shape: tuple[int, ...]) -> Table:
    """Return one row for each of the points, which are laid out in ``shape``."""
    require_in_memory(X)
    n = int(np.prod(shape))
    if len(shape) > 1 and np.shape(X)[: len(shape)] == shape:
        X = np.asanyarray(X).reshape(n, -1)
    table = as_table(X)
    if table.values.shape[0] != n:
        raise ValueError(
            f"X must have one row for each of the {n} clustered points, got shape "
            f"{table.values.shape}. Is X, or are the memberships, transposed? Both need a row "
            "for each point."
        )
    return table


def as_labels(labels: Any, negative_is_class: bool = False) -> Labels:
    """Code the distinct labels from 0. Missing ones become -1, and so do negative numbers."""
    values = np.asarray(labels)
    if values.ndim == 0 or values.size == 0:
        raise ValueError(f"labels must hold one label for each point, got {labels!r}.")
    values = values.ravel()
    known = np.ones(len(values), bool)
    if isinstance(labels, np.ma.MaskedArray):
        known &= ~np.ma.getmaskarray(labels).ravel()
    if hasattr(labels, "notna"):
        known &= np.asarray(labels.notna()).ravel()
    if values.dtype.kind == "O":
        codes: dict[Any, int] = {}
        for i in np.flatnonzero(known):
            label = values[i]
            is_noise = isinstance(label, int | float | np.number) and label < 0
            if label is None or label != label or (is_noise and not negative_is_class):
                known[i] = False
        found = [codes.setdefault(label, len(codes)) for label in values[known]]
        return _spread(found, known)
    if values.dtype.kind == "f":
        known &= ~np.isnan(values)
        if (values[known] != np.round(values[known])).any():
            raise ValueError("labels must be whole numbers or names, got fractions.")
    if values.dtype.kind in "if" and not negative_is_class:
        known &= values >= 0
    if values.dtype.kind in "iu" and values.max() < len(values) and (values[known] >= 0).all():
        return values.astype(np.int32) if known.all() else _spread(values[known], known)
    return _spread(np.unique(values[known], return_inverse=True)[1], known)


def _spread(codes: ArrayLike, known: NDArray[np.bool_]) -> Labels:
    labels = np.full(len(known), -1, np.int32)
    labels[known] = codes
    return labels


def harden(memberships: NDArray[Any]) -> tuple[Labels, NDArray[np.float64]]:
    """Find each row's label, and by how much its largest membership exceeds the second."""
    with running() as run:
        return _core.harden(memberships, run)


def rescaled(memberships: NDArray[Any]) -> NDArray[np.float64]:
    """Return memberships whose rows sum to 1, with zeros for the rows that are left out."""
    kept = (harden(memberships)[0] >= 0)[:, None]
    totals = memberships.sum(axis=1, keepdims=True, dtype=float)
    return np.divide(memberships, totals, out=np.zeros(memberships.shape), where=kept)
