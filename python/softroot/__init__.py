"""Clustering for when one hard partition is not the truth."""

from softroot import _core, datasets, proximity, selection
from softroot._config import cmake_dir, get_config, show_config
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
)
from softroot.threeway import IndClus, RootClus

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
    "cmake_dir",
    "datasets",
    "get_config",
    "proximity",
    "selection",
    "show_config",
]
