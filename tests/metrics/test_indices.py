"""The plain functions, against their twins, scikit-learn and published values."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import metrics as sk
from sklearn.datasets import load_iris
from threadpoolctl import threadpool_limits

from reference import validity as twin
from softroot import FuzzyCMeans, metrics

ON_MEMBERSHIPS = [name for name in metrics.BETTER if "partition" in name or "_perf" in name] + [
    "normalized_classification_entropy"
]
ON_CENTERS = ["xie_beni", "fukuyama_sugeno", "kwon", "separation"]
ON_LABELS = ["silhouette", "dunn", "davies_bouldin"]


def partition(n=500, d=3, k=4, seed=0):
    rng = np.random.default_rng(seed)
    centers = 4 * rng.normal(size=(k, d))
    X = centers[np.arange(n) % k] + 0.3 * rng.normal(size=(n, d))
    closeness = 1 / (cdist(X, centers) + 0.1)
    return X, closeness / closeness.sum(axis=1, keepdims=True), centers


def every_index(X, u, centers, labels):
    return [
        *(getattr(metrics, name)(u) for name in ON_MEMBERSHIPS),
        *(getattr(metrics, name)(X, u, centers) for name in ON_CENTERS),
        *(getattr(metrics, name)(X, labels) for name in ON_LABELS),
        metrics.fuzzy_silhouette(X, u),
        metrics.fuzzy_rand(labels, u),
    ]


def test_iris_has_its_known_values():
    X, y = load_iris(return_X_y=True)
    fit = FuzzyCMeans(3, m=2, tol=1e-10, random_state=0).fit(X)
    u, labels = fit.memberships_, fit.labels_
    known = {
        "partition_coefficient": 0.78339749,
        "modified_partition_coefficient": 0.67509623,
        "fuzziness_performance_index": 0.32490377,
        "partition_entropy": 0.39549158,
        "modified_partition_entropy": 0.35999195,
        "normalized_classification_entropy": 0.40356284,
        "xie_beni": 0.13690815,
        "fukuyama_sugeno": -444.563902,
        "kwon": 21.9576978,
        "fuzzy_silhouette": 0.62077448,
        "silhouette": 0.549518,
        "dunn": 0.10497278,
        "davies_bouldin": 0.66924658,
        "adjusted_rand": 0.729420,
        "fuzzy_rand": 0.81889736,
    }
    arguments = (
        dict.fromkeys(ON_MEMBERSHIPS, (u,))
        | dict.fromkeys([*ON_CENTERS, "fuzzy_silhouette"], (X, u))
        | dict.fromkeys(ON_LABELS, (X, labels))
        | {"adjusted_rand": (y, labels), "fuzzy_rand": (y, u)}
    )
    report = metrics.report(fit, X, y)
    for name, value in known.items():
        assert getattr(metrics, name)(*arguments[name]) == pytest.approx(value, rel=1e-6), name
        assert report[name] == pytest.approx(value, rel=1e-6), name
    assert metrics.fuzzy_silhouette(X, u, metric="sqeuclidean") == pytest.approx(0.80914457)


@pytest.mark.parametrize(("n", "d", "k"), [(9, 1, 2), (224, 2, 3), (225, 19, 12), (1001, 5, 29)])
@pytest.mark.parametrize("m", [1.3, 2])
def test_fuzzy_indices_follow_their_twins(n, d, k, m):
    X, u, centers = partition(n, d, k, seed=n)
    for name in ("partition_coefficient", "partition_entropy"):
        assert_allclose(getattr(metrics, name)(u), getattr(twin, name)(u), rtol=1e-11)
    for name in ON_CENTERS:
        expected = getattr(twin, name)(X, u, centers, m)
        assert_allclose(getattr(metrics, name)(X, u, centers, m), expected, rtol=1e-8)
    expected = twin.fuzzy_silhouette(cdist(X, X), u, m)
    assert_allclose(metrics.fuzzy_silhouette(X, u, alpha=m), expected, rtol=1e-11)
    other = np.random.default_rng(0).dirichlet(np.ones(3), n)
    assert_allclose(metrics.fuzzy_rand(other, u), twin.fuzzy_rand(other, u), rtol=1e-11)


@pytest.mark.parametrize(("n", "k"), [(5, 3), (448, 2), (700, 7), (700, 400)])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock", "cosine", "chebyshev"])
def test_pairwise_indices_follow_their_twins(n, k, metric):
    rng = np.random.default_rng(n + k)
    X, labels = rng.normal(size=(n, 5)), rng.integers(k, size=n)
    distances = cdist(X, X, metric)
    silhouettes = sk.silhouette_samples(distances * (1 - np.eye(n)), labels, metric="precomputed")
    for data, name in ((X, metric), (distances.clip(0), "precomputed")):
        assert_allclose(
            metrics.silhouette_samples(data, labels, metric=name), silhouettes, atol=1e-12
        )
        assert_allclose(metrics.dunn(data, labels, metric=name), twin.dunn(distances, labels), 1e-9)
    assert_allclose(metrics.davies_bouldin(X, labels), sk.davies_bouldin_score(X, labels), 1e-6)


def test_agreement_is_scikit_learns_on_the_assigned_points():
    rng = np.random.default_rng(0)
    classes, labels = rng.choice([-1, 1], 300), rng.integers(-1, 3, 300)
    kept = classes[labels >= 0], labels[labels >= 0]
    assert metrics.adjusted_rand(classes, labels) == pytest.approx(sk.adjusted_rand_score(*kept))
    assert metrics.fuzzy_rand(classes, labels) == pytest.approx(sk.rand_score(*kept))
    expected = sk.normalized_mutual_info_score(*kept)
    assert metrics.normalized_mutual_info(classes, labels) == pytest.approx(expected)
    assert metrics.adjusted_rand(pd.Series(["a", None, "b", "a"]), [0, 1, 1, 0]) == 1


def test_noise_and_empty_rows_are_left_out():
    X, u, centers = partition()
    labels = u.argmax(1)
    extra = np.array([[np.nan] * 3, [1e3, 0, 0]]), np.array([[np.nan] * 4, [0.1, 0.2, 0, 0]])
    dirty = np.r_[extra[0], X], np.r_[extra[1], 0.95 * u], centers, np.r_[np.nan, -1, labels]
    assert_allclose(every_index(*dirty), every_index(X, u, centers, labels), rtol=1e-10)


def test_weights_are_copies():
    X, u, _ = partition()
    w = np.random.default_rng(0).integers(4, size=len(X))
    for name in ON_MEMBERSHIPS + ON_CENTERS:
        index, data = getattr(metrics, name), [X, u] if name in ON_CENTERS else [u]
        assert_allclose(
            index(*data, sample_weight=w), index(*(x.repeat(w, 0) for x in data)), 1e-10
        )


@pytest.mark.parametrize(("scale", "offset"), [(1e-150, 0), (1e150, 0), (1, 1e9)])
def test_scale_and_offset_do_not_matter(scale, offset):
    X, u, centers = partition()
    moved = every_index(X * scale + offset, u, centers * scale + offset, u.argmax(1))
    moved[len(ON_MEMBERSHIPS) + 1] /= scale**2
    assert_allclose(moved, every_index(X, u, centers, u.argmax(1)), rtol=1e-5)


def test_data_as_people_hold_it():
    X, u, centers = partition(480)
    X, labels = (10 * X).round().astype(np.int16), u.argmax(1)
    expected = every_index(X.astype(float), u, 10 * centers, labels)
    frames = pd.DataFrame(X), pd.DataFrame(u), 10 * centers, np.array(list("abcd"))[labels]
    assert_allclose(every_index(*frames), expected, rtol=1e-12)
    images = X.reshape(20, 24, 3), u.reshape(20, 24, 4), 10 * centers, labels.reshape(20, 24)
    assert_allclose(every_index(*images), expected, rtol=1e-12)
    rows = sparse.csr_array(X)
    assert_allclose(metrics.kwon(rows, u), metrics.kwon(X, u))
    assert_allclose(metrics.silhouette(rows, labels), metrics.silhouette(X, labels))


def test_missing_cells_give_partial_distances():
    X, u, _ = partition(200)
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    X, labels = X[~np.isnan(X).all(1)], u.argmax(1)[~np.isnan(X).all(1)]
    expected = twin.silhouettes(sk.pairwise.nan_euclidean_distances(X), labels)
    assert_allclose(metrics.silhouette_samples(X + 1e6, labels), expected, atol=1e-6)


def test_threads_do_not_change_the_bits():
    X, u, centers = partition(5000)
    with threadpool_limits(1):
        alone = every_index(X, u, centers, u.argmax(1))
    assert every_index(X, u, centers, u.argmax(1)) == alone


def test_no_square_array_is_built():
    X = sparse.random_array((6000, 8), density=0.5, random_state=0, format="csr")
    tracemalloc.start()
    metrics.silhouette(X, np.arange(6000) % 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 * 8 / 2


def test_degenerate_partitions():
    X, u, centers = partition()
    assert metrics.xie_beni(X, u, centers[[0, 0, 1, 2]]) == np.inf
    assert np.isnan(metrics.fuzzy_silhouette(X, np.full_like(u, 0.25)))
    assert metrics.dunn([[0], [0], [1]], [0, 0, 1]) == np.inf
    assert metrics.partition_entropy(np.eye(3)) == 0


X, U, CENTERS = partition(40)


@pytest.mark.parametrize("names", [[0, 1], [0.0, 1.0], [3, 7], ["a", "b"]])
def test_a_column_of_classes_is_not_taken_for_memberships(names):
    classes = np.tile(names, 20)
    assert metrics.fuzzy_rand(classes[:, None], U) == metrics.fuzzy_rand(classes, U)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.partition_coefficient(U.T), "transposed"),
        (lambda: metrics.xie_beni(X, U.T), "transposed"),
        (lambda: metrics.partition_coefficient(-U), "negative"),
        (lambda: metrics.partition_coefficient(U[:, 0]), "shape"),
        (lambda: metrics.partition_coefficient(U * np.nan), "no row"),
        (lambda: metrics.partition_entropy(U, sample_weight=-np.ones(40)), "sample_weight"),
        (lambda: metrics.xie_beni(X[1:], U), "40"),
        (lambda: metrics.xie_beni(X, U, CENTERS.T), "centers must have shape"),
        (lambda: metrics.xie_beni(X, U, m=0.5), "m must"),
        (lambda: metrics.silhouette(X, np.zeros(40)), "at least 2"),
        (lambda: metrics.silhouette(X, U[:, 0]), "whole numbers"),
        (lambda: metrics.silhouette(X * np.inf, U.argmax(1)), "finite"),
        (lambda: metrics.silhouette(X, U.argmax(1), metric="precomputed"), "square"),
        (lambda: metrics.silhouette(X, U.argmax(1), metric="euclid"), "metric"),
        (lambda: metrics.dunn(0 * X, U.argmax(1), metric="cosine"), "row 0"),
        (lambda: metrics.fuzzy_rand(U[1:], U), "same rows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
