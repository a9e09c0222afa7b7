"""Data on which a plausible default would give a wrong answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import softroot as sr

X, LABELS = make_blobs(300, 4, centers=3, random_state=3)
CORNERS, CORNER_LABELS = make_blobs(1500, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)


def agreement(model, data, labels):
    return adjusted_rand_score(
        labels, model.set_params(random_state=0).fit_predict(data)[: len(labels)]
    )


@pytest.mark.parametrize("model", [sr.GustafsonKessel, sr.GathGeva])
@pytest.mark.parametrize(("n", "d", "k"), [(150, 8, 3), (600, 10, 6), (300, 50, 3), (90, 20, 3)])
@pytest.mark.parametrize("seed", range(4))
def test_shaped_models_do_not_fit_the_noise(model, n, d, k, seed):
    assert agreement(model(k), *make_blobs(n, d, centers=k, random_state=seed)) == 1


@pytest.mark.parametrize("model", [sr.GustafsonKessel, sr.GathGeva])
@pytest.mark.parametrize("k", [2, 3, 4])
def test_crossing_lines(model, k):
    rng = np.random.default_rng(0)
    labels, along = rng.integers(k, size=1500), rng.uniform(-5, 5, (1500, 1))
    directions = np.column_stack([np.cos(labels * np.pi / k), np.sin(labels * np.pi / k)])
    assert agreement(model(k), along * directions + rng.normal(0, 0.02, (1500, 2)), labels) > 0.9


@pytest.mark.parametrize("model", [sr.GustafsonKessel, sr.GathGeva])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_remote_cluster_does_not_blur_the_near_ones(model, dtype):
    points, labels = make_blobs(1500, centers=[[0, 0], [8, 0], [1e4, 1e4]], random_state=0)
    assert agreement(model(3), points.astype(dtype), labels) == 1


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("fill", [1e11, 9.97e36, -3.4e38])
def test_a_fill_value_is_noise(fill, dtype):
    model = sr.FuzzyCMeans(3, noise="auto")
    assert agreement(model, np.vstack([X, [fill] * 4]).astype(dtype), LABELS) == 1
    assert model.labels_[-1] == -1


@pytest.mark.parametrize(
    "model",
    [
        sr.FuzzyCMeans(3, membership="entropy"),
        sr.FuzzyCMeans(3, noise="auto"),
        sr.PossibilisticCMeans(3),
    ],
    ids=repr,
)
def test_a_row_of_weight_zero_has_no_effect(model):
    model.set_params(random_state=0)
    found = clone(model).fit(np.vstack([X, [1e36] * 4]), sample_weight=np.arange(301) < 300)
    assert_allclose(found.memberships_[:300], model.fit(X).memberships_, atol=1e-4)


@pytest.mark.parametrize(
    "model",
    [
        sr.PossibilisticCMeans(3),
        sr.PossibilisticCMeans(3, form=1996),
        sr.PossibilisticFuzzyCMeans(3),
    ],
    ids=repr,
)
@pytest.mark.parametrize(
    "outliers", [[[300, 300]], np.random.default_rng(0).uniform(-50, 50, (150, 2))]
)
def test_possibilistic_models_spend_no_cluster_on_outliers(model, outliers):
    assert agreement(model, np.vstack([CORNERS, outliers]), CORNER_LABELS) == 1


@pytest.mark.parametrize("m", ["auto", 2])
def test_a_start_far_from_the_data(m):
    model = sr.FuzzyCMeans(3, m=m, init=X[:3] + 1e6)
    assert agreement(model, X, LABELS) == 1
    assert model.m_ == 2


@pytest.mark.parametrize(
    ("sizes", "d", "gap"), [((20000, 200), 2, 10), ((3000, 100, 100), 3, 8), ((500, 15), 2, 8)]
)
def test_a_large_group_is_not_halved_beside_small_ones(sizes, d, gap):
    centers = np.vstack([np.zeros(d), gap * np.eye(d)])[: len(sizes)]
    model = sr.FuzzyCMeans(len(sizes))
    assert agreement(model, *make_blobs(sizes, centers=centers, random_state=0)) > 0.98
    assert 1.2 < model.m_ < 2


def test_m_is_not_lowered_to_give_an_outlier_a_cluster():
    model = sr.FuzzyCMeans(3)
    assert agreement(model, np.vstack([CORNERS, [200, 0]]), CORNER_LABELS) == 1
    assert model.m_ == 2
