"""Axes that name every object, however many and long the names are."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from softroot.plot import _style

# Figures grow until they name this many objects, in type of 7 points.
MOST_NAMES = 100
_ROW_INCHES, _CHARACTER_INCHES = 0.125, 0.062
_LONGEST, _SMALLEST_POINTS, _LARGEST_POINTS = 36, 5, 9


def short_names(names: Sequence[Any]) -> list[str]:
    """Shorten long names, keeping the part that tells each from the others."""
    texts = [" ".join(str(name).split()) for name in names]
    ordered = ["", *sorted(texts), ""]
    shared = {
        text: max(_n_shared(text, before), _n_shared(text, after))
        for before, text, after in zip(ordered, ordered[1:], ordered[2:], strict=False)
    }
    cuts = [_cut(text, shared[text]) for text in texts]
    times = Counter(cuts)
    kept = (cut if times[cut] == 1 else text for cut, text in zip(cuts, texts, strict=True))
    return [_style.as_text(text, len(text)) for text in kept]


def _n_shared(text: str, other: str) -> int:
    """Count the characters with which two names both begin."""
    return sum(takewhile(bool, map(str.__eq__, text, other)))


def _cut(text: str, n_shared: int) -> str:
    """Cut the end off a name, or its middle if the others have the same beginning."""
    third = _LONGEST // 3
    if len(text) > _LONGEST and n_shared > 2 * third:
        start = min(n_shared - third // 2, len(text) - 2 * third + 1)
        start = text.find(" ", start, n_shared) + 1 or start  # At a word, if one begins in time.
        text = text[:third].rstrip() + "…" + text[start:]
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


def length_for(count: int) -> float:
    """Find the inches that an axis needs to name this many objects."""
    return max(0.19 * min(count, 40), _ROW_INCHES * min(count, MOST_NAMES))


def width_of(labels: Sequence[str]) -> float:
    """Estimate the inches that the longest label takes."""
    return _CHARACTER_INCHES * max(map(len, labels))


def name_all(axis: Any, labels: Sequence[str], at: Any = None) -> None:
    """Label an axis in type that fits. Only if the smallest does not are labels left out."""
    is_y = axis.axis_name == "y"
    inches = _style.inches_of(axis.axes)[int(is_y)]
    points = 72 * inches / len(labels) / 1.3
    step = int(np.ceil(_SMALLEST_POINTS / points))
    axis.set_ticks((np.arange(len(labels)) if at is None else at)[::step], labels[::step])
    size = min(points * step, _LARGEST_POINTS if len(labels) <= 40 else 7)
    crowded = not is_y and len(labels) * width_of(labels) * 1.5 > inches
    axis.set_tick_params(labelsize=size, labelrotation=90 * crowded, length=2)
