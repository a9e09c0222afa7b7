"""A cell means the same whichever library or dtype holds it, and dirty text is pointed out."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import softroot as sr

GROUPS = np.arange(90) % 3
TABLE = pd.DataFrame(
    {
        "spend": np.random.default_rng(0).normal(10 * GROUPS, 3).round(),
        "town": np.take(["Ely", "Rye", "Wells"], GROUPS),
        "code": np.take(["00501", "10001", "94103"], GROUPS),
        "size": pd.Categorical.from_codes(GROUPS, list("SML"), ordered=True),
        "member": GROUPS == 1,
    }
)


def model(metric="mixed"):
    return sr.FuzzyCMeans(3, metric=metric, random_state=0)


FITTED = model().fit(TABLE)


def test_arrow_decimals_are_numbers_and_dictionaries_keep_their_order():
    pa = pytest.importorskip("pyarrow")
    frame = pa.Table.from_pandas(TABLE).to_pandas(types_mapper=pd.ArrowDtype)
    frame = frame.astype({"spend": pd.ArrowDtype(pa.decimal128(9, 2))})
    assert_array_equal(model().fit(frame).memberships_, FITTED.memberships_)
    numbers = [model("euclidean").fit(X[["spend"]]).memberships_ for X in (frame, TABLE)]
    assert_array_equal(*numbers)


def test_a_missing_object_is_a_missing_number():
    gappy = TABLE[["spend"]].mask(TABLE.spend > 22)
    objects = gappy.astype("Float64").astype(object)
    assert_array_equal(*(model("euclidean").fit(X).labels_ for X in (objects, gappy)))
    assert objects.spend.dtype == object


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_dates_do_not_pass_for_numbers(library):
    row = TABLE[:1].to_dict("list") | {"spend": np.array(["2020-01-01"], "M8[us]")}
    with pytest.raises(ValueError, match="'spend' of X held numbers"):
        FITTED.predict(library(row))


@pytest.mark.parametrize("dtypes", [{"code": int}, {"code": float}, {"member": str}])
def test_a_label_that_changed_its_type_is_recognised(dtypes):
    assert_array_equal(FITTED.predict_proba(TABLE.astype(dtypes)), FITTED.predict_proba(TABLE))


def test_other_spellings_are_pointed_out():
    dirty = TABLE.assign(town=TABLE.town.mask(TABLE.index == 0, "ely "))
    with pytest.warns(UserWarning, match="both 'Ely' and 'ely '"):
        model().fit(dirty)
    with pytest.warns(UserWarning, match="'ely ', which counts as missing"):
        found = FITTED.predict_proba(dirty)
    assert_array_equal(found[:1], FITTED.predict_proba(TABLE[:1].assign(town=None)))
    model().fit(dirty.astype({"town": "category"}))


def test_numbers_read_as_text_are_pointed_out():
    text = TABLE.spend.astype(int).astype(str)
    model().fit(TABLE.assign(spend=text))
    for dirty in (text + ".5", text.mask(TABLE.index == 0, "?")):
        with pytest.warns(UserWarning, match="'spend' of X holds numbers as text"):
            model().fit(TABLE.assign(spend=dirty))


def test_partitions_must_agree_on_an_order():
    def lazy(*orders):
        parts = [TABLE.assign(size=TABLE["size"].cat.set_categories(list(x))) for x in orders]
        meta = dd.utils.clear_known_categories(TABLE[:0])
        return dd.from_map(lambda i: parts[i], range(2), meta=meta, enforce_metadata=False)

    assert model().fit(lazy("SL", "SML")).result_.categories[3] == tuple("SML")
    with pytest.raises(ValueError, match=r"'size' .* one order"):
        model().fit(lazy("SLM", "SML"))


def test_a_column_may_be_named_nan_or_by_a_date():
    frame = TABLE.set_axis([1, 2, 3, 4, np.nan], axis=1)
    assert_allclose(model().fit(frame).predict_proba(frame.copy()), FITTED.memberships_)
    summary = model().fit(TABLE[["spend"]].set_axis(pd.to_datetime(["2020-03"]), axis=1)).result_
    assert "2020-03-01" in str(summary)
    assert "00:00" not in str(summary)
