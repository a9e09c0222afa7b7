"""What RootClus and IndClus share: their input, and most of their results."""

import textwrap
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from softroot._estimator import Estimator, FromResult, Result
from softroot._run import RandomState, running
from softroot.proximity import Proximities, from_matrices
from softroot.proximity._alignment import reordered
from softroot.proximity._cells import Name, Names

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ThreeWayResult(Result):
    """The part of a fit that ROOTCLUS and INDCLUS have in common.

    Attributes
    ----------
    subject_weights : ndarray of shape (n_subjects, n_clusters)
        What sharing a cluster adds to a pair's similarity, for each subject.
    constants : ndarray of shape (n_subjects,)
        The similarity of a pair that shares no cluster.
    loss : float
        Squared error over the similarities' sum of squares.
    objective : float
        The loss plus any penalties.
    vaf : float
        Share of the variance within subjects that the model accounts for.
    variance_share : float
        That variance's share of the sum of squares: ``loss = variance_share * (1 - vaf)``.
    subject_vaf : ndarray of shape (n_subjects,)
        The VAF of each subject; NaN for one whose values do not vary.
    objective_history : ndarray of shape (n_iter + 1,)
        The objective at the start of the best run's alternating least squares, and after each
        iteration.
    n_observed : int
        Distinct cells in use.
    n_runs, n_best_runs : int
        The runs made, and those that ended at the best objective.
    n_iter : int
        Iterations of the best run's alternating least squares.
    converged : bool
        Whether that ended before ``max_iter``.
    proximity : str
        "similarity" or "dissimilarity".
    offset : float
        Dissimilarities d were fitted as the similarities ``offset - d``.
    diagonal : bool
        Whether the diagonal was fitted.
    subjects, objects : tuple or None
        Names, where the input had them.
    """

    subject_weights: Floats
    constants: Floats
    loss: float
    objective: float
    vaf: float
    variance_share: float
    subject_vaf: Floats
    objective_history: Floats
    n_observed: int
    n_runs: int
    n_best_runs: int
    n_iter: int
    converged: bool
    proximity: str
    offset: float
    diagonal: bool
    subjects: Names | None
    objects: Names | None

    @property
    def n_objects(self) -> int:
        """The number of objects."""
        raise NotImplementedError

    @property
    def n_weights(self) -> int:
        """The number of free weights and constants."""
        raise NotImplementedError

    @property
    def n_memberships(self) -> int:
        """The number of free choices of membership."""
        raise NotImplementedError

    @property
    def n_parameters(self) -> int:
        """The number of free parameters: weights, constants and memberships."""
        return self.n_weights + self.n_memberships

    def together(self) -> NDArray[np.bool_]:
        """Tell for each pair of objects whether it shares a cluster common to all subjects."""
        raise NotImplementedError

    def _similarities(self, subject: int) -> Floats:
        raise NotImplementedError

    def fitted(self) -> Floats:
        """Compute the fitted matrices, in the input's units: dissimilarities if it held those.

        Returns
        -------
        ndarray of shape (n_subjects, n_objects, n_objects)
            Missing cells get a fitted value too. The diagonal is NaN unless it was fitted.
        """
        fitted = np.empty((len(self.constants), self.n_objects, self.n_objects))
        for h, matrix in enumerate(fitted):
            similarities = self._similarities(h)
            matrix[:] = (
                similarities if self.proximity == "similarity" else self.offset - similarities
            )
            if not self.diagonal:
                np.fill_diagonal(matrix, np.nan)
        return fitted

    def residuals(self, X: Any) -> Floats:
        """Compute observed minus fitted values.

        Parameters
        ----------
        X : array-like or Proximities
            The data of the fit. A result keeps no copy of them.

        Returns
        -------
        ndarray of shape (n_subjects, n_objects, n_objects)
            NaN in the cells that were not in use.
        """
        data = self._aligned(X)
        if len(data) != len(self.constants):
            raise ValueError(
                f"X must hold the {len(self.constants)} fitted subjects, got {len(data)}."
            )
        if self.subjects and data.subjects and self.subjects != data.subjects:
            if set(self.subjects) != set(data.subjects):
                raise ValueError("X must hold the fitted subjects, but its names are different.")
            data = data[[data.subjects.index(name) for name in self.subjects]]
        fitted = self.fitted()
        return np.subtract(data.values, fitted, out=fitted)

    def subject_frame(self) -> Any:
        """Tabulate each subject's weights, constant and VAF, as a pandas data frame."""
        import pandas as pd

        frame = pd.DataFrame(self.subject_weights, pd.Index(self._subject_names, name="subject"))
        return frame.add_prefix("weight_").assign(constant=self.constants, vaf=self.subject_vaf)

    def _aligned(self, X: Any) -> Proximities:
        """Read more data on the fitted objects, in the fit's order."""
        data = from_matrices(X)
        stated_proximity(self.proximity, data)
        if self.objects and data.objects:
            return reordered(data, self.objects)
        if data.shape[1] != self.n_objects:
            raise ValueError(
                f"X must hold the {self.n_objects} fitted objects, got {data.shape[1]}."
            )
        return data

    @property
    def _subject_names(self) -> Sequence[Name]:
        return self.subjects or range(len(self.constants))

    @property
    def _object_names(self) -> Sequence[Name]:
        return self.objects or range(self.n_objects)

    def _listed(
        self, members: NDArray[np.bool_], most: int = 60, notes: Sequence[str] | None = None
    ) -> str:
        names, places = self._object_names, np.flatnonzero(members).tolist()
        return listing([f"{names[i]}{notes[i] if notes else ''}" for i in places], most)

    def _heading(self, model: str) -> list[str]:
        n_subjects, n_clusters = self.subject_weights.shape
        lines = [
            f"{model}: {counted(n_clusters, 'cluster')}, {counted(self.n_objects, 'object')}, "
            f"{counted(n_subjects, 'subject')} ({self.proximity})",
            f"VAF {self.vaf:.4f} with {self.n_parameters} free parameters ({self.n_weights} weights"
            f", {self.n_memberships} memberships) for {self.n_observed} values",
            f"Loss {self.loss:.6g}, objective {self.objective:.6g}; "
            f"{self.n_best_runs} of {counted(self.n_runs, 'run')} reached it",
        ]
        if not self.converged:
            lines.append(f"Stopped by max_iter after {counted(self.n_iter, 'iteration')}")
        # A table that was read the wrong way round fits just as well, and only shows here.
        for what, names in ("Objects", self.objects), ("Subjects", self.subjects):
            if names:
                lines.append(wrapped(f"{what}: {listing(names, 6)}"))
        return lines

    def _subject_lines(
        self, describe: Callable[[int], str], most: int | None, agreement: Floats | None = None
    ) -> list[str]:
        names = self._subject_names[:most]
        lines = []
        for h, name in enumerate(names):
            vaf = self.subject_vaf[h]
            fit = "no variance" if np.isnan(vaf) else f"VAF {vaf:.3f}"
            if agreement is not None and not np.isnan(agreement[h]):
                fit += f", agreement {agreement[h]:.2f}"
            lines.append(wrapped(f"  {name} ({fit}): {describe(h)}"))
        if hidden := len(self.constants) - len(names):
            lines.append(f"  and {hidden} more: summary(max_subjects=None) shows all")
        return lines


def counted(count: int, noun: str) -> str:
    """Put a noun after its number."""
    return f"{count} {noun}" + "s" * (count != 1)


def listing(items: Sequence[Any], most: int) -> str:
    """List the first few items, and count the rest."""
    hidden = len(items) - most
    return ", ".join(map(str, items[:most])) + (f" and {hidden} more" if hidden > 0 else "")


def wrapped(line: str) -> str:
    """Fold a line of a summary."""
    return textwrap.fill(
        line, 100, subsequent_indent=" " * 6, break_long_words=False, break_on_hyphens=False
    )


def stated_proximity(proximity: str | None, data: Proximities) -> str | None:
    """Reconcile the estimator's ``proximity`` with what the data say of themselves."""
    if proximity is not None and data.proximity not in (None, proximity):
        raise ValueError(
            f"proximity is {proximity!r}, but these data are of the kind {data.proximity!r}: "
            "leave proximity out for data from from_sortings."
        )
    return data.proximity if proximity is None else proximity


def as_labels(
    values: Any, shapes: Iterable[tuple[int, ...]], allowed: str, name: str = "init"
) -> NDArray[np.int64]:
    """Check the type and shape of labels that a user gives; the core checks their range."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must be {allowed}, got {values!r}.") from None
    whole = array.dtype.kind in "biu" or (
        array.dtype.kind == "f" and (array == array.round()).all()
    )
    if not whole or array.shape not in shapes:
        found = repr(values) if array.ndim == 0 else f"{array.dtype} of shape {array.shape}"
        raise ValueError(f"{name} must be {allowed}, got {found}.")
    return (
        array.clip(-(2**31), 2**31).astype(np.int64)
        if array.dtype.kind == "f"
        else array.astype(np.int64)
    )


class ThreeWayEstimator(Estimator):
    """Base of the three-way estimators."""

    proximity: str | None
    max_iter: int
    n_threads: int | None
    random_state: RandomState
    verbose: bool

    subject_weights_ = FromResult[Floats]()
    constants_ = FromResult[Floats]()
    loss_ = FromResult[float]()
    objective_ = FromResult[float]()
    vaf_ = FromResult[float]()
    subject_vaf_ = FromResult[Floats]()
    n_best_runs_ = FromResult[int]()
    n_iter_ = FromResult[int]()
    converged_ = FromResult[bool]()

    def _fit_with(
        self, fit: Callable[..., Any], data: Proximities, params: dict[str, Any]
    ) -> dict[str, Any]:
        """Run the core, and return the fields that every three-way result has, and its own."""
        params = {**params, "proximity": stated_proximity(self.proximity, data)}
        with running(self.n_threads, self.random_state, self.verbose) as run:
            fields = fit(data.values, params, run)
        if not fields["converged"] and self.max_iter > 0:
            warnings.warn(
                f"{type(self).__name__} did not converge in max_iter={self.max_iter} iterations.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return {**fields, "subjects": data.subjects, "objects": data.objects}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        return tags
