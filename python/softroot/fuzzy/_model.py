"""A fitted model as the core's dictionary, and how it is applied to converted values."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from softroot import _core
from softroot._input import as_points
from softroot._run import running
from softroot.fuzzy import _pairwise

if TYPE_CHECKING:

    class Model(_core.Model, total=False):
        """The core's model, and what Python needs to prepare its input."""

        diagonal: NDArray[np.float64]  # Of a precomputed kernel.
        # For a dissimilarity that scikit-learn measures to the landmarks: its name or callable, and
        # its keyword arguments.
        pairwise: tuple[Any, dict[str, Any]]

else:
    Model = dict

# The most distances to landmarks that are held at once: 32 MB.
_DISTANCES_AT_ONCE = 2**22
_KERNEL_KINDS = {kind for (kind, _), traits in _core.traits.items() if traits["has_kernel"]}


def for_core(model: Model) -> "_core.Model":
    """Leave out the entries that only Python reads."""
    if "pairwise" not in model and "diagonal" not in model:
        return model
    own = ("pairwise", "diagonal", "centers", "landmarks")
    kept: Any = {key: value for key, value in model.items() if key not in own}
    return kept


def measure_of(model: Model) -> str:
    """Name the model's kernel or dissimilarity, or else its metric."""
    if "dissimilarity" not in model:  # Only a model with landmarks has that key, and a kernel.
        return model["metric"]
    if "pairwise" in model:
        metric = model["pairwise"][0]
        return metric if isinstance(metric, str) else getattr(metric, "__name__", "callable")
    return model["kernel"] if model["kind"] in _KERNEL_KINDS else model["dissimilarity"]


def traits_of(model: Model) -> "_core.Traits":
    """Look up what the model can do."""
    # Any of scikit-learn's metrics is a length between rows of features, as the Euclidean one is.
    return _core.traits[model["kind"], "euclidean" if "pairwise" in model else measure_of(model)]


def n_clusters_of(model: Model) -> int:
    """Count the prototypes."""
    return len(model["coefficients"] if "coefficients" in model else model["centers"])


def apply_model(
    model: Model,
    values: Any,
    *outputs: "_core.Output",
    weights: NDArray[Any] | None = None,
    heights: NDArray[Any] | None = None,
    priors: NDArray[Any] | None = None,
    n_threads: int | None = None,
) -> list[Any]:
    """Get several outputs from one pass over an array or a CSR matrix."""
    if "pairwise" in model:
        return _apply_pairwise(model, values, outputs, weights, n_threads)
    points = as_points(values, weights)
    if heights is not None:
        points["heights"] = heights
    if priors is not None:
        points["priors"] = priors
    with running(n_threads) as run:
        found = _core.predict_fuzzy(for_core(model), points, run, outputs)
    return [found[name] for name in outputs]


def _apply_pairwise(
    model: Model, values: Any, outputs: tuple[Any, ...], weights: Any, n_threads: int | None
) -> list[Any]:
    _pairwise.require_dense(values, model["pairwise"][0])
    precomputed: Any = for_core(model)
    landmarks, parts = model["landmarks"], []
    step = max(1, _DISTANCES_AT_ONCE // len(landmarks))
    for first in range(0, max(len(values), 1), step):
        rows = slice(first, first + step)
        block = _pairwise.distances(values[rows], landmarks, *model["pairwise"])
        own = None if weights is None else weights[rows]
        parts.append(apply_model(precomputed, block, *outputs, weights=own, n_threads=n_threads))
    return [
        sum(found) if name == "objective" else np.concatenate(found)
        for name, *found in zip(outputs, *parts, strict=True)
    ]
