"""Rows of numbers and categories as points, whose squared distances are the mixed metric's."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial.distance import cdist

from softroot.fuzzy._model import Model
from softroot.metrics._pairs import pair_blocks
from softroot.metrics._sums import Floats

# With more coordinates than this for each column, most are 0 and a sparse matrix pays.
_DENSE_WIDTH = 16


def embedded(model: Model, X: NDArray[Any]) -> Any:
    """Give the rows coordinates. A missing cell takes the mean of its column."""
    parts = _coordinates(model, X)
    if sum(part.shape[1] for part in parts) > _DENSE_WIDTH * len(parts):
        return sparse.hstack(parts, "csr")
    dense = [part.toarray() for part in parts]
    for part, missing in zip(dense, np.isnan(X).T, strict=True):
        part[missing] = part.sum(axis=0) / max((~missing).sum(), 1)
    return np.hstack(dense)


def distances(model: Model, X: NDArray[Any]) -> Iterator[Floats]:
    """Yield blocks of the distances between rows, over the columns that both have."""
    parts = _coordinates(model, X)
    observed = (~np.isnan(X)).astype(float)
    squares = np.column_stack([part.power(2).sum(axis=1) for part in parts])
    narrow = [part.toarray() for part in parts if part.shape[1] <= _DENSE_WIDTH]
    wide = [part for part in parts if part.shape[1] > _DENSE_WIDTH]
    # One product gives |x|^2 + |y|^2 - 2 x y, with each length over the other row's columns.
    left = np.hstack([squares, observed, *narrow])
    right = np.hstack([observed, squares, *(-2 * part for part in narrow)]).T
    transposes = [part.T.tocsr() for part in wide]
    for rows in pair_blocks(len(X)):
        costs = left[rows] @ right
        for part, transposed in zip(wide, transposes, strict=True):
            matches = (part[rows] @ transposed).tocoo()
            costs[matches.row, matches.col] -= 2 * matches.data
        if not observed.all():
            n_shared = observed[rows] @ observed.T
            with np.errstate(invalid="ignore"):
                costs /= n_shared  # 0 / 0 marks a pair that has no column in common.
            costs *= X.shape[1]
        yield np.sqrt(np.maximum(costs, 0, out=costs), out=costs)


def prototype_distances(model: Model) -> Floats:
    """Measure the distances between the clusters' prototypes."""
    return np.sqrt(sum(squares for squares, _ in _prototype_squares(model)))


def category_blur(model: Model) -> Any:
    """Find the variance that categories add to the difference of two prototypes' costs.

    A cut between two categories is clean whether or not it means anything. So each is taken to be
    spread evenly over the width of a mismatch, and one column alone then separates clusters no
    better than a cut through evenly spread numbers does.
    """
    return sum(4 * squares * mismatch / 12 for squares, mismatch in _prototype_squares(model))


def _prototype_squares(model: Model) -> Iterator[tuple[Any, float]]:
    """Give each column's costs between the prototypes, and that of a mismatch; 0 for numbers."""
    first, weights = 0, _weights(model)
    for f, (size, factor, basis) in enumerate(_columns(model)):
        if size:
            points = model["category_shares"][:, first : first + size] @ basis
        else:
            points = model["centers"][:, [f]]
        first += size
        yield cdist(factor * points, factor * points, "sqeuclidean"), weights[f] if size else 0


def _weights(model: Model) -> NDArray[np.float64]:
    return model.get("column_weights", np.ones(len(model["feature_factors"])))


def _columns(model: Model) -> Iterator[tuple[int, float, Any]]:
    """Give each column's number of categories, its factor, and each category's indicators."""
    weights = _weights(model)
    sizes = model.get("n_categories", [0] * len(weights))
    for f, (size, weight) in enumerate(zip(sizes, weights, strict=True)):
        if not size:
            yield 0, np.sqrt(weight) * model["feature_factors"][f], None
        elif f in model.get("ordered_columns", ()):
            yield size, np.sqrt(3 * weight / (size + 1)), sparse.csr_array(np.tri(size, k=-1))
        else:
            yield size, np.sqrt(weight / 2), sparse.csr_array(sparse.identity(size))


def _coordinates(model: Model, X: NDArray[Any]) -> list[Any]:
    """Make a sparse matrix for each column, with zeros in the rows that lack it."""
    parts = []
    for f, (size, factor, basis) in enumerate(_columns(model)):
        if size:
            rows = np.flatnonzero(~np.isnan(X[:, f]))
            cells = np.full(len(rows), factor), (rows, X[rows, f].astype(int))
            parts.append(sparse.csr_array(cells, (len(X), size)) @ basis)
        else:
            centred = X[:, [f]] - model["centers"][:, f].mean()
            parts.append(sparse.csr_array(np.nan_to_num(factor * centred)))
    return parts
