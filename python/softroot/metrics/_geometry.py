"""A fitted model's own way of measuring: between points, and between clusters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

from softroot.fuzzy import FuzzyResult, _pairwise
from softroot.fuzzy._model import Model, apply_model, measure_of, traits_of
from softroot.metrics import _mixed
from softroot.metrics._inputs import Labels
from softroot.metrics._pairs import PairIndices, from_distances, pair_blocks, pair_indices
from softroot.metrics._sums import Floats


def point_metric(model: Model) -> str:
    """Name the distance between rows of :func:`embedded` points, unless a kernel gives it."""
    traits = traits_of(model)
    if traits["has_landmarks"]:
        return measure_of(model)
    if traits["angular"]:
        return "cosine"
    return "manhattan" if traits["city_block"] else "euclidean"


def costs_are_lengths(model: Model) -> bool:
    """Tell whether the model's costs are plain distances, and neither squares nor divergences."""
    traits = traits_of(model)
    if traits["has_landmarks"]:
        return not (traits["squared"] or traits["angular"])
    return traits["city_block"]


def embedded(result: FuzzyResult, X: Any) -> Any:
    """Move points to coordinates in which :func:`point_metric` is the model's distance."""
    model, traits = result.model, result._traits
    if traits["has_categories"]:
        return _mixed.embedded(model, X)
    if traits["standardizes"]:
        return X * model["feature_factors"]
    if traits["centers_rows"]:
        return np.nan_to_num(row_shapes(X))
    if traits["root_scale"] or traits["log_scale"]:
        return (np.sqrt if traits["root_scale"] else np.log)(X, dtype=float)
    if not traits["whitens"]:
        return X
    whitening = model["whitening"]
    if traits["has_covariances"]:
        # Each cluster has a geometry of its own; between points, they are pooled.
        d = X.shape[1]
        pooled = np.average(model["covariances"], axis=0, weights=result.priors).reshape(d, d)
        variances, axes = np.linalg.eigh(whitening @ pooled @ whitening.T)
        whitening = (axes / np.sqrt(np.maximum(variances, 1e-10))).T @ whitening
    return (X - model["centers"].mean(axis=0)) @ whitening.T


def row_shapes(X: NDArray[Any]) -> NDArray[np.float64]:
    """Centre each row and scale it as a correlation model's centres are, keeping its NaN."""
    rows = np.ma.masked_invalid(X.astype(float))
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.abs(rows).max(axis=1, keepdims=True)  # So that the squares stay finite.
    return (rows / np.ma.sqrt((rows**2).sum(axis=1, keepdims=True))).filled(np.nan)


def own_pair_indices(
    result: FuzzyResult, X: Any, labels: Labels, n_threads: int | None
) -> tuple[PairIndices, Any]:
    """Judge points, or the square matrix of a precomputed model.

    Also return the points' coordinates, if they have dense ones with Euclidean distances.
    """
    model, traits = result.model, result._traits
    if traits["has_graph"]:
        # Half the costs are a point's products with the prototypes, but for a shift. Those are
        # nearly orthonormal, so these are its coordinates in feature space.
        points = apply_model(model, X, "distances", n_threads=n_threads)[0] ** 2 / 2
        return pair_indices(points, labels, "euclidean", n_threads), None
    if (traits["has_kernel"] and not traits["precomputed"]) or "pairwise" in model:
        # A row with no data has no label, so anything may stand in for it.
        X = np.where((labels >= 0)[:, None], X, model["landmarks"][0])
    if traits["has_kernel"]:
        return from_distances(_kernel_distances(model, X), labels, n_threads), None
    if "pairwise" in model:
        blocks = (
            _pairwise.distances(X[rows], X, *model["pairwise"]) for rows in pair_blocks(len(X))
        )
        return from_distances(blocks, labels, n_threads), None
    points, metric = embedded(result, X), point_metric(model)
    if traits["has_categories"] and (sparse.issparse(points) or np.isnan(X).any()):
        return from_distances(_mixed.distances(model, X), labels, n_threads), None
    has_means = metric == "euclidean" and not sparse.issparse(points)
    return pair_indices(points, labels, metric, n_threads), points if has_means else None


def _kernel_distances(model: Model, X: Any) -> Iterator[Floats]:
    X, traits = np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=float), traits_of(model)
    if traits["centred"]:
        X = X - model["centers"].mean(axis=0)

    def kernel(rows: slice, columns: slice) -> NDArray[np.float64]:
        if traits["precomputed"]:
            return X[rows, columns]
        if "kernel_function" in model:
            return np.asarray(model["kernel_function"](X[rows], X[columns]), dtype=float)
        params = {"gamma": model["gamma"], "degree": model["degree"], "coef0": model["coef0"]}
        return pairwise_kernels(X[rows], X[columns], model["kernel"], filter_params=True, **params)

    blocks = pair_blocks(len(X))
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
