"""Models that need only the dissimilarities between points."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from softroot._estimator import FromResult
from softroot._options import Auto, Dissimilarity, Init
from softroot._run import RandomState
from softroot.fuzzy._base import FuzzyEstimator


class _OnDissimilarities(FuzzyEstimator):
    metric: str


class RelationalFuzzyCMeans(_OnDissimilarities):
    """Fuzzy clusters of low mean dissimilarity, with no centres needed.

    With unsquared distances this is FANNY (Kaufman and Rousseeuw 1990), and with squared Euclidean
    ones it is fuzzy c-means (Hathaway, Davenport and Bezdek 1989). Time and memory grow with the
    square of the number of points.

    Parameters
    ----------
    {n_clusters}
    {m}
    {dissimilarity}
    {search}
    {accelerate}
    {run}

    Attributes
    ----------
    {attributes}
    medoid_indices_ : ndarray of shape (n_clusters,)
        The row of least mean dissimilarity to each cluster.
    """

    _core_fit = "fit_relational"
    _kind = "relational"

    medoid_indices_ = FromResult[NDArray[np.int64]]()

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | Auto = "auto",
        metric: Dissimilarity = "euclidean",
        init: Init | ArrayLike = "k-means++",
        n_init: int | Auto = "auto",
        max_iter: int = 1000,
        tol: float = 1e-5,
        accelerate: bool = True,
        store_memberships: bool = True,
        n_threads: int | None = None,
        random_state: RandomState = None,
        verbose: bool = False,
    ) -> None:
        self._store_parameters(locals())


class FuzzyCMedoids(_OnDissimilarities):
    """Fuzzy clusters that are each represented by one of the points.

    Minimises the sum of ``weight * membership**m * dissimilarity`` to the medoids (Krishnapuram,
    Joshi, Nasraoui and Yi 2001). Time and memory grow with the square of the number of points,
    except with ``metric="sqeuclidean"``, where they grow in proportion to it.

    Parameters
    ----------
    {n_clusters}
    m : float or "auto", default="auto"
        The fuzzifier. "auto" is 1.5, or lower where the clusters would merge.
    {dissimilarity}
    {search}
    {run}

    Attributes
    ----------
    {attributes}
    medoid_indices_ : ndarray of shape (n_clusters,)
        The row that represents each cluster.
    """

    _core_fit = "fit_medoids"
    _kind = "medoids"

    medoid_indices_ = FromResult[NDArray[np.int64]]()

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | Auto = "auto",
        metric: Dissimilarity = "euclidean",
        init: Init | ArrayLike = "k-means++",
        n_init: int | Auto = "auto",
        max_iter: int = 1000,
        tol: float = 1e-5,
        store_memberships: bool = True,
        n_threads: int | None = None,
        random_state: RandomState = None,
        verbose: bool = False,
    ) -> None:
        self._store_parameters(locals())
