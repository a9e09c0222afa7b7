"""Scans of RootClus and IndClus, scored on held-out pairs."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softroot.proximity import Proximities, from_matrices
from softroot.selection._common import as_columns, combinations, progress, require_count, variant
from softroot.selection._path import penalty_grid
from softroot.selection._scan import Scan
from softroot.threeway import RootClus

RULE = (
    "the fewest clusters, then the fewest free parameters, among the fits whose held-out error is "
    "within one standard error of the lowest"
)

_DEFAULT_FOLDS = 10
# This many held-out values give a squared error to about 1%, so further folds only cost time.
_ENOUGH_HELD_OUT = 20_000


def scan_threeway(
    estimator: Any, X: Any, seed: int, n_folds: int | None = None, **grid: Any
) -> Scan:
    """Do :func:`softroot.selection.scan` for a three-way estimator."""
    if n_folds is not None:
        require_count("n_folds", n_folds, 2)
    data = from_matrices(X)
    if not grid:
        grid = {"n_clusters": range(1, min(8, data.shape[1] // 2) + 1)}
    candidates = _candidates(estimator, data, seed, grid)
    folds = _folds(data, n_folds or _DEFAULT_FOLDS, seed)
    if n_folds is None:
        per_fold = int(np.count_nonzero(folds == 0)) // 2
        n_folds = min(_DEFAULT_FOLDS, -(-_ENOUGH_HELD_OUT // per_fold))

    fits, rows, errors = [], [], []
    for params in progress(candidates, estimator, "scanning"):
        fit = variant(estimator, seed, **params).fit(data)
        fits.append(fit)
        errors.append(_held_out_errors(variant(estimator, seed, **params), data, folds, n_folds))
        scores = {"vaf": fit.vaf_, "n_parameters": fit.result_.n_parameters}
        if isinstance(fit, RootClus):
            scores |= {"n_roots": fit.result_.n_roots, "n_in_roots": (fit.root_labels_ >= 0).sum()}
        rows.append(params | scores)

    table = as_columns(rows)
    by_group = np.array(errors)
    table["held_out_error"] = by_group.sum(axis=1)
    excess = by_group - by_group[table["held_out_error"].argmin()]
    table["standard_error"] = excess.std(axis=1) * np.sqrt(excess.shape[1])
    close = np.flatnonzero(excess.sum(axis=1) <= table["standard_error"] + 1e-9)
    best = int(min(close, key=lambda row: (fits[row].n_clusters, table["n_parameters"][row])))
    return Scan(
        table=table, parameters=tuple(grid), estimators_=tuple(fits), best_index_=best, rule=RULE
    )


def _candidates(
    estimator: Any, data: Proximities, seed: int, grid: dict[str, Any]
) -> list[dict[str, Any]]:
    """List the combinations, giving each its own grid for any penalty that is "auto".

    Within a list, "auto" is a value like any other: the estimator's default.
    """
    candidates = combinations(estimator, grid)
    for name in ("individual_penalty", "penalty"):
        if not (isinstance(grid.get(name), str) and grid[name] == "auto"):
            continue
        expanded = []
        for params in candidates:
            known = params | {key: 0.0 for key in ("penalty", name) if params.get(key) == "auto"}
            values = penalty_grid(variant(estimator, seed, **known), data, name)
            expanded += [params | {name: value} for value in values]
        candidates = expanded
    return candidates


def _folds(data: Proximities, n_folds: int, seed: int) -> NDArray[np.integer[Any]]:
    """Deal each subject's observed pairs evenly into folds; other cells get -1."""
    rng = np.random.default_rng(seed)
    folds = np.full(data.shape, -1, np.min_scalar_type(-n_folds))
    lower = np.tri(data.shape[1], k=-1, dtype=bool)
    dealt = 0
    for matrix, own in zip(data.values, folds, strict=True):
        observed = lower & ~np.isnan(matrix)
        count = int(observed.sum())
        own[observed] = own.T[observed] = (dealt + rng.permutation(count)) % n_folds
        dealt += count
    if dealt < 2 * n_folds:
        raise ValueError(f"n_folds must be at most half the {dealt} observed pairs, got {n_folds}.")
    return folds


def _held_out_errors(
    estimator: Any, data: Proximities, folds: NDArray[Any], n_folds: int
) -> NDArray[np.float64]:
    """Sum each pair's squared errors over the first folds, as shares of those folds' variance."""
    lower = np.tri(data.shape[1], k=-1, dtype=bool)
    observed = [matrix[lower & (own >= 0)] for matrix, own in zip(data.values, folds, strict=True)]
    unit = max(np.ptp(values) for values in observed if values.size)
    variation = sum((values / unit).var() * values.size for values in observed if values.size)
    del observed

    errors = np.zeros(lower.sum())
    for fold in range(n_folds):
        held = folds == fold
        fit = estimator.fit(replace(data, values=np.where(held, np.nan, data.values)))
        for residuals, own in zip(fit.result_.residuals(data), held, strict=True):
            errors += np.where(own, residuals / unit, 0)[lower] ** 2
    held_share = np.count_nonzero((folds >= 0) & (folds < n_folds)) / np.count_nonzero(folds >= 0)
    return errors / (variation * held_share)
