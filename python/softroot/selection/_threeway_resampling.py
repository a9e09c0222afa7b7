"""Refits of RootClus and IndClus on resampled and on permuted data."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from softroot._estimator import Result
from softroot._run import RandomState
from softroot._text import format_table
from softroot.proximity import from_matrices
from softroot.proximity._cells import Names
from softroot.selection._common import progress, require_count, seed_for, variant
from softroot.threeway._base import Floats, ThreeWayEstimator


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PairStability(Result):
    """How often pairs of objects stay together when the subjects are resampled.

    Attributes
    ----------
    together : ndarray of shape (n_objects, n_objects)
        The share of refits in which the pair shares a root, or for IndClus a cluster. The
        diagonal is the share in which the object is in any.
    n_resamples : int
        The number of refits.
    objects : tuple or None
        Names, where the input had them.
    """

    together: Floats
    n_resamples: int
    objects: Names | None

    def to_frame(self) -> Any:
        """Return ``together`` as a labelled pandas data frame."""
        import pandas as pd

        names = self.objects and list(self.objects)
        return pd.DataFrame(self.together, names, names)

    def summary(self, max_pairs: int = 30) -> str:
        """List the pairs that are most often together."""
        names = np.array(self.objects or range(len(self.together)), dtype=str)
        i, k = np.nonzero(np.triu(self.together, 1))
        shares = self.together[i, k]
        top = np.argsort(-shares, kind="stable")[:max_pairs]
        heading = (
            f"In {self.n_resamples} resamples of the subjects, {len(shares)} pairs were ever "
            f"together, and {(shares >= 0.9).sum()} in at least 90%."
        )
        table = {"object": names[i[top]], "with": names[k[top]], "share": shares[top]}
        return "\n".join([heading, *format_table(table)])


def bootstrap_subjects(estimator: Any, X: Any, n_resamples: int, seed: int) -> PairStability:
    """Do :func:`softroot.selection.bootstrap` for a three-way estimator."""
    data = from_matrices(X)
    if len(data) < 2:
        raise ValueError("A bootstrap over subjects needs at least 2 subjects, got 1.")
    variant(estimator, seed, max_iter=0, n_init=1).fit(data)  # Says what is wrong with the whole.
    varies = np.array([_varies(matrix, estimator.diagonal) for matrix in data.values])
    rng = np.random.default_rng(seed)
    counts = np.zeros(data.shape[1:])
    for _ in progress(range(n_resamples), estimator, "resampling"):
        drawn = rng.integers(len(data), size=len(data))
        if varies[drawn].any():  # Subjects who rate all pairs alike put none together.
            counts += variant(estimator, seed).fit(data[drawn]).result_.together()
    return PairStability(
        together=counts / n_resamples, n_resamples=n_resamples, objects=data.objects
    )


def _varies(matrix: Floats, diagonal: bool) -> bool:
    values = matrix[np.tri(len(matrix), k=0 if diagonal else -1, dtype=bool) & ~np.isnan(matrix)]
    return bool(values.size and np.ptp(values))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PermutationBaseline(Result):
    """A fit's VAF beside the VAFs of the same model on permuted data.

    Attributes
    ----------
    vaf : float
        The VAF on the data as they are.
    permuted_vaf : ndarray of shape (n_permutations,)
        The VAF on each permutation.
    permute : str
        What was permuted.
    """

    vaf: float
    permuted_vaf: Floats
    permute: str

    @property
    def p_value(self) -> float:
        """The share of all arrangements, the real one included, that fit at least as well."""
        return float(np.mean(np.append(self.permuted_vaf, self.vaf) >= self.vaf - 1e-9))

    def to_frame(self) -> Any:
        """Return the permutations' VAFs as a pandas data frame."""
        import pandas as pd

        return pd.DataFrame({"permuted_vaf": self.permuted_vaf})

    def summary(self) -> str:
        """Put the VAF beside its baseline."""
        permuted = self.permuted_vaf
        return (
            f"VAF {self.vaf:.4f}, against {permuted.mean():.4f} ({permuted.min():.4f} to "
            f"{permuted.max():.4f}) in {len(permuted)} permutations of each subject's "
            f"{self.permute}; p = {self.p_value:.3g}"
        )


def permutation_baseline(
    estimator: Any,
    X: Any,
    *,
    n_permutations: int = 99,
    permute: Literal["pairs", "objects"] = "pairs",
    random_state: RandomState = None,
) -> PermutationBaseline:
    """Find the VAF that a three-way model reaches on data without structure.

    Parameters
    ----------
    estimator : RootClus or IndClus
        It supplies the parameters, and is not changed.
    X : array-like or Proximities
        The data, as for ``fit``.
    n_permutations : int, default=99
        The number of refits.
    permute : {"pairs", "objects"}, default="pairs"
        "pairs" shuffles each subject's values among their observed pairs, which leaves no
        structure. "objects" relabels each subject's objects, which keeps everyone's own structure
        and removes only what they share.
    random_state : int, RandomState or Generator, optional
        The seed. By default the estimator's.

    Returns
    -------
    PermutationBaseline
    """
    if not isinstance(estimator, ThreeWayEstimator):
        raise TypeError(f"estimator must be a RootClus or an IndClus, got {estimator!r}.")
    require_count("n_permutations", n_permutations, 1)
    if permute not in ("pairs", "objects"):
        raise ValueError(f"permute must be 'pairs' or 'objects', got {permute!r}.")
    data = from_matrices(X)
    seed = seed_for(estimator, random_state)
    model = variant(estimator, seed)
    vaf = model.fit(data).vaf_

    rng = np.random.default_rng(seed)
    permuted = replace(data, values=data.values.copy())
    lower = np.tri(data.shape[1], k=-1, dtype=bool)
    vafs = []
    for _ in progress(range(n_permutations), estimator, "permuting"):
        for matrix in permuted.values:
            if permute == "pairs":
                observed = lower & ~np.isnan(matrix)
                matrix[observed] = matrix.T[observed] = rng.permutation(matrix[observed])
            else:
                order = rng.permutation(len(matrix))
                matrix[:] = matrix[order[:, None], order]
        vafs.append(model.fit(permuted).vaf_)
    return PermutationBaseline(vaf=vaf, permuted_vaf=np.array(vafs), permute=permute)
