"""An image's memberships, as pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy.special import entr

from softroot.fuzzy import FuzzyResult
from softroot.plot import _style

_MOST_PIXELS = 1000  # Along one side: more than a figure shows.


def membership_map(
    model: Any,
    cluster: int | None = None,
    *,
    shape: tuple[int, ...] | None = None,
    plane: int | None = None,
    axis: int = -1,
    names: Sequence[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Show one cluster's memberships, or a blend of all clusters' colours. No data is left blank.

    Parameters
    ----------
    model : fitted fuzzy estimator, its result, or an array of memberships
        An array has the clusters on its last axis, as ``predict_proba`` returns them.
    cluster : int, optional
        By default all, blended.
    shape : tuple of int, optional
        The image's shape, if its pixels were fitted as the rows of a table.
    plane, axis : int, optional
        The slice of a volume. By default the middle one along the last axis.
    names : sequence of str, optional
        The clusters' names.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    u, placing = _plane(model, shape, plane, axis)
    k = u.shape[-1]
    texts = _style.cluster_names(names, k, model)
    if cluster is not None:
        if cluster not in range(k):
            raise ValueError(f"cluster must be from 0 to {k - 1}, or None, got {cluster!r}.")
        label = f"membership of {'cluster ' * (names is None)}{texts[cluster]}"
        return _show_scale(u[..., cluster], placing, "viridis", label, ax)
    ax = _style.axes_for(ax)
    colors = np.dstack([np.nan_to_num(_style.blend(u)), ~np.isnan(u[..., 0])])
    ax.imshow((255 * colors).round().astype(np.uint8), interpolation="nearest", **placing)
    _style.add_legend(ax, texts)
    return ax


def uncertainty_map(
    model: Any,
    *,
    shape: tuple[int, ...] | None = None,
    plane: int | None = None,
    axis: int = -1,
    ax: Axes | None = None,
) -> Axes:
    """Show the entropy of each pixel's memberships: 0 in one cluster, 1 equally in all.

    The parameters are those of :func:`membership_map`.
    """
    u, placing = _plane(model, shape, plane, axis)
    with np.errstate(invalid="ignore"):
        entropy = entr(u / u.sum(axis=-1, keepdims=True)).sum(axis=-1) / np.log(max(u.shape[-1], 2))
    return _show_scale(entropy, placing, "magma", "uncertainty (normalised entropy)", ax)


def _show_scale(
    values: NDArray[Any], placing: dict[str, Any], colors: str, label: str, ax: Axes | None
) -> Axes:
    ax = _style.axes_for(ax)
    image = ax.imshow(values, cmap=colors, vmin=0, vmax=1, interpolation="nearest", **placing)
    ax.figure.colorbar(image, ax=ax, label=label)
    return ax


def _plane(
    model: Any, shape: tuple[int, ...] | None, plane: int | None, axis: int
) -> tuple[NDArray[Any], dict[str, Any]]:
    """Find the memberships to show, and where ``imshow`` should put them."""
    u, spacing = model, None
    if not hasattr(model, "shape"):
        result = _style.result_of(model, FuzzyResult, "a fuzzy model or its memberships")
        u, spacing = result.memberships, getattr(result, "spacing", None)
        if u is None:
            raise ValueError("This model kept no memberships: pass model.predict_proba(image).")
    if shape is not None:
        if np.prod(shape) != np.prod(u.shape[:-1]):
            raise ValueError(f"shape must hold {np.prod(u.shape[:-1])} pixels, got {shape}.")
        u = u.reshape(*shape, -1)
    if u.ndim not in (3, 4):
        raise ValueError(
            f"The memberships have shape {u.shape}, which is not that of an image or a volume. If "
            "their rows are pixels, pass shape=(height, width)."
        )
    sizes = list(spacing or (1, 1, 1))
    if u.ndim == 4:
        if axis not in range(-3, 3):
            raise ValueError(f"axis must be one of the volume's three, got {axis!r}.")
        depth = u.shape[axis % 3]
        if plane is not None and plane not in range(-depth, depth):
            raise ValueError(f"plane must be from 0 to {depth - 1}, got {plane!r}.")
        u = np.moveaxis(u, axis % 3, 0)[depth // 2 if plane is None else plane]
        del sizes[axis]
    height, width = u.shape[:2]
    step = max(1, max(height, width) // _MOST_PIXELS)
    placing = {"extent": (-0.5, width - 0.5, height - 0.5, -0.5), "aspect": sizes[0] / sizes[1]}
    return np.asarray(u[::step, ::step]), placing
