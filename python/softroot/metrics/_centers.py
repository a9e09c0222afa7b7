"""Indices of how tightly points lie about centres, and how far apart those are."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from softroot._input import as_table, as_weights, follow
from softroot.fuzzy._model import apply_model
from softroot.metrics._inputs import as_memberships, as_rows, rescaled
from softroot.metrics._sums import (
    Floats,
    add_up,
    fukuyama_sugeno_of,
    grand_mean,
    kwon_of,
    row_blocks,
    separation_of,
    unit_of,
    xie_beni_of,
)


def _weighted_means(X: Any, weights: Floats) -> NDArray[np.float64]:
    """Average each feature's observed cells, once for each column of weights."""
    totals = weights.sum(axis=0)[:, None]
    sums = (X.T @ weights).T
    if not sparse.issparse(X) and np.isnan(sums).any():
        missing = np.isnan(X)
        sums, totals = weights.T @ np.where(missing, 0, X), weights.T @ ~missing
    with np.errstate(invalid="ignore"):
        return sums / totals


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
        memberships = follow(memberships, X, "memberships", n_own_dims=1)
        sample_weight = follow(sample_weight, X, "sample_weight")
        self.u = u = as_memberships(memberships)
        table = as_rows(X, np.shape(memberships)[:-1])
        self.X = points = table.values
        self.weights = w = None if sample_weight is None else as_weights(sample_weight, len(u))
        if centers is None:
            centers = _weighted_means(points, rescaled(u) ** m * (1 if w is None else w[:, None]))
            if np.isnan(centers).any():
                raise ValueError("A cluster has no points, and so no centre: pass centers.")
        self.centers = np.asarray(as_table(centers, like=table.schema).values, dtype=float)
        if self.centers.shape != (u.shape[1], points.shape[1]):
            raise ValueError(
                f"centers must have shape (n_clusters, n_features) = "
                f"{(u.shape[1], points.shape[1])}, got {self.centers.shape}."
            )
        gaps = self._distances(self.centers)
        self.unit = unit_of(gaps)
        self.gaps = (gaps / self.unit) ** 2
        self.sums = add_up(map(self._block, row_blocks(*u.shape)), {"unit": self.unit, "m": m})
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
