"""Models that say how typical a point is of each cluster, whatever the other clusters do."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from softroot import _core
from softroot._estimator import FromResult
from softroot._options import Auto, Init, Metric, PossibilisticForm
from softroot._run import RandomState
from softroot.fuzzy._base import ColumnWeights, Floats, FuzzyEstimator


class _Possibilistic(FuzzyEstimator):
    typicalities_ = FromResult[Floats]()
    scales_ = FromResult[NDArray[np.float64]]()
    coincident_clusters_ = FromResult[tuple[tuple[int, ...], ...]]()

    def predict_typicalities(self, X: ArrayLike) -> Floats:
        """Say how typical each row is of each cluster.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_clusters)
            From 0 to 1. Rows need not sum to 1: an outlier is typical of nothing.
        """
        return self._apply(X, "typicalities")

    def _own_outputs(self) -> tuple["_core.Output", ...]:
        return ("typicalities",)


class PossibilisticCMeans(_Possibilistic):
    """Possibilistic c-means: each cluster seeks a dense spot and ignores far points.

    The fit starts from fuzzy c-means (Krishnapuram and Keller 1993, 1996). Clusters do not repel
    each other, so several can end on one spot. They are then reported in ``coincident_clusters_``,
    and the first of each group takes the others' memberships and labels.

    Parameters
    ----------
    {n_clusters}
    {m}
    form : {"1993", "1996"}, default="1993"
        With D the cost, typicality is ``1 / (1 + (D / scale)**(1 / (m - 1)))`` or
        ``exp(-D / scale)``.
    {metric}
    {column_weights}
    {scales}
    {search}
    {accelerate}
    {run}

    Attributes
    ----------
    {attributes}
    {typicality_attributes}
    """

    _core_fit = "fit_possibilistic"

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | Auto = "auto",
        form: PossibilisticForm | Literal[1993, 1996] = "1993",
        metric: Metric = "euclidean",
        column_weights: ColumnWeights = None,
        scales: Auto | ArrayLike = "auto",
        scale_factor: float = 1.0,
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

    def _core_params(self) -> Any:
        params = super()._core_params()
        return params | {"form": str(params["form"])}


class PossibilisticFuzzyCMeans(_Possibilistic):
    """Possibilistic fuzzy c-means: memberships keep clusters apart, typicalities expose outliers.

    Points are weighted by ``a * membership**m + b * typicality**typicality_exponent`` (Pal, Pal,
    Keller and Bezdek 2005). The fit starts from fuzzy c-means.

    Parameters
    ----------
    {n_clusters}
    {m}
    a, b : float, default=1.0
        The weights of memberships and of typicalities. With ``b`` far above ``a``, clusters can
        coincide as in :class:`PossibilisticCMeans`.
    typicality_exponent : float or "auto", default="auto"
        Above 1. It does for typicalities what ``m`` does for memberships. "auto" is ``m_``.
    {metric}
    {column_weights}
    {scales}
    {search}
    {accelerate}
    {run}

    Attributes
    ----------
    {attributes}
    {typicality_attributes}
    """

    _core_fit = "fit_possibilistic_fuzzy"

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | Auto = "auto",
        a: float = 1.0,
        b: float = 1.0,
        typicality_exponent: float | Auto = "auto",
        metric: Metric = "euclidean",
        column_weights: ColumnWeights = None,
        scales: Auto | ArrayLike = "auto",
        scale_factor: float = 1.0,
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
