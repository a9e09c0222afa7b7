"""A fitted ROOTCLUS model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softroot.threeway._base import Floats, ThreeWayResult, wrapped


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RootClusResult(ThreeWayResult):
    """The roots, and each subject's partition. The other fields are :class:`ThreeWayResult`'s.

    Attributes
    ----------
    root_labels : ndarray of shape (n_objects,)
        Each object's root, or -1. Roots are numbered by size, then by first object.
    root_weights : ndarray of shape (n_clusters,)
        What sharing a root adds to a pair's similarity, for everyone.
    labels : ndarray of shape (n_subjects, n_objects)
        Each subject's partition, whose cluster j contains root j. An object outside the roots
        that the subject never judged has -1.
    """

    root_labels: NDArray[np.int64]
    root_weights: Floats
    labels: NDArray[np.int64]

    @property
    def n_objects(self) -> int:
        """The number of objects."""
        return len(self.root_labels)

    @property
    def n_roots(self) -> int:
        """The number of roots that are not empty."""
        return int(self.root_labels.max()) + 1

    @property
    def n_weights(self) -> int:
        """The number of free weights and constants."""
        return self.n_roots + self.subject_weights.size + len(self.constants)

    @property
    def n_memberships(self) -> int:
        """One choice for each object, and one more by each subject for those outside the roots."""
        if len(self.root_weights) == 1:  # The subjects have nothing to choose between.
            return self.n_objects
        return self.n_objects + int((self.labels[:, self.root_labels < 0] >= 0).sum())

    def together(self) -> NDArray[np.bool_]:
        """Tell for each pair of objects whether it shares a root."""
        return _same_label(self.root_labels)

    def _similarities(self, subject: int) -> Floats:
        labels = self.labels[subject]
        return (
            self.constants[subject]
            + _same_label(labels) * self.subject_weights[subject, labels]
            + self.together() * self.root_weights[self.root_labels]
        )

    def to_frame(self) -> Any:
        """Tabulate each object's root and its cluster for each subject, as a pandas data frame."""
        import pandas as pd

        return pd.DataFrame(
            np.column_stack([self.root_labels, self.labels.T]),
            index=pd.Index(self._object_names, name="object"),
            columns=["root", *self._subject_names],
        )

    def summary(self, max_subjects: int | None = 30) -> str:
        """Describe the fit, the roots and the subjects' partitions, by name.

        Parameters
        ----------
        max_subjects : int or None, default=30
            How many subjects to list; None lists all.
        """
        lines = [*self._heading("ROOTCLUS"), ""]
        if self.n_roots:
            lines.append("Roots")
            for j in range(self.n_roots):
                members = self._listed(self.root_labels == j)
                lines.append(wrapped(f"  R{j} (weight {self.root_weights[j]:.3g}): {members}"))
            if (self.root_labels < 0).any():
                lines.append(wrapped(f"  In no root: {self._listed(self.root_labels < 0)}"))
        lines += map(wrapped, self._advice())
        lines += ["", "Subjects' partitions", *self._subject_lines(self._partition, max_subjects)]
        return "\n".join(lines)

    def _partition(self, subject: int) -> str:
        labels, parts = self.labels[subject], []
        for j in range(len(self.root_weights)):
            root = f"R{j}" if j < self.n_roots else ""
            others = self._listed((labels == j) & (self.root_labels < 0), most=20)
            if root or others:
                parts.append("{" + " + ".join(filter(None, [root, others])) + "}")
        if (labels < 0).any():
            parts.append(f"not judged: {self._listed(labels < 0, most=20)}")
        return " ".join(parts)

    def _advice(self) -> list[str]:
        if not self.n_roots:
            return [
                "There is no root: the subjects are fitted best each on their own, as is usual for "
                "sortings. Try individual_penalty > 0 (softroot.selection.penalty_path shows its "
                "whole range), or a lower penalty if you set one."
            ]
        weightless = [f"R{j}" for j in range(self.n_roots) if self.root_weights[j] == 0]
        if not weightless:
            return []
        if (self.root_labels >= 0).sum() == self.n_roots == len(weightless):
            return [
                "Each root holds one object and has weight 0, so no two objects go together for "
                "everyone. Try a higher individual_penalty (softroot.selection.penalty_path "
                "shows where objects begin to join)."
            ]
        return [
            f"Weight 0 for {', '.join(weightless)}: such a root says that its objects go together, "
            "not that they are more alike than the rest of their cluster. That is usual for "
            "sortings and for a root of one object. Otherwise try fewer clusters, a lower "
            "individual_penalty, or penalty > 0 to drop it."
        ]


def _same_label(labels: NDArray[np.int64]) -> NDArray[np.bool_]:
    return (labels[:, None] == labels) & (labels >= 0)
