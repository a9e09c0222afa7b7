"""The price of bringing each object into a root, taken one object at a time."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softroot.proximity import Proximities
from softroot.selection._common import progress, variant
from softroot.threeway import RootClus, RootClusResult
from softroot.threeway._base import Floats


def joining_penalties(estimator: RootClus, data: Proximities, free: RootClusResult) -> Floats:
    """Find the ``individual_penalty`` that pays for rooting each object, in the fit without one."""
    has_company = free.together().sum(axis=1) > 1
    roots = np.where(
        has_company, free.root_labels, -1
    )  # Roots of one come last, so none is skipped.
    closeness = _mean_similarities(data, free.proximity)
    n_objects, n_clusters = len(roots), len(free.root_weights)

    @cache  # Two objects that choose each other share one fit.
    def cost(root: int = -1, *newcomers: int) -> float:
        changed = roots.copy()
        changed[list(newcomers)] = root
        return _objective(estimator, data, free, changed) / free.variance_share

    penalties = np.where(has_company, 0, np.inf)
    for i in progress(np.flatnonzero(~has_company).tolist(), estimator, "pricing objects"):
        if move := _closest_company(i, closeness[i], roots, n_clusters):
            penalties[i] = max(cost(*move) - cost(), 0) * n_objects / len(move[1:])
    return penalties


def _mean_similarities(data: Proximities, proximity: str) -> Floats:
    """Average over subjects; NaN on the diagonal and for pairs that nobody judged."""
    sums, counts = np.zeros((2, *data.shape[1:]))
    for matrix in data.values:
        seen = np.isfinite(matrix)
        np.fill_diagonal(seen, False)
        if seen.any():
            sums[seen] += matrix[seen] - matrix[seen].mean()
            counts += seen
    return (sums if proximity == "similarity" else -sums) / np.where(counts, counts, np.nan)


def _closest_company(
    i: int, closeness: Floats, roots: NDArray[np.int64], n_clusters: int
) -> tuple[int, ...] | None:
    """Choose the root, old or new, that is closest to object i, and list who enters it."""
    n_roots, known = int(roots.max()) + 1, ~np.isnan(closeness)
    moves: dict[tuple[int, ...], float] = {
        (j, i): closeness[members].mean()
        for j in range(n_roots)
        if (members := known & (roots == j)).any()
    }
    if n_roots < n_clusters:
        for partner in np.flatnonzero(known & (roots < 0)).tolist():
            moves[n_roots, min(i, partner), max(i, partner)] = closeness[partner]
    return max(moves, key=moves.__getitem__, default=None)


def _objective(
    estimator: RootClus, data: Proximities, free: RootClusResult, roots: NDArray[np.int64]
) -> float:
    """Let the subjects adapt their partitions to these roots, and fit all weights to them."""
    fixed = quick(
        estimator, individual_penalty=0, roots=roots, init=(free.root_labels, free.labels)
    )
    return fixed.fit(data).objective_


def quick(estimator: RootClus, **params: Any) -> RootClus:
    """Make one of many similar fits: with brief runs, unless the estimator sets its own search."""
    if estimator.search == "anneal" and estimator.n_init == "auto":
        params["search"] = "brief"
    return variant(estimator, estimator.random_state, **params)
