"""The roots of a RootClus fit, drawn on what the subjects have together."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon, Rectangle
from numpy.typing import NDArray
from scipy.spatial import ConvexHull
from sklearn.manifold import smacof

from softroot.plot import _names, _style
from softroot.threeway import RootClusResult

Floats = NDArray[np.float64]

_LABEL_POINTS = 8
# Names go on the map while they cover less than this share of it. Beyond, numbers do.
_MOST_INK = 0.15
# Objects that are always together stay this far apart, so that a root keeps its inner shape.
_LEAST_DISTANCE = 0.1


def cooccurrence(model: Any, *, ax: Axes | None = None) -> Axes:
    """Show the share of subjects who have each pair together, with the roots framed.

    Objects come root by root, each root followed by the objects that lean to it. Pairs that
    nobody judged are pink.

    Parameters
    ----------
    model : fitted RootClus, or its result
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    result = _style.result_of(model, RootClusResult, "a fitted RootClus")
    shares, order, n = result._observed("cooccurrence"), root_order(result), result.n_objects
    labels = _names.short_names([result._object_names[i] for i in order])
    side = max(_names.length_for(n), 3) + _names.width_of(labels) + 0.6
    n_columns = 1 + n // 20
    ax = _style.axes_for(ax, side + 1.2, side + 0.18 * np.ceil(result.n_roots / n_columns))
    shares = shares[np.ix_(order, order)]
    np.fill_diagonal(shares, 1)
    # Pairs that nobody judged must not pass for pairs that nobody joined.
    colors = colormaps["Greys"].with_extremes(bad="mistyrose")
    image = ax.imshow(shares, colors, vmin=0, vmax=1, interpolation="nearest")
    _names.name_all(ax.yaxis, labels)
    _names.name_all(ax.xaxis, labels)
    ax.figure.colorbar(image, ax=ax, label="share of subjects", shrink=0.5, pad=0.02)
    for j, color in enumerate(_style.cluster_colors(result.n_roots)):
        rows = np.flatnonzero(result.root_labels[order] == j)
        corner, size = (rows[0] - 0.5, rows[0] - 0.5), len(rows)
        ax.add_patch(
            Rectangle(corner, size, size, fill=False, ec=color, lw=2.5, clip_on=False, zorder=3)
        )
    if result.n_roots:
        ax.legend(
            handles=_root_handles(result),
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=n_columns,
            frameon=False,
            fontsize=8,
        )
    return ax


def object_map(model: Any, *, ax: Axes | None = None) -> Axes:
    """Map the objects so that those often together lie close, and draw each root around its own.

    The map is a metric scaling of the co-occurrences, nudged so that no labels overlap. Its axes
    mean nothing. Objects in no root are outlined in the colour of the root that they lean to. If
    the names do not fit, the map shows numbers and a key.

    Parameters
    ----------
    model : fitted RootClus, or its result
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    result = _style.result_of(model, RootClusResult, "a fitted RootClus")
    shares, order = result._observed("cooccurrence"), root_order(result)
    names = _names.short_names([result._object_names[i] for i in order])
    roots, leans_to = result.root_labels[order], result._observed("leans_to")[order]
    inches = float(np.clip(1.1 * np.sqrt(len(names)), 4.5, 7))
    if ax is not None:
        inches = _style.inches_of(_style.axes_for(ax)).min()
    labels, handles = names, _root_handles(result)
    colors = np.vstack([_style.cluster_colors(result.n_roots), _style.UNASSIGNED])
    if _boxes(names).prod(axis=1).sum() > _MOST_INK * inches**2:
        labels = [str(number + 1) for number in range(len(names))]
        for number, name, j in zip(labels, names[: _names.MOST_NAMES], roots, strict=False):
            handles.append(
                Line2D([], [], ls="", marker="o", c=colors[j], label=f"{number}: {name}")
            )
    n_columns = max(1, int(np.ceil(len(handles) / (6 * inches))))
    key_width = n_columns * (_names.width_of(["", *(str(h.get_label()) for h in handles)]) + 0.5)
    ax = _style.axes_for(ax, inches + key_width + 0.3, inches + 0.3)

    boxes = _boxes(labels)
    places = _spread(_scaling(shares[np.ix_(order, order)]) * 0.8 * inches, boxes)
    corners = places[:, None] + boxes[:, None] / 2 * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
    for j, color in enumerate(colors[:-1]):
        points = corners[roots == j].reshape(-1, 2)
        outline, tint = points[ConvexHull(points).vertices], 0.3 * color + 0.7
        ax.add_patch(Polygon(outline, color=tint, lw=10, joinstyle="round", clip_on=False))
    for (x, y), label, root, leaning in zip(places, labels, roots, leans_to, strict=True):
        face = colors[root] if root >= 0 else np.ones(3)
        box = {"boxstyle": "round,pad=0.25", "fc": face, "ec": colors[leaning], "lw": 1}
        ink = _style.ink_for(face)
        ax.text(x, y, label, ha="center", va="center", size=_LABEL_POINTS, color=ink, bbox=box)
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    reach = max((high - low).max() / 2 + 0.1, 0.45 * inches)
    xlim, ylim = ((low + high) / 2)[:, None] + (-reach, reach)
    ax.set(xlim=xlim, ylim=ylim, aspect="equal")
    ax.set_axis_off()
    if handles:
        ax.legend(
            handles=handles,
            loc="upper left",
            bbox_to_anchor=(1.02, 1),
            ncols=n_columns,
            frameon=False,
            fontsize=7 if len(handles) > 20 else 8,
            labelspacing=0.4,
            columnspacing=1,
            handletextpad=0.4,
        )
    return ax


def root_order(result: RootClusResult) -> NDArray[np.intp]:
    """Put each root's objects together, firmest first, and after them those that lean to it."""
    roots = result.root_labels
    leans_to = roots if result.leans_to is None else result.leans_to
    agreement = 0 * roots if result.object_agreement is None else result.object_agreement
    return np.lexsort((-agreement, roots < 0, leans_to, leans_to < 0))


def _root_handles(result: RootClusResult) -> list[Any]:
    handles = []
    for j, color in enumerate(_style.cluster_colors(result.n_roots)):
        name = _style.as_text(f"R{j} {result._root_name(j) or ''}".strip(), 28)
        support = result._observed("root_support")[j]
        handles.append(Patch(color=color, label=f"{name} (support {support:.2f})"))
    return handles


def _boxes(labels: list[str]) -> Floats:
    """Estimate each label's width and height in inches, with a margin."""
    ems = [(0.66 * len(label) + 1.2, 2.1) for label in labels]
    return np.array(ems) * _LABEL_POINTS / 72


def _scaling(shares: Floats) -> Floats:
    """Place the objects within a unit square, by least-squares scaling from the classical start."""
    distances = 1 - (1 - _LEAST_DISTANCE) * np.nan_to_num(shares, nan=float(np.nanmean(shares)))
    np.fill_diagonal(distances, 0)
    squares = distances**2 - (distances**2).mean(axis=0)
    values, vectors = np.linalg.eigh(-(squares - squares.mean(axis=1, keepdims=True)) / 2)
    start = vectors[:, -2:] * np.sqrt(np.abs(values[-2:]))
    # Objects that start on one spot would never part.
    start += np.random.default_rng(0).normal(0, 1e-3, start.shape)
    places = smacof(distances, init=start, n_init=1, eps=1e-6, normalized_stress=False)[0]
    return places / np.ptp(places, axis=0).max()


def _spread(places: Floats, boxes: Floats) -> Floats:
    """Push overlapping boxes apart, each pair along the axis on which it overlaps less."""
    needed = (boxes[:, None] + boxes) / 2
    for _ in range(min(500, 5_000_000 // len(places) ** 2)):  # Each round compares all pairs.
        offsets = places[:, None] - places
        overlaps = (needed - np.abs(offsets)).clip(0)
        pushes = np.sign(offsets) * overlaps * (overlaps <= overlaps[..., ::-1])
        if np.abs(pushes).max() < 1e-3:
            break
        places = places + pushes.sum(axis=1) / 2
    return places
