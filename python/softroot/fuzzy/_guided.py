"""The estimators that take known labels and priors."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from softroot import _core
from softroot._estimator import FromResult
from softroot._input import add_knowledge
from softroot.fuzzy._base import Floats, FuzzyEstimator


class GuidedEstimator(FuzzyEstimator):
    """Base of the plain and the shaped models."""

    cluster_names_ = FromResult[tuple[Any, ...] | None]()

    def fit(
        self,
        X: ArrayLike,
        y: None = None,
        sample_weight: ArrayLike | None = None,
        *,
        known_labels: ArrayLike | None = None,
        priors: ArrayLike | None = None,
    ) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array, data frame, xarray or sparse matrix of shape (n_samples, n_features)
            Never changed. NaN and masked cells are missing. A memory map is read in place, and a
            Dask collection block by block.
        y : None
            Ignored.
        sample_weight : array of shape (n_samples,), optional
            Non-negative. A weight of 3 acts as three copies of the row. A series is aligned with
            the index of ``X``.
        known_labels : array of shape (n_samples,), optional
            The classes of some rows, and -1 or a missing value for the rest. Those rows keep their
            class. Whole numbers below ``n_clusters`` are the clusters' own; other classes take the
            first clusters, in order, and name them in ``cluster_names_``.
        priors : array of shape (n_samples, n_clusters), optional
            Non-negative factors of each row's memberships; 0 rules a cluster out. A frame's
            columns are matched to the classes, or else name the clusters.

        Returns
        -------
        self
        """
        wanted = self._wanted_outputs()
        table = self._read_training_data(X, sample_weight)
        add_knowledge(table, X, known_labels, priors, self.n_clusters)
        self._keep(table, *self._run_fit(table, wanted))
        return self

    def fit_predict(
        self,
        X: ArrayLike,
        y: None = None,
        sample_weight: ArrayLike | None = None,
        *,
        known_labels: ArrayLike | None = None,
        priors: ArrayLike | None = None,
    ) -> NDArray[np.int32]:
        """Fit, and return a copy of ``labels_``. The parameters are those of :meth:`fit`."""
        self.fit(X, sample_weight=sample_weight, known_labels=known_labels, priors=priors)
        return self.labels_.copy()

    def predict(self, X: ArrayLike, *, priors: ArrayLike | None = None) -> NDArray[np.int32]:
        """Give each row the cluster of its largest membership.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
        priors : array of shape (n_samples, n_clusters), optional
            Those of these rows, as for :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            -1 for noise and for rows with no data.
        """
        return self._apply_with(priors, X, "labels")

    def predict_proba(self, X: ArrayLike, *, priors: ArrayLike | None = None) -> Floats:
        """Give each row its memberships. They are degrees of belonging, not probabilities.

        The parameters are those of :meth:`predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_clusters)
            Rows sum to 1, less any noise membership. NaN for rows with no data.
        """
        return self._apply_with(priors, X, "memberships")

    def _apply_with(self, priors: Any, X: Any, output: "_core.Output") -> Any:
        table, result = self._read(X), self.result_
        add_knowledge(table, X, None, priors, result.n_clusters, result.cluster_names)
        return self._apply_to(table, output)
