"""Fits of RootClus and IndClus."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from softroot.plot import _names, _style
from softroot.plot._roots import root_order
from softroot.threeway import RootClusResult
from softroot.threeway._base import ThreeWayResult

_MODELS = "a fitted RootClus or IndClus"


def partitions(model: Any, *, ax: Axes | None = None) -> Axes:
    """Colour each object by its cluster for each subject, and mark the objects in roots.

    A cell is white where the subject groups the object with nothing: its cluster has no weight.
    IndClus has the same clusters for everyone, so its columns are the clusters.

    Parameters
    ----------
    model : fitted RootClus or IndClus, or its result
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    result = _style.result_of(model, ThreeWayResult, _MODELS)
    order, k = _object_order(result), result.subject_weights.shape[1]
    has_roots = isinstance(result, RootClusResult)
    if has_roots:
        cells, columns = result.groups.T[order], result._subject_names
    else:
        cells, columns = np.where(result.memberships[order], np.arange(k), -1), range(k)
    n, n_columns = cells.shape
    objects = _names.short_names([result._object_names[i] for i in order])
    columns = _names.short_names(columns)
    width = 2.4 + _names.width_of(objects) + _names.length_for(n_columns)
    ax = _style.axes_for(ax, width, 1.4 + _names.width_of(columns) + _names.length_for(n))
    palette = np.vstack([_style.cluster_colors(k), np.ones(3)])
    ax.imshow(palette[cells], aspect="auto", interpolation="nearest")
    _names.name_all(ax.yaxis, objects)
    _names.name_all(ax.xaxis, columns)
    ax.set_xlabel("subject" if has_roots else "cluster")
    if max(n, n_columns) <= 60:
        ax.hlines(np.arange(n) + 0.5, -0.5, n_columns - 0.5, "white", linewidth=0.6)
        ax.vlines(np.arange(n_columns) + 0.5, -0.5, n - 0.5, "white", linewidth=0.6)
        if k > 7 and _has_room(ax, cells.shape, 0.12):  # Too many for colour alone.
            for (i, h), j in np.ndenumerate(cells):
                ink = _style.ink_for(palette[j])
                ax.text(h, i, str(j) * int(j >= 0), ha="center", va="center", size=6, color=ink)
    if has_roots:
        roots = result.root_labels[order]
        for j in range(result.n_roots):
            rows = np.flatnonzero(roots == j)
            top, bottom, right = rows[0] - 0.5, rows[-1] + 0.5, n_columns - 0.5
            frame = ([-0.5, right, right, -0.5, -0.5], [top, top, bottom, bottom, top])
            ax.plot(*frame, color="black", linewidth=1.8, clip_on=False)
        marker = Line2D([], [], ls="", marker="s", ms=10, mfc="none", mec="black", label="root")
        _style.add_legend(ax, _style.cluster_names(None, k), [marker] * (result.n_roots > 0))
    ax.set(xlim=(-0.5, n_columns - 0.5), ylim=(n - 0.5, -0.5))
    return ax


def similarities(model: Any, X: Any, subject: Any = None, *, ax: Axes | None = None) -> Axes:
    """Show observed beside fitted proximities, on one scale, with the objects in cluster order.

    Parameters
    ----------
    model : fitted RootClus or IndClus, or its result
    X : array-like or Proximities
        The data of the fit.
    subject : name or int, optional
        By default the mean over the subjects.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    result = _style.result_of(model, ThreeWayResult, _MODELS)
    fitted = result.fitted()
    observed = fitted + result.residuals(X)
    title = "mean of the subjects" if len(fitted) > 1 else ""
    if subject is not None:
        names = list(result._subject_names)
        if subject not in names and subject not in range(len(names)):
            raise ValueError(f"subject must be a subject's name or number, got {subject!r}.")
        h = names.index(subject) if subject in names else subject
        observed, fitted = observed[[h]], fitted[[h]]
        title = f"{_style.as_text(names[h])}: VAF {result.subject_vaf[h]:.3f}"
    order, n = _object_order(result), result.n_objects
    halves = [
        np.ma.masked_invalid(x).mean(axis=0)[np.ix_(order, order)] for x in (observed, fitted)
    ]
    gap = max(1, n // 15)

    objects = _names.short_names([result._object_names[i] for i in order])
    side, margin = max(_names.length_for(n), 2.8), _names.width_of(objects)
    ax = _style.axes_for(ax, 2.1 * side + margin + 1.5, side + margin + 1)
    both = np.ma.hstack([halves[0], np.ma.masked_all((n, gap)), halves[1]])
    colors = "viridis" if result.proximity == "similarity" else "viridis_r"
    image = ax.imshow(both, cmap=colors, interpolation="nearest")
    _names.name_all(ax.yaxis, objects)
    _names.name_all(ax.xaxis, objects * 2, np.r_[:n, n + gap : 2 * n + gap])
    ax.figure.colorbar(image, ax=ax, label=result.proximity, shrink=0.7)
    ax.tick_params(axis="x", labelrotation=90)
    ax.spines[:].set_visible(False)
    for share, text in ((0.25, "observed"), (0.75, "fitted")):
        ax.text(share, 1.01, text, transform=ax.transAxes, ha="center", va="bottom")
    ax.set_title(title, pad=18, fontsize=10)
    return ax


def subject_weights(model: Any, *, ax: Axes | None = None) -> Axes:
    """Show what each cluster adds to a pair's similarity, for each subject.

    For RootClus, the first row holds the weights of the roots, which add for everyone.

    Parameters
    ----------
    model : fitted RootClus or IndClus, or its result
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    result = _style.result_of(model, ThreeWayResult, _MODELS)
    weights, rows = result.subject_weights, list(result._subject_names)
    has_roots = isinstance(result, RootClusResult)
    if has_roots:
        weights, rows = np.vstack([result.root_weights, weights]), ["roots", *rows]
    n, k = weights.shape
    rows = _names.short_names(rows)
    ax = _style.axes_for(
        ax, 2.4 + _names.width_of(rows) + 0.45 * min(k, 24), 1.6 + _names.length_for(n)
    )
    image = ax.imshow(weights, cmap="cividis", vmin=0, aspect="auto", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="weight")
    if n <= 50 and k <= 24 and _has_room(ax, weights.shape, 0.26):
        for (h, j), weight in np.ndenumerate(weights):
            ink = _style.ink_for(image.cmap(image.norm(weight)))
            text = f"{weight:.0f}" if 100 <= weight < 1e4 else f"{weight:.2g}"
            ax.text(j, h, text, ha="center", va="center", size=7, color=ink)
    if has_roots:
        ax.axhline(0.5, color="white", linewidth=3)
    _names.name_all(ax.yaxis, rows)
    _style.name_ticks(ax.xaxis, range(k))
    ax.set(xlabel="cluster", ylabel="subject")
    return ax


def _has_room(ax: Axes, shape: tuple[int, ...], width: float) -> bool:
    """Tell whether each cell of a table can hold a line of text of this width in inches."""
    return bool((_style.inches_of(ax) / shape[::-1] >= (width, 0.1)).all())


def _object_order(result: Any) -> NDArray[np.intp]:
    """Put each root, or cluster, together; and beside a root, the objects that lean to it."""
    if not isinstance(result, RootClusResult):
        return np.lexsort(-result.memberships.T[::-1])
    return root_order(result)
