"""The result of a fuzzy fit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from softroot._estimator import Result

if TYPE_CHECKING:
    import pandas as pd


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
        The cluster of largest membership; -1 for noise and for rows with no data.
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
    labels: NDArray[np.int32]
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

    def summary(self) -> str:
        """Describe the fit as a plain-text report."""
        return f"{self.method}: {self.n_clusters} clusters, objective {self.objective:.8g}"

    def to_frame(self) -> "pd.DataFrame":
        """Tabulate each row's label and memberships, under the input's index."""
        import pandas as pd

        columns: dict[str, Any] = {"label": self.labels}
        if self.memberships is not None:
            columns |= {f"membership_{j}": u for j, u in enumerate(self.memberships.T)}
        return pd.DataFrame(columns, index=self.index)
