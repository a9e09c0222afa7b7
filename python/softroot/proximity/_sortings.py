"""Proximities from sortings."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from softroot.proximity._alignment import named
from softroot.proximity._card_tables import card_columns, read_cards
from softroot.proximity._cells import ROWS_TO_TELL
from softroot.proximity._data import Proximities, Scale, all_missing, finish
from softroot.proximity._long import plain_names
from softroot.proximity._pile_tables import has_company, pile_codes, read_grid


def from_sortings(
    sortings: Any,
    columns: Sequence[Any] | None = None,
    *,
    objects_in: Literal["columns", "rows"] | None = None,
    subjects: Iterable[Any] | None = None,
    objects: Iterable[Any] | None = None,
    scale: Scale = None,
) -> Proximities:
    """Build similarities from free sortings: 1 for a pair in one pile and 0 otherwise.

    Piles have any numbers or words as labels, which are compared only within a subject, and
    without regard to type, case or outer spaces. A blank (None, NaN, "" or masked) means not
    sorted, and makes that object's pairs missing.

    Parameters
    ----------
    sortings : data frame, array-like, or dict of rows
        Either a grid of piles, with a row for each subject and a column for each object, or a long
        table with a row for each subject, object and pile. A grid's rows are named by a column of
        names, or else by its index. Row numbers, totals, remarks and empty rows and columns are
        left out.
    columns : sequence, optional
        The subject, object and pile columns of a long table. Usual headers, such as "participant",
        "card" and "category", are recognised without it.
    objects_in : {"columns", "rows"}, optional
        Where a grid has its objects; sensory files have them in rows. By default in columns,
        unless the first header calls the rows objects or products, or the headers are like
        "Judge 1".
    subjects, objects : iterable, optional
        Their order if the data name them, or else their names. An object that the data lack is
        missing for everyone.
    scale
        As in :func:`from_matrices`.

    Returns
    -------
    Proximities
        Marked as similarities, so the estimators need no ``proximity``. Its ``piles`` let a fit
        suggest names for the roots.
    """
    if objects_in not in (None, "columns", "rows"):
        raise ValueError(f"objects_in must be 'columns', 'rows' or None, got {objects_in!r}.")
    if objects_in and columns is not None:
        raise ValueError("Give columns for a long table or objects_in for a grid, but not both.")
    subjects, objects = plain_names(subjects, "subjects"), plain_names(objects, "objects")
    if cards := None if objects_in else card_columns(sortings, columns, objects):
        cells, people, names = read_cards(cards, subjects, objects)
    else:
        cells, people, names = read_grid(sortings, objects_in, subjects, objects)
    if len(cells) < 1 or cells.shape[1] < 2:
        raise ValueError(
            "sortings must hold at least 1 subject and at least 2 objects, got "
            f"{len(cells)} and {cells.shape[1]}."
        )

    codes = pile_codes(cells)
    if len(cells) >= ROWS_TO_TELL and not has_company(codes).any():
        raise ValueError(
            "No subject of sortings has two objects in one pile. If a cell lists a whole pile, "
            "split it into a row for each object, as with .str.split() and .explode() in pandas."
        )
    values = all_missing(*cells.shape)
    piles = np.empty_like(cells)
    for matrix, own, labels, groups in zip(values, piles, cells, codes, strict=True):
        done = groups >= 0
        np.copyto(matrix, groups[:, None] == groups, where=done[:, None] & done)
        _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
        spellings = [str(labels[i]).strip() if done[i] else None for i in firsts]
        own[:] = np.array(spellings, dtype=object)[places]
    data = Proximities(values, people, names, "similarity", piles)
    return finish(named(data, subjects, objects), False, scale)
