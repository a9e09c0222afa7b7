"""Long tables of sortings, with a row for each subject, object and pile."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from softroot.proximity._cells import (
    Names,
    absent,
    as_names,
    cells_of,
    encode,
    is_frame,
    is_record,
    label_key,
    some,
)
from softroot.proximity._headers import holds_numbers, role_of
from softroot.proximity._long import (
    Codes,
    data_columns,
    filled_rows,
    long_columns,
    names_in,
    refuse_two_spellings,
)
from softroot.proximity._pile_tables import Grid, pile_codes

# In a grid, rows often share their piles in any two columns; in a long table no two rows share
# subject and object. A grid lacks the n repeats that are due about once in e^n times, so this many
# must be due, and more where there are many pairs of columns to try.
_REPEATS_DUE, _PER_CHANCE = 2, 4
# A long table may have a few rows twice.
_STRAY_REPEATS = 0.05


def card_columns(
    table: Any, chosen: Sequence[Any] | None, objects: Names | None
) -> list[Any] | None:
    """Find the subject, object and pile columns of a long table; None for a grid."""
    if isinstance(table, Mapping) and chosen is None:
        is_long = {"subject", "object", "pile"} <= set(map(role_of, table))
        if not is_long or any(map(is_record, table.values())):
            return None
    found = long_columns(table, "sortings")
    if chosen is None:
        keys = data_columns(found)
        is_grid = objects and (
            not absent(objects, keys) if is_frame(table) else len(objects) == len(keys)
        )
        if is_grid:
            return None
        chosen = _by_header(keys)
        if chosen is None:
            _refuse_long_table({key: found[key] for key in keys})
            return None
        people, cards, piles = (found[key] for key in chosen)
        numbered = [key for key in keys if role_of(key) == "pile" and holds_numbers(key)]
        if len(numbered) == 1 and numbered[0] not in chosen:
            piles = _distinct_piles(people, piles, found[numbered[0]])
        return [people, cards, piles]
    if isinstance(chosen, str) or len(set(chosen)) != 3 or any(key not in found for key in chosen):
        raise ValueError(
            f"columns must name the table's subject, object and pile columns, got {chosen!r} for a "
            f"table with {some(list(found))}."
        )
    return [found[key] for key in chosen]


def _by_header(keys: list[Any]) -> list[Any] | None:
    chosen = []
    for role in "subject", "object", "pile":
        fitting = [key for key in keys if role_of(key) == role]
        # Two people may share a name, so a subject goes by number; cards and piles go by label.
        fitting = [key for key in fitting if holds_numbers(key) == (role == "subject")] or fitting
        if len(fitting) != 1:
            return None
        chosen += fitting
    return chosen


def _distinct_piles(people: Any, labels: Any, numbers: Any) -> list[Any]:
    """Call a pile by its number where it has no label, or one that its subject used twice."""
    (h,), (piles, (pile,)) = names_in([people])[1], names_in([numbers])
    labels = cells_of(labels)
    meanings = pile_codes(np.fromiter(labels, object)).tolist()
    rows = list(zip(h.tolist(), meanings, pile.tolist(), strict=True))
    uses = Counter(row[:2] for row in set(rows) if row[2] >= 0)
    return [
        f"#{piles[number]}" if number >= 0 and (meaning < 0 or uses[who, meaning] > 1) else label
        for label, (who, meaning, number) in zip(labels, rows, strict=True)
    ]


def _refuse_long_table(columns: dict[Any, Any]) -> None:
    if len(columns) < 3 or len(next(iter(columns.values()))) <= len(columns):
        return
    codes = {key: encode(column)[1][0] for key, column in columns.items()}
    least = _REPEATS_DUE + _PER_CHANCE * math.log(math.comb(len(columns), 2) / 3)
    for a, b in combinations(codes, 2):
        filled = (codes[a] >= 0) & (codes[b] >= 0)
        first, second, n = codes[a][filled], codes[b][filled], int(filled.sum())
        due = _repeats(first) * _repeats(second) / max(n * (n - 1) / 2, 1)
        if due >= least and _repeats(first * len(filled) + second) <= _STRAY_REPEATS * due:
            raise ValueError(
                f"sortings seems to have a row for each subject and object, since columns {a!r} "
                f"and {b!r} together tell the rows apart. Name its subject, object and pile "
                "columns with columns=...; if it is a grid of piles, say so with objects_in=..."
            )


def _repeats(codes: Codes) -> float:
    """Count the pairs of rows that are equal."""
    counts = np.unique(codes, return_counts=True)[1]
    return float((counts * (counts - 1)).sum() / 2)


def read_cards(columns: list[Any], subjects: Names | None, objects: Names | None) -> Grid:
    """Spread the subject, object and pile columns into a grid."""
    (people, (h,)), (names, (i,)) = names_in(columns[:1]), names_in(columns[1:2])
    labels, (pile,) = encode(columns[2])
    rows = filled_rows([h, i], pile >= 0)
    for found, what, listed in (people, "subject", subjects), (names, "object", objects):
        if listed is None:
            refuse_two_spellings(found, what)

    rows = rows[pile[rows] >= 0]
    h, i, pile = h[rows], i[rows], pile[rows]
    codes = np.full((len(people), len(names)), -1)
    codes[h, i] = pile
    for row in np.flatnonzero(codes[h, i] != pile):
        first, second = labels[pile[row]], labels[codes[h[row], i[row]]]
        if label_key(first) != label_key(second):
            raise ValueError(
                f"Subject {people[h[row]]!r} has {names[i[row]]!r} in two piles, {first!r} and "
                f"{second!r}. Keep one, or give each repetition a subject name of its own."
            )
    cells = np.fromiter([*labels, None], object)[codes]
    grid = Grid(cells, as_names(people, "subjects"), as_names(names, "objects"))
    return grid.without_empty_lines(subjects, objects)
