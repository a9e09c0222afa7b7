"""Indices on the distances between points. None builds an n x n array."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.metrics import pairwise_distances_chunked

from softroot import _core
from softroot._input import follow
from softroot._options import Dissimilarity
from softroot._run import running
from softroot.metrics._inputs import Labels, as_labels, as_memberships, as_rows, harden

# scikit-learn has further names, which change with its version.
Metric = Dissimilarity | str | Callable[..., float]
BLOCK_MEGABYTES = 32

_IN_CORE = {
    "euclidean": "euclidean",
    "l2": "euclidean",
    "sqeuclidean": "sqeuclidean",
    "cosine": "sqeuclidean",  # On unit rows it is twice that, and the indices are ratios.
    "manhattan": "manhattan",
    "cityblock": "manhattan",
    "l1": "manhattan",
}


class PairIndices(NamedTuple):
    """Each point's silhouette, NaN if it is left out, and the extreme distances."""

    silhouettes: NDArray[np.float64]
    least_between: float
    greatest_within: float

    def dunn(self) -> float:
        """Finish Dunn's index."""
        if self.greatest_within == 0:
            return np.inf if self.least_between else 0.0
        return self.least_between / self.greatest_within

    def mean_silhouette(self, weights: ArrayLike = 1.0) -> float:
        """Average over the points that were not left out; NaN if they have no weight."""
        weights = np.where(np.isnan(self.silhouettes), 0, weights)
        total = weights.sum()
        return float(np.nansum(self.silhouettes * weights) / total) if total else np.nan


def pair_blocks(n: int) -> list[slice]:
    """Cut the rows of an n x n matrix into blocks that are quick to make and to read."""
    size = min(128, max(1, BLOCK_MEGABYTES * 2**17 // n))
    return [slice(first, first + size) for first in range(0, n, size)]


def from_distances(
    blocks: Iterable[NDArray[Any]], labels: Labels, n_threads: int | None = None
) -> PairIndices:
    """Judge consecutive blocks of rows of the matrix of distances."""
    parts, first = [], 0
    with running(n_threads) as run:
        for block in blocks:
            parts.append(_core.pair_indices_of_rows(block, first, labels, run))
            first += len(block)
    silhouettes, least, greatest = zip(*parts, strict=True)
    return PairIndices(np.concatenate(silhouettes), min(least), max(greatest))


def pair_indices(
    X: Any, labels: Labels, metric: Metric, n_threads: int | None = None, **wanted: bool
) -> PairIndices:
    """Judge checked points, by the quickest route that their metric has."""
    if metric == "precomputed":
        if X.shape[0] != X.shape[1] or sparse.issparse(X):
            raise ValueError(
                f"With metric='precomputed', X must be a dense square matrix, got shape {X.shape}."
            )
        return from_distances([X], labels, n_threads)
    labels, has_gaps = without_empty_rows(X, labels)
    if has_gaps and metric not in ("euclidean", "sqeuclidean"):
        raise ValueError(f"X has NaN cells, which need metric='euclidean', got {metric!r}.")
    if metric in _IN_CORE and not has_gaps and not sparse.issparse(X):
        points = _unit_rows(X, labels) if metric == "cosine" else X
        with running(n_threads) as run:
            params: Any = {"metric": _IN_CORE[str(metric)], **wanted}
            return PairIndices(*_core.pair_indices(points, labels, params, run))

    kept = labels >= 0
    points, squared = X[kept].astype(float), metric == "sqeuclidean"
    if has_gaps:
        # scikit-learn expands the squares, which needs centred data of moderate scale.
        points -= np.nansum(points, axis=0) / np.maximum(np.isfinite(points).sum(axis=0), 1)
        points /= np.nanmax(np.abs(points)) or 1
    blocks = pairwise_distances_chunked(
        points,
        metric="nan_euclidean" if has_gaps else "euclidean" if squared else metric,
        working_memory=BLOCK_MEGABYTES,
    )
    found = from_distances(map(np.square, blocks) if squared else blocks, labels[kept], n_threads)
    silhouettes = np.full(len(labels), np.nan)
    silhouettes[kept] = found.silhouettes
    return found._replace(silhouettes=silhouettes)


def without_empty_rows(X: Any, labels: Labels) -> tuple[Labels, bool]:
    """Unlabel the rows that hold no data, and tell whether any other has a missing cell."""
    if sparse.issparse(X) or X.dtype.kind != "f" or not np.isnan(X.min()):
        return labels, False
    missing = np.isnan(X)
    labels = np.where(missing.all(axis=1), np.int32(-1), labels)
    return labels, bool(missing[labels >= 0].any())


def _unit_rows(X: NDArray[Any], labels: Labels) -> NDArray[np.float64]:
    largest = np.abs(X, dtype=float).max(axis=1, keepdims=True)
    if len(zero := np.flatnonzero((largest[:, 0] == 0) & (labels >= 0))):
        raise ValueError(f"metric='cosine' needs rows that are not all 0, but row {zero[0]} is.")
    with np.errstate(invalid="ignore"):
        scaled = X / largest
        return scaled / np.linalg.norm(scaled, axis=1, keepdims=True)


def _labelled(X: ArrayLike, labels: ArrayLike) -> tuple[Any, Labels]:
    labels = follow(labels, X, "labels")
    shape = np.shape(labels)
    if len(shape) == 2 and shape == (np.shape(X)[0], 1):
        shape = shape[:1]
    codes = as_labels(labels)
    return as_rows(X, shape).values, codes


def silhouette_samples(
    X: ArrayLike, labels: ArrayLike, *, metric: Metric = "euclidean"
) -> NDArray[np.float64]:
    """Compute each point's silhouette: NaN for one that is left out. Higher is better.

    The parameters are those of :func:`silhouette`.
    """
    found = pair_indices(*_labelled(X, labels), metric, extremes=False)
    return found.silhouettes.reshape(np.shape(labels))


def silhouette(X: ArrayLike, labels: ArrayLike, *, metric: Metric = "euclidean") -> float:
    """Average how much nearer points are to their own cluster than the next. Higher is better.

    With a and b the mean distances to those two, a point scores ``(b - a) / max(a, b)``, or 0 if
    it is alone in its cluster (Rousseeuw 1987). This equals scikit-learn's ``silhouette_score``,
    except that the label -1 is not a cluster.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_samples, n_features)
        Euclidean distances are partial where cells are NaN.
    labels : array of shape (n_samples,)
        Numbers or names. Negative and missing ones are left out.
    metric : str or callable, default="euclidean"
        "euclidean", "sqeuclidean", "manhattan", "cosine", "precomputed" or, more slowly, anything
        else that ``sklearn.metrics.pairwise_distances`` takes.

    Returns
    -------
    float
        From -1 to 1.
    """
    return pair_indices(*_labelled(X, labels), metric, extremes=False).mean_silhouette()


def fuzzy_silhouette(
    X: ArrayLike, memberships: ArrayLike, *, alpha: float = 1.0, metric: Metric = "euclidean"
) -> float:
    """Average the silhouettes, trusting most the points that clearly belong. Higher is better.

    A point's weight is its largest membership less its second, to the power ``alpha`` (Campello
    and Hruschka 2006). fclust and geocmeans use squared distances, which score higher: pass
    ``metric="sqeuclidean"`` for their figure.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_samples, n_features)
    memberships : array of shape (n_samples, n_clusters)
    alpha : float, default=1.0
        0 gives the plain silhouette.
    metric : str or callable, default="euclidean"
        As for :func:`silhouette`.

    Returns
    -------
    float
        From -1 to 1; NaN if every point's two largest memberships are equal.
    """
    if not isinstance(alpha, int | float | np.number) or not 0 <= alpha < np.inf:
        raise ValueError(f"alpha must be a finite number of at least 0, got {alpha!r}.")
    memberships = follow(memberships, X, "memberships", n_own_dims=1)
    labels, margins = harden(as_memberships(memberships))
    points = as_rows(X, np.shape(memberships)[:-1]).values
    if not margins.any() and (labels >= 0).any() and alpha > 0:
        return np.nan
    return pair_indices(points, labels, metric, extremes=False).mean_silhouette(margins**alpha)


def dunn(X: ArrayLike, labels: ArrayLike, *, metric: Metric = "euclidean") -> float:
    """Divide the least distance between clusters by the greatest within one. Higher is better.

    Both are distances between points (Dunn 1974), not centres. The parameters are those of
    :func:`silhouette`.
    """
    return pair_indices(*_labelled(X, labels), metric, silhouettes=False).dunn()


def davies_bouldin(X: ArrayLike, labels: ArrayLike) -> float:
    """Average each cluster's worst ratio of spread to distance from another. Lower is better.

    After Davies and Bouldin (1979). The spread is the mean Euclidean distance to the cluster's
    mean, as in scikit-learn; but where two means coincide, the index is infinite. The parameters
    are those of :func:`silhouette`, with ``X`` dense.
    """
    points, codes = _labelled(X, labels)
    if sparse.issparse(points):
        raise ValueError("davies_bouldin needs dense X, got a sparse matrix: pass X.toarray().")
    with running() as run:
        return _core.davies_bouldin(points, without_empty_rows(points, codes)[0], run)
