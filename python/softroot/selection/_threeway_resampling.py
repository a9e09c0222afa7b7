"""Refits of RootClus and IndClus on resampled and on permuted data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from softroot._estimator import Result
from softroot._text import format_table
from softroot.proximity import Proximities, from_matrices
from softroot.proximity._cells import Names
from softroot.selection._common import progress, variant
from softroot.threeway import RootClus
from softroot.threeway._base import Floats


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
    data = replace(from_matrices(X), piles=None)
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
    root_vaf : float or None
        Where the roots are what is tested, the variance that they alone account for; else None.
    permuted_root_vaf : ndarray of shape (n_permutations,) or None
        The same on each permutation.
    """

    vaf: float
    permuted_vaf: Floats
    permute: str
    root_vaf: float | None = None
    permuted_root_vaf: Floats | None = None

    @property
    def p_value(self) -> float:
        """The share of all arrangements, the real one included, that score at least as well.

        The score is ``root_vaf`` where there is one, and else the VAF.
        """
        scores = np.append(self.permuted_vaf, self.vaf)
        if self.root_vaf is not None and self.permuted_root_vaf is not None:
            scores = np.append(self.permuted_root_vaf, self.root_vaf)
        return float(np.mean(scores >= scores[-1] - 1e-9))

    def to_frame(self) -> Any:
        """Return the permutations' VAFs as a pandas data frame."""
        import pandas as pd

        frame = pd.DataFrame({"permuted_vaf": self.permuted_vaf})
        if self.permuted_root_vaf is None:
            return frame
        return frame.assign(permuted_root_vaf=self.permuted_root_vaf)

    def summary(self) -> str:
        """Put the VAF, and that of the roots, beside their baselines."""
        text = (
            f"VAF {_against(self.vaf, self.permuted_vaf)} in {len(self.permuted_vaf)} permutations "
            f"of each subject's {self.permute}"
        )
        if self.root_vaf is not None and self.permuted_root_vaf is not None:
            text += f"\nVAF of the roots alone {_against(self.root_vaf, self.permuted_root_vaf)}"
        return f"{text}; p = {self.p_value:.3g}"


def _against(score: float, permuted: Floats) -> str:
    return (
        f"{score:.4f}, against {permuted.mean():.4f} ({permuted.min():.4f} to {permuted.max():.4f})"
    )


def permute_proximities(
    estimator: Any, X: Any, n_permutations: int, permute: str, seed: int
) -> PermutationBaseline:
    """Do :func:`softroot.selection.permutation_baseline` for a three-way estimator."""
    if permute == "auto":
        permute = "pairs"
    if permute not in ("pairs", "objects"):
        raise ValueError(f"permute must be 'pairs' or 'objects', got {permute!r}.")
    data = from_matrices(X)
    model = variant(estimator, seed)
    tests_roots = isinstance(model, RootClus) and (
        permute == "objects" or model.individual_penalty == "auto" or model.roots is not None
    )

    def score(arrangement: Proximities) -> tuple[float, float]:
        result = model.fit(arrangement).result_
        return result.vaf, result.root_vaf if tests_roots else np.nan

    scores = [score(data)]

    rng = np.random.default_rng(seed)
    permuted = replace(data, values=data.values.copy(), piles=None)
    lower = np.tri(data.shape[1], k=-1, dtype=bool)
    for _ in progress(range(n_permutations), estimator, "permuting"):
        for matrix in permuted.values:
            if permute == "pairs":
                observed = lower & ~np.isnan(matrix)
                matrix[observed] = matrix.T[observed] = rng.permutation(matrix[observed])
            else:
                order = rng.permutation(len(matrix))
                matrix[:] = matrix[order[:, None], order]
        scores.append(score(permuted))
    vafs, root_vafs = np.transpose(scores)
    return PermutationBaseline(
        vaf=float(vafs[0]),
        permuted_vaf=vafs[1:],
        permute=permute,
        root_vaf=float(root_vafs[0]) if tests_roots else None,
        permuted_root_vaf=root_vafs[1:] if tests_roots else None,
    )
