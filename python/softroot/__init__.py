"""Clustering for when one hard partition is not the truth."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from softroot import _core, datasets, proximity
from softroot._config import cmake_dir, get_config, show_config
from softroot._storage import load, save
from softroot.fuzzy import (
    CoincidentClustersWarning,
    FuzzyCMeans,
    FuzzyCMedoids,
    FuzzyResult,
    GathGeva,
    GustafsonKessel,
    KernelFuzzyCMeans,
    MiniBatchFuzzyCMeans,
    PossibilisticCMeans,
    PossibilisticFuzzyCMeans,
    RelationalFuzzyCMeans,
    SpatialFuzzyCMeans,
    SuspiciousInputWarning,
)
from softroot.threeway import IndClus, RootClus

if TYPE_CHECKING:
    from softroot import metrics, selection
    from softroot import plot as plot

__version__: str = _core.config()["version"]

__all__ = [
    "CoincidentClustersWarning",
    "FuzzyCMeans",
    "FuzzyCMedoids",
    "FuzzyResult",
    "GathGeva",
    "GustafsonKessel",
    "IndClus",
    "KernelFuzzyCMeans",
    "MiniBatchFuzzyCMeans",
    "PossibilisticCMeans",
    "PossibilisticFuzzyCMeans",
    "RelationalFuzzyCMeans",
    "RootClus",
    "SpatialFuzzyCMeans",
    "SuspiciousInputWarning",
    "cmake_dir",
    "datasets",
    "get_config",
    "load",
    "metrics",
    "proximity",
    "save",
    "selection",
    "show_config",
]


def __getattr__(name: str) -> Any:
    # On first use, to keep the import quick; and `plot` needs the optional matplotlib.
    if name in ("metrics", "plot", "selection"):
        return import_module(f"softroot.{name}")
    raise AttributeError(f"module 'softroot' has no attribute {name!r}")
