"""Colours, names and axes that the plots share."""

from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch
from numpy.typing import NDArray

from softroot._estimator import Estimator
from softroot._text import label_text

# Okabe and Ito's seven. Each of the rest is the farthest from those before it, for normal vision
# and for simulated protanopia, deuteranopia and tritanopia alike.
_COLORS = """
    #0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #d55e00 #f0e442 #5a1e00 #3c2d4b #4b2db4
    #a5f078 #9678ff #e1004b #5af0a5 #5a0078 #963c00 #b4a54b #964b78 #4b693c #c300a5
"""
_PALETTE = to_rgba_array(_COLORS.split())[:, :3]
UNASSIGNED = np.full(3, 0.75)


def cluster_colors(n_clusters: int) -> NDArray[np.float64]:
    """Return the clusters' colours as rows of red, green and blue. They repeat after 20."""
    return _PALETTE[np.arange(n_clusters) % len(_PALETTE)]


def blend(memberships: NDArray[Any]) -> NDArray[np.float64]:
    """Mix the clusters' colours, with grey for noise; NaN for no data.

    They are weighted by squared memberships, or many small ones would turn everything brown.
    """
    noise = np.maximum(1 - memberships.sum(axis=-1, keepdims=True), 0) ** 2
    weights = np.square(memberships, dtype=float)
    mixed = weights @ cluster_colors(memberships.shape[-1]) + noise * UNASSIGNED
    return (mixed / (weights.sum(axis=-1, keepdims=True) + noise)).clip(0, 1)


def ink_for(color: Any) -> str:
    """Choose black or white for text on a colour."""
    return "black" if np.dot(color[:3], (0.3, 0.59, 0.11)) > 0.5 else "white"


def result_of(model: Any, kind: type | tuple[type, ...], expected: str) -> Any:
    """Accept a fitted estimator or its result."""
    result = model._fitted() if isinstance(model, Estimator) else model
    if not isinstance(result, kind):
        raise TypeError(f"This plot needs {expected}, got a {type(model).__name__}.")
    return result


def axes_for(ax: Axes | None, width: float = 6.4, height: float = 4.8) -> Axes:
    """Return ``ax``, or the axes of a new figure."""
    if ax is None:
        return plt.subplots(figsize=(width, height), layout="compressed")[1]
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, got a {type(ax).__name__}.")
    return ax


def panels_for(ax: Any, count: int, size: tuple[float, float], **shared: Any) -> NDArray[Any]:
    """Return ``count`` axes: those given, or a new grid."""
    if ax is not None:
        panels = np.ravel(ax)
        if len(panels) < count:
            raise ValueError(f"ax must be one Axes, or hold {count} of them, got {len(panels)}.")
        return panels[:count]
    n_columns = count if count <= 3 else int(np.ceil(np.sqrt(count)))
    n_rows = -(-count // n_columns)
    inches = (size[0] * n_columns + 1, size[1] * n_rows + 0.5)
    panels = plt.subplots(
        n_rows, n_columns, figsize=inches, layout="constrained", squeeze=False, **shared
    )[1].ravel()
    for i in range(count, len(panels)):
        panels[i].remove()
        panels[i - n_columns].tick_params(labelbottom=True)
    return panels[:count]


def as_text(name: Any, longest: int = 40) -> str:
    """Show a user's name as it is: matplotlib reads dollar signs as mathematics."""
    text = label_text(name)
    return (text if len(text) <= longest else text[: longest - 1] + "…").replace("$", r"\$")


def inches_of(ax: Axes) -> NDArray[np.float64]:
    """Measure the width and height of the axes."""
    return np.divide(ax.bbox.size, ax.figure.dpi)


def name_ticks(axis: Any, names: Sequence[Any], most: int = 60, at: Any = None) -> None:
    """Label an axis by name, thinning the labels if there are too many to read."""
    inches = inches_of(axis.axes)[int(axis.axis_name == "y")]
    step = -(-len(names) // min(most, max(2, int(10 * inches))))
    labels = [as_text(name, 24) for name in names[::step]]
    axis.set_ticks((np.arange(len(names)) if at is None else at)[::step], labels)
    characters = 7 * inches  # About what fits side by side.
    crowded = axis.axis_name == "x" and len(labels) * max(map(len, labels)) > characters
    axis.set_tick_params(labelrotation=90 * crowded, labelsize=8 if len(labels) > 15 else 9)


def cluster_names(names: Iterable[Any] | None, n_clusters: int, model: Any = None) -> list[str]:
    """Check the clusters' names; by default they are those of the model, or their numbers."""
    own = getattr(getattr(model, "result_", model), "cluster_names", None)
    if names is None and isinstance(own, tuple):
        names = [number if name is None else name for number, name in enumerate(own)]
    texts = [as_text(name) for name in (range(n_clusters) if names is None else names)]
    if len(texts) != n_clusters:
        raise ValueError(
            f"names must hold one name for each of {n_clusters} clusters, got {texts}."
        )
    return texts


def add_legend(ax: Axes, names: Sequence[str], extra: Sequence[Any] = ()) -> None:
    """List the clusters' colours beside the axes, unless they repeat."""
    listed = names if len(names) <= len(_PALETTE) else []
    handles = [*(Patch(color=color) for color in cluster_colors(len(listed))), *extra]
    if handles:
        ax.legend(
            handles,
            [*listed, *(handle.get_label() for handle in extra)],
            title="cluster",
            loc="upper left",
            bbox_to_anchor=(1.01, 1),
            ncols=1 + (len(handles) > 12),
            frameon=False,
            fontsize=9,
        )
