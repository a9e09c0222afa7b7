"""A fuzzy result's summary, frames and thresholds."""

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy import sparse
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


def test_features_are_ranked_on_comparable_scales():
    rng, groups = np.random.default_rng(0), np.arange(900) % 3
    frame = pd.DataFrame(
        {
            "income": rng.normal(5e4 + 3e3 * (groups == 0), 3e3),
            "visits": rng.normal(10 * (groups == 1), 1),
            "returns": rng.normal(-0.1 * (groups == 2), 0.01),
        }
    )
    result = FuzzyCMeans(3, metric="seuclidean", init=frame[:3]).fit(frame).result_
    top = result.centers_frame(top=1)
    assert top.index[1:].tolist() == [(1, "visits"), (2, "returns")]
    row = top.loc[2, "returns"]
    assert row["difference"] == pytest.approx(
        (row["value"] - row["others"]) / frame.returns.std(), 0.01
    )
    assert f"2 returns {row['value']:.4f} ({row['others']:.4f})" in words(result)

    # Here the fit follows the income alone, and only a sample has measured the other columns.
    plain = FuzzyCMeans(2, random_state=0).fit(frame).result_
    assert_allclose(plain.feature_spreads, frame.std(), rtol=0.1)
    assert plain.centers_frame(top=3).loc[1].index[0] == "income"


def test_many_clusters_and_terms_make_a_short_summary():
    k, d = 77, 50_000
    topics = np.arange(4 * k) % k
    X = sparse.csr_array((np.ones(4 * k), (np.arange(4 * k), 600 * topics)), (4 * k, d))
    result = FuzzyCMeans(k, metric="cosine", m=1, init=X[:k].toarray()).fit(X).result_
    terms = [f"term{f}" for f in range(d)]
    lines = result.summary(feature_names=terms).splitlines()
    assert len(lines) < k + 10
    assert max(map(len, lines)) <= 100
    assert "76 4 high: term45600" in words(result, feature_names=terms)
    assert "and 72 more" in words(result, max_clusters=5)
    assert len(result.centers_frame(top=5, feature_names=terms)) == k
    with pytest.raises(ValueError, match="a name for each of the 50000 columns, got 2"):
        result.summary(feature_names=["a", "b"])


@pytest.mark.parametrize("lazy", [False, True])
def test_each_row_has_its_best_clusters(lazy):
    X = np.r_[IRIS, np.full((1, 4), np.nan)]
    result = FuzzyCMeans(3, random_state=0).fit(da.from_array(X, (40, 4)) if lazy else X).result_
    clusters, best, u = dask.compute(*result.top_clusters(2, threshold=0.3), result.memberships)
    assert_equal(best, np.sort(u)[:, :0:-1])
    assert_equal(clusters, np.where(best >= 0.3, np.argsort(-u)[:, :2], -1))
    assert 0 < (clusters[:, 1] >= 0).sum() < 50
    with pytest.raises(ValueError, match="from 1 to n_clusters=3, got 4"):
        result.top_clusters(4)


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
