"""How far a clustering agrees with known classes, or with another clustering."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from softroot import _core
from softroot._input import follow
from softroot._run import running
from softroot.metrics._inputs import Labels, as_labels, as_memberships


def _shared(classes: ArrayLike, labels: ArrayLike) -> tuple[Labels, Labels]:
    classes = follow(classes, labels, "classes")
    truth, found = as_labels(classes, negative_is_class=True), as_labels(labels)
    if len(truth) != len(found):
        raise ValueError(
            f"classes and labels must cover the same points, got {len(truth)} and {len(found)}."
        )
    kept = (truth >= 0) & (found >= 0)
    if not kept.any():
        raise ValueError("No point has both a class and a label.")
    return truth[kept], found[kept]


def adjusted_rand(classes: ArrayLike, labels: ArrayLike) -> float:
    """Compute scikit-learn's adjusted Rand index (ARI) on the assigned points. Higher is better.

    Parameters
    ----------
    classes : array of shape (n_samples,)
        The true classes, as numbers or names. NaN and None are left out; -1 is a class.
    labels : array of shape (n_samples,)
        The clusters. Negative and missing ones are left out.

    Returns
    -------
    float
        1 for equal partitions, and about 0 by chance.
    """
    return float(adjusted_rand_score(*_shared(classes, labels)))


def normalized_mutual_info(classes: ArrayLike, labels: ArrayLike) -> float:
    """Compute scikit-learn's NMI, from 0 to 1, on the assigned points. Higher is better.

    The mutual information is divided by the arithmetic mean of the two entropies. The parameters
    are those of :func:`adjusted_rand`.
    """
    return float(normalized_mutual_info_score(*_shared(classes, labels)))


def fuzzy_rand(classes: ArrayLike, memberships: ArrayLike) -> float:
    """Compare how far two partitions put each pair of points together. Higher is better.

    A pair is together to the degree ``1 - |u - v|_1 / 2``, and the index is 1 less the mean
    difference between the partitions (Huellermeier, Rifqi, Henzgen and Senge 2012). For hard
    partitions it is the Rand index. fclust has Campello's index instead, by which a fuzzy
    partition scores below 1 against itself.

    Parameters
    ----------
    classes, memberships : array of shape (n_samples,) or (n_samples, n_clusters)
        Labels, as for :func:`adjusted_rand`, or memberships. The numbers of clusters may differ.

    Returns
    -------
    float
        From 0 to 1, which means equal partitions.
    """
    classes = follow(classes, memberships, "classes", n_own_dims=1)
    is_image_of_labels = np.shape(classes) == np.shape(memberships)[:-1]
    first = _as_partition(classes, _is_list_of_labels(classes) or is_image_of_labels, True)
    second = _as_partition(memberships, _is_list_of_labels(memberships), False)
    with running() as run:
        return _core.fuzzy_rand(first, second, run)


def _is_list_of_labels(values: Any) -> bool:
    """Count one column as labels, unless its fractions are memberships beside a noise cluster."""
    if np.shape(values)[1:] != (1,):
        return np.ndim(values) < 2
    column = np.asarray(values)
    return column.dtype.kind != "f" or not (column % 1 > 0).any()


def _as_partition(values: ArrayLike, is_labels: bool, negative_is_class: bool) -> NDArray[Any]:
    if not is_labels:
        return as_memberships(values, 1)
    labels = as_labels(values, negative_is_class)
    used = np.unique(labels[labels >= 0])
    _core.require_memory(25.0 * len(labels) * len(used), "The fuzzy Rand index", "Use a sample.")
    return labels[:, None] == used  # A row of zeros is left out.
