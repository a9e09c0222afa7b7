"""Refits of a fuzzy estimator on resampled rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from softroot._estimator import Result
from softroot._input import as_image, as_weights, follow, require_in_memory
from softroot._text import format_table
from softroot.fuzzy import SpatialFuzzyCMeans
from softroot.selection._common import progress, variant
from softroot.selection._fuzzy_scan import quietly

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Stability(Result):
    """How well clusters and points hold when the rows are resampled.

    Attributes
    ----------
    labels : ndarray of shape (n_samples,)
        From the fit to all the data, to whose clusters the other fields refer.
    jaccard : ndarray of shape (n_resamples, n_clusters)
        The points that a cluster shares with its match in a refit, over those in either.
    point_stability : ndarray of shape (n_samples,)
        The share of refits in which the point keeps its label. NaN if that is -1.
    center_errors : ndarray of shape (n_clusters, n_features) or None
        The root mean square shift of the centres; NaN for categories. None for
        a precomputed matrix.
    index : pandas.Index or None
        A frame's row names.
    """

    labels: NDArray[np.int32]
    jaccard: Floats
    point_stability: Floats
    center_errors: Floats | None
    index: Any

    @property
    def n_resamples(self) -> int:
        """The number of refits."""
        return len(self.jaccard)

    @property
    def cluster_stability(self) -> Floats:
        """Each cluster's mean Jaccard index: 1 if it is always found whole."""
        return self.jaccard.mean(axis=0)

    def to_frame(self) -> Any:
        """Tabulate each row's label and stability, under the input's index."""
        import pandas as pd

        columns = {"label": self.labels.ravel(), "stability": self.point_stability.ravel()}
        return pd.DataFrame(columns, self.index)

    def summary(self) -> str:
        """Show each cluster's stability, and count the points that waver."""
        k = self.jaccard.shape[1]
        table = {
            "cluster": range(k),
            "size": np.bincount(self.labels[self.labels >= 0], minlength=k),
            "stability": self.cluster_stability,
            "least": self.jaccard.min(axis=0),
            "points below 90%": np.bincount(self.labels[self.point_stability < 0.9], minlength=k),
        }
        heading = f"Jaccard index with the matching cluster in {self.n_resamples} resamples"
        return "\n".join([heading, *format_table(table)])


def bootstrap_rows(
    estimator: Any, X: Any, n_resamples: int, seed: int, arguments: dict[str, Any]
) -> Stability:
    """Do :func:`softroot.selection.bootstrap` for a fuzzy estimator."""
    require_in_memory(X)
    whole = variant(estimator, seed).fit(X, **arguments).result_
    labels, k, centers = whole.labels, whole.n_clusters, whole.cluster_centers
    fixed: dict[str, Any] = {} if np.isnan(whole.m) else {"m": whole.m}
    if isinstance(estimator, SpatialFuzzyCMeans):
        X, arguments = _unnamed(estimator, X, arguments)
        fixed["channel_axis"] = -1
    rng = np.random.default_rng(seed)
    jaccard, kept, squared_shifts = np.zeros((n_resamples, k)), np.zeros(labels.shape), 0.0
    for scores in progress(jaccard, estimator, "resampling"):
        model = variant(estimator, int(rng.integers(2**63)), **fixed)
        with quietly():
            found = _refit(model, X, labels.shape, rng, arguments)
        match, scores[:] = _match(labels.ravel(), found.ravel(), k)
        kept += found == match[labels]
        if centers is not None:
            squared_shifts += np.square(model.cluster_centers_[match] - centers, dtype=float)
    errors = None if centers is None else np.sqrt(squared_shifts / n_resamples)
    if errors is not None and "n_categories" in whole.model:
        errors[:, whole.model["n_categories"] > 0] = np.nan
    return Stability(
        labels=labels,
        jaccard=jaccard,
        point_stability=np.where(labels >= 0, kept / n_resamples, np.nan),
        center_errors=errors,
        index=whole.index,
    )


def _unnamed(estimator: Any, X: Any, arguments: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Align a spatial model's input once, as a masked array with its channels last."""
    image = as_image(X, estimator.channel_axis, **arguments)
    cells = np.ma.masked_array(
        image.values, np.ma.nomask if image.missing is None else image.missing
    )
    return cells, {"mask": image.mask, "neighbors": image.neighbors, "spacing": image.spacing}


def _refit(
    model: Any, X: Any, shape: tuple[int, ...], rng: np.random.Generator, arguments: dict[str, Any]
) -> NDArray[np.int32]:
    """Fit one resample, as weights so that nothing is copied, and label all the points."""
    n = int(np.prod(shape))
    counts = np.bincount(rng.integers(n, size=n), minlength=n)
    if isinstance(model, SpatialFuzzyCMeans):
        # A pixel cannot be repeated: those that were never drawn are hidden instead.
        hidden = np.broadcast_to((counts == 0).reshape(*shape, 1), X.shape)
        return model.fit(np.ma.masked_where(hidden, X), **arguments).predict(X, **arguments)
    if arguments.get("sample_weight") is not None:
        weights = as_weights(follow(arguments["sample_weight"], X, "sample_weight"), n).astype(
            float
        )
        total = weights.sum()
        are_copies = total < 2**53 and (weights % 1 == 0).all()
        counts = rng.multinomial(int(total), weights / total) if are_copies else counts * weights
    return model.fit(X, sample_weight=counts).labels_


def _match(labels: NDArray[Any], found: NDArray[Any], k: int) -> tuple[NDArray[np.intp], Floats]:
    """Pair each cluster with one of a refit, for the greatest sum of Jaccard indices."""
    pairs = (labels.astype(np.intp) + 1) * (k + 1) + found + 1
    shared = np.bincount(pairs, minlength=(k + 1) ** 2).reshape(k + 1, k + 1)
    either = shared.sum(axis=1)[:, None] + shared.sum(axis=0) - shared
    jaccard = (shared / np.maximum(either, 1))[1:, 1:]
    clusters, match = linear_sum_assignment(jaccard, maximize=True)
    return match, jaccard[clusters, match]
