"""A fitted model as the core's dictionary, and how it is applied to converted values."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from softroot import _core
from softroot._input import as_points
from softroot._run import running

if TYPE_CHECKING:

    class Model(_core.Model, total=False):
        """The core's model, and what Python needs to prepare its input."""

        diagonal: NDArray[np.float64]  # Of a precomputed kernel.

else:
    Model = dict

_PYTHON_KEYS = ("diagonal",)
_KERNELS = {key for key, traits in _core.traits.items() if traits["has_kernel"]}


def for_core(model: Model) -> "_core.Model":
    """Leave out the entries that only Python reads."""
    kept: Any = {key: value for key, value in model.items() if key not in _PYTHON_KEYS}
    return kept


def measure_of(model: Model) -> str:
    """Name the model's kernel or dissimilarity, or else its metric."""
    if "constants" not in model:
        return model["metric"]
    return (
        model["kernel"] if (model["kind"], model["kernel"]) in _KERNELS else model["dissimilarity"]
    )


def traits_of(model: Model) -> "_core.Traits":
    """Look up what the model can do."""
    return _core.traits[model["kind"], measure_of(model)]


def n_clusters_of(model: Model) -> int:
    """Count the prototypes."""
    return len(model["coefficients"] if "coefficients" in model else model["centers"])


def apply_model(
    model: Model,
    values: Any,
    *outputs: "_core.Output",
    weights: NDArray[Any] | None = None,
    heights: NDArray[Any] | None = None,
    n_threads: int | None = None,
) -> list[Any]:
    """Get several outputs from one pass over an array or a CSR matrix."""
    points = as_points(values, weights)
    if heights is not None:
        points["heights"] = heights
    with running(n_threads) as run:
        found = _core.predict_fuzzy(for_core(model), points, run, outputs)
    return [found[name] for name in outputs]
