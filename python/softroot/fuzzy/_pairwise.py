"""Dissimilarities that scikit-learn measures, for a core that takes them as precomputed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import PAIRWISE_BOOLEAN_FUNCTIONS

from softroot._input import float_type

# Formulas such as 1 - r leave a distance of 0 this far below it.
_ROUNDING = 1e-6


def require_dense(X: Any, metric: Any) -> None:
    """Refuse a sparse matrix, as the core's own dissimilarities do."""
    if not isinstance(X, np.ndarray):
        raise ValueError(
            f"A dissimilarity model with metric={metric!r} does not take sparse input. Make X "
            "dense, or pass its pairwise_distances with metric='precomputed'."
        )


def fitted_params(metric: Any, params: Any, X: NDArray[Any]) -> dict[str, Any]:
    """Fix what SciPy would take from each call's own rows, so that new rows are measured alike."""
    if params is not None and not isinstance(params, dict):
        raise ValueError(f"metric_params must be a dictionary or None, got {params!r}.")
    found = dict(params or {})
    if metric == "seuclidean" and "V" not in found:
        found["V"] = np.nanvar(X, axis=0, ddof=1, dtype=float)
    if metric == "mahalanobis" and "VI" not in found:
        found["VI"] = np.linalg.pinv(np.atleast_2d(np.cov(X.T)), hermitian=True)
    return found


def distances(
    X: NDArray[Any], Y: NDArray[Any] | None, metric: Any, params: dict[str, Any]
) -> NDArray[np.floating]:
    """Measure each row of X against each of Y, or of X. A row of NaN alone gives a row of NaN."""
    if Y is not None and not len(X):
        return np.empty((0, len(Y)), float_type(X.dtype))
    empty = np.isnan(X).all(axis=1)
    if empty.any():
        if Y is None:
            raise ValueError(f"Row {np.argmax(empty)} of X has no data to compare. Drop it.")
        found = distances(np.where(empty[:, None], Y[0], X), Y, metric, params)
        return np.where(empty[:, None], np.nan, found)
    rows = [_as_expected(x, metric) for x in (X, Y) if x is not None]
    found = pairwise_distances(*rows, metric=metric, ensure_all_finite=False, **params)
    if not found.min() >= -_ROUNDING or found.max() == np.inf:
        row, other = np.argwhere(~((found >= -_ROUNDING) & (found < np.inf)))[0]
        raise ValueError(
            f"metric={metric!r} must give finite, non-negative numbers, but gives "
            f"{found[row, other]} for row {row} of X. It may have no meaning for NaN, or for a "
            "constant row or column."
        )
    return np.maximum(found, 0, out=found).astype(float_type(X.dtype), copy=False)


def _as_expected(X: NDArray[Any], metric: Any) -> NDArray[Any]:
    # Zeros and ones need no warning that they are read as booleans.
    is_binary = metric in PAIRWISE_BOOLEAN_FUNCTIONS and np.isin(X, (0, 1)).all()
    return X.astype(bool if is_binary else float, copy=False)
