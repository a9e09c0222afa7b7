"""Any fuzzy model's outputs for chosen rows, whatever kind of input it takes."""

from typing import Any

from softroot import _core
from softroot._input import require_in_memory
from softroot.fuzzy import SpatialFuzzyCMeans
from softroot.fuzzy._base import FuzzyEstimator
from softroot.fuzzy._model import apply_model
from softroot.metrics._sums import Floats

_OUTPUTS: tuple["_core.Output", ...] = ("memberships", "distances")


class Applied:
    """A fitted model beside some data, which ``X`` holds as one row for each point."""

    def __init__(self, estimator: Any, X: Any, **where: Any) -> None:
        if not isinstance(estimator, FuzzyEstimator):
            raise TypeError(
                f"model must be a fitted fuzzy estimator of softroot, got {estimator!r}."
            )
        self.result, self.n_threads = estimator._fitted(), estimator.n_threads
        self.model, self.k = self.result.model, self.result.n_clusters
        self.traits = self.result._traits
        self.precomputed = self.traits["precomputed"]
        require_in_memory(X)
        # For some models a row's outputs depend on the rest of X, so all are found at once.
        self._whole: _core.Outputs = {}
        if isinstance(estimator, SpatialFuzzyCMeans):
            image = estimator._read_image(X, **where)
            self.X, self._whole = image.as_rows(), estimator._apply_to_image(image, *_OUTPUTS)
        elif where:
            raise TypeError(f"{type(estimator).__name__} takes no {', '.join(where)}.")
        else:
            table = estimator._read(X)
            self.X = table.values
            if self.precomputed:
                self._whole = {name: estimator._apply_to(table, name) for name in _OUTPUTS}
        self.n = self.X.shape[0]

    def outputs(self, rows: Any, *names: "_core.Output") -> list[Floats]:
        """Get the "memberships" or "distances" of some rows."""
        if self._whole:
            return [self._whole[name][rows] for name in names]
        return apply_model(self.model, self.X[rows], *names, n_threads=self.n_threads)
