"""The rows of a table, coloured or shaded by their memberships."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import PCA

from softroot.metrics._applied import Applied
from softroot.metrics._geometry import embedded
from softroot.metrics._inputs import harden
from softroot.plot import _style
from softroot.plot._rows import as_compared, sample

Floats = NDArray[np.floating]


def points(
    model: Any,
    X: Any,
    *,
    features: tuple[int | str, int | str] | None = None,
    names: Sequence[Any] | None = None,
    max_points: int = 20_000,
    ax: Axes | None = None,
    **where: Any,
) -> Axes:
    """Scatter the points, each in a blend of its clusters' colours. Noise is grey.

    More than two features are projected on their principal components, in the model's geometry.

    Parameters
    ----------
    model : fitted fuzzy estimator
    X : array, data frame or sparse matrix
        As for ``predict``.
    features : pair of str or int, optional
        Two columns to show in place of the projection.
    names : sequence of str, optional
        The clusters' names.
    max_points : int, default=20000
        Draw a sample of this many, and say so, if there are more.
    ax : Axes, optional
    **where
        For a spatial model, ``mask``, ``neighbors`` and ``spacing``.

    Returns
    -------
    Axes
    """
    data = Applied(model, X, **where)
    texts = _style.cluster_names(names, data.k, data.result)
    rows, u = sample(data, max_points)
    columns = _columns(data, features)
    xy, axis_names = _coordinates(data, rows, u, columns) if columns else _projection(data, rows)
    labels = harden(u)[0]

    tags = texts
    if max(map(len, texts)) > 8:  # They would hide the points, and each other.
        tags = _style.cluster_names(None, data.k)
        texts = [f"{tag}: {text}" for tag, text in zip(tags, texts, strict=True)]

    ax = _style.axes_for(ax, 7.2)
    size = float(np.clip(20_000 / len(rows), 3, 24))
    ax.scatter(
        xy[:, 0], xy[:, 1], s=size, c=_style.blend(u), linewidths=0, rasterized=len(rows) > 5000
    )
    for j, color in enumerate(_style.cluster_colors(data.k)):
        own = xy[(labels == j) & np.isfinite(xy).all(axis=1)]
        if len(own) and data.k <= 60:
            x, y = np.median(own, axis=0)
            box = {
                "boxstyle": "round,pad=0.25",
                "fc": "white",
                "ec": color,
                "lw": 1.5,
                "alpha": 0.9,
            }
            ax.text(x, y, tags[j], ha="center", va="center", fontsize=8, bbox=box)
    noise = [Patch(color=tuple(_style.UNASSIGNED), label="noise")] if (labels < 0).any() else []
    _style.add_legend(ax, texts, noise)
    ax.set(xlabel=axis_names[0], ylabel=axis_names[1])
    for axis, column in zip((ax.xaxis, ax.yaxis), columns, strict=False):
        if data.result.categories and (categories := data.result.categories[column]):
            _style.name_ticks(axis, categories)
    if data.n > max_points:
        ax.set_title(f"a sample of {len(rows):,} of {data.n:,} points", loc="right", fontsize=8)
    return ax


def _feature_names(data: Applied) -> Sequence[Any]:
    names = data.result.feature_names
    return range(data.X.shape[1]) if names is None else list(names)


def _columns(data: Applied, features: Any) -> list[int]:
    """Find the columns to show: none for a projection."""
    known = _feature_names(data)
    if features is None and len(known) > 2:
        return []
    if features is not None and (isinstance(features, str) or len(features) != 2):
        raise ValueError(f"features must be a pair of columns, got {features!r}.")
    columns = []
    for feature in range(len(known)) if features is None else features:
        if feature not in known and feature not in range(len(known)):
            raise ValueError(f"features must be names or numbers of columns, got {feature!r}.")
        columns.append(known.index(feature) if feature in known else feature)
    return columns


def _coordinates(
    data: Applied, rows: NDArray[np.intp], u: Floats, columns: list[int]
) -> tuple[Floats, list[str]]:
    known = _feature_names(data)
    values: Any = data.X[rows][:, columns]
    values = values.toarray() if sparse.issparse(values) else values
    named = data.result.feature_names is not None
    titles = [_style.as_text(known[f]) if named else f"feature {f}" for f in columns]
    if len(columns) == 1:
        return np.column_stack([values, u.max(axis=1)]), [*titles, "largest membership"]
    return values.astype(float), titles


def _projection(data: Applied, rows: NDArray[np.intp]) -> tuple[Floats, list[str]]:
    if data.precomputed:
        values = data.outputs(rows, "distances")[0].astype(float)
    else:
        values = embedded(data.result, as_compared(data, rows))
    unit = 1.0
    if not sparse.issparse(values):
        means = np.nansum(values, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)
        values = np.nan_to_num(values - means)
        unit = np.abs(values).max() or 1.0
        values /= unit
        values = np.pad(values, ((0, 0), (0, max(0, 2 - values.shape[1]))))
    if values.shape[0] < 3:
        raise ValueError("A projection needs at least 3 points: pass features= to show fewer.")
    pca = PCA(2, random_state=0).set_output(transform="default")
    xy = unit * pca.fit_transform(values)
    shares = enumerate(pca.explained_variance_ratio_, 1)
    return xy, [f"component {i} ({share:.0%} of variance)" for i, share in shares]
