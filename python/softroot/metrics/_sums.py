"""A partition's sums over rows, and the indices that are finished from them in any geometry."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from softroot import _core
from softroot._run import running
from softroot.metrics._inputs import harden

Floats = NDArray[np.floating]
Sums = dict[str, Any]


def row_blocks(n: int, k: int) -> Iterator[slice]:
    """Cut the rows into blocks whose n x k tables stay in the cache."""
    size = max(2**18 // k, 4096)
    return (slice(first, first + size) for first in range(0, n, size))


def add_up(
    blocks: Iterable[tuple[Floats, Floats | None, Floats, Any]],
    costs: "_core.CostOptions",
    n_threads: int | None = None,
) -> Sums:
    """Add the core's sums over blocks of memberships, weights, distances and points or None."""
    total: Sums = {}
    with running(n_threads) as run:
        for u, weights, distances, X in blocks:
            is_sparse = sparse.issparse(X)
            part: Any = _core.partition_sums(
                u, weights, distances, None if is_sparse else X, costs, run
            )
            if is_sparse:
                kept = (harden(u)[0] >= 0) * (1.0 if weights is None else weights)
                part |= {"feature_sums": X.T @ kept, "feature_weights": kept.sum()}
            total = {name: value + total.get(name, 0) for name, value in part.items()}
    return total


def grand_mean(sums: Sums) -> Floats:
    """Finish the mean of the points that were not left out, as a table of one row."""
    with np.errstate(invalid="ignore"):
        return (sums["feature_sums"] / sums["feature_weights"])[None]


def unit_of(distances: Floats) -> float:
    """Choose the length in which distances are summed, so that their squares stay finite."""
    largest = float(np.nanmax(distances))
    return largest if largest > 1e-300 else 1.0


def xie_beni_of(sums: Sums, gaps: Floats) -> float:
    """Finish the index, given the costs between clusters."""
    return _over_least_gap(sums["compactness"] / sums["weight"], gaps)


def kwon_of(sums: Sums, gaps: Floats, to_mean: Floats) -> float:
    """Finish the index, given also the clusters' costs from the grand mean."""
    return _over_least_gap(sums["compactness_2"] + to_mean.mean(), gaps)


def fukuyama_sugeno_of(sums: Sums, to_mean: Floats) -> float:
    """Finish the index, in the unit of the sums."""
    return float(sums["compactness"] - sums["masses"] @ to_mean)


def _over_least_gap(value: float, gaps: Floats) -> float:
    least = float(gaps[~np.eye(len(gaps), dtype=bool)].min())
    return float(value) / least if least > 0 else np.inf


def separation_of(sums: Sums, leave_one_out: bool = False, blur: Any = 0) -> NDArray[np.float64]:
    """Find the separation of each pair of clusters; infinite on the diagonal.

    A point's cost to the other cluster less that to its own is its place on the line between the
    centres. A point draws its own centre towards itself, which ``leave_one_out`` undoes.
    ``blur`` is added to the variance of those places.
    """
    counts = sums["counts"][:, None]
    with np.errstate(all="ignore"):
        costs, squares, products = (
            sums[name] / sums["sizes"][:, None]
            for name in ("costs", "cost_squares", "cost_products")
        )
        c = (counts / (counts - 1)) ** 2 if leave_one_out else 1
        mean = costs - c * costs.diagonal()[:, None]
        mean_square = squares - 2 * c * products + c**2 * squares.diagonal()[:, None]
        variance = np.maximum(mean_square - mean**2, 0)
        found = (mean + mean.T) / np.sqrt((variance + variance.T) / 2 + blur)
    found = np.where((found > 0) & (counts > 1) & (counts.T > 1), found, 0)
    np.fill_diagonal(found, np.inf)
    return found
