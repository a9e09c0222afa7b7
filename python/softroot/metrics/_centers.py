"""Indices of how tightly points lie about centres, and how far apart those are."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from softroot import _core
from softroot._run import running
from softroot.fuzzy._data import as_table, as_values, as_weights
from softroot.metrics._inputs import as_memberships, as_points, harden, rescaled

Floats = NDArray[np.floating]
Sums = dict[str, Any]


def row_blocks(n: int, k: int) -> Iterator[slice]:
    """Cut the rows into blocks whose n x k tables stay in the cache."""
    size = max(2**18 // k, 4096)
    return (slice(first, first + size) for first in range(0, n, size))


def apply_model(
    model: dict[str, Any], X: Any, *outputs: str, n_threads: int | None = None
) -> list[Floats]:
    """Get several outputs from one pass of a model, given as its fields."""
    with running(n_threads) as run:
        found = _core.predict_fuzzy(model, as_table(X).points, run, outputs)
    return [found[name] for name in outputs]


def add_up(
    blocks: Iterable[tuple[Floats, Floats | None, Floats, Any]],
    n_threads: int | None = None,
    **costs: Any,
) -> Sums:
    """Add the core's sums over blocks of memberships, weights, distances and points or None."""
    total: Sums = {}
    with running(n_threads) as run:
        for u, weights, distances, X in blocks:
            is_sparse = sparse.issparse(X)
            part = _core.partition_sums(u, weights, distances, None if is_sparse else X, costs, run)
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


def _weighted_means(X: Any, weights: Floats) -> NDArray[np.float64]:
    """Average each feature's observed cells, once for each column of weights."""
    totals = weights.sum(axis=0)[:, None]
    sums = (X.T @ weights).T
    if not sparse.issparse(X) and np.isnan(sums).any():
        missing = np.isnan(X)
        sums, totals = weights.T @ np.where(missing, 0, X), weights.T @ ~missing
    with np.errstate(invalid="ignore"):
        return sums / totals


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


def separation_of(sums: Sums, leave_one_out: bool = False) -> NDArray[np.float64]:
    """Find the separation of each pair of clusters; infinite on the diagonal.

    A point's cost to the other cluster less that to its own is its place on the line between the
    centres. A point draws its own centre towards itself, which ``leave_one_out`` undoes.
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
        found = (mean + mean.T) / np.sqrt((variance + variance.T) / 2)
    found = np.where((found > 0) & (counts > 1) & (counts.T > 1), found, 0)
    np.fill_diagonal(found, np.inf)
    return found


class _Euclidean:
    """A partition's sums about given centres."""

    def __init__(
        self,
        X: ArrayLike,
        memberships: ArrayLike,
        centers: ArrayLike | None,
        m: float,
        sample_weight: ArrayLike | None,
    ) -> None:
        if not isinstance(m, int | float | np.number) or not 1 <= m < np.inf:
            raise ValueError(f"m must be a finite number of at least 1, got {m!r}.")
        self.u = u = as_memberships(memberships)
        self.X = points = as_points(X, np.shape(memberships)[:-1])
        self.weights = w = None if sample_weight is None else as_weights(sample_weight, len(u))
        if centers is None:
            centers = _weighted_means(points, rescaled(u) ** m * (1 if w is None else w[:, None]))
            if np.isnan(centers).any():
                raise ValueError("A cluster has no points, and so no centre: pass centers.")
        self.centers = np.asarray(as_values(centers), dtype=float)
        if self.centers.shape != (u.shape[1], points.shape[1]):
            raise ValueError(
                f"centers must have shape (n_clusters, n_features) = "
                f"{(u.shape[1], points.shape[1])}, got {self.centers.shape}."
            )
        gaps = self._distances(self.centers)
        self.unit = unit_of(gaps)
        self.gaps = (gaps / self.unit) ** 2
        self.sums = add_up(map(self._block, row_blocks(*u.shape)), unit=self.unit, m=m)
        if not self.sums["weight"] > 0:
            raise ValueError("memberships has no row to judge: all are NaN, noise or of weight 0.")

    def _distances(self, X: Any) -> Floats:
        return apply_model({"centers": self.centers}, X, "distances")[0]

    def _block(self, rows: slice) -> tuple[Floats, Floats | None, Floats, Any]:
        u, distances = self.u[rows], self._distances(self.X[rows])
        if (no_data := np.isnan(distances[:, :1])).any():
            u = np.where(no_data, np.nan, u)
        return u, None if self.weights is None else self.weights[rows], distances, self.X[rows]

    def to_mean(self) -> Floats:
        return (self._distances(grand_mean(self.sums))[0] / self.unit) ** 2


def xie_beni(
    X: ArrayLike,
    memberships: ArrayLike,
    centers: ArrayLike | None = None,
    m: float = 2.0,
    *,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Divide the mean objective by the least squared distance between centres. Lower is better.

    After Xie and Beni (1991), with the exponent ``m`` as in fclust; pass the centres and ``m=2``
    for the form with squared memberships. e1071 divides by the number of points once more.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_samples, n_features)
        Distances are Euclidean, and partial where cells are NaN.
    memberships : array of shape (n_samples, n_clusters)
    centers : array of shape (n_clusters, n_features), optional
        By default the means weighted by ``memberships**m``.
    m : float, default=2.0
        The fuzzifier of the fit.
    sample_weight : array of shape (n_samples,), optional
        A weight of 3 acts as three copies of the row.

    Returns
    -------
    float
        Infinite if two centres coincide.
    """
    found = _Euclidean(X, memberships, centers, m, sample_weight)
    return xie_beni_of(found.sums, found.gaps)


def fukuyama_sugeno(
    X: ArrayLike,
    memberships: ArrayLike,
    centers: ArrayLike | None = None,
    m: float = 2.0,
    *,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Subtract the scatter of the centres from the objective. Lower is better.

    After Fukuyama and Sugeno (1989). The scatter is about the mean of the data, and not, as in
    e1071, that of the centres. The parameters are those of :func:`xie_beni`.
    """
    found = _Euclidean(X, memberships, centers, m, sample_weight)
    return fukuyama_sugeno_of(found.sums, found.to_mean()) * found.unit * found.unit


def kwon(
    X: ArrayLike,
    memberships: ArrayLike,
    centers: ArrayLike | None = None,
    m: float = 2.0,
    *,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute Kwon's (1998) form of Xie-Beni, which penalises many clusters. Lower is better.

    It is the objective with squared memberships, plus the centres' mean squared distance from the
    mean of the data, over the least squared distance between centres. The parameters are those of
    :func:`xie_beni`, but ``m`` serves only to find missing centres.
    """
    found = _Euclidean(X, memberships, centers, m, sample_weight)
    return kwon_of(found.sums, found.gaps, found.to_mean())


def separation(
    X: ArrayLike,
    memberships: ArrayLike,
    centers: ArrayLike | None = None,
    m: float = 2.0,
    *,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Measure the two least separated clusters' distance in standard deviations. Higher is better.

    Each point goes to the cluster of its largest membership. For each pair of clusters, their
    points are projected on the line through the centres, and the distance between the two means is
    divided by the pooled standard deviation. So the scale is the same for any number of features
    or clusters: one Gaussian cut in two scores about 2.7, and evenly spread points 3.5. A cluster
    of fewer than two points scores 0. The parameters are those of :func:`xie_beni`.
    """
    return float(separation_of(_Euclidean(X, memberships, centers, m, sample_weight).sums).min())
