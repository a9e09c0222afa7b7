"""Categories that are written in more than one way."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

# Text is taken for misread numbers if this many categories, and this share of them, are numbers.
_LEAST_NUMBERS, _SHARE_OF_NUMBERS = 12, 0.9
_AS_THEY_ARE = "To keep them as they are, give the column the dtype category."


def codes(found: Sequence[Any], known: Sequence[Any], name: Any, declared: bool) -> list[float]:
    """Find each label's place among the known ones, or NaN.

    A CSV file or Dask can turn 501 into "00501" or True into "True", and back: those are one label.
    """
    code_of = {label: code for code, label in enumerate(known)}
    places = [code_of.get(label, np.nan) for label in found]
    unseen = np.flatnonzero(np.isnan(places)).tolist()
    alike = {_gist(label): label for label in known} if unseen else {}
    respelled = None
    for i in unseen:
        twin = alike.get(_gist(found[i]))
        if twin is not None and isinstance(twin, str) != isinstance(found[i], str):
            places[i] = code_of[twin]
        elif twin is not None:
            respelled = found[i], twin
    if respelled and not declared:
        warnings.warn(
            f"Column {name!r} of X holds {respelled[0]!r}, which counts as missing: the fit saw "
            f"only {respelled[1]!r}. Spell them alike.",
            stacklevel=2,
        )
    return places


def warn_of_dirty_text(labels: Sequence[Any], name: Any) -> None:
    """Point out numbers that were read as text, and categories that differ only in spelling."""
    gists = [_gist(label) for label in labels]
    numbers = [gist for gist in gists if isinstance(gist, float)]
    if len(numbers) >= max(_LEAST_NUMBERS, _SHARE_OF_NUMBERS * len(labels)):
        # Whole numbers alone may well be codes.
        odd = [x for x, gist in zip(labels, gists, strict=True) if isinstance(gist, str)]
        if odd or not all(number.is_integer() for number in numbers):
            warnings.warn(
                f"Column {name!r} of X holds numbers as text"
                + (f", beside {odd[0]!r}" if odd else "")
                + ", so each counts as a category. Convert them, for instance with "
                f"pandas.to_numeric(errors='coerce'). {_AS_THEY_ARE}",
                stacklevel=2,
            )
            return
    first_of: dict[Any, Any] = {}
    for label, gist in zip(labels, gists, strict=True):
        if (first := first_of.setdefault(gist, label)) is not label:
            warnings.warn(
                f"Column {name!r} of X holds both {first!r} and {label!r}, which count as "
                f"different categories. Spell them alike. {_AS_THEY_ARE}",
                stacklevel=2,
            )
            return


def _gist(label: Any) -> str | float:
    """Strip a label of its type, case and spare spaces."""
    text = " ".join(str(label).split()).casefold()
    is_number = text.removeprefix("-").replace(".", "", 1).isdecimal()
    # Longer codes would be rounded onto each other.
    return float(text) if is_number and len(text.partition(".")[0]) < 16 else text
