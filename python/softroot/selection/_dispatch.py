"""The entry points that serve every family of estimators."""

from typing import Any

from softroot._run import RandomState
from softroot.selection._common import require_count, seed_for
from softroot.selection._scan import Scan
from softroot.selection._threeway_resampling import bootstrap_subjects
from softroot.selection._threeway_scan import scan_threeway
from softroot.threeway._base import ThreeWayEstimator


def scan(estimator: Any, X: Any, *, random_state: RandomState = None, **grid: Any) -> Scan:
    """Fit every combination of some parameters, score each, and recommend one.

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
        For RootClus, ``penalty="auto"`` and ``individual_penalty="auto"`` take their values from
        the data. Three-way scans also take ``n_folds``, the number of parts into which the pairs
        are split for holding out.

    Returns
    -------
    Scan
        The table of scores, the fitted estimators and the recommendation.
    """
    if isinstance(estimator, ThreeWayEstimator):
        return scan_threeway(estimator, X, seed_for(estimator, random_state), **grid)
    raise _unsupported(estimator)


def bootstrap(
    estimator: Any, X: Any, *, n_resamples: int = 100, random_state: RandomState = None
) -> Any:
    """Refit on resampled data, to see which parts of a result hold.

    For RootClus and IndClus the subjects are drawn with replacement.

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

    Returns
    -------
    PairStability
        How often each pair of objects shares a root, or an INDCLUS cluster.
    """
    require_count("n_resamples", n_resamples, 1)
    if isinstance(estimator, ThreeWayEstimator):
        return bootstrap_subjects(estimator, X, n_resamples, seed_for(estimator, random_state))
    raise _unsupported(estimator)


def _unsupported(estimator: Any) -> TypeError:
    return TypeError(f"estimator must be an instance of a softroot estimator, got {estimator!r}.")
