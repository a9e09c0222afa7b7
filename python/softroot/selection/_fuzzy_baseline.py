"""A fuzzy fit beside the same fit to data without structure."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from softroot._estimator import Result
from softroot._input import Table, as_table, require_in_memory
from softroot._run import running
from softroot._text import format_table
from softroot.metrics._judge import Judge
from softroot.selection._common import progress, variant
from softroot.selection._fuzzy_scan import quietly

#: The membership above which gene studies usually count a row as a cluster's core.
CORE = 0.7
_SAMPLED_ROWS = 2000  # For each silhouette, whose time grows with the square of this.
_SCORES = ("silhouette", "core_share")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FuzzyBaseline(Result):
    """A fuzzy fit's scores beside those of the same model on permuted data.

    Attributes
    ----------
    silhouette : float
        On the data as they are.
    permuted_silhouette : ndarray of shape (n_permutations,)
        On each permutation.
    core_share : float
        The share of the rows that have a membership above 0.7.
    permuted_core_share : ndarray of shape (n_permutations,)
        The same on each permutation.
    permute : str
        Whether values were shuffled within "columns" or within "rows".
    m : float
        The fuzzifier of all the fits.
    """

    silhouette: float
    permuted_silhouette: NDArray[np.float64]
    core_share: float
    permuted_core_share: NDArray[np.float64]
    permute: str
    m: float

    @property
    def p_value(self) -> float:
        """The share of all arrangements, the real one included, with as high a silhouette."""
        scores = np.append(self.permuted_silhouette, self.silhouette)
        return float(np.mean(scores >= self.silhouette - 1e-9))

    def to_frame(self) -> Any:
        """Return the permutations' scores as a pandas data frame."""
        import pandas as pd

        return pd.DataFrame({f"permuted_{x}": getattr(self, f"permuted_{x}") for x in _SCORES})

    def summary(self) -> str:
        """Put the scores beside their baselines."""
        permuted = np.array([getattr(self, f"permuted_{name}") for name in _SCORES])
        table = {
            "score": ["silhouette", f"share of rows above {CORE}"],
            "data": np.array([getattr(self, name) for name in _SCORES]),
            "permuted": permuted.mean(axis=1),
            "at most": permuted.max(axis=1),
        }
        ending = f"{permuted.shape[1]} permutations within {self.permute}; p = {self.p_value:.3g}"
        return "\n".join([*format_table(table), ending])


def permute_cells(
    estimator: Any, X: Any, n_permutations: int, permute: str, seed: int
) -> FuzzyBaseline:
    """Do :func:`softroot.selection.permutation_baseline` for a fuzzy estimator."""
    if permute not in ("auto", "columns", "rows"):
        raise ValueError(f"permute must be 'auto', 'columns' or 'rows', got {permute!r}.")
    traits = estimator._traits()
    if traits["precomputed"] or hasattr(estimator, "channel_axis"):
        raise ValueError(
            "permutation_baseline shuffles a table of features, so it takes neither a precomputed "
            "matrix nor a spatial model. Use FuzzyCMeans on the features."
        )
    require_in_memory(X)
    table = estimator._read_training_data(X, None)
    if permute == "auto":
        permute = "rows" if traits["centers_rows"] or _rows_are_centred(table.values) else "columns"
    if permute == "rows" and table.schema.categories:
        raise ValueError("permute='rows' would mix categories with numbers. Use 'columns'.")

    model = variant(estimator, seed).fit(X)
    scores, m = [_scores(model, table, seed)], model.m_
    if not np.isnan(m):
        model.set_params(m=m)  # Memberships are comparable only at one m.
    rng = np.random.default_rng(seed)
    for _ in progress(range(n_permutations), estimator, "permuting"):
        shuffled = replace(table, values=_shuffled(table.values, permute, rng))
        with quietly(), running(model.n_threads, seed) as run:
            model._keep(shuffled, *model._fit_table(shuffled, run, model._wanted_outputs()))
        scores.append(_scores(model, shuffled, seed))
    silhouettes, shares = np.transpose(scores)
    return FuzzyBaseline(
        silhouette=float(silhouettes[0]),
        permuted_silhouette=silhouettes[1:],
        core_share=float(shares[0]),
        permuted_core_share=shares[1:],
        permute=permute,
        m=m,
    )


def _rows_are_centred(values: Any) -> bool:
    """Tell profiles, whose rows' mean of 0 would not survive a shuffle within columns."""
    if sparse.issparse(values):
        return False
    sums, sizes = (np.nansum(x, axis=1, dtype=float) for x in (values, np.abs(values)))
    return bool((np.abs(sums) <= 0.01 * sizes).all())


def _shuffled(values: Any, within: str, rng: np.random.Generator) -> Any:
    if not sparse.issparse(values):
        shuffled = values.copy()
        has_data = ~np.isnan(values).all(axis=1)  # Empty rows would make partial ones.
        shuffled[has_data] = rng.permuted(values[has_data], axis=int(within == "rows"))
        return shuffled
    lines = (values.tocsr if within == "rows" else values.tocsc)(copy=True)
    length = values.shape[within == "rows"]
    for first, end in pairwise(lines.indptr):
        lines.indices[first:end] = rng.choice(length, end - first, replace=False)
    return as_table(type(lines)((lines.data, lines.indices, lines.indptr), lines.shape)).values


def _scores(model: Any, table: Table, seed: int) -> tuple[float, float]:
    judge = Judge(model, table)
    silhouette = judge.report(None, _SAMPLED_ROWS, seed).get("silhouette", -1.0)
    largest = judge.outputs(slice(None), "memberships")[0].max(axis=1)
    return float(np.nan_to_num(silhouette, nan=-1)), np.mean(largest[~np.isnan(largest)] > CORE)
