"""A fuzzy result's summary, frames and thresholds."""

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning

import softroot
from softroot import FuzzyCMeans

IRIS = load_iris(as_frame=True).data.rename(index="flower {}".format)


def words(result, **options):
    return " ".join(result.summary(**options).split())


def test_the_summary_gives_sizes_centres_fuzziness_and_the_stop():
    text = words(FuzzyCMeans(3, random_state=0).fit(IRIS).result_)
    for part in (
        "1 60 40.0%",
        "petal length (cm) 1.48 4.36 5.65",
        "coefficient 0.783",
        "Converged",
    ):
        assert part in text
    with pytest.warns(ConvergenceWarning):
        assert "Not converged" in words(FuzzyCMeans(3, max_iter=1).fit(IRIS).result_)
    assert "flower 7" in words(softroot.FuzzyCMedoids(3, random_state=0).fit(IRIS).result_)


def test_the_summary_counts_the_unassigned_and_resolves_offsets():
    X = np.r_[IRIS, np.full((2, 4), 50), np.full((1, 4), np.nan)] + 1e9
    text = words(FuzzyCMeans(3, noise=5.0, random_state=0).fit(X).result_, max_features=1)
    assert "2 noise, 1 without data" in text
    assert "x2 1000000001.48" in text
    assert "x0" not in text


def test_a_threshold_leaves_unsure_points_unassigned():
    result = FuzzyCMeans(3, random_state=0).fit(IRIS).result_
    sure = result.memberships.max(axis=1) >= 0.7
    assert 0 < sure.sum() < 150
    assert_equal(result.defuzzify(0.7), np.where(sure, result.labels, -1))
    frame = result.to_frame(0.7)
    assert frame.index.equals(IRIS.index)
    assert_equal(frame.to_numpy(), np.c_[result.defuzzify(0.7), result.memberships])
    assert result.centers_frame().columns.equals(IRIS.columns)
    with pytest.raises(ValueError, match="threshold"):
        result.defuzzify(70)
    with pytest.raises(ValueError, match="store_memberships"):
        FuzzyCMeans(store_memberships=False).fit(IRIS).result_.defuzzify(0.7)


def test_an_image_is_tabulated_by_position():
    image = np.tri(6, 9, -1) + np.linspace(0, 0.1, 9)
    result = softroot.SpatialFuzzyCMeans(random_state=0).fit(image, mask=image > 0).result_
    assert_equal(result.to_frame()["label"].unstack().to_numpy(), result.labels)
    assert "Unassigned: 1 without data" in words(result)
    assert result.defuzzify(0.9).shape == image.shape


def test_a_lazy_result_is_read_block_by_block_and_only_when_asked():
    X = IRIS.to_numpy()
    lazy = FuzzyCMeans(3, random_state=0).fit(da.from_array(X, (40, 4))).result_
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        assert "Centres" in repr(lazy)
        frame = lazy.to_frame(0.7)
    assert "1 60 40.0%" in words(lazy)
    assert_equal(frame.compute()["label"].to_numpy(), lazy.defuzzify(0.7).compute())


def test_names_stay_text_in_html():
    model = FuzzyCMeans().fit(pd.DataFrame(IRIS.to_numpy()[:, :2], columns=["<b>x</b>", "y"]))
    for shown in (model, model.result_.centers_frame()):
        assert "<b>x" not in shown._repr_html_()
    assert "<b>x</b>" in repr(model.result_)
    assert not hasattr(model.result_, "_repr_html_")
