"""Fuzzy c-means."""

from numpy.typing import ArrayLike

from softroot._estimator import FromResult
from softroot._options import Auto, Init, Membership, Metric
from softroot._run import RandomState
from softroot.fuzzy._base import ColumnWeights, Floats, FuzzyEstimator


class RuleAttributes(FuzzyEstimator):
    """The fitted attributes of models that offer a choice of rule and a noise cluster."""

    noise_memberships_ = FromResult[Floats | None]()
    noise_ = FromResult[float | None]()
    temperature_ = FromResult[float | None]()


class FuzzyCMeans(RuleAttributes):
    """Fuzzy c-means: every point belongs to every cluster, to a degree.

    Minimises the sum over points and clusters of ``weight * membership**m * cost``, where the
    cost is the squared distance to the cluster's centre (Dunn 1973; Bezdek 1981).

    Parameters
    ----------
    {n_clusters}
    {m}
    {metric}
    {column_weights}
    {rule}
    {search}
    {accelerate}
    {run}

    Attributes
    ----------
    {attributes}
    {noise_attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from softroot import FuzzyCMeans
    >>> model = FuzzyCMeans(n_clusters=3, random_state=0).fit(load_iris().data)
    >>> round(model.objective_, 4)
    60.5057
    """

    _core_fit = "fit_fuzzy_c_means"

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | Auto = "auto",
        metric: Metric = "euclidean",
        column_weights: ColumnWeights = None,
        membership: Membership = "power",
        temperature: float | Auto = "auto",
        crispness: float = 0.5,
        noise: float | Auto | None = None,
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
