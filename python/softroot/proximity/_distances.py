"""Distances between subjects' partitions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from softroot.proximity._matrices import from_matrices


def sorting_distances(sortings: Any) -> NDArray[np.float64]:
    """Compare the subjects' sortings, by 1 minus the adjusted Rand index.

    The result suits ``RelationalFuzzyCMeans(metric="precomputed")``, which finds kinds of subject.

    Parameters
    ----------
    sortings : Proximities
        From :func:`from_sortings`, without ``scale``.

    Returns
    -------
    ndarray of shape (n_subjects, n_subjects)
        0 for equal sortings, and about 1 for unrelated ones. Two subjects are compared on the
        pairs that both sorted, and count as unrelated if there are none.
    """
    data = from_matrices(sortings)
    pairs = data.values[:, *np.triu_indices(data.shape[1], 1)]
    judged = ~np.isnan(pairs)
    if (odd := pairs[judged & (pairs != 0) & (pairs != 1)]).size:
        raise ValueError(
            f"sortings must hold only 0 and 1, as from_sortings gives, got {odd[0]:.9g}. For "
            "ratings, fit RootClus and use result_.subject_distances()."
        )
    return rand_distances(pairs == 1, judged)


def rand_distances(together: NDArray[np.bool_], judged: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Compute 1 minus the adjusted Rand index from two tables of subjects by pairs."""
    seen, joined = judged.astype(float), (together & judged).astype(float)
    n_pairs, both, own = seen @ seen.T, joined @ joined.T, joined @ seen.T
    disagreements = own + own.T - 2 * both
    by_chance = own + own.T - 2 * own * own.T / np.maximum(n_pairs, 1)
    distances = np.divide(disagreements, by_chance, out=1.0 * (n_pairs == 0), where=by_chance > 0)
    np.fill_diagonal(distances, 0)
    return distances
