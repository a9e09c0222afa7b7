"""Names for the roots, from the names that subjects gave their piles."""

import re
from collections import Counter, defaultdict

import numpy as np
from numpy.typing import NDArray

from softroot.proximity._cells import label_key

# What a tool or a hurried subject writes in place of a name: "3", "b", "Group 2".
_PLACEHOLDER = re.compile(r"[\W\d]*|[a-z]|((unnamed|new) )?(group|pile|category|cluster)[ #_]*\d*")


def suggested_names(
    piles: NDArray[np.object_] | None, roots: NDArray[np.int64]
) -> tuple[str | None, ...]:
    """Give each root the name whose piles overlap it most, summed over the subjects.

    Only a pile that holds most of the root counts, and no name is used twice.
    """
    names: list[str | None] = [None] * (roots.max() + 1)
    sizes = np.bincount(roots[roots >= 0])
    scores: dict[tuple[int, str], float] = defaultdict(float)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for row in () if piles is None else piles:
        pile_sizes = Counter(row)
        for (j, pile), shared in Counter(zip(roots.tolist(), row, strict=True)).items():
            if j < 0 or pile is None or 2 * shared <= sizes[j]:
                continue
            key = label_key(pile)
            if isinstance(key, str) and not _PLACEHOLDER.fullmatch(key):
                scores[j, key] += shared / (sizes[j] + pile_sizes[pile] - shared)
                spellings[key][pile] += 1
    for j, key in sorted(scores, key=scores.__getitem__, reverse=True):
        if names[j] is None and key in spellings:
            names[j] = spellings.pop(key).most_common(1)[0][0]
    return tuple(names)
