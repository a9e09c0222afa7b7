"""A fitted model's own way of measuring: between points, and between clusters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

from softroot.fuzzy import FuzzyResult
from softroot.metrics._inputs import Labels
from softroot.metrics._pairs import BLOCK_MEGABYTES, PairIndices, from_distances, pair_indices
from softroot.metrics._sums import Floats

# Between near points, each divergence is a squared Euclidean distance in these coordinates.
_COORDINATES = {"kl": np.sqrt, "jeffreys": np.sqrt, "itakura-saito": np.log, "s-distance": np.log}


def point_metric(model: dict[str, Any]) -> str:
    """Name the distance between rows of :func:`embedded` points."""
    if model["kind"] == "kernel":
        return "euclidean" if model["kernel"] == "linear" else "kernel"
    if model["kind"] in ("relational", "medoids"):
        return str(model["dissimilarity"])
    return model["metric"] if model["metric"] in ("cosine", "manhattan") else "euclidean"


def costs_are_squares(model: dict[str, Any]) -> bool:
    """Tell whether the model's costs are the squares of what ``transform`` returns."""
    if model["kind"] in ("relational", "medoids"):
        return bool(model["dissimilarity"] == "sqeuclidean")
    euclidean = model["metric"] in ("euclidean", "seuclidean", "mahalanobis")
    return euclidean and model["kind"] != "gath-geva"


def costs_are_lengths(model: dict[str, Any]) -> bool:
    """Tell whether they are plain distances, and neither squares nor divergences."""
    if model["kind"] in ("relational", "medoids"):
        return model["dissimilarity"] not in ("sqeuclidean", "cosine")
    return bool(model["metric"] == "manhattan")


def embedded(result: FuzzyResult, X: Any) -> Any:
    """Move points to coordinates in which :func:`point_metric` is the model's distance."""
    model = result.model
    if model["kind"] == "centers" and model["metric"] == "seuclidean":
        return X * model["feature_factors"]
    if model["metric"] in _COORDINATES:
        return _COORDINATES[model["metric"]](X, dtype=float)
    if "whitening" not in model:
        return X
    whitening = model["whitening"]
    if "covariances" in model:
        # Each cluster has a geometry of its own; between points, they are pooled.
        d = X.shape[1]
        pooled = np.average(model["covariances"], axis=0, weights=result.priors).reshape(d, d)
        variances, axes = np.linalg.eigh(whitening @ pooled @ whitening.T)
        whitening = (axes / np.sqrt(np.maximum(variances, 1e-10))).T @ whitening
    return (X - model["centers"].mean(axis=0)) @ whitening.T


def own_pair_indices(
    result: FuzzyResult, points: Any, labels: Labels, n_threads: int | None
) -> PairIndices:
    """Judge :func:`embedded` points, or the square matrix of a precomputed model."""
    metric = point_metric(result.model)
    if metric != "kernel":
        return pair_indices(points, labels, metric, n_threads)
    return from_distances(_kernel_distances(result.model, points), labels, n_threads)


def _kernel_distances(model: dict[str, Any], X: Any) -> Iterator[Floats]:
    X = np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=float)
    if model["kernel"] == "rbf":
        X = X - model["centers"].mean(axis=0)

    def kernel(rows: slice, columns: slice) -> NDArray[np.float64]:
        if model["kernel"] == "precomputed":
            return X[rows, columns]
        if model["kernel"] == "callable":
            return np.asarray(model["kernel_function"](X[rows], X[columns]), dtype=float)
        params = {name: model[name] for name in ("gamma", "degree", "coef0")}
        return pairwise_kernels(X[rows], X[columns], model["kernel"], filter_params=True, **params)

    size = min(128, max(1, BLOCK_MEGABYTES * 2**17 // len(X)))
    blocks = [slice(first, first + size) for first in range(0, len(X), size)]
    own = np.concatenate([kernel(rows, rows).diagonal() for rows in blocks])
    for rows in blocks:
        squares = own - 2 * kernel(rows, slice(None))
        squares += own[rows, None]
        yield np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def gaps_from_costs(memberships: Floats, weights: Floats, costs: Floats) -> NDArray[np.float64]:
    """Find the costs between prototypes that have no coordinates.

    A prototype is a weighted mean of the points, so their mean cost to another prototype exceeds
    that to their own by the cost between the two.
    """
    pull = memberships * weights[:, None]
    with np.errstate(invalid="ignore"):
        means = pull.T @ np.nan_to_num(costs) / pull.sum(axis=0)[:, None]
    excess = means - means.diagonal()[:, None]
    return np.nan_to_num((excess + excess.T) / 2)
