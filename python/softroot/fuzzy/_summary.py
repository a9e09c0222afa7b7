"""A fuzzy result in words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from softroot import _core
from softroot._run import running
from softroot._text import format_table, label_text
from softroot.fuzzy._contrasts import Contrasts, contrasts_of
from softroot.fuzzy._model import measure_of

if TYPE_CHECKING:
    from softroot.fuzzy._result import FuzzyResult

_SURE = 0.6
_CLUSTERS_ACROSS = 8
_ROWS_AT_ONCE = 2**16
# With more clusters, a table of their centres is too long to take in.
_MOST_IN_DETAIL = 12
# More columns than this are terms or pixels, whose single values say little.
_MOST_WITH_VALUES = 100
_LINE_WIDTH = 100
_LONGEST_NAME = 32


def describe(
    result: "FuzzyResult",
    count_rows: bool,
    feature_names: Sequence[Any] | None,
    max_features: int | None,
    max_clusters: int | None,
) -> str:
    """Write :meth:`FuzzyResult.summary`."""
    k = result.n_clusters
    table, sizes, notes = _rows(result) if count_rows else ({"cluster": range(k)}, np.zeros(k), [])
    shown = np.sort(np.argsort(-sizes, kind="stable")[:max_clusters])
    if len(shown) < k:
        notes.insert(0, f"and {k - len(shown):,} more: summary(max_clusters=None) lists all")
    table = {name: [cells[j] for j in shown] for name, cells in table.items()}
    contrasts = None if result.cluster_centers is None else contrasts_of(result, feature_names)

    if contrasts is None or k <= _MOST_IN_DETAIL:
        sections = [[*format_table(table), *notes] if count_rows else []]
    else:
        lines = format_table(
            {x: table[x] for x in ("cluster", "size", "name", "medoid") if x in table}
        )
        room = _LINE_WIDTH - len(lines[0]) - 2
        traits = ["set apart by", *(_in_brief(contrasts, j, room) for j in shown)]
        notes.append("centers_frame() has the centres, and centers_frame(top=5) these features")
        sections = [[*map("  ".join, zip(lines, traits, strict=True)), *notes]]
    if contrasts is not None and (k <= _MOST_IN_DETAIL or max_features is None):
        sections.append(_centers(contrasts, max_features))
    if contrasts is not None and 1 < k <= _MOST_IN_DETAIL:
        sections.append(_set_apart(contrasts, shown, max_features))
    return "\n\n".join("\n".join(lines) for lines in (_heading(result), *sections) if lines)


def _heading(result: "FuzzyResult") -> list[str]:
    model = result.model
    traits = result._traits
    geometry = (
        [] if traits["has_covariances"] else [measure_of(model) + " kernel" * traits["has_kernel"]]
    )
    numbers = {
        "m": None if np.isnan(result.m) else result.m,
        "temperature": result.temperature if model["rule"] == "entropy" else None,
        "crispness": model["crispness"] if model["rule"] == "polynomial" else None,
        "gamma": result.gamma,
        "n_neighbors": result.n_neighbors,
        "noise": result.noise,
        "alpha": getattr(result, "alpha", None),
    }
    settings = geometry + [f"{name}={x:.4g}" for name, x in numbers.items() if x is not None]
    passes = f"{result.n_iter} iteration" + "s" * (result.n_iter != 1)
    stop = (
        f"Converged after {passes}"
        if result.converged
        else f"Not converged: stopped after {passes}"
    )
    starts = f", the best of {result.n_starts} starts" if result.n_starts > 1 else ""
    if result.n_relocations:
        starts += f" and {result.n_relocations} relocations ({result.n_relocations_kept} kept)"
    k = result.n_clusters
    return [
        f"{result.method}: {k} cluster{'s' * (k != 1)} ({', '.join(settings)})",
        f"{stop}{starts}; objective {result.objective:.8g}",
        *(f"Clusters {list(group)} coincide" for group in result.coincident_clusters),
    ]


def _tally(k: int, labels: NDArray[Any], memberships: NDArray[Any] | None) -> dict[str, Any]:
    """Count one block of rows. Entry 0 of each vector is for the unassigned ones."""
    labels = labels.ravel()
    memberships = None if memberships is None else memberships.reshape(-1, k)
    bins = labels + 1
    tally: dict[str, Any] = {"sizes": np.bincount(bins, minlength=k + 1)}
    if memberships is None or not len(labels):
        return tally
    own = memberships[np.arange(len(labels)), labels]
    with running(1) as run:
        sums = _core.partition_sums(memberships, None, None, None, {}, run)
    return tally | {
        "own": np.bincount(bins, own, k + 1),
        "unsure": np.bincount(bins[own < _SURE], minlength=k + 1),
        "no_data": np.isnan(own).sum(),
        "squares": sums["squares"],
        "weight": sums["weight"],
    }


def _tallies(k: int, labels: Any, memberships: Any) -> list[dict[str, Any]]:
    if not isinstance(labels, np.ndarray):
        import dask

        blocks = None if memberships is None else memberships.to_delayed().ravel()
        tasks = (
            dask.delayed(_tally)(k, block, None if blocks is None else blocks[i])
            for i, block in enumerate(labels.to_delayed().ravel())
        )
        return list(dask.compute(*tasks))
    flat = None if memberships is None else memberships.reshape(-1, k)
    labels = labels.ravel()
    cuts = (slice(i, i + _ROWS_AT_ONCE) for i in range(0, len(labels), _ROWS_AT_ONCE))
    return [_tally(k, labels[rows], None if flat is None else flat[rows]) for rows in cuts]


def _rows(result: "FuzzyResult") -> tuple[dict[str, Any], NDArray[Any], list[str]]:
    """Count the rows, for a table of the clusters, their sizes and some notes."""
    k = result.n_clusters
    total: dict[str, Any] = {}
    for tally in _tallies(k, result.labels, result.memberships):
        total |= {name: value + total.get(name, 0) for name, value in tally.items()}
    unassigned, sizes = total["sizes"][0], total["sizes"][1:]
    n = max(sizes.sum(), 1)
    table: dict[str, Any] = {
        "cluster": range(k),
        "size": [f"{size:,}" for size in sizes],
        "share": [f"{size / n:.1%}" for size in sizes],
    }
    notes = []
    if result.cluster_names is not None:
        table["name"] = ["-" if name is None else str(name) for name in result.cluster_names]
    if result.labelled_pull == 1:
        notes.append(
            "Only the labelled rows place their centres: the others would lead them astray"
        )
    if result.medoid_indices is not None:
        rows = result.medoid_indices
        table["medoid"] = [str(x) for x in (rows if result.index is None else result.index[rows])]
    if total.get("weight"):
        own = zip(total["own"][1:], sizes, strict=True)
        table["mean membership"] = [f"{x / size:.3f}" if size else "-" for x, size in own]
        table[f"below {_SURE}"] = [f"{count:,}" for count in total["unsure"][1:]]
        notes.append(
            f"Partition coefficient {total['squares'] / total['weight']:.3f} "
            f"(1 is hard, {1 / k:.3g} is wholly fuzzy)"
        )
    if unassigned and "no_data" in total:
        counts = {"noise": unassigned - total["no_data"], "without data": total["no_data"]}
        notes.append("Unassigned: " + ", ".join(f"{x:,} {why}" for why, x in counts.items() if x))
    elif unassigned:
        notes.append(f"Unassigned: {unassigned:,}")
    return table, sizes, notes


def _centers(contrasts: Contrasts, max_features: int | None) -> list[str]:
    k, d = contrasts.values.shape
    spans = np.ptp(contrasts.differences, axis=0)
    shown = np.sort(np.argsort(-spans, kind="stable")[:max_features])
    names = [_name(contrasts, f) for f in shown]
    width = max(map(len, ["cluster", *names]))
    cells = np.array([contrasts.texts(f, *contrasts.values[:, f]) for f in shown], str).reshape(
        -1, k
    )
    lines = [
        "Centres" + f" (the {len(shown)} of {d:,} features that differ most)" * (len(shown) < d)
    ]
    for first in range(0, k, _CLUSTERS_ACROSS):
        table: dict[str, Any] = {"cluster".ljust(width): [name.ljust(width) for name in names]}
        table |= {str(j): cells[:, j] for j in range(first, min(k, first + _CLUSTERS_ACROSS))}
        lines += format_table(table)
    return lines


def _set_apart(contrasts: Contrasts, clusters: NDArray[Any], max_features: int | None) -> list[str]:
    """Give each cluster's leading features: with their values, unless there are very many."""
    if max_features is not None and contrasts.columns[-1] >= _MOST_WITH_VALUES:
        return [
            "Set apart by",
            *(f"{j:2}  {_in_brief(contrasts, j, _LINE_WIDTH - 4)}" for j in clusters),
        ]
    lines = ["Set apart by (beside the mean of the other clusters)"]
    for j in clusters:
        parts = []
        for f in contrasts.leading(j, 3 if max_features is None else min(3, max_features)):
            own, others = contrasts.texts(f, contrasts.values[j, f], contrasts.others[j, f])
            parts.append(f"{_name(contrasts, f)} {own} ({others})")
        lines.append(f"{j:2}  {', '.join(parts) or 'nothing'}")
    return lines


def _in_brief(contrasts: Contrasts, cluster: int, room: int) -> str:
    """Name a cluster's leading features, as many of the first four as fit."""
    features, differences = contrasts.leading(cluster, 4), contrasts.differences[cluster]
    while True:
        groups: dict[str, list[str]] = {}
        for f in features:
            kind = "" if contrasts.is_share[f] else "high: " if differences[f] > 0 else "low: "
            groups.setdefault(kind, []).append(_name(contrasts, f))
        text = "; ".join(kind + ", ".join(names) for kind, names in groups.items())
        if len(text) <= room or len(features) == 1:
            return text or "nothing"
        features.pop()


def _name(contrasts: Contrasts, feature: int) -> str:
    text = " ".join(label_text(contrasts.names[feature]).split())
    half = _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"
