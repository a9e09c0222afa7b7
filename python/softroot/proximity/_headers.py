"""What the headers of sorting files call their subjects, objects and piles."""

import re
from typing import Any

_WORDS = {
    "subject": "subject participant respondent user person sorter rater assessor panelist "
    "panellist judge consumer tester taster evaluator",
    "object": "object card item stimulus stimuli product sample",
    "pile": "pile category group cluster",
}
# A role's word may come with these. A column of labels says more than one of numbers.
_LABELS = {"name", "label", "title", "text"}
_NUMBERS = {"id", "index", "number", "no", "nr", "code"}
# What people add beside or below a grid.
_ANNOTATIONS = "total mean average remark comment note"


def _words(header: Any) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(header))
    return set(re.findall(r"[^\W_]+", spaced.casefold()))


def role_of(header: Any) -> str | None:
    """Tell whether a header such as "Participant ID" is a "subject", an "object" or a "pile"."""
    words = _words(header) - _LABELS - _NUMBERS
    return next((role for role, known in _WORDS.items() if _is_one_of(words, known)), None)


def _is_one_of(words: set[str], known: str) -> bool:
    return len(words) == 1 and any(words & {word, word + "s"} for word in known.split())


def is_annotation(header: Any) -> bool:
    """Whether a row or column is called something like "Total" or "Remarks"."""
    return _is_one_of(_words(header), _ANNOTATIONS)


def numbers_a_subject(header: Any) -> bool:
    """Whether a header is like "Judge 3"."""
    stem, n_numbers = re.subn(r"\d+", " ", str(header))
    return n_numbers > 0 and role_of(stem) == "subject"


def names_rows(header: Any) -> bool:
    """Whether a header is one that a column of names or numbers for the rows would have."""
    words = _words(header)
    return role_of(header) in ("subject", "object") or bool(words and words <= _LABELS | _NUMBERS)


def holds_numbers(header: Any) -> bool:
    """Whether a header promises identifiers, rather than labels."""
    return bool(_words(header) & _NUMBERS)
