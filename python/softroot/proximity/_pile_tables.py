"""Grids of sortings: subjects by objects, or objects by subjects, with a pile in each cell."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from softroot.proximity._cells import (
    ROWS_TO_TELL,
    Names,
    absent,
    as_names,
    cells_of,
    columns_of,
    counts_rows,
    encode,
    folded,
    is_blank,
    is_frame,
    is_unnamed,
    label_key,
    row_names,
    some,
)
from softroot.proximity._headers import is_annotation, names_rows, numbers_a_subject, role_of
from softroot.proximity._long import Codes, plain_name

# Words that differ in every row and never recur are told from piles sooner than numbers are.
_ROWS_FOR_WORDS = 3

_is_blank = np.vectorize(is_blank, otypes=[bool])


class Grid(NamedTuple):
    """Each pile's label, with the names of the rows and of the columns if they have any."""

    cells: NDArray[np.object_]
    rows: Any
    columns: Any

    def without_empty_lines(self, rows: Names | None, columns: Names | None) -> "Grid":
        """Drop the rows and columns in which nothing was sorted, unless the user lists them."""
        filled = ~_is_blank(self.cells)
        kept_rows, row_labels = _kept(filled.any(axis=1), self.rows, rows)
        kept_columns, column_labels = _kept(filled.any(axis=0), self.columns, columns)
        return Grid(self.cells[kept_rows][:, kept_columns], row_labels, column_labels)


def _kept(filled: NDArray[np.bool_], names: Any, listed: Names | None) -> tuple[Any, Any]:
    if names is None:
        if filled.all() or (listed is not None and len(listed) == len(filled)):
            return slice(None), None
        # What is left keeps its number as a name, so that results still point into the input.
        return filled, None if listed else tuple(np.flatnonzero(filled).tolist())
    wanted = set(map(str, listed or ()))
    kept = filled | np.array([str(name) in wanted for name in names], dtype=bool)
    return kept, tuple(compress(names, kept))


def read_grid(
    table: Any, objects_in: str | None, subjects: Names | None, objects: Names | None
) -> Grid:
    """Read a grid, and return it with the subjects in rows."""
    labels = row_names(table) if is_frame(table) else None
    corner = getattr(getattr(table, "index", None), "name", None)
    if isinstance(table, Mapping):
        labels, table = list(table), list(table.values())
    elif hasattr(table, "to_pandas") and hasattr(table, "dims"):  # xarray
        return read_grid(table.to_pandas(), objects_in, subjects, objects)
    columns = {key: cells_of(column) for key, column in columns_of(table, "sortings").items()}
    all_keys = list(columns)
    has_headers = all_keys != list(range(len(columns)))
    if objects_in is None:
        objects_in = "rows" if _has_objects_in_rows(columns, corner, objects) else "columns"
    row_role, column_role = ("subject", "object")[:: 1 if objects_in == "columns" else -1]
    listed_rows, listed_columns = (subjects, objects)[:: 1 if objects_in == "columns" else -1]

    if has_headers or listed_columns is None or len(listed_columns) != len(columns):
        data = set(map(str, listed_columns or ())) if has_headers else set()
        found = _naming_columns(columns, data, row_role, column_role, labels is not None)
        naming = {key: columns.pop(key) for key in found}
        labels = _best_names(naming, labels, row_role)
    if len(columns) < 1 + (objects_in == "columns"):
        raise ValueError(
            f"sortings must hold at least 2 objects, but its columns are {some(all_keys)}. If it "
            "came from a file, check the separator."
        )
    n_rows = len(next(iter(columns.values())))
    cells = np.empty((n_rows, len(columns)), object)
    for k, column in enumerate(columns.values()):
        cells[:, k] = np.fromiter(column, object, n_rows)
    headers = list(map(plain_name, columns)) if has_headers else None
    labels = labels and list(map(plain_name, labels))
    cells, labels, headers = Grid(cells, labels, headers).without_empty_lines(
        listed_rows, listed_columns
    )
    if labels and (blanks := list(filter(is_blank, labels))):
        raise ValueError(f"Each row of sortings must name its {row_role}, got {blanks[0]!r}.")
    if headers and (unnamed := list(filter(is_unnamed, headers))):
        raise ValueError(
            f"Each column of sortings must name its {column_role}, got {unnamed[0]!r}. If it came "
            "from a file, skip any lines above the header."
        )
    rows = as_names(labels, f"{row_role}s") if labels else None
    heads = as_names(headers, f"{column_role}s") if headers else None
    grid = Grid(cells, rows, heads) if objects_in == "columns" else Grid(cells.T, heads, rows)
    return _without_annotations(grid, subjects, objects)


def _without_annotations(grid: Grid, subjects: Names | None, objects: Names | None) -> Grid:
    """Drop totals and remarks, and refuse other columns that seem to describe the subjects.

    No subject is called "Comments", but a card may be. It is one if anyone gave it company.
    """
    cells, people, names = grid
    if people:
        is_person = np.array([not is_annotation(name) for name in people])
        kept, people = _kept(is_person, people, subjects)
        cells = cells[kept]
    if names:
        piles = pile_codes(cells)
        lone = np.asarray(~has_company(piles).any(axis=0))
        kept, names = _kept(~(lone & list(map(is_annotation, names))), names, objects)
        cells, piles, lone = cells[:, kept], piles[:, kept], lone[kept]
        # Where no object has company the fault is the layout's, and is reported as that.
        for i in np.flatnonzero(lone & ~lone.all() & (len(cells) >= ROWS_TO_TELL)):
            labels = np.setdiff1d(piles[:, i], [-1])
            # A card that everyone set apart has one label throughout, or those of other piles.
            is_foreign = not np.isin(labels, piles[:, ~lone]).any()
            if len(labels) > 1 and is_foreign and absent([names[i]], objects or ()):
                raise ValueError(
                    f"{names[i]!r} of sortings seems to describe the subjects, since its labels "
                    "are those of no other object's piles. Drop it; if it is an object, say so by "
                    "listing the objects in objects=..."
                )
    if cells.shape == grid.cells.shape:
        return grid
    return Grid(cells, people, names).without_empty_lines(subjects, objects)


def pile_codes(cells: NDArray[np.object_]) -> Codes:
    """Code the labels by their meaning. A blank is -1."""
    labels, (codes,) = encode(cells.ravel())
    meanings = np.append(encode(list(map(label_key, labels)))[1][0], -1)
    return meanings[codes].reshape(cells.shape)


def has_company(piles: Codes) -> NDArray[np.bool_]:
    """Tell for each subject and object whether another object is in its pile."""
    own = piles + (piles.max(initial=0) + 2) * np.arange(len(piles))[:, None]
    _, places, sizes = np.unique(own.ravel(), return_inverse=True, return_counts=True)
    return (sizes[places].reshape(piles.shape) > 1) & (piles >= 0)


def _has_objects_in_rows(columns: dict[Any, list[Any]], corner: Any, objects: Names | None) -> bool:
    """Whether the first header calls the rows objects, or most headers number subjects."""
    first = corner or next(iter(columns), None)
    if role_of(first) == "object" and (corner or _differs(columns[first])):
        return first not in (objects or ())
    judges = [key for key in columns if numbers_a_subject(key) and key not in (objects or ())]
    return len(judges) > len(columns) / 2


def _differs(cells: Sequence[Any]) -> bool:
    """Whether a column has labels, and none of them twice."""
    keys = [label_key(cell) for cell in cells if not is_blank(cell)]
    return 0 < len(keys) == len(set(keys))


def _naming_columns(
    columns: dict[Any, list[Any]], data: set[str], row_role: str, column_role: str, indexed: bool
) -> list[Any]:
    """Find the columns that name or number the rows. Those in ``data`` are known to hold piles.

    Such a column differs in every row. Its header says what it is, or else it leads the table with
    labels that are no piles. Doubtful ones are refused.
    """
    found: list[Any] = []
    differing = [key for key, cells in columns.items() if _differs(cells)]
    # Where subjects name their own piles, every column differs in every row.
    stands_out = len(differing) < len(columns) / 2
    for place, (key, cells) in enumerate(columns.items()):
        filled = [cell for cell in cells if not is_blank(cell)]
        leads = place == len(found)
        if str(plain_name(key)) in data or not filled:
            continue
        if folded(key) == row_role or (leads and role_of(key) == row_role):
            found.append(key)
            continue
        if key not in differing:
            continue
        alone = _share_alone(columns, key, found)
        is_long = len(filled) >= ROWS_TO_TELL
        is_text = all(isinstance(label_key(cell), str) for cell in filled)
        may_be_names = is_text and len(filled) >= _ROWS_FOR_WORDS and not (found or indexed)
        by_header = (is_unnamed(key) or names_rows(key)) and (leads or alone == 1)
        by_labels = leads and alone == 1 and (is_long or may_be_names)
        by_counting = leads and is_long and stands_out and counts_rows(filled)
        if by_header or by_labels or by_counting:
            found.append(key)
        elif is_long and not is_annotation(key) and (alone == 1 or (alone > 0.5 and stands_out)):
            raise ValueError(
                f"Column {key!r} of sortings seems to name the {row_role}s, since it differs in "
                f"every row. Call it {row_role!r} or drop it; if it holds piles, say so by "
                f"listing the {column_role}s in {column_role}s=..."
            )
    return found


def _share_alone(columns: dict[Any, list[Any]], key: Any, ignored: list[Any]) -> float:
    """Find the share of a column's labels that no other cell of their row has."""
    others = [cells for other, cells in columns.items() if other != key and other not in ignored]
    rows = zip(columns[key], *others, strict=True)
    alone = [label_key(own) not in map(label_key, rest) for own, *rest in rows if not is_blank(own)]
    return float(np.mean(alone))


def _best_names(naming: dict[Any, list[Any]], index: Any, role: str) -> Any:
    """Choose the rows' names: a column with their role as header, then words, then numbers."""

    def rank(key: Any) -> tuple[bool, bool, bool]:
        return _differs(naming[key]), role_of(key) == role, not counts_rows(naming[key])

    best = max(naming, key=rank, default=None)
    if best is None or (index is not None and not any(rank(best)[1:]) and not counts_rows(index)):
        return index
    if is_unnamed(best) and counts_rows(naming[best]):
        return None  # A saved RangeIndex.
    return naming[best]
