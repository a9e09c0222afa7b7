"""Pipelines that end in a softroot estimator."""

from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline


def through_fitted_steps(estimator: Any, X: Any) -> tuple[Any, Any]:
    """Return the last step of a fitted pipeline and what reaches it; or both as they are."""
    while isinstance(estimator, Pipeline):
        estimator, X = estimator[-1], estimator[:-1].transform(X) if len(estimator) > 1 else X
    return estimator, X


def fit_early_steps(estimator: Any, X: Any) -> tuple[list[tuple[str, Any]], Any, Any]:
    """Fit copies of all steps but the last. Return them, the last step and what reaches it."""
    if not isinstance(estimator, Pipeline):
        return [], estimator, X
    if len(estimator) == 1:
        return [], estimator[-1], X
    early = clone(estimator[:-1])
    X = early.fit_transform(X)
    return early.steps, estimator[-1], X
