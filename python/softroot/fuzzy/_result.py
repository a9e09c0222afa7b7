"""The result of a fuzzy fit."""

from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from softroot._estimator import Result
from softroot.fuzzy._data import is_lazy
from softroot.fuzzy._summary import describe

if TYPE_CHECKING:
    import pandas as pd

_ROWS_NOT_SAVED = "The rows of a Dask fit are not saved with it: call predict(X)."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FuzzyResult(Result):
    """Everything that a fuzzy fit found.

    Attributes
    ----------
    method : str
        The name of the estimator.
    model : dict
        The fields of the C++ ``FuzzyModel``: all that prediction needs.
    cluster_centers : ndarray of shape (n_clusters, n_features) or None
        None for a precomputed matrix.
    memberships : ndarray of shape (n_samples, n_clusters) or None
        NaN for a row with no data. None with ``store_memberships=False``.
    labels : ndarray of shape (n_samples,)
        The cluster of largest membership; -1 for noise and for rows with no data. None only in a
        saved and loaded fit to Dask input.
    noise_memberships : ndarray of shape (n_samples,) or None
        With a noise cluster, what the memberships leave of 1.
    typicalities : ndarray of shape (n_samples, n_clusters) or None
        For the possibilistic models.
    objective : float
        At the returned model, over all rows.
    history : ndarray
        The objective at the start of each accepted iteration of the run that was kept.
    n_iter : int
        That run's passes over all rows.
    converged : bool
        Whether it met ``tol`` before ``max_iter``.
    n_starts, n_searched_rows : int
        How many starts were compared, and on how many rows.
    coincident_clusters : tuple of tuple of int
        Groups of clusters that cannot be told apart. Empty for a sound fit.
    n_features_in : int
        The number of columns.
    feature_names : ndarray of str or None
        A frame's column names.
    index : pandas.Index or None
        A frame's row names.
    """

    method: str
    model: dict[str, Any]
    cluster_centers: NDArray[np.floating] | None
    labels: NDArray[np.int32] | None
    memberships: NDArray[np.floating] | None = None
    noise_memberships: NDArray[np.floating] | None = None
    typicalities: NDArray[np.floating] | None = None
    objective: float
    history: NDArray[np.float64]
    n_iter: int
    converged: bool
    n_starts: int
    n_searched_rows: int
    coincident_clusters: tuple[tuple[int, ...], ...] = ()
    n_features_in: int
    feature_names: NDArray[np.object_] | None = None
    index: Any = None

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self.model["coefficients" if "coefficients" in self.model else "centers"])

    @property
    def m(self) -> float:
        """The fuzzifier that was used. The entropy and polynomial rules have none: NaN."""
        has_m = self.model["rule"] not in ("entropy", "polynomial")
        return float(self.model["m"]) if has_m or self.model["kind"] == "gath-geva" else np.nan

    @property
    def noise(self) -> float | None:
        """The noise distance, if the model has a noise cluster."""
        cost = self.model["noise_cost"]
        squared = self.model["metric"] in ("euclidean", "seuclidean", "mahalanobis")
        return (cost**0.5 if squared else cost) or None

    @property
    def temperature(self) -> float | None:
        """The temperature of the entropy rule, if the model uses it."""
        return self.model["temperature"] or None

    @property
    def covariances(self) -> NDArray[np.floating] | None:
        """Each cluster's covariance, for Gustafson-Kessel and Gath-Geva."""
        if "covariances" not in self.model or self.cluster_centers is None:
            return None
        k, d = self.cluster_centers.shape
        return self.model["covariances"].reshape(k, d, d).astype(self.cluster_centers.dtype)

    @property
    def priors(self) -> NDArray[np.float64] | None:
        """Each cluster's share of the data, for Gath-Geva."""
        return self.model.get("priors")

    @property
    def scales(self) -> NDArray[np.float64] | None:
        """Each cluster's scale, for the possibilistic models."""
        return self.model.get("scales")

    @property
    def gamma(self) -> float | None:
        """The coefficient of an RBF or polynomial kernel."""
        has_gamma = self.model["kind"] == "kernel" and self.model["kernel"] in ("rbf", "polynomial")
        return self.model["gamma"] if has_gamma else None

    @property
    def medoid_indices(self) -> NDArray[np.int64] | None:
        """The row that represents each cluster, for the relational and medoid models."""
        return self.model.get("medoids")

    def defuzzify(self, threshold: float = 0.0) -> NDArray[np.int32]:
        """Label each row with its cluster, leaving the unsure ones unassigned.

        Parameters
        ----------
        threshold : float, default=0.0
            From 0 to 1: the least membership that earns a label.

        Returns
        -------
        ndarray, shaped like ``labels``
            -1 where the largest membership is below the threshold, for noise and for no data.
        """
        if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
            raise ValueError(f"threshold must be a number from 0 to 1, got {threshold!r}.")
        if self.labels is None:
            raise ValueError(_ROWS_NOT_SAVED)
        if threshold == 0:
            return self.labels.copy()
        if self.memberships is None:
            raise ValueError("A threshold needs memberships: fit with store_memberships=True.")
        return np.where(self.memberships.max(axis=-1) >= threshold, self.labels, np.int32(-1))

    def summary(self, max_features: int | None = 20) -> str:
        """Report the clusters' sizes and centres, how fuzzy they are, and why the fit stopped.

        After a fit to Dask input, this makes one pass over the data, block by block.

        Parameters
        ----------
        max_features : int or None, default=20
            Show only this many features, those on which the centres differ most; None shows all.
        """
        if self.labels is None:
            return f"{describe(self, max_features, count_rows=False)}\n\n{_ROWS_NOT_SAVED}"
        return describe(self, max_features, count_rows=True)

    def __repr__(self) -> str:
        # Merely showing a lazy result must not start a computation.
        return describe(self, 20, count_rows=False) if is_lazy(self.labels) else self.summary()

    def to_frame(self, threshold: float = 0.0) -> "pd.DataFrame":
        """Tabulate each row's label and memberships, under the input's index.

        An image gives a row for each pixel, indexed by its position. Dask input gives a lazy frame.

        Parameters
        ----------
        threshold : float, default=0.0
            As for :meth:`defuzzify`.
        """
        import pandas as pd

        labels = self.defuzzify(threshold)
        columns: dict[str, Any] = {"label": labels}
        for name, table in (("membership", self.memberships), ("typicality", self.typicalities)):
            if table is not None:
                columns |= {f"{name}_{j}": table[..., j] for j in range(self.n_clusters)}
        if self.noise_memberships is not None:
            columns["noise_membership"] = self.noise_memberships
        if not isinstance(labels, np.ndarray):
            import dask.dataframe as dd

            series = [dd.from_dask_array(column, name) for name, column in columns.items()]
            return dd.concat(series, axis=1, ignore_unknown_divisions=True)
        index = self.index
        if labels.ndim > 1:
            axes = [f"axis_{axis}" for axis in range(labels.ndim)]
            index = pd.MultiIndex.from_product(map(range, labels.shape), names=axes)
        return pd.DataFrame({name: column.ravel() for name, column in columns.items()}, index)

    def centers_frame(self) -> "pd.DataFrame":
        """Tabulate the centres: a row for each cluster, and a column for each feature."""
        import pandas as pd

        if self.cluster_centers is None:
            raise ValueError("A model of a precomputed matrix has no centres.")
        frame = pd.DataFrame(self.cluster_centers, columns=self.feature_names, copy=True)
        return frame.rename_axis("cluster")
