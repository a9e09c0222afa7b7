"""Pictures of fits and scans, in colours that colour-blind readers can tell apart.

Each function takes ``ax``, makes a figure if that is None, and returns what it drew on.
"""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError("softroot.plot needs matplotlib: pip install 'softroot[plot]'.")

from softroot.plot._curves import convergence, penalty_path, scan
from softroot.plot._maps import membership_map, uncertainty_map
from softroot.plot._points import points
from softroot.plot._profiles import profiles
from softroot.plot._roots import cooccurrence, object_map
from softroot.plot._style import cluster_colors
from softroot.plot._threeway import partitions, similarities, subject_weights

__all__ = [
    "cluster_colors",
    "convergence",
    "cooccurrence",
    "membership_map",
    "object_map",
    "partitions",
    "penalty_path",
    "points",
    "profiles",
    "scan",
    "similarities",
    "subject_weights",
    "uncertainty_map",
]
