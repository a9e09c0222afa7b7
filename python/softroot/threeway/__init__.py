"""Models of several subjects' similarity judgements of the same objects."""

from softroot.threeway._base import ThreeWayResult
from softroot.threeway._indclus import IndClus, IndClusResult
from softroot.threeway._rootclus import RootClus
from softroot.threeway._rootclus_result import RootClusResult

__all__ = ["IndClus", "IndClusResult", "RootClus", "RootClusResult", "ThreeWayResult"]
