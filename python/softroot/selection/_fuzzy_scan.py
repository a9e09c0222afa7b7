"""Scans of the fuzzy estimators, and the same rule as a scorer."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from softroot._input import require_in_memory
from softroot.fuzzy import CoincidentClustersWarning
from softroot.metrics import BETTER, Report
from softroot.metrics._judge import Judge, check_sample_size
from softroot.selection._common import as_columns, combinations, progress, variant
from softroot.selection._scan import Scan

#: Evenly spread points that are cut in two have a separation of sqrt(12), just below this.
DISTINCT = 3.5
FIT_ARGUMENTS = ("sample_weight", "mask", "neighbors", "spacing")

_SHOWN = ("modified_partition_coefficient", "xie_beni", "fuzzy_silhouette", "separation")


@dataclass(frozen=True)
class _Trial:
    params: dict[str, Any]
    fit: Any
    indices: Report
    distinct: bool
    n_groups: int  # The clusters that are not lone points.

    @property
    def k(self) -> int:
        return self.fit.result_.n_clusters

    @property
    def coincident(self) -> bool:
        return bool(self.fit.result_.coincident_clusters)


@contextmanager
def quietly() -> Iterator[None]:
    """Hide the warnings that are to be expected among many trial fits."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CoincidentClustersWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def scan_fuzzy(
    estimator: Any, X: Any, seed: int, sample_size: int | None = 3000, **grid: Any
) -> Scan:
    """Do :func:`softroot.selection.scan` for a fuzzy estimator."""
    check_sample_size(sample_size)
    require_in_memory(X)  # Now, and not after the first fit.
    arguments = {name: grid.pop(name) for name in FIT_ARGUMENTS if name in grid}
    if not grid:
        n = np.size(X) if hasattr(estimator, "channel_axis") else np.shape(X)[0]
        grid = {"n_clusters": range(2, max(2, min(10, n // 3)) + 1)}

    def attempt(params: dict[str, Any], **overrides: Any) -> _Trial:
        with quietly():
            fit = variant(estimator, seed, **params | overrides).fit(X, **arguments)
        judge = Judge(fit, X, **arguments)
        distinct = judge.cautious_separation() >= DISTINCT and not fit.result_.coincident_clusters
        indices = judge.report(None, sample_size, seed)
        return _Trial(params, fit, indices, distinct, int(judge.is_group.sum()))

    trials = [attempt(p) for p in progress(combinations(estimator, grid), estimator, "scanning")]
    winners = []
    for group in _groups(trials):
        # m="auto" can differ between the fits. The plain silhouette hardly depends on it.
        m = trials[_choose(trials, group, "silhouette")].fit.m_
        for i in group:
            if trials[i].fit.m == "auto" and not np.isnan(m) and trials[i].fit.m_ != m:
                trials[i] = attempt(trials[i].params, m=m)
        winners.append(_choose(trials, group, "fuzzy_silhouette"))
    best = _vote(trials, winners)
    _warn_about(trials[best])

    names = [name for name in BETTER if any(name in trial.indices for trial in trials)]
    rows = [
        trial.params
        | {"m": trial.fit.m_}
        | {name: trial.indices.get(name, np.nan) for name in names}
        | {"distinct": trial.distinct, "coincident": trial.coincident}
        | {"objective": trial.fit.objective_, "converged": trial.fit.converged_}
        for trial in trials
    ]
    table = as_columns(rows)
    flags = ["distinct", *(["coincident"] if table["coincident"].any() else [])]
    return Scan(
        table=table,
        parameters=tuple(grid),
        estimators_=tuple(trial.fit for trial in trials),
        best_index_=best,
        rule=_rule(trials[best], len(winners) > 1),
        shown=tuple(name for name in ("m", *_SHOWN, *flags) if name in table),
        note=trials[best].indices.note,
    )


def _groups(trials: list[_Trial]) -> list[list[int]]:
    """Gather the trials that differ only in their number of clusters."""
    groups: dict[str, list[int]] = {}
    for i, trial in enumerate(trials):
        others = {name: x for name, x in trial.params.items() if name != "n_clusters"}
        groups.setdefault(repr(others), []).append(i)
    return list(groups.values())


def _merit(indices: Report, name: str) -> float:
    if "silhouette" not in indices:  # The points cannot be compared with each other.
        return indices.get("modified_partition_coefficient", -1) - 1
    return -1 if np.isnan(indices[name]) else indices[name]


def _choose(trials: list[_Trial], group: list[int], index: str) -> int:
    def rank(i: int) -> tuple[Any, ...]:
        trial = trials[i]
        clear = (trial.n_groups, -trial.k) if trial.distinct else (0, 0)
        merit = _merit(trial.indices, index)
        return trial.k > 1, not trial.coincident, trial.n_groups > 1, clear, merit

    return max(group, key=rank)


def _vote(trials: list[_Trial], winners: list[int]) -> int:
    sound = [i for i in winners if not trials[i].coincident] or winners
    votes = Counter(trials[i].k for i in sound)

    def rank(i: int) -> tuple[Any, ...]:
        trial = trials[i]
        off = _distance_from_usual_m(trial.fit) if "m" in trial.params else 0
        return votes[trial.k], trial.distinct, -off, _merit(trial.indices, "silhouette")

    return max(sound, key=rank)


def _distance_from_usual_m(fit: Any) -> float:
    return float(np.nan_to_num(abs(fit.m_ - 2)))


def _rule(best: _Trial, voted: bool) -> str:
    most = f"the most clusters that are all distinct (separation above {DISTINCT}, beyond chance)"
    index = "fuzzy silhouette" if "silhouette" in best.indices else "modified partition coefficient"
    rule = most if best.distinct else f"no fit's clusters are all distinct, so the highest {index}"
    if lone := best.k - best.n_groups:
        rule += f", not counting {lone} that a lone point has to itself"
    if not voted:
        return rule
    return (
        f"{rule}, at each setting of the other parameters; then the most frequent choice, with the "
        "m nearest 2 and the highest silhouette"
    )


def _warn_about(best: _Trial) -> None:
    if best.coincident:
        message = "Clusters coincide in every fit of the scan. Try fewer clusters, or a lower m."
        warnings.warn(message, CoincidentClustersWarning, 4)
    if not best.fit.converged_ and best.fit._warns_unless_converged(best.fit.n_iter_):
        message = f"The recommended fit did not converge in max_iter={best.fit.max_iter}."
        warnings.warn(message, ConvergenceWarning, 4)


def scorer(estimator: Any, X: Any, y: Any = None) -> float:
    """Score a fuzzy model on held-out rows: pass it to ``GridSearchCV`` as ``scoring``.

    It follows the rule of :func:`scan`. The score is the silhouette, plus the number of clusters if
    they are all distinct. Clusters that coincide score -2. Between equal partitions, the ``m``
    nearest 2 wins. Shuffle rows that are sorted by group.

    Parameters
    ----------
    estimator : fitted fuzzy estimator, or a pipeline that ends in one
    X : array, data frame or sparse matrix of shape (n_samples, n_features)
    y : ignored

    Returns
    -------
    float
        Higher is better.
    """
    if isinstance(estimator, Pipeline):
        return scorer(estimator[-1], estimator[:-1].transform(X) if len(estimator) > 1 else X)
    judge = Judge(estimator, X)
    if judge.result.coincident_clusters or not judge.sums["weight"]:
        return -2.0
    indices = judge.report(None, 3000, 0)
    bonus = judge.k * (indices.get("separation", 0) >= DISTINCT)
    return bonus + _merit(indices, "silhouette") - 1e-3 * _distance_from_usual_m(estimator)
