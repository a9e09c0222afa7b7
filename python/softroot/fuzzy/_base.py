"""What the fuzzy estimators share: fitting through the core, and applying the fitted model."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import validate_data

from softroot import _core
from softroot._estimator import Estimator, FromResult
from softroot._run import RandomState, running
from softroot.fuzzy._data import Table, as_table, is_lazy
from softroot.fuzzy._docs import fill_docstring
from softroot.fuzzy._result import FuzzyResult

Floats = NDArray[np.floating]


class CoincidentClustersWarning(UserWarning):
    """Some of the clusters that were asked for are really one."""


class FuzzyEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):
    """Base of the fuzzy estimators. A subclass names its function in the core."""

    _core_fit: ClassVar[str]
    _python_parameters: ClassVar[tuple[str, ...]] = (
        *Estimator._python_parameters,
        "store_memberships",
    )
    _result_type: ClassVar[type[FuzzyResult]] = FuzzyResult

    n_clusters: int
    init: str | ArrayLike
    max_iter: int
    tol: float
    store_memberships: bool
    n_threads: int | None
    random_state: RandomState
    verbose: bool
    result_: FuzzyResult

    cluster_centers_ = FromResult[Floats]()
    memberships_ = FromResult[Floats]()
    labels_ = FromResult[NDArray[np.int32]]()
    objective_ = FromResult[float]()
    m_ = FromResult[float]()
    n_iter_ = FromResult[int]()
    converged_ = FromResult[bool]()
    n_features_in_ = FromResult[int]()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.__doc__ = fill_docstring(cls.__doc__)

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
            Never changed. NaN and masked cells are missing. A memory map is read in place, and a
            Dask collection block by block.
        y : None
            Ignored.
        sample_weight : array of shape (n_samples,), optional
            Non-negative. A weight of 3 acts as three copies of the row.

        Returns
        -------
        self
        """
        if self._is_precomputed() and getattr(X, "ndim", 2) == 1:
            raise ValueError(
                "A precomputed X must be a square matrix, got one axis. "
                "scipy.spatial.distance.squareform expands condensed distances."
            )
        wanted = self._wanted_outputs()
        fit = getattr(_core, self._core_fit)
        with running(self.n_threads, self.random_state, self.verbose) as run:
            if is_lazy(X):
                blocks = _blocks_of(X, sample_weight)
                model, report, _ = fit(blocks, self._core_params(), run, ())
                table, outputs = blocks.table, {name: blocks.apply(model, name) for name in wanted}
            else:
                table = as_table(X, sample_weight)
                table.points["stream"] |= not self.store_memberships
                model, report, outputs = fit(table.points, self._core_params(), run, wanted)
        self._keep(table, model, report, outputs)
        return self

    def fit_predict(
        self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None
    ) -> NDArray[np.int32]:
        """Fit, and return a copy of ``labels_``. The parameters are those of :meth:`fit`."""
        return self.fit(X, sample_weight=sample_weight).labels_.copy()

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """Give each row the cluster of its largest membership.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
            -1 for noise and for rows with no data.
        """
        return self._apply(X, "labels")

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Give each row its memberships. They are degrees of belonging, not probabilities.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_clusters)
            Rows sum to 1, less any noise membership. NaN for rows with no data.
        """
        return self._apply(X, "memberships")

    def transform(self, X: ArrayLike) -> Floats:
        """Measure each row's distance to each cluster, in the model's own geometry.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_clusters)
            Unsquared distances, or divergences.
        """
        return self._apply(X, "distances")

    def score(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> float:
        """Return minus the objective on ``X``.

        It always grows with ``n_clusters`` and ``m``, so it compares fits only at one value of
        each. :mod:`softroot.selection` chooses those. The parameters are those of :meth:`fit`.
        """
        return -float(self._apply(X, "objective", sample_weight))

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The column names of the frame that was fitted."""
        names = self._fitted().feature_names
        if names is None:
            raise AttributeError("feature_names_in_ is set only by a frame with named columns.")
        return names

    @property
    def _n_features_out(self) -> int:
        return self._fitted().n_clusters

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        metric = getattr(self, "metric", None)
        takes_means = self._core_fit not in ("fit_relational", "fit_medoids")
        tags.input_tags.allow_nan = takes_means and metric in ("euclidean", "seuclidean")
        tags.input_tags.sparse = takes_means and metric in ("euclidean", "cosine")
        tags.input_tags.positive_only = metric in _POSITIVE_METRICS
        # scikit-learn reads this tag from anything that has predict_proba.
        tags.classifier_tags = ClassifierTags(multi_class=self.n_clusters != 2)
        tags.input_tags.pairwise = self._is_precomputed()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _store_parameters(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's ``locals()`` as they are, as scikit-learn requires."""
        self.__dict__.update(arguments)
        del self.__dict__["self"]

    def _is_precomputed(self) -> bool:
        return False

    def _own_outputs(self) -> tuple[str, ...]:
        return () if getattr(self, "noise", None) is None else ("noise_memberships",)

    def _wanted_outputs(self) -> tuple[str, ...]:
        if not isinstance(self.store_memberships, bool | np.bool_):
            raise ValueError(
                f"store_memberships must be True or False, got {self.store_memberships!r}."
            )
        return (
            ("labels", "memberships", *self._own_outputs())
            if self.store_memberships
            else ("labels",)
        )

    def _core_params(self) -> Any:
        params = super()._core_params()
        if np.ndim(self.init) > 0:
            centers = np.asarray(self.init)
            if centers.dtype.kind not in "biuf" or centers.size == 0:
                raise ValueError(f"An init array must hold numbers, got {self.init!r}.")
            params["init"] = centers[:, None] if centers.ndim == 1 else centers
        return params

    def _keep(
        self, table: Table, model: dict[str, Any], report: dict[str, Any], outputs: dict[str, Any]
    ) -> None:
        """Warn of what went wrong, and only then replace the result."""
        groups = _groups(report.pop("merged_into")) if "merged_into" in report else ()
        safe_m = report.pop("safe_m")
        if groups:
            warnings.warn(self._describe_merge(groups, model, safe_m), CoincidentClustersWarning, 3)
        if not report["converged"] and self._warns_unless_converged(report["n_iter"]):
            warnings.warn(
                f"{type(self).__name__} stopped at max_iter={self.max_iter} before it converged "
                f"to tol={self.tol}. Raise either.",
                ConvergenceWarning,
                3,
            )
        centers = model.get("centers")
        self.result_ = self._result_type(
            method=type(self).__name__,
            model=model,
            cluster_centers=None if centers is None else centers.astype(table.float_type),
            coincident_clusters=groups,
            n_features_in=table.shape[1],
            feature_names=table.feature_names,
            index=table.index,
            **report,
            **outputs,
        )

    def _describe_merge(
        self, groups: tuple[tuple[int, ...], ...], model: dict[str, Any], safe_m: float
    ) -> str:
        message = f"Clusters {' and '.join(str(list(group)) for group in groups)} coincide. "
        if "merged_into" in model:
            message += "Their points take the label of the first. "
        if safe_m:
            return message + f"m={model['m']:g} is too fuzzy here: try m={safe_m:.4g} or m='auto'."
        if "merged_into" in model:
            return message + "Ask for fewer clusters, or for a scale_factor below 1."
        return message + "Ask for fewer clusters, or for crisper memberships."

    def _check_columns(self, X: Any, table: Table) -> None:
        result = self._fitted()
        named = result.feature_names is not None or table.feature_names is not None
        if named or table.shape[1] != result.n_features_in:
            shaped = X if hasattr(X, "shape") else table.points["dense"]
            validate_data(self, shaped, reset=False, skip_check_array=True)

    def _warns_unless_converged(self, n_iter: int) -> bool:
        return True

    def _apply(
        self, X: Any, output: str, sample_weight: ArrayLike | None = None, **points: Any
    ) -> Any:
        result = self._fitted()
        if is_lazy(X):
            blocks = _blocks_of(X, sample_weight)
            self._check_columns(blocks.no_rows, blocks.table)
            return blocks.apply(result.model, output)
        table = as_table(X, sample_weight)
        self._check_columns(X, table)
        with running(self.n_threads) as run:
            model = {key: value for key, value in result.model.items() if key != "diagonal"}
            return _core.predict_fuzzy(model, table.points | points, run, (output,))[output]


_POSITIVE_METRICS = ("kl", "itakura-saito", "s-distance", "jeffreys", "precomputed")


def _blocks_of(X: Any, sample_weight: Any) -> Any:
    from softroot.fuzzy._dask import Blocks  # Dask is optional, and slow to import.

    return Blocks(X, sample_weight)


def _groups(merged_into: NDArray[np.int64]) -> tuple[tuple[int, ...], ...]:
    firsts = np.flatnonzero(np.bincount(merged_into) > 1)
    return tuple(tuple(np.flatnonzero(merged_into == first).tolist()) for first in firsts)
