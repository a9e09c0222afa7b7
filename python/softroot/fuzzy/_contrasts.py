"""What sets each cluster apart: how its prototype differs from the mean of the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from softroot.fuzzy._result import FuzzyResult

# A difference below this share of a cluster's largest does not set it apart.
_LEAST_TELLING = 0.15


@dataclass(frozen=True)
class Contrasts:
    """The prototypes, with a feature for each column of numbers and for each category.

    The three tables have a row for each cluster.
    """

    names: list[Any]
    columns: NDArray[np.intp]  #: The column of X that each feature comes from.
    is_share: NDArray[np.bool_]
    values: NDArray[np.floating]
    others: NDArray[np.float64]  #: The mean of the other clusters' values.
    differences: NDArray[np.float64]
    standardized: bool  #: Whether the differences are in standard deviations.

    def leading(self, cluster: int, n: int) -> list[int]:
        """Choose up to n features, from different columns, in which the cluster differs most."""
        differences = self.differences[cluster]
        # A category that is rare here only reflects another that is common.
        sizes = np.where(self.is_share, differences, np.abs(differences))
        telling = np.flatnonzero(sizes > _LEAST_TELLING * max(sizes.max(), 0))
        ranked = telling[np.argsort(-sizes[telling], kind="stable")]
        firsts = np.sort(np.unique(self.columns[ranked], return_index=True)[1])
        return ranked[firsts[:n]].tolist()

    def texts(self, feature: int, *values: float) -> list[str]:
        """Print values of one feature, to the precision that tells the clusters apart."""
        if self.is_share[feature]:
            return [f"{value:.0%}" for value in values]
        return distinguishable(np.r_[values, self.values[:, feature]])[: len(values)]


def column_names(result: "FuzzyResult", feature_names: Sequence[Any] | None) -> list[Any] | None:
    """Choose between the names that are given now and those that came with the data."""
    if feature_names is None:
        return None if result.feature_names is None else list(result.feature_names)
    if isinstance(feature_names, str) or len(feature_names) != result.n_features_in:
        raise ValueError(
            f"feature_names must hold a name for each of the {result.n_features_in} columns, got "
            f"{len(feature_names)}."
        )
    return list(feature_names)


def contrasts_of(result: "FuzzyResult", feature_names: Sequence[Any] | None = None) -> Contrasts:
    """Compare each prototype with the others, on scales that make the features comparable."""
    centers, d = result.cluster_centers, result.n_features_in
    if centers is None:
        raise ValueError("A model of a precomputed matrix has no centres.")
    names = column_names(result, feature_names) or [f"x{f}" for f in range(d)]
    sizes = result.model.get("n_categories", np.zeros(d, int))
    columns = np.repeat(np.arange(d), np.maximum(sizes, 1))
    is_share, values = sizes[columns] > 0, centers[:, columns]
    if result.categories is not None and is_share.any():
        values[:, is_share] = result.model["category_shares"]
        names = [
            feature
            for name, labels in zip(names, result.categories, strict=True)
            for feature in ([name] if labels is None else [f"{name}={x}" for x in labels])
        ]

    known = ~np.isnan(values)  # A medoid may lack a cell.
    counts = known.sum(axis=0)
    mean = np.nansum(values, axis=0, dtype=float) / np.maximum(counts, 1)
    others = mean + (mean - values) / np.maximum(counts - 1, 1)
    spreads = _spreads(result)
    scales = np.ones(len(columns)) if spreads is None else spreads[columns]
    scales[is_share] = np.sqrt(np.maximum(mean[is_share] * (1 - mean[is_share]), 0))
    differences = np.divide(
        values - others, scales, np.zeros(values.shape), where=known & (scales > 0)
    )
    return Contrasts(names, columns, is_share, values, others, differences, spreads is not None)


def distinguishable(values: NDArray[np.floating]) -> list[str]:
    """Print to one precision, which resolves the values' spread even beside a large offset."""
    known = values[~np.isnan(values)]
    largest, span = (float(np.abs(known).max()), float(np.ptp(known))) if known.size else (0, 0)
    spread = max(span, 1e-9 * largest) if span else largest
    if not 1e-4 < spread < 1e9:
        extra = int(np.log10(largest / spread)) if spread else 0
        return [f"{x:.{4 + extra}g}" for x in values]
    decimals = max(0, 2 - int(np.floor(np.log10(spread))))
    return [f"{x:z.{decimals}f}" for x in values]


def _spreads(result: "FuzzyResult") -> NDArray[np.float64] | None:
    """Find each column's standard deviation, if the model or the fit has measured it."""
    factors = result.model.get("feature_factors")
    if factors is not None:
        return np.divide(1, factors, np.zeros(len(factors)), where=factors > 0)
    spreads = result.feature_spreads
    if spreads is None or result.cluster_centers is None:
        return None
    # A sample can miss the few rows in which a column varies.
    return np.where(spreads > 0, spreads, np.ptp(result.cluster_centers, axis=0))
