"""Any fuzzy model's outputs for chosen rows, whatever kind of input it takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from softroot.fuzzy._base import FuzzyEstimator
from softroot.fuzzy._data import as_values
from softroot.fuzzy._spatial_data import as_scene
from softroot.metrics._sums import Floats, apply_model


class Applied:
    """A fitted model beside some data, which ``X`` holds as one row for each point."""

    def __init__(self, estimator: Any, X: Any, **where: Any) -> None:
        if not isinstance(estimator, FuzzyEstimator):
            raise TypeError(
                f"model must be a fitted fuzzy estimator of softroot, got {estimator!r}."
            )
        self.result, self.n_threads = estimator._fitted(), estimator.n_threads
        self.model, self.k = self.result.model, self.result.n_clusters
        self.precomputed = estimator._is_precomputed()
        is_spatial = hasattr(estimator, "channel_axis")
        if where and not is_spatial:
            raise TypeError(f"{type(estimator).__name__} takes no {', '.join(where)}.")
        self.X = _pixel_rows(estimator, X, **where) if is_spatial else as_values(X)
        self.n = self.X.shape[0]
        self._whole: dict[str, Floats] = {}
        if is_spatial or self.precomputed:  # A row's outputs depend on the rest of X.
            calls = {"memberships": estimator.predict_proba, "distances": estimator.transform}
            for name, call in calls.items():
                self._whole[name] = np.asarray(call(X, **where)).reshape(self.n, -1)
        else:
            estimator.predict(X[:1] if hasattr(X, "columns") else self.X[:1])  # Checks the columns.

    def outputs(self, rows: Any, *names: str) -> list[Floats]:
        """Get the "memberships" or "distances" of some rows."""
        if self._whole:
            return [self._whole[name][rows] for name in names]
        return apply_model(self.model, self.X[rows], *names, n_threads=self.n_threads)


def _pixel_rows(
    estimator: Any, X: Any, mask: Any = None, neighbors: Any = None, spacing: Any = None
) -> NDArray[Any]:
    """Read a spatial model's input as a row for each pixel, with NaN in masked cells."""
    image = as_scene(X, estimator.channel_axis, mask, neighbors, spacing).image
    values = image["values"]
    if image["missing"] is not None:
        values = np.where(image["missing"], np.nan, values)
    if image["mask"] is not None and values.dtype.kind == "f":
        values = np.where(image["mask"] > 0, values, np.nan)
    return values.reshape(-1, values.shape[-1])
