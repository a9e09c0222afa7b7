"""A fuzzy result in words."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from softroot import _core
from softroot._run import running
from softroot._text import format_table
from softroot.fuzzy._model import measure_of

if TYPE_CHECKING:
    from softroot.fuzzy._result import FuzzyResult

_SURE = 0.6
_CLUSTERS_ACROSS = 8
_ROWS_AT_ONCE = 2**16


def describe(result: "FuzzyResult", max_features: int | None, count_rows: bool) -> str:
    """Write :meth:`FuzzyResult.summary`."""
    sections = [
        _heading(result),
        _rows(result) if count_rows else [],
        _centers(result, max_features),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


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
    k = result.n_clusters
    return [
        f"{result.method}: {k} cluster{'s' * (k != 1)} ({', '.join(settings)})",
        f"{stop}{starts}; objective {result.objective:.8g}",
        *(f"Clusters {list(group)} coincide" for group in result.coincident_clusters),
    ]


def _tally(k: int, labels: NDArray[Any], memberships: NDArray[Any] | None) -> dict[str, Any]:
    """Count one block of rows. Entry 0 of each vector is for the unassigned ones."""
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
            for i, block in enumerate(labels.to_delayed())
        )
        return list(dask.compute(*tasks))
    flat = None if memberships is None else memberships.reshape(-1, k)
    labels = labels.ravel()
    cuts = (slice(i, i + _ROWS_AT_ONCE) for i in range(0, len(labels), _ROWS_AT_ONCE))
    return [_tally(k, labels[rows], None if flat is None else flat[rows]) for rows in cuts]


def _rows(result: "FuzzyResult") -> list[str]:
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
    return [*format_table(table), *notes]


def _centers(result: "FuzzyResult", max_features: int | None) -> list[str]:
    centers = result.cluster_centers
    if centers is None:
        return []
    k, d = centers.shape
    shown = np.sort(np.argsort(-np.ptp(centers, axis=0), kind="stable")[:max_features])
    names = [
        f"x{f}" if result.feature_names is None else str(result.feature_names[f]) for f in shown
    ]
    width = max(map(len, ["cluster", *names]))
    cells = np.array([_distinguishable(centers[:, f]) for f in shown], str).reshape(-1, k)
    lines = [
        "Centres" + f" (the {len(shown)} of {d:,} features that differ most)" * (len(shown) < d)
    ]
    for first in range(0, k, _CLUSTERS_ACROSS):
        table: dict[str, Any] = {"cluster".ljust(width): [name.ljust(width) for name in names]}
        table |= {str(j): cells[:, j] for j in range(first, min(k, first + _CLUSTERS_ACROSS))}
        lines += format_table(table)
    return lines


def _distinguishable(values: NDArray[np.floating]) -> list[str]:
    """Print to one precision, which resolves the values' spread even beside a large offset."""
    largest = float(np.abs(values).max())
    spread = max(float(np.ptp(values)), 1e-9 * largest) if np.ptp(values) else largest
    if not 1e-4 < spread < 1e9:
        extra = int(np.log10(largest / spread)) if spread else 0
        return [f"{x:.{4 + extra}g}" for x in values]
    decimals = max(0, 2 - int(np.floor(np.log10(spread))))
    return [f"{x:z.{decimals}f}" for x in values]
