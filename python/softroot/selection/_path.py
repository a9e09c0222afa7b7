"""How a ROOTCLUS fit changes as one of its penalties rises."""

from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from softroot._estimator import Result
from softroot._run import RandomState
from softroot._text import format_table
from softroot.proximity import Proximities, from_matrices
from softroot.proximity._cells import Names
from softroot.selection._common import progress, require_count, seed_for, variant
from softroot.selection._joining import joining_penalties
from softroot.threeway import RootClus, RootClusResult
from softroot.threeway._base import Floats, wrapped


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PenaltyPath(Result):
    """The fits that are best as ``individual_penalty`` rises from 0, one for each step.

    Attributes
    ----------
    penalties : ndarray of shape (n_steps,)
        Where each step begins. The last lasts for ever, and has every object in a root.
    root_labels : ndarray of shape (n_steps, n_objects)
        The roots at each step.
    vaf : ndarray of shape (n_steps,)
        The VAF at each step.
    joins_at : ndarray of shape (n_objects,)
        How contested each object is: the penalty at which it pays to put that object alone with
        its closest root or partner, starting from the fit without a penalty. It is 0 for an object
        that shares a root there. The steps cannot tell this, since they move many objects at once.
    objects : tuple or None
        Names, where the input had them.
    """

    penalties: Floats
    root_labels: NDArray[np.int64]
    vaf: Floats
    joins_at: Floats
    objects: Names | None

    @property
    def n_in_roots(self) -> NDArray[np.int64]:
        """The number of objects in roots at each step."""
        return (self.root_labels >= 0).sum(axis=1)

    def to_frame(self) -> Any:
        """Tabulate ``joins_at`` and each object's last root, least contested first."""
        import pandas as pd

        index = pd.Index(self.objects or range(len(self.joins_at)), name="object")
        frame = pd.DataFrame({"joins_at": self.joins_at, "root": self.root_labels[-1]}, index)
        return frame.sort_values("joins_at", kind="stable")

    def summary(self) -> str:
        """Show the objects, least contested first, and the roots at each step."""
        names = np.array(self.objects or range(len(self.joins_at)), dtype=str)
        order = np.argsort(self.joins_at, kind="stable")
        lines = ["joins_at  objects, least contested first"]
        for penalty, group in groupby(order, lambda i: f"{self.joins_at[i]:8.4g}"):
            lines.append(wrapped(f"{penalty}  {', '.join(names[list(group)])}"))
        table = {"individual_penalty": self.penalties, "vaf": self.vaf, "in_roots": self.n_in_roots}
        heading, *rows = format_table(table)
        lines += ["", f"{heading}  roots of the best fit"]
        for row, roots in zip(rows, self.root_labels, strict=True):
            listed = (", ".join(names[roots == j]) for j in range(roots.max() + 1))
            lines.append(wrapped(row + "  " + " ".join(f"{{{root}}}" for root in listed)))
        return "\n".join(lines)


def penalty_path(
    estimator: RootClus, X: Any, *, max_fits: int = 50, random_state: RandomState = None
) -> PenaltyPath:
    """Follow a RootClus fit from ``individual_penalty=0`` until every object is in a root.

    Each fit's objective is a straight line in the penalty. The next fit is made where two lines
    cross, so the steps are found without a grid.

    Parameters
    ----------
    estimator : RootClus
        It supplies the other parameters, and is not changed.
    X : array-like or Proximities
        The data, as for ``fit``.
    max_fits : int, default=50
        The path is refined, largest jump first, until it is complete or has used this many fits.
    random_state : int, RandomState or Generator, optional
        The seed. By default the estimator's.

    Returns
    -------
    PenaltyPath
    """
    if not isinstance(estimator, RootClus):
        raise TypeError(f"estimator must be a RootClus, got {estimator!r}.")
    require_count("max_fits", max_fits, 2)
    data = from_matrices(X)
    seeded = variant(estimator, seed_for(estimator, random_state), verbose=estimator.verbose)
    free, lines, starts = _trace(seeded, data, "individual_penalty", max_fits)
    return PenaltyPath(
        penalties=starts,
        root_labels=np.array([line.result.root_labels for line in lines]),
        vaf=np.array([line.result.vaf for line in lines]),
        joins_at=joining_penalties(seeded, data, free),
        objects=data.objects,
    )


def penalty_grid(estimator: RootClus, data: Proximities, name: str) -> list[float]:
    """Pick a few values of a penalty that give different fits, from 0 to the last step."""
    *_, starts = _trace(estimator, data, name, max_fits=9)
    ends = np.append(starts[2:], 2 * starts[-1])
    return [0.0, *(float(f"{value:.3g}") for value in np.sqrt(starts[1:] * ends))]


class _Line(NamedTuple):
    """A fit's objective as a function of one penalty."""

    slope: float
    intercept: float
    result: RootClusResult

    def crossing(self, flatter: "_Line") -> float:
        return (flatter.intercept - self.intercept) / (self.slope - flatter.slope)


def _trace(
    estimator: RootClus, data: Proximities, name: str, max_fits: int
) -> tuple[RootClusResult, list[_Line], Floats]:
    """Find the fit at 0, those that are best as one penalty rises, and where each takes over."""

    def fit(value: float) -> _Line:
        result = variant(estimator, estimator.random_state, **{name: value}).fit(data).result_
        prices = {"penalty": estimator.penalty, "individual_penalty": estimator.individual_penalty}
        amounts = {
            "penalty": result.n_roots / result.variance_share,
            "individual_penalty": np.mean(result.root_labels < 0),
        }
        other = "penalty" if name != "penalty" else "individual_penalty"
        return _Line(amounts[name], 1 - result.vaf + prices[other] * amounts[other], result)

    first = fit(0.0)
    # Here one object, or one root, costs more than the whole variance and the other penalty.
    n_objects, share = data.shape[1], first.result.variance_share
    if name == "penalty":
        top = 2 * share * (1 + estimator.individual_penalty)
    else:
        top = 2 * n_objects * (1 + estimator.penalty / share)
    lines, tried = _lower_envelope([first, fit(top)]), set()
    for _ in progress(range(max_fits - 2), estimator, "following the path"):
        gaps = [(a, b) for a, b in pairwise(lines) if (a.slope, b.slope) not in tried]
        if not gaps:
            break
        steeper, flatter = max(gaps, key=lambda gap: gap[0].slope - gap[1].slope)
        tried.add((steeper.slope, flatter.slope))
        lines = _lower_envelope([*lines, fit(steeper.crossing(flatter))])
    return first.result, lines, np.array([0.0, *(a.crossing(b) for a, b in pairwise(lines))])


def _lower_envelope(lines: list[_Line]) -> list[_Line]:
    """Keep the lines that are lowest over some stretch of penalties from 0 up, in that order."""
    kept: list[_Line] = []
    for line in sorted(lines, key=lambda line: (-line.slope, line.intercept)):
        if kept and line.slope == kept[-1].slope:
            continue
        while kept:
            start = kept[-2].crossing(kept[-1]) if len(kept) > 1 else 0.0
            if (
                line.intercept + start * line.slope
                > kept[-1].intercept + start * kept[-1].slope + 1e-10
            ):
                break
            kept.pop()
        kept.append(line)
    return kept
