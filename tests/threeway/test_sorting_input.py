"""Sortings and pair tables as tools and spreadsheets export them."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from softroot.proximity import from_condensed, from_matrices, from_pairs, from_sortings

CARDS, PEOPLE = ("cat", "dog", "owl", "eagle"), ("p1", "p2", "p3", "p4", "p5", "p6")
PILES = np.array([list(row) for row in ["aabb", "abbb", "ccdd", "abab", "eeef", "aabb"]])
TOGETHER = PILES[:, :, None] == PILES[:, None]
GRID = pd.DataFrame(PILES, PEOPLE, CARDS)
LONG = GRID.stack().rename_axis(["participant", "card"]).reset_index(name="category")
PAIRS = pd.DataFrame(
    [(h, CARDS[i], CARDS[k], i + k + h) for h in (1, 2) for i in range(4) for k in range(i)],
    columns=["rater", "left", "right", "rating"],
)


def read(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def padded(frame, **options):
    """The frame's file, read again with an empty column and an empty row."""
    lines = [line + "," for line in frame.to_csv(**options).splitlines()]
    lines.insert(3, "," * lines[0].count(","))
    return "\n".join(lines)


def assert_is_the_grid(data):
    assert (data.subjects, data.objects) == (PEOPLE, CARDS)
    assert_array_equal(data.values, TOGETHER)
    assert_array_equal(data.piles, PILES)


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        pl.from_pandas(LONG),
        LONG.to_dict("list"),
        LONG.to_dict("records"),
        LONG.set_index(["participant", "card"]),
        pd.concat([LONG, LONG[:2]]).iloc[:, ::-1],
        LONG.set_axis(["Participant ID", "card label", "categoryName"], axis=1).assign(
            card_index=np.tile(range(4), 6), complete="yes"
        ),
        read(padded(LONG)),
        GRID,
        read(padded(GRID)),
        read(padded(GRID), index_col=0),
        pl.read_csv(padded(GRID).encode()),
        read(GRID.reset_index(names="Teilnehmer").to_csv()),
        GRID.reset_index(names="name").iloc[:, [1, 2, 3, 4, 0]],
        GRID.assign(nr=range(1, 7)).iloc[:, [4, 0, 1, 2, 3]],
        GRID.T.rename_axis("product"),
        GRID.T.reset_index(names="Sample"),
        {name: row[::-1] if h else row for h, (name, row) in enumerate(GRID.iterrows())},
        GRID.to_dict("index"),
        GRID.assign(Remarks=["late", None, None, "tired", None, None]),
        GRID.assign(comment=list("uvwxyz")),
        pd.concat([GRID, GRID.count().to_frame("Total").T]),
        GRID.T.rename_axis("product").assign(Notes=["flat", None, "flat", None]),
    ],
    ids=lambda table: type(table).__name__,
)
def test_every_export_gives_the_same_sorting(table):
    assert_is_the_grid(from_sortings(table))


def test_objects_may_be_in_rows():
    for table in GRID.T, read(padded(GRID.T)), GRID.T.to_dict("index"):
        assert_is_the_grid(from_sortings(table, objects_in="rows"))
    assert_is_the_grid(from_sortings(PILES.T, objects_in="rows", subjects=PEOPLE, objects=CARDS))


def test_a_long_table_with_unknown_headers_asks_for_its_columns():
    table = LONG.set_axis(["wer", "was", "wo"], axis=1)
    for unknown in table, table.to_numpy(), table.assign(x=1, y=2):
        with pytest.raises(ValueError, match="columns="):
            from_sortings(unknown)
    assert_is_the_grid(from_sortings(table, ["wer", "was", "wo"]))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (pd.concat([LONG, LONG[:1].assign(category="z")]), {}, "'p1' has 'cat' in two piles"),
        (pd.concat([LONG, LONG[:1].assign(participant="P1")]), {}, "seem to be one subject"),
        (pd.concat([LONG, LONG[:1].assign(card=None)]), {}, "lacks a subject or an object"),
        (LONG, {"columns": ["card", "category"]}, "columns must name"),
        (GRID, {"objects_in": "cells"}, "objects_in must be"),
        (GRID.assign(email=[f"{name}@x" for name in PEOPLE]), {}, "'email' .* seems to name"),
        (read(GRID.to_csv(sep=";")), {}, "check the separator"),
        (read("Title,,,,\n" + GRID.to_csv(index_label="who")), {}, "lines above the header"),
        (pd.concat([LONG, LONG[:1].assign(card="cat.")]), {}, "seem to be one object"),
        (GRID.assign(age=[23, 31, 23, 40, 52, 31]), {}, "'age' .* seems to describe"),
        (GRID.assign(sex=list("mwwmmw")).T, {"objects_in": "rows"}, "'sex' .* seems to describe"),
        (LONG.groupby(["participant", "category"]).agg(", ".join), {}, "lists a whole pile"),
        (GRID[["cat"]], {}, "at least 2 objects"),
    ],
)
def test_doubtful_sortings_are_refused(table, options, message):
    with pytest.raises(ValueError, match=message):
        from_sortings(table, **options)


def test_numbered_judges_are_subjects():
    table = GRID.T.set_axis([f"Judge {h}" for h in range(6)], axis=1).reset_index(names="wine")
    assert from_sortings(table).objects == CARDS
    assert_array_equal(from_sortings(table), TOGETHER)


def test_a_card_may_be_lonely_or_be_called_comments():
    for extra in {"bat": [None, *"zzzzz"]}, {"bat": list("ccaccc")}, {"Comments": GRID["cat"]}:
        assert from_sortings(GRID.assign(**extra)).objects == (*CARDS, *extra)
    for name in "age", "Notes":
        listed = from_sortings(GRID.assign(**{name: list("xyxyxy")}), objects=[*CARDS, name])
        assert not np.isnan(listed.values).any()


@pytest.mark.parametrize("label", [None, "Unnamed category"])
def test_piles_without_names_of_their_own_go_by_number(label):
    table = LONG.assign(category_id=LONG["category"].map(ord))
    table.loc[table["participant"] == "p2", "category"] = label
    data = from_sortings(table)
    assert_array_equal(data, TOGETHER)
    assert_array_equal(data.piles[2:], PILES[2:])


def test_a_label_means_the_same_in_any_type_case_or_spacing():
    data = from_sortings([[1, "1", " 1.0", 1.0, "2"], ["Pets", "pets ", "PETS", "pets", "pet"]])
    assert_array_equal(data.values[:, 0], [[1, 1, 1, 1, 0]] * 2)
    assert data.piles[1].tolist() == ["Pets"] * 4 + ["pet"]


def test_ordinary_piles_are_never_taken_for_names_or_a_long_table():
    rng = np.random.default_rng(0)
    for _ in range(200):
        shape = rng.integers([2, 4], [40, 12])
        piles = pd.DataFrame(rng.integers(rng.integers(2, 5), size=shape)).add_prefix("card ")
        assert from_sortings(piles).shape[:2] == tuple(shape)


def test_piles_may_be_numbered_through_the_whole_study():
    piles = np.unique(PILES, return_inverse=True)[1].reshape(6, 4) + 10 * np.arange(6)[:, None]
    assert_array_equal(from_sortings(pd.DataFrame(piles, columns=CARDS)).values, TOGETHER)


def test_unnamed_empty_lines_leave_the_others_their_numbers():
    data = from_sortings([[1, None, 1, 2], [None] * 4, [1, None, 2, 2]])
    assert (data.subjects, data.objects) == ((0, 2), (0, 2, 3))


def test_pair_tables_shed_row_numbers_and_padding():
    for table in PAIRS, PAIRS[:6].drop(columns="rater"):
        expected, found = from_pairs(table), from_pairs(read(padded(table)))
        assert (found.subjects, found.objects) == (expected.subjects, expected.objects)
        assert_array_equal(found, expected)
    assert from_pairs([("p", "a", "b", 1), ("p ", "b ", "c", 2)]).shape == (1, 3, 3)


def test_matrices_shed_padding():
    square = pd.DataFrame(TOGETHER[0] * 1.0, CARDS, CARDS)
    for table in read(padded(square)), read(padded(square), index_col=0):
        assert from_matrices(table).objects == CARDS
        assert_array_equal(from_matrices(table).values, TOGETHER[:1])


@pytest.mark.parametrize(
    ("build", "source"),
    [
        (from_sortings, GRID),
        (from_sortings, LONG),
        (from_pairs, PAIRS),
        (from_matrices, from_sortings(GRID)),
        (from_matrices, {h: pd.DataFrame(TOGETHER[h], CARDS, CARDS) for h in range(3)}),
        (from_condensed, {"x": [1, 2, 3], "y": [4, 5, 6]}),
    ],
)
def test_listed_names_reorder_and_never_rename(build, source):
    data = build(source)
    turned = build(source, subjects=data.subjects[::-1])
    assert turned.subjects == data.subjects[::-1]
    assert_array_equal(turned, data.values[::-1])
    with pytest.raises(ValueError, match="labels do not match"):
        build(source, subjects=[f"new {name}" for name in data.subjects])
    if data.objects:
        turned = build(source, objects=data.objects[::-1])
        assert_array_equal(turned, data.values[:, ::-1, ::-1])
        assert data.piles is None or (turned.piles == data.piles[:, ::-1]).all()
        with pytest.raises(ValueError, match="labels do not match"):
            build(source, objects="wxyz")
