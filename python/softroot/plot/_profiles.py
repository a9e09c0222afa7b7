"""Each cluster's profile across the features."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray
from scipy import sparse

from softroot.fuzzy._contrasts import Contrasts, column_names, contrasts_of
from softroot.metrics._applied import Applied
from softroot.metrics._inputs import harden
from softroot.plot import _style
from softroot.plot._rows import as_compared, sample

Floats = NDArray[np.floating]

_N_BARS = 6  # For one cluster: what a glance takes in.
_MOST_COUNTED = 100_000  # Beyond this many rows, the clusters' sizes are shares of a sample.
_MOST_ALONG_A_LINE = 2000  # More columns than a figure has pixels.
# On one axis with a column of this many times their spread, the others look flat.
_UNLIKE_SPREADS = 10


def profiles(
    model: Any,
    X: Any,
    *,
    kind: Literal["auto", "lines", "bars"] = "auto",
    clusters: int | Sequence[int] | None = None,
    times: Sequence[float] | None = None,
    names: Sequence[Any] | None = None,
    feature_names: Sequence[Any] | None = None,
    max_lines: int = 200,
    ax: Any = None,
    **where: Any,
) -> Any:
    """Draw each cluster's rows as lines across the features, or what sets it apart as bars.

    Parameters
    ----------
    model : fitted fuzzy estimator
    X : array, data frame or sparse matrix
        As for ``predict``: for time courses, a row for each gene and a column for each time.
    kind : {"auto", "lines", "bars"}, default="auto"
        Lines are shaded by membership, and lie behind the centre. Bars are the largest differences
        from the other clusters, as in ``centers_frame(top=6)``. "auto" draws bars for categories,
        for sparse input and, unless ``times`` is given, for over 2,000 columns or where one column
        spreads over ten times as widely as a quarter of them.
    clusters : int or sequence of int, optional
        By default all.
    times : sequence of float, optional
        Where the columns lie along the horizontal axis. By default evenly, under their names.
    names : sequence of str, optional
        The clusters' names.
    feature_names : sequence, optional
        The columns' names, such as a vectoriser's terms, if ``X`` has none.
    max_lines : int, default=200
        The most lines for one cluster. They are drawn at random.
    ax : Axes or array of Axes, optional
        One for each cluster, or one for all.
    **where
        For a spatial model, ``mask``, ``neighbors`` and ``spacing``.

    Returns
    -------
    Axes or array of Axes
    """
    data = Applied(model, X, **where)
    if data.result.cluster_centers is None:
        raise ValueError("Profiles need features, not a precomputed matrix.")
    chosen = np.arange(data.k) if clusters is None else np.atleast_1d(clusters)
    if not chosen.size or chosen.dtype.kind not in "iu" or not np.isin(chosen, range(data.k)).all():
        raise ValueError(f"clusters must be from 0 to {data.k - 1}, got {clusters!r}.")
    texts = _style.cluster_names(names, data.k, data.result)
    rows, u = sample(data, _MOST_COUNTED)
    labels = harden(u)[0]
    as_bars = _wants_bars(data, kind, times, rows)

    in_one = isinstance(ax, Axes)
    size, shared = ((3.6, 1.6), {}) if as_bars else ((2.6, 2), {"sharey": True})
    panels = _style.panels_for(ax, 1 if in_one else len(chosen), size, sharex=True, **shared)
    groups = [chosen.tolist()] if in_one else [[j] for j in chosen.tolist()]
    if as_bars:
        contrasts = contrasts_of(data.result, feature_names)
        for panel, group in zip(panels, groups, strict=True):
            _draw_bars(panel, contrasts, group, texts)
        label = "difference from the other clusters" + ", in SD" * contrasts.standardized
        if ax is None:
            panels[0].figure.supxlabel(label, fontsize=10)
        else:
            panels[-1].set_xlabel(label)
    else:
        x = _places(data, times)
        for panel, group in zip(panels, groups, strict=True):
            for j in group:
                own = np.flatnonzero(labels == j)[:max_lines]
                color = _style.cluster_colors(data.k)[j] if len(group) > 1 else "#d55e00"
                lines = _draw_lines(panel, x, as_compared(data, rows[own]), u[own, j])
                _draw_center(panel, x, data.result.cluster_centers[j], color, texts[j])
            if times is None:
                known = column_names(data.result, feature_names) or range(len(x))
                _style.name_ticks(panel.xaxis, known, 20 if in_one else 10)
        bar = panels[0].figure.colorbar(lines, ax=panels.tolist(), label="membership", aspect=40)
        bar.outline.set_visible(False)

    for panel, (j, *more) in zip(panels, groups, strict=True):
        if more:
            panel.legend(title="cluster", fontsize=8, ncols=1 + len(chosen) // 6)
        else:
            n = (labels == j).sum()
            count = f"{n:,}" if data.n <= _MOST_COUNTED else f"{n / len(rows):.1%}"
            panel.set_title(f"{'cluster ' * (names is None)}{texts[j]} ({count})", fontsize=10)
    if ax is not None:
        return ax
    return panels[0] if isinstance(clusters, Integral) else panels


def _wants_bars(data: Applied, kind: str, times: Any, rows: NDArray[np.intp]) -> bool:
    if kind not in ("auto", "lines", "bars"):
        raise ValueError(f"kind must be one of 'auto', 'lines', 'bars', got {kind!r}.")
    has_no_lines = sparse.issparse(data.X) or "category_shares" in data.model
    if has_no_lines and (kind == "lines" or times is not None):
        raise ValueError("Lines need dense numbers, not a sparse matrix or categories.")
    if kind != "auto" or times is not None:
        return kind == "bars"
    if has_no_lines or data.X.shape[1] > _MOST_ALONG_A_LINE:
        return True
    if data.traits["angular"]:
        return False
    spreads = np.ma.masked_invalid(data.X[rows[:1000]].astype(float)).std(axis=0).compressed()
    spreads = spreads[spreads > 0]
    return bool(
        spreads.size
        and spreads.max() > _UNLIKE_SPREADS * np.quantile(spreads, 0.25, method="lower")
    )


def _places(data: Applied, times: Any) -> NDArray[Any]:
    d = data.X.shape[1]
    x = np.arange(d) if times is None else np.asarray(times, dtype=float)
    if x.shape != (d,):
        raise ValueError(f"times must hold one number for each of {d} columns, got {times!r}.")
    return x


def _draw_lines(ax: Axes, x: NDArray[Any], rows: Floats, memberships: Floats) -> LineCollection:
    order = np.argsort(memberships)
    segments = np.stack(np.broadcast_arrays(x, rows[order]), axis=-1)
    lines = LineCollection(list(segments), cmap="YlGnBu", norm=Normalize(0, 1), linewidths=0.6)
    lines.set_array(memberships[order])
    ax.add_collection(lines)
    return lines


def _draw_center(ax: Axes, x: NDArray[Any], center: Floats, color: Any, name: str) -> None:
    halo = [withStroke(linewidth=4, foreground="white")]  # Or blue would vanish among the rows.
    ax.plot(x, center, c=color, lw=2, zorder=3, path_effects=halo, label=f" {name}")


def _draw_bars(ax: Axes, contrasts: Contrasts, clusters: Sequence[Any], names: list[str]) -> None:
    """Draw the clusters' leading features from the top down, each labelled with its value."""
    colors = _style.cluster_colors(len(contrasts.values))
    places, labels, top = [], [], 0
    for j in clusters:
        features = contrasts.leading(j, _N_BARS)
        rows = top + np.arange(len(features))
        ax.barh(rows, contrasts.differences[j, features], color=colors[j], label=f" {names[j]}")
        for row, f in zip(rows, features, strict=True):
            label = _style.as_text(contrasts.names[f], 28)
            if contrasts.standardized:
                label += f"  {contrasts.texts(f, contrasts.values[j, f])[0]}"
            places.append(row)
            labels.append(label)
        top += _N_BARS if len(clusters) == 1 else len(features) + 1
    ax.axvline(0, color="black", linewidth=0.6)
    ax.set_yticks(places, labels, fontsize=8)
    ax.set_ylim(top - 0.4, -0.6)
    ax.tick_params(labelsize=8, left=False)
    ax.spines[["left", "right", "top"]].set_visible(False)
