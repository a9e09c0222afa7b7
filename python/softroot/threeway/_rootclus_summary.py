"""A ROOTCLUS fit as text."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from softroot.threeway._base import wrapped

if TYPE_CHECKING:
    from softroot.threeway._rootclus_result import RootClusResult

# The most objects that are listed for a root, and for one cluster of one subject.
_ROOT_LISTING, _CLUSTER_LISTING = 100, 20
# A pair with so clear a majority was probably left out of the roots only for want of a cluster.
_FIRM_PAIR = 0.75


def summarize(result: "RootClusResult", max_subjects: int | None) -> str:
    """Write :meth:`RootClusResult.summary`."""
    groups = result.groups
    subjects = result._subject_lines(
        lambda h: _partition(result, groups[h], result.labels[h] >= 0),
        max_subjects,
        result.subject_agreement,
    )
    roots = map(wrapped, [*_root_lines(result), *_advice(result)])
    return "\n".join(
        [*result._heading("ROOTCLUS"), "", *roots, "", "Subjects' partitions", *subjects]
    )


def _root_lines(result: "RootClusResult") -> list[str]:
    if not result.n_roots:
        return []
    lines = [_origin(result)]
    support, agreement, leans_to = result.root_support, result.object_agreement, result.leans_to
    notes = None
    if agreement is not None and leans_to is not None:
        lines.append("Support and (agreement) are the shares of subjects who have pairs together")
        notes = [
            "" if leaning < 0 else f" ({share:.2f})" if root >= 0 else f" (R{leaning} {share:.2f})"
            for root, leaning, share in zip(result.root_labels, leans_to, agreement, strict=True)
        ]
    for j in range(result.n_roots):
        name = f' "{result._root_name(j)}"' if result._root_name(j) else ""
        shown = "" if support is None else f"support {support[j]:.2f}, "
        members = result._listed(result.root_labels == j, _ROOT_LISTING, notes)
        lines.append(f"  R{j}{name} ({shown}weight {result.root_weights[j]:.3g}): {members}")
    if (outside := result.root_labels < 0).any():
        heading = "In no root" + (", with the root that each leans to" if notes else "")
        lines.append(f"  {heading}: {result._listed(outside, _ROOT_LISTING, notes)}")
    return lines


def _origin(result: "RootClusResult") -> str:
    penalty = result.individual_penalty
    if result.root_rule == "auto":
        proposed = f" (proposed at individual_penalty={penalty:.3g})" if penalty else ""
        return f"Roots that most subjects share, beyond chance{proposed}"
    if result.root_rule == "penalty":
        return f"Roots by least squares, at individual_penalty={penalty:.3g}"
    return "Roots, as given" if result.root_rule == "fixed" else "Roots"


def _partition(
    result: "RootClusResult", groups: NDArray[np.int64], placed: NDArray[np.bool_]
) -> str:
    """List one subject's groups. A cluster of weight 0 is none, so its objects are ungrouped."""

    def contents(chosen: NDArray[np.bool_], separator: str) -> str:
        roots = [f"R{j}" for j in np.unique(result.root_labels[chosen]) if j >= 0]
        others = result._listed(chosen & (result.root_labels < 0), _CLUSTER_LISTING)
        return separator.join(filter(None, [*roots, others]))

    parts = ["{" + contents(groups == j, " + ") + "}" for j in np.unique(groups) if j >= 0]
    for heading, chosen in ("ungrouped", placed & (groups < 0)), ("not judged", ~placed):
        if chosen.any():
            parts.append(f"{heading}: {contents(chosen, ', ')}")
    return " ".join(parts)


def _advice(result: "RootClusResult") -> list[str]:
    if not result.n_roots:
        if result.root_rule == "fixed":
            return ["There is no root, as given."]
        if result.root_rule == "auto":
            return [
                "There is no root: no objects are together for most subjects, beyond chance and "
                "any penalty. result_.cooccurrence shows how close they come."
            ]
        return [
            "There is no root: least squares fits the subjects best each on their own, as is usual "
            'for sortings. Try individual_penalty="auto", or a lower penalty if you set one.'
        ]
    if result.root_support is None:
        return []
    if weak := [f"R{j}" for j in np.flatnonzero(result.root_support <= 0.5)]:
        return [f"No majority of the subjects has the pairs of {', '.join(weak)} together."]
    if result.root_rule != "auto" or result.n_roots < len(result.root_weights):
        return []
    outside = result.root_labels < 0
    shares = np.nan_to_num(result._observed("cooccurrence")) * np.outer(outside, outside)
    i, k = divmod(int(shares.argmax()), result.n_objects)
    if shares[i, k] < _FIRM_PAIR:
        return []
    names = result._object_names
    return [
        f"Every cluster has a root, and {names[i]} and {names[k]} are together for "
        f"{shares[i, k]:.0%} of the subjects: more clusters may give more roots."
    ]
