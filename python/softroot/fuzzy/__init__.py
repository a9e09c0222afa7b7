"""Fuzzy c-means and its family."""

from softroot.fuzzy._base import CoincidentClustersWarning
from softroot.fuzzy._cmeans import FuzzyCMeans
from softroot.fuzzy._kernel import KernelFuzzyCMeans
from softroot.fuzzy._minibatch import MiniBatchFuzzyCMeans
from softroot.fuzzy._mistakes import SuspiciousInputWarning
from softroot.fuzzy._possibilistic import PossibilisticCMeans, PossibilisticFuzzyCMeans
from softroot.fuzzy._relational import FuzzyCMedoids, RelationalFuzzyCMeans
from softroot.fuzzy._result import FuzzyResult
from softroot.fuzzy._shaped import GathGeva, GustafsonKessel
from softroot.fuzzy._spatial import SpatialFuzzyCMeans, SpatialResult

__all__ = [
    "CoincidentClustersWarning",
    "FuzzyCMeans",
    "FuzzyCMedoids",
    "FuzzyResult",
    "GathGeva",
    "GustafsonKessel",
    "KernelFuzzyCMeans",
    "MiniBatchFuzzyCMeans",
    "PossibilisticCMeans",
    "PossibilisticFuzzyCMeans",
    "RelationalFuzzyCMeans",
    "SpatialFuzzyCMeans",
    "SpatialResult",
    "SuspiciousInputWarning",
]
