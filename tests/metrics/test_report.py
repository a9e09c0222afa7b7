"""A report measures in the model's own geometry."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import davies_bouldin_score
from sklearn.metrics.pairwise import rbf_kernel

import softroot
from reference import validity as twin
from softroot import FuzzyCMeans, KernelFuzzyCMeans, RelationalFuzzyCMeans, metrics

X, Y = load_iris(return_X_y=True)
TIGHT = {"n_clusters": 3, "m": 1.6, "tol": 1e-9, "random_state": 0}


def report_of(model, data, **kwargs):
    return metrics.report(model.fit(data, **kwargs), data, **kwargs)


def assert_same(found, expected, names=None, rtol=1e-5):
    for name in names or expected:
        assert_allclose(found[name], expected[name], rtol=rtol, err_msg=name)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis", "cosine", "manhattan"])
def test_points_are_compared_by_the_models_metric(metric):
    model = FuzzyCMeans(metric=metric, **TIGHT)
    found = report_of(model, X)
    distances = cdist(X, X, {"manhattan": "cityblock"}.get(metric, metric))
    assert_allclose(found["fuzzy_silhouette"], twin.fuzzy_silhouette(distances, model.memberships_))
    assert_allclose(found["dunn"], twin.dunn(distances, model.labels_))
    gaps = model.transform(model.cluster_centers_)[~np.eye(3, dtype=bool)]
    least = gaps.min() ** (1 if metric in ("cosine", "manhattan") else 2)
    assert_allclose(found["xie_beni"], model.objective_ / 150 / least)


DIVERGENCES = {
    "kl": (np.sqrt, lambda x, v: x * np.log(x / v) - x + v),
    "jeffreys": (np.sqrt, lambda x, v: (x - v) * np.log(x / v)),
    "itakura-saito": (np.log, lambda x, v: x / v - np.log(x / v) - 1),
    "s-distance": (np.log, lambda x, v: np.log((x + v) / 2) - np.log(x * v) / 2),
}


@pytest.mark.parametrize("metric", DIVERGENCES)
def test_a_divergence_replaces_squared_distances(metric):
    coordinates, terms = DIVERGENCES[metric]
    model = FuzzyCMeans(metric=metric, **TIGHT)
    found = report_of(model, X)
    u, centers, labels = model.memberships_, model.cluster_centers_, model.labels_
    costs, gaps, to_mean = (
        terms(points[:, None], centers).sum(axis=2) for points in (X, centers, X.mean(0)[None])
    )
    gap = gaps[~np.eye(3, dtype=bool)].min()
    distances = cdist(coordinates(X), coordinates(X))
    expected = {
        "xie_beni": (u**1.6 * costs).sum() / 150 / gap,
        "fukuyama_sugeno": (u**1.6 * (costs - to_mean)).sum(),
        "kwon": ((u**2 * costs).sum() + to_mean.mean()) / gap,
        "fuzzy_silhouette": twin.fuzzy_silhouette(distances, u),
        "dunn": twin.dunn(distances, labels),
        "davies_bouldin": davies_bouldin_score(coordinates(X), labels),
    }
    assert_same(found, expected, rtol=1e-8)


@pytest.mark.parametrize("kind", [softroot.GustafsonKessel, softroot.GathGeva])
def test_shaped_clusters_are_judged_alike_in_any_units(kind):
    expected = report_of(kind(**TIGHT), X)
    found = report_of(kind(**TIGHT), X * [1, 1000, 0.01, 7])
    assert_same(found, expected, ["fuzzy_silhouette", "dunn", "separation"], rtol=1e-4)
    model = kind(**TIGHT).fit(X)
    pooled = np.average(model.covariances_, axis=0, weights=model.result_.priors)
    distances = cdist(X, X, "mahalanobis", VI=np.linalg.inv(pooled))
    assert_allclose(expected["dunn"], twin.dunn(distances, model.labels_))


def test_models_without_centres_agree_where_they_are_fuzzy_c_means():
    plain = report_of(FuzzyCMeans(**TIGHT), X)
    for model in (
        KernelFuzzyCMeans(kernel="linear", **TIGHT),
        RelationalFuzzyCMeans(metric="sqeuclidean", **TIGHT),
    ):
        assert_same(report_of(model, X), plain, ["xie_beni", "separation"])


def test_a_precomputed_matrix_is_judged_as_its_points_are():
    for kind in (RelationalFuzzyCMeans, softroot.FuzzyCMedoids):
        found = report_of(kind(metric="precomputed", **TIGHT), cdist(X, X))
        assert_same(report_of(kind(**TIGHT), X), found)
    model = KernelFuzzyCMeans(kernel="precomputed", **TIGHT)
    found = report_of(model, rbf_kernel(X, gamma=0.2))
    assert_same(report_of(KernelFuzzyCMeans(gamma=0.2, **TIGHT), X), found)
    distances = np.sqrt(2 - 2 * rbf_kernel(X, gamma=0.2))
    assert_allclose(found["silhouette"], twin.silhouettes(distances, model.labels_).mean(), 1e-6)
    assert "silhouette" not in metrics.report(model, rbf_kernel(X + 0.1, X, gamma=0.2)[::-1])


def test_sparse_rows_and_weights_match_dense_copies():
    model = FuzzyCMeans(metric="cosine", **TIGHT).fit(X)
    assert_same(metrics.report(model, sparse.csr_array(X)), metrics.report(model, X))
    w = np.arange(150) % 3
    copies = metrics.report(model, X.repeat(w, axis=0))
    assert_same(metrics.report(model, X, sample_weight=w), copies, rtol=1e-9)


def test_noise_and_empty_rows_change_nothing():
    model = FuzzyCMeans(noise=3.0, **TIGHT).fit(X)
    dirty = np.r_[X, np.full((1, 4), 50), np.full((1, 4), np.nan)]
    assert_same(
        metrics.report(model, dirty, np.r_[Y, 0, 1]), metrics.report(model, X, Y), rtol=1e-9
    )


def test_an_image_without_smoothing_is_judged_as_its_pixels():
    image, mask = X.reshape(10, 15, 4), np.arange(150).reshape(10, 15) % 7 > 0
    model = softroot.SpatialFuzzyCMeans(alpha=0, channel_axis=0, **TIGHT)
    found = report_of(model, np.moveaxis(image, 2, 0), mask=mask)
    assert_same(found, report_of(FuzzyCMeans(**TIGHT), image[mask]))


def test_a_sample_is_declared_and_close():
    data = make_blobs(100_000, random_state=1)[0]
    model = FuzzyCMeans(3, random_state=0).fit(data)
    found = metrics.report(model, data, sample_size=2000)
    assert "silhouette" in found.sampled
    assert "2,000" in repr(found)
    assert found.to_frame().loc["xie_beni"].tolist()[1:] == ["lower", False]
    assert_allclose(found["kwon"], twin.kwon(data, model.memberships_, model.cluster_centers_, 2))
    assert_allclose(
        found["silhouette"], metrics.silhouette(data[:5000], model.labels_[:5000]), 0.03
    )


def test_one_cluster_has_few_indices():
    assert report_of(FuzzyCMeans(1), X)["partition_coefficient"] == 1


def test_wrong_arguments_are_named():
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = FuzzyCMeans(**TIGHT).fit(frame)
    with pytest.raises(ValueError, match="feature names"):
        metrics.report(model, frame[list("dcba")])
    with pytest.raises(ValueError, match="150 rows"):
        metrics.report(model, frame, Y[1:])
    with pytest.raises(TypeError, match="mask"):
        metrics.report(model, frame, mask=Y > 0)
