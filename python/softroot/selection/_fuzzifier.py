"""A published estimate of the fuzzifier."""

import math

from softroot.selection._common import require_count


def estimate_m(n_samples: int, n_features: int) -> float:
    """Estimate the least ``m`` at which random profiles form no clusters.

    This is the formula of Schwämmle and Jensen (2010), for rows that are standardised as in gene
    expression studies. It is meant to merge clusters that are not real, so a fit may then warn that
    clusters coincide.

    Parameters
    ----------
    n_samples : int
        The number of rows, such as genes.
    n_features : int
        The number of columns, such as time points.

    Returns
    -------
    float
    """
    require_count("n_samples", n_samples, 1)
    require_count("n_features", n_features, 1)
    n, d = float(n_samples), float(n_features)
    return (
        1 + (1418 / n + 22.05) * d**-2 + (12.33 / n + 0.243) * d ** (-0.0406 * math.log(n) - 0.1134)
    )
