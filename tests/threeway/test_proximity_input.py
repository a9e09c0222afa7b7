import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from proximity_data import ratings, real
from scipy.spatial.distance import squareform

from softroot import RootClus
from softroot.proximity import from_condensed, from_matrices, from_pairs, from_sortings

NAMES = list("abcde")
S = ratings(3, 5, 0)
S.flags.writeable = False
PAIRS = ~np.eye(5, dtype=bool)
LONG = pd.DataFrame(
    [(f"s{h}", NAMES[i], NAMES[k], S[h, i, k]) for h, i, k in np.ndindex(S.shape) if i <= k],
    columns=["who", "left", "right", "rating"],
)


def frame(matrix, rows=NAMES, columns=NAMES):
    return pd.DataFrame(matrix, NAMES, NAMES).loc[list(rows), list(columns)]


def triangle_in_own_order(matrix, order):
    return pd.DataFrame(np.tril(frame(matrix, order, order)), list(order), list(order))


@pytest.mark.parametrize(
    "form",
    [
        S.tolist(),
        list(S),
        np.asfortranarray(S),
        S.astype(object),
        np.triu(S),
        np.where(np.tri(5), S, np.nan),
        [frame(S[0]), frame(S[1], "edcba", "badce"), frame(S[2], "cabed", "cabed")],
        [frame(S[0]), triangle_in_own_order(S[1], "cabed"), frame(S[2]).reset_index()],
        {h: pl.DataFrame(S[h], NAMES).insert_column(0, pl.Series("", NAMES)) for h in range(3)},
        [pl.DataFrame(matrix, NAMES) for matrix in S],
        xr.DataArray(S, {"subject": list("xyz"), "a": NAMES, "b": NAMES}),
    ],
    ids=lambda form: type(form).__name__,
)
def test_every_form_gives_the_same_matrices(form):
    assert_array_equal(from_matrices(form), S)


def test_a_clean_array_is_not_copied_and_no_input_is_changed():
    assert from_matrices(S).values is S
    triangle = np.triu(S)
    frames = [frame(matrix) for matrix in triangle]
    for form in triangle, triangle[0], frames, list(triangle), from_matrices(S):
        from_matrices(form, scale="range")
    assert_array_equal(triangle, np.triu(S))
    assert_array_equal(frames, triangle)


def test_masked_and_nullable_cells_are_missing():
    hidden = S > 1.4
    expected = np.where(hidden, np.nan, S)
    masked = np.ma.array(np.where(hidden, -9999, S), mask=hidden)
    for form in masked, list(masked), [frame(matrix).astype("Float64") for matrix in expected]:
        assert_array_equal(from_matrices(form), expected)


def test_listing_the_objects_lets_a_subject_lack_some():
    frames = {"ann": frame(S[0]), "bo": frame(S[1], "abcd", "abcd")}
    with pytest.raises(ValueError, match=r"labels do not match: 'e'.*'bo'.*objects="):
        from_matrices(frames)
    data = from_matrices(frames, objects=NAMES)
    assert (data.subjects, data.objects) == (("ann", "bo"), tuple(NAMES))
    assert np.isnan(data.values[1, 4]).all()
    assert_array_equal(data.values[1, :4, :4], S[1, :4, :4])


def test_asymmetry_is_refused_unless_symmetrised():
    skewed = S.copy()
    skewed[1, 0, 2] += 1
    with pytest.raises(ValueError, match=r"subject 1 is asymmetric: \('a', 'c'\).*symmetrize=True"):
        from_matrices(skewed, objects=NAMES)
    assert_allclose(from_matrices(skewed, symmetrize=True), (skewed + skewed.swapaxes(1, 2)) / 2)
    with pytest.raises(ValueError, match="asymmetric"):
        real("morse")


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (np.moveaxis(S, 0, -1), "last axis.*moveaxis"),
        (np.moveaxis(ratings(5, 5, 0), 0, -1), "last axis.*moveaxis"),
        (LONG, "from_pairs"),
        (np.ones((3, 10)), "from_condensed"),
        ([S[0], S[1, :4, :4]], "cannot be aligned"),
        ([frame(S[0]), S[1]], "cannot be aligned"),
        ([frame(S[0], "aacde")], "must be distinct"),
        ("ratings.csv", "real numbers"),
        (S + 1j, "real numbers"),
        ({}, "at least one subject"),
    ],
)
def test_ambiguous_input_names_the_cause(form, message):
    with pytest.raises(ValueError, match=message):
        from_matrices(form)


def test_condensed_vectors():
    vectors = {f"s{h}": squareform(S[h], checks=False) for h in range(3)}
    data = from_condensed(vectors, objects=NAMES)
    assert data.subjects == ("s0", "s1", "s2")
    assert_array_equal(data.values[:, PAIRS], S[:, PAIRS])
    with pytest.raises(ValueError, match=r"got shape \(1, 7\)"):
        from_condensed(np.ones(7))


def test_long_tables():
    for table in LONG, pl.from_pandas(LONG), LONG.to_dict("list"), LONG.to_numpy().tolist():
        assert_array_equal(from_pairs(table), S)
    mixed = pd.concat([LONG, LONG.rename(columns={"left": "right", "right": "left"}), LONG])
    assert_array_equal(from_pairs(mixed.iloc[:, ::-1], LONG.columns, objects=NAMES), S)
    assert np.isnan(from_pairs(LONG.drop(1)).values).sum() == 2


def test_conflicting_pairs():
    with pytest.raises(
        ValueError, match=r"'s0' has conflicting duplicates of the pair \('a', 'b'\)"
    ):
        from_pairs(pd.concat([LONG, LONG.iloc[[1]].assign(rating=9)]))
    both_orders = [("a", "b", 1), ("b", "a", 3), ("a", "c", 5)]
    with pytest.raises(ValueError, match="symmetrize=True"):
        from_pairs(both_orders)
    assert from_pairs(both_orders, symmetrize=True).values[0, 0, 1] == 2


@pytest.mark.parametrize("blank", [None, np.nan, "", " ", pd.NA])
def test_sortings(blank):
    table = pd.DataFrame({"subject": ["ann", "bo"], "a": "x", "b": ["x", blank], "c": ["y", "x"]})
    data = from_sortings(table)
    assert (data.subjects, data.objects) == (("ann", "bo"), ("a", "b", "c"))
    assert_array_equal(data.values[:, 0], [[1, 1, 0], [1, np.nan, 1]])
    assert RootClus(random_state=0).fit(data).result_.proximity == "similarity"
    with pytest.raises(ValueError, match="leave proximity out"):
        RootClus(proximity="dissimilarity").fit(data)


def test_scaling_each_subject():
    ratings = S * np.array([1, 50, 0])[:, None, None] + 3
    standard = from_matrices(ratings, scale="standard").values[:, PAIRS]
    assert_allclose(standard.mean(axis=1), 0, atol=1e-12)
    assert_allclose(standard.std(axis=1), [1, 1, 0])
    assert_allclose(from_matrices(ratings, scale="range").values[:, PAIRS].max(axis=1), [1, 1, 0])


def test_a_table_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="GB"):
        from_pairs([(n, n, n + 1, 1.0) for n in range(30_000)])


def test_columns_in_another_order_are_noticed():
    table = LONG[["left", "right", "who", "rating"]]
    with pytest.raises(ValueError, match="columns="):
        from_pairs(table)
    assert_array_equal(from_pairs(table, LONG.columns), S)


SQUARE = frame(S[0])
BELOW = np.tri(5, k=-1, dtype=bool)


@pytest.mark.parametrize(
    "table",
    [
        SQUARE.where(BELOW).iloc[1:, :-1],
        SQUARE.where(BELOW, 0).iloc[1:, :-1],
        SQUARE.where(BELOW.T).iloc[:-1, 1:],
        SQUARE.reset_index().iloc[[2, 0, 1, 4, 3]],
        SQUARE.iloc[[1, 2, 3, 4, 0]],
    ],
)
def test_cropped_triangles_and_shuffled_rows_are_read_by_label(table):
    data = from_matrices(table)
    assert data.objects == tuple(NAMES)
    assert_array_equal(data.values[0].T[BELOW], SQUARE.to_numpy()[BELOW])


def test_grouped_correlations_and_generators_give_one_subject_each():
    table = pd.DataFrame(np.random.default_rng(0).random((12, 5)), columns=NAMES)
    groups = table.groupby(np.repeat(["x", "y"], 6))
    data = from_matrices(groups.corr())
    assert (data.subjects, data.objects) == (("x", "y"), tuple(NAMES))
    assert_allclose(data.values, from_matrices(rows.corr() for _, rows in groups).values)


def test_the_subject_column_of_sortings_is_never_an_object():
    piles = pd.DataFrame(np.random.default_rng(0).integers(3, size=(8, 5)), columns=NAMES)
    piles.insert(0, "subject", range(1, 9))
    data = from_sortings(piles.iloc[[0, 3, 4]])  # The index no longer counts the rows.
    assert (data.subjects, data.objects) == ((1, 4, 5), tuple(NAMES))
    assert from_sortings(piles.rename(columns={"subject": "id"})).subjects == tuple(range(1, 9))
    assert from_sortings(piles.to_numpy(), objects=range(6)).shape == (8, 6, 6)


def test_a_long_table_may_be_indexed_but_not_misspelt():
    rows = [("x", "cat", "dog", 1), ("x", "dog", "owl", 2), ("y", "cat", "dog", 3)]
    table = pd.DataFrame(rows, columns=["who", "a", "b", "value"])
    for indexed in table.set_index("who"), table.set_index(["who", "a", "b"])["value"]:
        assert_array_equal(from_pairs(indexed).values, from_pairs(rows).values)
    with pytest.raises(ValueError, match="'cat' and 'Cat' seem to be one object"):
        from_pairs([*rows, ("y", "Cat ", "owl", 4)])
    assert "Cat" in from_pairs([*rows, ("y", "Cat", "cat", 4)]).objects
