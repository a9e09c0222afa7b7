"""Build the input of RootClus and IndClus from the forms in which proximity data are held."""

from softroot.proximity._data import Proximities
from softroot.proximity._distances import sorting_distances
from softroot.proximity._matrices import from_condensed, from_matrices
from softroot.proximity._pairs import from_pairs
from softroot.proximity._sortings import from_sortings

__all__ = [
    "Proximities",
    "from_condensed",
    "from_matrices",
    "from_pairs",
    "from_sortings",
    "sorting_distances",
]
