"""Models of several subjects' similarity judgements of the same objects."""

from softroot.threeway._rootclus import RootClus
from softroot.threeway._rootclus_result import RootClusResult

__all__ = ["RootClus", "RootClusResult"]
