"""Grids, repeated fits and text tables, for any family of estimators."""

from collections.abc import Iterable, Mapping
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from tqdm.auto import tqdm

from softroot._run import RandomState, seed_from


def require_count(name: str, value: Any, least: int) -> None:
    """Refuse anything but an integer of at least ``least``."""
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, got {value!r}.")


def combinations(estimator: Any, grid: Mapping[str, Any]) -> list[dict[str, Any]]:
    """List every combination of the grid's values; the last parameter varies fastest."""
    known = estimator.get_params()
    axes = []
    for name, values in grid.items():
        if name not in known:
            raise ValueError(
                f"{type(estimator).__name__} has no parameter {name!r}: it has {', '.join(known)}."
            )
        listed = [values] if isinstance(values, str) or not np.iterable(values) else list(values)
        if not listed:
            raise ValueError(f"{name} must hold at least one value to scan, got {values!r}.")
        axes.append([value.item() if isinstance(value, np.generic) else value for value in listed])
    return [dict(zip(grid, values, strict=True)) for values in product(*axes)]


def as_columns(rows: list[dict[str, Any]]) -> dict[str, NDArray[Any]]:
    """Turn rows into a table's columns; a column that is not all numbers holds objects."""
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return {
        name: np.array(cells)
        if all(isinstance(cell, int | float | np.number) for cell in cells)
        else np.fromiter(cells, object, len(cells))
        for name, cells in columns.items()
    }


def seed_for(estimator: Any, random_state: RandomState) -> int:
    """Find the one seed of a whole procedure: its own, or else the estimator's."""
    return seed_from(estimator.random_state if random_state is None else random_state)


def variant(estimator: Any, seed: RandomState, **params: Any) -> Any:
    """Make an unfitted, seeded and quiet copy of the estimator."""
    return clone(estimator).set_params(**{"random_state": seed, "verbose": False, **params})


def progress(steps: Iterable[Any], estimator: Any, stage: str) -> Iterable[Any]:
    """Show one bar for a whole procedure, if the estimator is verbose."""
    return tqdm(steps, stage) if estimator.verbose else steps
