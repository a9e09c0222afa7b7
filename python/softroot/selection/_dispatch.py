"""The entry points that serve every family of estimators."""

from typing import Any

from softroot._run import RandomState
from softroot.fuzzy._base import FuzzyEstimator
from softroot.selection._common import require_count, seed_for
from softroot.selection._fuzzy_scan import scan_fuzzy
from softroot.selection._fuzzy_stability import bootstrap_rows
from softroot.selection._scan import Scan
from softroot.selection._threeway_resampling import bootstrap_subjects
from softroot.selection._threeway_scan import scan_threeway
from softroot.threeway._base import ThreeWayEstimator


def scan(estimator: Any, X: Any, *, random_state: RandomState = None, **grid: Any) -> Scan:
    """Fit every combination of some parameters, score each, and recommend one.

    For a fuzzy estimator the scores are those of :func:`softroot.metrics.report`. The
    recommendation has the most clusters that are all distinct or, if no fit's are, the highest
    fuzzy silhouette. Numbers of clusters are compared at one ``m``: where "auto" differs between
    them, all are refitted with that of the leading one.

    RootClus and IndClus are scored by VAF and by their error on held-out pairs.

    Parameters
    ----------
    estimator : estimator
        It supplies the other parameters, and is not changed.
    X : array-like or Proximities
        The data, as for ``fit``.
    random_state : int, RandomState or Generator, optional
        The seed of the whole scan. By default the estimator's.
    **grid
        The values to try for any of the estimator's parameters, as in ``n_clusters=range(2, 7)``.
        For RootClus, ``penalty="auto"`` and ``individual_penalty="auto"`` take a range of numbers
        from the data, while ``individual_penalty=["auto", 0]`` compares the default with 0.
        Three-way scans also take ``n_folds``, the number of parts into which the pairs are split
        for holding out (10, of which large data need only the first few). Fuzzy scans also take
        ``sample_size``, the most rows that the pairwise indices use (3000; None for all), and pass
        ``sample_weight``, ``mask``, ``neighbors`` and ``spacing`` on to ``fit``.

    Returns
    -------
    Scan
        The table of scores, the fitted estimators and the recommendation.
    """
    if isinstance(estimator, FuzzyEstimator):
        return scan_fuzzy(estimator, X, seed_for(estimator, random_state), **grid)
    if isinstance(estimator, ThreeWayEstimator):
        return scan_threeway(estimator, X, seed_for(estimator, random_state), **grid)
    raise _unsupported(estimator)


def bootstrap(
    estimator: Any,
    X: Any,
    *,
    n_resamples: int = 100,
    random_state: RandomState = None,
    **fit_arguments: Any,
) -> Any:
    """Refit on resampled data, to see which parts of a result hold.

    For a fuzzy estimator the rows are drawn with replacement, and each refit's clusters are matched
    to those of the whole. For RootClus and IndClus the subjects are drawn with replacement.

    Parameters
    ----------
    estimator : estimator
        It supplies the parameters, and is not changed.
    X : array-like or Proximities
        The data, as for ``fit``.
    n_resamples : int, default=100
        The number of refits.
    random_state : int, RandomState or Generator, optional
        The seed of the whole procedure. By default the estimator's.
    **fit_arguments
        For a fuzzy estimator's ``fit``: ``sample_weight``, or ``mask``, ``neighbors`` and
        ``spacing``.

    Returns
    -------
    Stability or PairStability
        How well each fuzzy cluster and each point holds; or how often each pair of objects shares
        a root, or an INDCLUS cluster.
    """
    require_count("n_resamples", n_resamples, 1)
    if isinstance(estimator, FuzzyEstimator):
        seed = seed_for(estimator, random_state)
        return bootstrap_rows(estimator, X, n_resamples, seed, fit_arguments)
    if isinstance(estimator, ThreeWayEstimator):
        if fit_arguments:
            raise TypeError(f"{type(estimator).__name__} takes no {', '.join(fit_arguments)}.")
        return bootstrap_subjects(estimator, X, n_resamples, seed_for(estimator, random_state))
    raise _unsupported(estimator)


def _unsupported(estimator: Any) -> TypeError:
    return TypeError(f"estimator must be an instance of a softroot estimator, got {estimator!r}.")
