"""Every fast path against its NumPy twin. test_instruction_sets.py reruns this at each level."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from fuzzy_support import METRICS, groups, textbook
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import softroot as sr
from reference import fuzzy as twin

DTYPES = pytest.mark.parametrize("dtype", [np.float64, np.float32])


def problem(n=517, d=5, k=3, dtype=np.float64):
    """Overlapping groups, exactly as float64 and in the dtype; a start; weights."""
    X = groups(n, d, k, spread=2)[0].astype(dtype) + dtype(0.5)
    rng = np.random.default_rng(1)
    return X.astype(float), X, X[:k] * rng.uniform(0.8, 1.2, (k, d)), rng.uniform(0.2, 3, n)


def agree(dtype, *pairs):
    tolerance = 1e-9 if dtype == np.float64 else 2e-4
    for found, expected in pairs:
        assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


def check(model, dtype, V, U, objective):
    assert model.cluster_centers_.dtype == model.memberships_.dtype == dtype
    agree(
        dtype, (model.cluster_centers_, V), (model.memberships_, U), (model.objective_, objective)
    )


@DTYPES
@pytest.mark.parametrize("m", [1, 1.05, 1.2, 1.7, 2, 3, 7.3])
@pytest.mark.parametrize(
    ("n", "d", "k"), [(31, 1, 2), (225, 3, 4), (449, 8, 7), (1000, 17, 13), (300, 70, 19)]
)
def test_euclidean_at_every_size_of_block(n, d, k, m, dtype):
    exact, X, start, _ = problem(n, d, k, dtype)
    model = textbook(sr.FuzzyCMeans(m=m), X, start, 3)
    check(model, dtype, *twin.c_means(exact, start, partial(twin.power_rule, m=m), 3))
    assert_array_equal(model.labels_, model.memberships_.argmax(axis=1))
    agree(dtype, (model.transform(X), cdist(exact, model.cluster_centers_)))


RULES = {
    "power": ({"m": 1.6}, partial(twin.power_rule, m=1.6)),
    "entropy": ({"membership": "entropy"}, twin.entropy_rule),
    "polynomial": (
        {"membership": "polynomial", "crispness": 0.3},
        partial(twin.polynomial_rule, b=0.3),
    ),
}


def options_and_rule(name, noise, typical_cost, squared=True):
    options, rule = RULES[name]
    if name == "entropy":
        options = options | {"temperature": typical_cost / 3}
        rule = partial(rule, temperature=typical_cost / 3)
    if noise:
        options = options | {"noise": typical_cost**0.5 if squared else typical_cost}
        rule = twin.with_noise(rule, typical_cost)
    return options, rule


@DTYPES
@pytest.mark.parametrize("noise", [False, True])
@pytest.mark.parametrize("rule_name", RULES)
@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_with_every_rule(metric, rule_name, noise, dtype):
    exact, X, start, w = problem(dtype=dtype)
    typical = np.median(twin.costs(exact, start, metric, w))
    options, rule = options_and_rule(rule_name, noise, typical, metric in METRICS[:3])
    model = textbook(sr.FuzzyCMeans(metric=metric, **options), X, start, 4, w)
    V, U, objective = twin.c_means(exact, start, rule, 4, metric, w)
    check(model, dtype, V, U, objective)
    if noise:
        agree(dtype, (model.noise_memberships_, 1 - U.sum(axis=1)))


@DTYPES
@pytest.mark.parametrize("noise", [False, True])
@pytest.mark.parametrize("metric", ["euclidean", "seuclidean", "correlation"])
def test_partial_distances(metric, noise, dtype):
    exact, X, start, w = problem(dtype=dtype)
    gaps = np.random.default_rng(2).random(X.shape) < 0.2
    gaps[:, 2] &= ~gaps[:, 1]
    gaps[:, 3] &= ~gaps[:, 0]
    exact[gaps] = X[gaps] = np.nan
    typical = {"euclidean": 30, "seuclidean": 4, "correlation": 0.5}[metric]
    options, rule = options_and_rule("power", noise, typical, metric != "correlation")
    model = textbook(sr.FuzzyCMeans(metric=metric, **options), X, start, 4, w)
    check(model, dtype, *twin.c_means(exact, start, rule, 4, metric, w, absolute=noise))


@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize("sizes", [(0, 2, 5, 0, 40), (3, 4, 6), (0, 0)], ids=str)
@pytest.mark.parametrize("rule_name", ["power", "entropy"])
def test_mixed_columns(rule_name, sizes, missing):
    X, _, _, w = problem(d=len(sizes))
    rng, ordered = np.random.default_rng(3), [2]
    for x, size in zip(X.T, sizes, strict=True):
        x[:] = x.argsort().argsort() * size // len(x) if size else x
    X[3:, 1:][rng.random(X[3:, 1:].shape) < missing] = np.nan
    frame = pd.DataFrame(X)
    for f in np.flatnonzero(sizes):
        codes = np.nan_to_num(X[:, f], nan=-1).astype(int)
        frame[f] = pd.Categorical.from_codes(codes, range(100, 100 + sizes[f]), f in ordered)
    column_weights = rng.uniform(0.5, 2, len(sizes))
    options, rule = options_and_rule(rule_name, False, 3)
    model = textbook(
        sr.FuzzyCMeans(metric="mixed", column_weights=column_weights, **options),
        frame,
        frame[:3],
        4,
        w,
    )

    Z = twin.mixed_coordinates(X, sizes, ordered, column_weights, w)
    factor = X.shape[1] / np.isfinite(X).sum(axis=1, keepdims=True) if rule_name == "entropy" else 1
    V = Z[:3]
    for _ in range(4):
        G = factor * w[:, None] * rule(factor * twin.costs(Z, V))[1]
        V = twin.centers(Z, G, V)
    U, _, objective = rule(factor * twin.costs(Z, V))
    agree(np.float64, (model.memberships_, U), (model.objective_, w @ objective))
    table = pd.get_dummies(frame, dtype=float, prefix_sep="=", columns=np.flatnonzero(sizes))
    shares = [name for name in table if isinstance(name, str)]
    observed = np.repeat(np.isfinite(X), sizes, axis=1)
    if shares:
        expected = G.T @ table[shares].to_numpy() / (G.T @ observed)
        agree(np.float64, (model.result_.model["category_shares"], expected))


@DTYPES
@pytest.mark.parametrize("k", [3, 11, 37])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sparse_rows(metric, k, dtype):
    exact, X, start, w = problem(400, 60, k, dtype)
    zeros = np.random.default_rng(2).random(X.shape) < 0.7
    exact[zeros] = X[zeros] = 0
    model = textbook(sr.FuzzyCMeans(m=1.3, metric=metric), sparse.csr_array(X), start, 3, w)
    check(model, dtype, *twin.c_means(exact, start, partial(twin.power_rule, m=1.3), 3, metric, w))


@DTYPES
@pytest.mark.parametrize(
    ("model", "rule"),
    [
        (sr.PossibilisticCMeans(), partial(twin.possibilistic_1993, m=1.8)),
        (sr.PossibilisticCMeans(form=1996), twin.possibilistic_1996),
        (
            sr.PossibilisticFuzzyCMeans(a=2, b=0.7, typicality_exponent=2.5),
            partial(twin.possibilistic_fuzzy, m=1.8, a=2, b=0.7, e=2.5),
        ),
    ],
)
def test_possibilistic(model, rule, dtype):
    exact, X, start, w = problem(dtype=dtype)
    textbook(model.set_params(m=1.8, scale_factor=0.8), X, start, 3, w)
    V, U, _ = twin.c_means(exact, start, partial(twin.power_rule, m=1.8), 3, weights=w)
    scales = 0.8 * (w @ (U**1.8 * twin.costs(exact, V))) / (w @ U**1.8)
    V, T, objective = twin.c_means(exact, V, partial(rule, scales=scales), 3, weights=w)
    agree(dtype, (model.scales_, scales), (model.cluster_centers_, V))
    agree(dtype, (model.typicalities_, T), (model.objective_, objective))
    assert_array_equal(model.predict_typicalities(X), model.typicalities_)


@DTYPES
@pytest.mark.parametrize("d", [2, 5, 9])
@pytest.mark.parametrize(
    ("rule_name", "noise", "shrinkage"),
    [("power", False, 0), ("power", True, 0.2), ("entropy", False, 0), ("polynomial", False, 0)],
)
def test_gustafson_kessel(rule_name, noise, shrinkage, d, dtype):
    exact, X, start, w = problem(d=d, dtype=dtype)
    options, rule = options_and_rule(rule_name, noise, 10.0 * d)
    model = textbook(sr.GustafsonKessel(shrinkage=shrinkage, **options), X, start, 4, w)
    V, F, U, objective = twin.gustafson_kessel(exact, start, rule, 4, w, shrinkage)
    check(model, dtype, V, U, objective)
    agree(dtype, (model.covariances_, F))


@DTYPES
@pytest.mark.parametrize("m", [1.5, 2])
@pytest.mark.parametrize("form", ["classic", "mixture"])
def test_gath_geva(form, m, dtype):
    exact, X, start, w = problem(dtype=dtype)
    model = textbook(sr.GathGeva(m=m, form=form, ridge=1e-3), X, start, 4, w)
    V, F, U, objective = twin.gath_geva(exact, start, m, 4, w, form, 1e-3)
    check(model, dtype, V, U, objective)
    agree(dtype, (model.covariances_, F))


ROWS = [4, 9, 2]
SCIPY_NAMES = {
    "euclidean": "euclidean",
    "sqeuclidean": "sqeuclidean",
    "manhattan": "cityblock",
    "cosine": "cosine",
}


def dissimilarities(X, metric):
    R = cdist(X, X, SCIPY_NAMES[metric])
    np.fill_diagonal(R, 0)
    return R


@DTYPES
@pytest.mark.parametrize("precomputed", [False, True])
@pytest.mark.parametrize("metric", SCIPY_NAMES)
def test_relational_and_medoids(metric, precomputed, dtype):
    exact, X, _, w = problem(301, dtype=dtype)
    R = dissimilarities(exact, metric)
    data, start = (R.astype(dtype), ROWS) if precomputed else (X, X[ROWS])
    options = {"m": 1.4, "metric": "precomputed" if precomputed else metric}

    model = textbook(sr.RelationalFuzzyCMeans(**options), data, start, 4, w)
    U, objective = twin.relational(R, ROWS, 1.4, 4, w)
    agree(dtype, (model.memberships_, U), (model.objective_, objective))

    model = textbook(sr.FuzzyCMedoids(**options), data, start, 4, w)
    rows, U, objective = twin.medoids(R, ROWS, 1.4, 4, w)
    assert_array_equal(model.medoid_indices_, rows)
    agree(dtype, (model.memberships_, U), (model.objective_, objective))


def rbf(A, B):
    return np.exp(-0.03 * cdist(A, B, "sqeuclidean"))


def cubic(A, B):
    return (0.01 * A @ B.T + 2) ** 3


KERNELS = [
    ({"kernel": "rbf", "gamma": 0.03}, rbf),
    ({"kernel": "polynomial", "gamma": 0.01, "coef0": 2}, cubic),
    ({"kernel": rbf}, rbf),
]


@DTYPES
@pytest.mark.parametrize(("options", "function"), [*KERNELS, ({"kernel": "precomputed"}, cubic)])
def test_exact_kernel(options, function, dtype):
    exact, X, _, w = problem(301, dtype=dtype)
    K = function(exact, exact)
    data, start = (K.astype(dtype), ROWS) if options["kernel"] == "precomputed" else (X, X[ROWS])
    model = textbook(sr.KernelFuzzyCMeans(m=1.3, **options), data, start, 4, w)
    U, objective = twin.kernel(K, ROWS, 1.3, 4, w)
    agree(dtype, (model.memberships_, U), (model.objective_, objective))


@DTYPES
@pytest.mark.parametrize(("options", "function"), KERNELS)
def test_nystroem(options, function, dtype):
    exact, X, start, w = problem(dtype=dtype)
    model = textbook(sr.KernelFuzzyCMeans(m=1.3, n_landmarks=25, **options), X, start, 4, w)
    L = model.result_.model["landmarks"]
    assert len(L) == 25
    matrices = (
        function(L, L),
        function(exact, L),
        np.diag(function(exact, exact)),
        function(start, L),
    )
    U, objective = twin.nystroem(*matrices, 1.3, 4, w)
    agree(dtype, (model.memberships_, U), (model.objective_, objective))


@DTYPES
def test_a_stream_averages_its_batches(dtype):
    exact, X, start, w = problem(600, dtype=dtype)
    model = sr.MiniBatchFuzzyCMeans(3, m=2, init=start, batch_size=100).partial_fit(
        X[:200], sample_weight=w[:200]
    )
    V, masses = model.cluster_centers_.astype(float), model.result_.model["masses"]
    model.partial_fit(X[200:], sample_weight=w[200:])
    for end in range(300, 700, 100):
        batch = slice(end - 100, end)
        G = w[batch, None] * twin.power_rule(twin.costs(exact[batch], V), 2)[1]
        masses = masses * (end - 100) / end + G.sum(axis=0)
        V = V + (G.sum(axis=0) / masses)[:, None] * (twin.centers(exact[batch], G, V) - V)
    agree(dtype, (model.cluster_centers_, V))


@pytest.mark.parametrize("d", [1, 2, 3, 7, 8, 9, 16, 33, 300])
@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", ">f8", "f8", "f4"]
)
def test_every_type_and_layout_is_read_correctly(dtype, d):
    X = np.random.default_rng(0).integers(0, 2 if dtype == "?" else 100, (487, 2 * d)).astype(dtype)
    start = np.array([[0.3] * d, [0.7] * d])
    for view in (X[:, :d].copy(), np.asfortranarray(X[:, :d]), X[:, :d], X[:, ::2], X[::-2, d:]):
        clean = np.array(view, np.float32 if dtype == "f4" else np.float64, order="C")
        found, expected = (textbook(sr.FuzzyCMeans(m=2), x, start, 1) for x in (view, clean))
        assert_array_equal(found.memberships_, expected.memberships_)
    V = twin.c_means(clean.astype(float), start, partial(twin.power_rule, m=2), 1)[0]
    agree(clean.dtype, (found.cluster_centers_, V))
