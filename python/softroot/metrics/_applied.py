"""Any fuzzy model's outputs for chosen rows, whatever kind of input it takes."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softroot import _core
from softroot._input import Table, is_lazy, require_in_memory
from softroot.fuzzy import SpatialFuzzyCMeans
from softroot.fuzzy._base import FuzzyEstimator
from softroot.fuzzy._model import apply_model
from softroot.metrics._sums import Floats

_OUTPUTS: tuple["_core.Output", ...] = ("memberships", "distances")
_LAZY_ROWS = 100_000  # They place any index that is a mean within about 1%.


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
        # For some models a row's outputs depend on the rest of X, so all are found at once.
        self._whole: _core.Outputs = {}
        self.drawn: NDArray[np.intp] | None = None  # The rows of a Dask collection that X holds.
        self.n_given = 0
        if isinstance(estimator, SpatialFuzzyCMeans):
            require_in_memory(X)
            image = estimator._read_image(X, **where)
            self.X, self._whole = image.as_rows(), estimator._apply_to_image(image, *_OUTPUTS)
        elif where:
            raise TypeError(f"{type(estimator).__name__} takes no {', '.join(where)}.")
        else:
            table = X if isinstance(X, Table) else estimator._read(X)
            if is_lazy(table.values):
                table = replace(table, values=self._draw(table.values))
            self.X = table.values
            if self.precomputed:
                self._whole = {name: estimator._apply_to(table, name) for name in _OUTPUTS}
        self.n = self.X.shape[0]

    def of_drawn_rows(self, values: Any, name: str) -> Any:
        """Keep those values, of one for each given row, whose rows X holds."""
        if values is None or self.drawn is None:
            return values
        values = np.asarray(values)
        if values.shape[:1] != (self.n_given,):
            raise ValueError(
                f"{name} must hold a value for each of {self.n_given} rows, got {values.shape}."
            )
        return values[self.drawn]

    def _draw(self, values: Any) -> NDArray[Any]:
        if np.isnan(values.shape[0]):
            values = values.copy().compute_chunk_sizes()
        n = self.n_given = values.shape[0]
        self.drawn = np.sort(np.random.default_rng(0).choice(n, min(n, _LAZY_ROWS), replace=False))
        return np.ma.filled(values[self.drawn].compute(), np.nan)

    def outputs(self, rows: Any, *names: "_core.Output") -> list[Floats]:
        """Get the "memberships" or "distances" of some rows."""
        if self._whole:
            return [self._whole[name][rows] for name in names]
        return apply_model(self.model, self.X[rows], *names, n_threads=self.n_threads)
