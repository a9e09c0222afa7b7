"""Inputs that break fuzzy clustering packages."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from fuzzy_support import groups, textbook
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

import softroot as sr
from softroot import FuzzyCMeans

IRIS = load_iris().data
X, LABELS = groups()


@pytest.mark.parametrize("m", [1.2, 1.7, 2, 50])
def test_a_point_on_a_center_belongs_to_it(m):
    points = np.repeat([[0.1, 0.7], [5.3, 1], [2, 9.9]], 40, axis=0)
    model = FuzzyCMeans(3, m=m, random_state=0).fit(points)
    assert_array_equal(model.predict_proba(model.cluster_centers_), np.eye(3))
    assert model.objective_ == pytest.approx(0, abs=1e-25)


def test_coinciding_centers_share_a_point():
    model = textbook(FuzzyCMeans(m=2), X, X[[0, 0, 1]], 1)
    assert_array_equal(model.predict_proba(model.cluster_centers_[:1]), [[0.5, 0.5, 0]])


@pytest.mark.parametrize("m", [1, 1.01, 2, "auto"])
@pytest.mark.parametrize("start", [X[[0, 0, 1]], np.vstack([X[:2], np.full(4, 1e6)])])
def test_no_cluster_ends_empty(start, m):
    assert adjusted_rand_score(LABELS, FuzzyCMeans(3, m=m, init=start).fit_predict(X)) == 1


def test_an_init_array_fixes_the_order():
    assert FuzzyCMeans(3, init=X[[2, 0, 1]]).fit(X).labels_[:3].tolist() == [1, 2, 0]


def test_a_few_different_rows_among_very_many_equal_ones():
    points = np.zeros((200_000, 2))
    points[[5, 77_777, 199_999]] = [[1e-6, 0], [0, 3], [4, 4]]
    assert len(set(FuzzyCMeans(4, random_state=0).fit_predict(points))) == 4


def test_a_small_remote_group_is_not_lost_in_the_sample():
    points = groups(300_000)[0]
    points[1000:1020] += 300
    assert (FuzzyCMeans(4, random_state=0).fit(points).labels_ == 3).sum() == 20


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("m", "scale"), [(1.0001, 100), (50, 1), (1e4, 1)])
def test_extreme_fuzzifiers(m, scale, dtype):
    model = FuzzyCMeans(3, m=m, random_state=0).fit((IRIS * scale).astype(dtype))
    assert_allclose(model.memberships_.sum(axis=1), 1, rtol=1e-6)


@pytest.mark.parametrize("scale", [1e-150, 1e150, 1e-300, 1e300])
def test_extreme_units(scale):
    expected = FuzzyCMeans(3, random_state=0).fit(IRIS)
    model = FuzzyCMeans(3, random_state=0).fit(IRIS * scale)
    assert_allclose(model.memberships_, expected.memberships_, atol=1e-9)
    assert_allclose(model.transform(IRIS * scale) / scale, expected.transform(IRIS))


def test_an_offset_with_many_features():
    points = groups(d=100)[0]
    found, expected = (FuzzyCMeans(3, random_state=0).fit(points + c) for c in (1e9, 0))
    assert_allclose(found.memberships_, expected.memberships_, atol=1e-6)


def test_one_wild_float32_value_does_not_blur_the_rest():
    points = np.vstack([IRIS, np.full(4, -3.4e38)]).astype(np.float32)
    model = FuzzyCMeans(4, m=2, random_state=0).fit(points)
    assert np.bincount(model.labels_).tolist() == [1, 50, 60, 40]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("k", "n"), [(25, 2500), (25, 100_000), (100, 5000)])
def test_many_separate_blobs_are_all_found(k, n, seed):
    points, labels = make_blobs(n, 8, centers=k, cluster_std=0.7, random_state=seed)
    assert (
        adjusted_rand_score(labels, FuzzyCMeans(k, random_state=seed).fit_predict(points)) > 0.995
    )


def test_a_given_m_that_collapses_warns_and_suggests_one_that_works():
    digits = load_digits().data
    with pytest.warns(sr.CoincidentClustersWarning, match=r"m=2 is too fuzzy here: try m=1\.2 "):
        FuzzyCMeans(10, m=2, random_state=0).fit(digits)
    assert FuzzyCMeans(10, m=1.2, random_state=0).fit(digits).result_.coincident_clusters == ()


@pytest.mark.parametrize(
    "model",
    [
        *(FuzzyCMeans(metric=name) for name in ("seuclidean", "cosine", "manhattan", "kl")),
        *(FuzzyCMeans(metric=name) for name in ("itakura-saito", "s-distance", "jeffreys")),
        FuzzyCMeans(noise="auto"),
        FuzzyCMeans(membership="entropy"),
        sr.PossibilisticFuzzyCMeans(),
        sr.PossibilisticFuzzyCMeans(b=0.1),
        sr.KernelFuzzyCMeans(),
        sr.RelationalFuzzyCMeans(),
        sr.FuzzyCMedoids(),
        sr.MiniBatchFuzzyCMeans(),
    ],
    ids=repr,
)
def test_no_model_collapses_on_64_features(model):
    digits, labels = load_digits(return_X_y=True)
    model.set_params(n_clusters=10, random_state=0).fit(digits[:900] + 3)
    # The best optimum of the standardised columns scores 0.44, and a collapsed fit 0.13.
    assert adjusted_rand_score(labels[:900], model.labels_) > 0.43


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x.astype(np.uint8),
        lambda x: x.astype(object),
        np.ndarray.tolist,
        np.asfortranarray,
        pd.DataFrame,
        lambda x: pd.DataFrame(x).astype("Int64"),
        pl.DataFrame,
        np.ma.masked_invalid,
    ],
)
@pytest.mark.parametrize("shape", [(300, 4), (20_000, 1)])
def test_the_container_makes_no_difference(convert, shape):
    values = np.round(groups(*shape)[0] * 10)
    found, expected = (FuzzyCMeans(3, random_state=0).fit(x) for x in (convert(values), values))
    assert_array_equal(found.memberships_, expected.memberships_)


def test_a_histogram_fit_is_exact():
    values = np.round(groups(20_000, 1)[0] * 10)
    weights = np.random.default_rng(0).uniform(size=len(values))
    binned = textbook(FuzzyCMeans(m=2), values, values[:3], 9, weights)
    plain = textbook(FuzzyCMeans(m=2), values / 3, values[:3] / 3, 9, weights)
    assert_allclose(binned.memberships_, plain.memberships_, atol=1e-11)


@pytest.mark.parametrize(
    "model", [FuzzyCMeans(metric="mahalanobis"), sr.GustafsonKessel(), sr.GathGeva()], ids=repr
)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_constant_and_duplicated_columns_are_as_if_absent(model, dtype):
    model.set_params(n_clusters=3, random_state=0)
    padded = np.column_stack([np.full(150, 7.0), IRIS, IRIS[:, 1], IRIS @ [1, 2, 0, -1]])
    found, expected = (clone(model).fit(x.astype(dtype)) for x in (padded, IRIS))
    assert_allclose(found.memberships_, expected.memberships_, atol=1e-3)
    assert_allclose(found.cluster_centers_[:, 5], expected.cluster_centers_[:, 1], rtol=1e-4)
    assert found.objective_ == pytest.approx(expected.objective_, rel=1e-5)


@pytest.mark.parametrize("model", [sr.GustafsonKessel, sr.GathGeva])
@pytest.mark.parametrize("thickness", [0, 0.05])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_flat_and_long_clusters(model, thickness, dtype):
    rng = np.random.default_rng(0)
    along, labels = rng.uniform(-10, 10, 400), np.arange(400) % 2
    lines = np.column_stack([along, along + 2 * labels + thickness * rng.normal(size=400)])
    for seed in range(5):
        found = model(2, random_state=seed).fit_predict(lines.astype(dtype))
        assert adjusted_rand_score(labels, found) == 1


@pytest.mark.parametrize(("k", "d"), [(1, 3), (300, 2), (3, 1)])
def test_odd_sizes(k, d):
    points = np.random.default_rng(0).uniform(size=(2000, d))
    model = FuzzyCMeans(k, n_init=1, random_state=0).fit(points)
    assert len(set(model.labels_)) == k
    assert model.m_ == 2


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_new_rows_get_the_training_transform(metric):
    model = FuzzyCMeans(3, metric=metric, random_state=0).fit(IRIS)
    spread = (
        {"V": IRIS.var(axis=0)}
        if metric == "seuclidean"
        else {"VI": np.linalg.inv(np.cov(IRIS.T, bias=True))}
    )
    new = IRIS[:5] * 3
    assert_allclose(model.transform(new), cdist(new, model.cluster_centers_, metric, **spread))


def test_only_an_unseeded_fit_draws_from_the_global_random_state():
    def next_draw_after(*models):
        np.random.seed(0)  # noqa: NPY002
        for model in models:
            model.fit(IRIS)
        return np.random.random()  # noqa: NPY002

    assert next_draw_after(FuzzyCMeans(3, random_state=1)) == next_draw_after()
    assert next_draw_after(FuzzyCMeans(3)) != next_draw_after()
    assert len({FuzzyCMeans(3, n_init=1).fit(IRIS).result_.history[0] for _ in range(5)}) > 1


def test_running_out_of_iterations_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        model = FuzzyCMeans(3, max_iter=2, random_state=0).fit(IRIS)
    assert (model.n_iter_, model.converged_) == (2, False)


@pytest.mark.parametrize("tol", [1e-2, 1e-5])
def test_it_stops_at_the_first_iteration_that_moves_no_membership_by_tol(tol):
    points = groups(20_000, spread=2)[0]
    t = FuzzyCMeans(3, m=2, init=points[:3], tol=tol, accelerate=False).fit(points).n_iter_
    steps = [
        textbook(FuzzyCMeans(m=2), points, points[:3], i).memberships_ for i in (t - 2, t - 1, t)
    ]
    before, last = np.abs(np.diff(steps, axis=0)).max(axis=(1, 2))
    assert last < tol <= before


def test_outliers_become_noise():
    outliers = np.random.default_rng(0).normal(scale=200, size=(15, 4))
    for model in (FuzzyCMeans, sr.GustafsonKessel):
        found = model(3, noise="auto", random_state=0).fit_predict(np.vstack([X, outliers]))
        assert (found[300:] == -1).all()
        assert adjusted_rand_score(LABELS, found[:300]) == 1


def test_a_precomputed_kernel_on_new_points():
    old, new = X[:200], X[200:]
    expected = FuzzyCMeans(3, tol=1e-9, random_state=0).fit(old).predict_proba(new)
    model = sr.KernelFuzzyCMeans(3, kernel="precomputed", tol=1e-9, random_state=0).fit(old @ old.T)
    found = model.predict_proba(new @ old.T, diagonal=(new**2).sum(axis=1))
    assert_allclose(np.sort(found), np.sort(expected), atol=1e-6)
    assert_array_equal(model.predict(new @ old.T), found.argmax(axis=1))
    with pytest.raises(ValueError, match=r"K\(x, x\)"):
        model.predict_proba(new @ old.T)


def test_dissimilarities_that_no_points_could_have():
    R = cdist(X, X) ** 4
    model = sr.RelationalFuzzyCMeans(3, metric="precomputed", random_state=0).fit(R)
    assert model.result_.model["spread"] > 0
    assert model.memberships_.min() >= 0
    assert adjusted_rand_score(LABELS, model.labels_) == 1


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_documents_do_not_collapse(metric):
    rng = np.random.default_rng(0)
    n, n_terms, k, length = 6000, 20_000, 6, 60
    topics = np.arange(n) % k
    ranks = rng.zipf(1.2, (n, length)) % n_terms
    terms = np.where(
        rng.random((n, length)) < 0.4, (ranks + 997 * (1 + topics[:, None])) % n_terms, ranks
    )
    counts = sparse.coo_array(
        (np.ones(terms.size), (np.arange(n).repeat(length), terms.ravel())), (n, n_terms)
    )
    model = FuzzyCMeans(k, metric=metric, random_state=0).fit(normalize(counts.tocsr().log1p()))
    assert adjusted_rand_score(topics, model.labels_) > 0.95


def with_cell(value, row=7, column=2, data=X):
    changed = data.copy()
    changed[row, column] = value
    return changed


R = cdist(X[:20], X[:20])


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (FuzzyCMeans(3), np.eye(2).repeat(9, axis=0), "n_clusters=3 .* only 2"),
        (FuzzyCMeans(5), X.T, r"n_clusters=5 .* n_samples=4 .* X\.T"),
        (FuzzyCMeans(0), X, "n_clusters must be at least 1, got 0"),
        (FuzzyCMeans(2.5), X, "n_clusters must be an integer, got 2.5"),
        (FuzzyCMeans(10**12), X, "n_clusters must be an integer of at most"),
        (FuzzyCMeans(m=0.5), X, "m must be .* at least 1.* got 0.5"),
        (FuzzyCMeans(m=np.nan), X, "m must be .* got nan"),
        (FuzzyCMeans(m=np.inf), X, "m must be .* got inf"),
        (FuzzyCMeans(m="Auto"), X, "m must be a number or 'auto', got 'Auto'"),
        (FuzzyCMeans(init="kmeans++"), X, r"init must be one of 'k-means\+\+', .* got 'kmeans"),
        (FuzzyCMeans(init=X[:3]), X, r"init must have shape \(2, 4\), got \(3, 4\)"),
        (FuzzyCMeans(init=X[:2] * np.nan), X, "init must be finite"),
        (FuzzyCMeans(metric="l2"), X, "metric must be one of 'euclidean', .* got 'l2'"),
        (FuzzyCMeans(tol=-1), X, "tol must be .* got -1"),
        (FuzzyCMeans(n_init=0), X, "n_init must be .* got 0"),
        (FuzzyCMeans(max_iter=0), X, "max_iter must be at least 1, got 0"),
        (FuzzyCMeans(n_threads=0), X, "n_threads must be .* got 0"),
        (FuzzyCMeans(random_state=-1), X, "random_state must be .* got -1"),
        (FuzzyCMeans(noise=0), X, "noise must be .* got 0"),
        (FuzzyCMeans(m=2, membership="entropy"), X, "m=2 has no meaning with membership='entropy'"),
        (FuzzyCMeans(temperature=1), X, "temperature=1 has no meaning with membership='power'"),
        (FuzzyCMeans(), with_cell(np.inf), "infinity at row 7, column 2"),
        (FuzzyCMeans(), with_cell(-1.7e308), "Column 2 .* replace it by NaN"),
        (FuzzyCMeans(), with_cell(np.nan, slice(None)), "Column 2 of X is all NaN"),
        (FuzzyCMeans(), pd.DataFrame(X).assign(town="Lyon"), "Column 'town'"),
        (FuzzyCMeans(), pl.DataFrame({"x": [1, 2], "town": ["a", "b"]}), "Column 'town'"),
        (FuzzyCMeans(), with_cell("n/a", data=X.astype(object)), "row 7, column 2 is 'n/a'"),
        (FuzzyCMeans(), "data.csv", "path or text 'data.csv'"),
        (FuzzyCMeans(), Path("data.csv"), "path or text"),
        (FuzzyCMeans(metric="kl"), with_cell(-1), "non-negative .* row 7, column 2"),
        (
            FuzzyCMeans(metric="jeffreys"),
            with_cell(0),
            "positive .* row 7, column 2.* pseudo-count",
        ),
        (FuzzyCMeans(metric="mahalanobis"), with_cell(np.nan), "NaN at row 7, column 2"),
        (FuzzyCMeans(metric="manhattan"), sparse.csr_array(X), "does not take sparse"),
        (sr.GathGeva(m=1), X, "m must be above 1"),
        (sr.GustafsonKessel(shrinkage=2), X, "shrinkage must be from 0 to 1, got 2"),
        (sr.PossibilisticCMeans(scales=[1, 2, 3]), X, "scales must hold .* got 3"),
        (sr.PossibilisticFuzzyCMeans(a=0, b=0), X, "a and b"),
        (sr.KernelFuzzyCMeans(kernel="linear", gamma=1), X, "gamma=1 has no meaning"),
        (sr.KernelFuzzyCMeans(kernel=lambda a, b: a), X, "one value for each pair"),
        (sr.KernelFuzzyCMeans(kernel="precomputed"), R, "positive semi-definite"),
        (sr.FuzzyCMedoids(metric="precomputed"), X, r"must be square, got shape \(300, 4\)"),
        (sr.FuzzyCMedoids(metric="precomputed"), with_cell(99, data=R), r"symmetric.*X\[2, 7\]"),
        (sr.FuzzyCMedoids(metric="precomputed"), R.max() - R, "zero diagonal"),
        (sr.MiniBatchFuzzyCMeans(metric="manhattan"), X, "not means"),
    ],
)
def test_bad_input_is_named(model, data, message):
    with pytest.raises(ValueError, match=message):
        model.fit(data)
    assert not hasattr(model, "n_features_in_")


@pytest.mark.parametrize(
    ("weights", "message"),
    [(-np.ones(300), "got -1 at row 0"), (np.zeros(300), "zero"), (np.ones(3), "300 rows")],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=f"sample_weight .*{message}"):
        FuzzyCMeans().fit(X, sample_weight=weights)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (sr.RelationalFuzzyCMeans(), r"needs 32000\.0 GB .* use FuzzyCMeans"),
        (sr.FuzzyCMedoids(), "2000000 x 2000000 matrix"),
        (sr.KernelFuzzyCMeans(kernel="rbf", n_landmarks=2_000_000), "n_landmarks=500"),
        (FuzzyCMeans(1_000_000), "store_memberships=False"),
    ],
)
def test_a_job_too_big_for_memory_is_refused(model, message):
    with pytest.raises(MemoryError, match=message):
        model.fit(np.arange(2e6)[:, None])
