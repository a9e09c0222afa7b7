"""Choose a model's parameters, and check how far its result can be trusted."""

from softroot.selection._dispatch import bootstrap, permutation_baseline, scan
from softroot.selection._fuzzifier import estimate_m
from softroot.selection._fuzzy_baseline import FuzzyBaseline
from softroot.selection._fuzzy_scan import scorer
from softroot.selection._fuzzy_stability import Stability
from softroot.selection._path import PenaltyPath, penalty_path
from softroot.selection._scan import Scan
from softroot.selection._threeway_resampling import (
    PairStability,
    PermutationBaseline,
)

__all__ = [
    "FuzzyBaseline",
    "PairStability",
    "PenaltyPath",
    "PermutationBaseline",
    "Scan",
    "Stability",
    "bootstrap",
    "estimate_m",
    "penalty_path",
    "permutation_baseline",
    "scan",
    "scorer",
]
