from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from proximity_data import ratings, same_label
from sklearn.exceptions import ConvergenceWarning

from reference import threeway as twin
from softroot import RootClus
from softroot.datasets import make_rootclus


def als(n_clusters, **options):
    options = {"individual_penalty": 0, **options}
    return RootClus(n_clusters, proximity="similarity", search="als", random_state=0, **options)


def parts(model):
    weights = model.root_weights_, model.subject_weights_, model.constants_
    return model.root_labels_, model.labels_, *weights


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("missing", [0, 0.3])
def test_weights_are_the_exact_non_negative_solution(diagonal, missing):
    rng = np.random.default_rng(0)
    for seed in range(60):
        n_subjects, n_objects, n_clusters = rng.integers([1, 5, 1], [5, 10, 5])
        S = ratings(n_subjects, n_objects, seed, missing)
        start = twin.random_start(n_subjects, n_objects, n_clusters, rng)
        S += rng.random() * same_label(start[0]) + rng.normal(0, 0.3) * same_label(start[1])
        model = als(n_clusters, init=start, max_iter=0, diagonal=diagonal).fit(S)
        weights = twin.rootclus_weights(S, *start, n_clusters, diagonal)
        assert_allclose(model.loss_, twin.rootclus_objective(S, *start, *weights, diagonal), 1e-9)
        assert_allclose(model.loss_, twin.rootclus_objective(S, *parts(model), diagonal), 1e-9)
        assert min(model.root_weights_.min(), model.subject_weights_.min()) >= 0


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("penalties", [{}, {"penalty": 1e-4, "individual_penalty": 0.05}])
def test_steps_follow_the_matrix_formulas(diagonal, missing, penalties):
    S, truth = make_rootclus(18, 4, 3, noise=1.0, random_state=1)
    S[np.isnan(ratings(4, 18, 0, missing))] = np.nan
    start = twin.random_start(4, 18, 3, np.random.default_rng(2))
    start = np.where(np.arange(18) % 2, start[0], truth.root_labels), start[1]
    start = start[0], np.where(start[0] < 0, start[1], start[0])
    options = {"diagonal": diagonal, **penalties}
    with pytest.warns(ConvergenceWarning):
        model = als(3, init=start, max_iter=2, **options).fit(S)

    weights = twin.rootclus_weights(S, *start, 3, diagonal)
    first = twin.membership_step(S, *start, *weights, **options)
    stepped = twin.weight_steps(S, *first, *weights, diagonal)
    second = twin.membership_step(S, *first, *stepped, **options)
    exact = twin.rootclus_weights(S, *second, 3, diagonal)
    expected = [
        twin.rootclus_objective(S, *labels, *fitted, **options)
        for labels, fitted in [(start, weights), (first, stepped), (second, exact)]
    ]
    assert_allclose(model.result_.objective_history, expected, rtol=1e-9)
    assert_array_equal(same_label(model.root_labels_), same_label(second[0]))
    assert_array_equal(same_label(model.labels_), same_label(second[1]))


@pytest.mark.parametrize("seed", range(20))
def test_the_objective_never_rises(seed):
    S = ratings(5, 14, seed, missing=0.2 * (seed % 2))
    options = {"diagonal": seed % 3 == 0, "penalty": 0.002 * (seed % 4 > 1)}
    options["individual_penalty"] = 0.1 * (seed % 5)
    model = als(4, n_init=1, **options).fit(S)
    history = model.result_.objective_history
    assert (np.diff(history) <= 1e-12).all()
    assert history[-1] < history[0]
    assert model.objective_ <= history[-1] + 1e-12
    assert_allclose(model.objective_, twin.rootclus_objective(S, *parts(model), **options))


@pytest.mark.parametrize(
    ("n_subjects", "n_objects", "diagonal", "missing"),
    [(2, 4, False, 0), (2, 4, True, 0), (2, 5, False, 0.2), (1, 6, True, 0.2)],
)
def test_both_searches_match_exhaustive_search(n_subjects, n_objects, diagonal, missing):
    S = ratings(n_subjects, n_objects, 3, missing)
    used = twin.cells_in_use(S, diagonal)
    unit = twin.centred_squares(S, used) / (S[used] ** 2).sum() / n_objects
    losses = twin.rootclus_losses(S, 2, diagonal)
    for penalty, individual, search in product([0, 0.004, 0.03], [0, 0.2, 1], ["als", "anneal"]):
        best = min(
            loss + penalty * n_roots + individual * unit * n_outside
            for (n_roots, n_outside), loss in losses.items()
        )
        model = als(2, diagonal=diagonal, penalty=penalty, individual_penalty=individual)
        model.set_params(search=search, n_init=1000 if search == "als" else "auto").fit(S)
        assert_allclose(model.objective_, best, rtol=1e-9, err_msg=repr(model))


def test_the_penalty_dissolves_whole_roots():
    S, truth = make_rootclus(15, 6, 3, root_share=0.8, noise=0.1, random_state=0)
    start = truth.root_labels, truth.labels
    assert als(3, init=start).fit(S).result_.n_roots == 3
    assert als(3, init=start, penalty=1.0).fit(S).result_.n_roots == 0


def test_a_root_opens_in_a_rootless_cluster():
    S, truth = make_rootclus(15, 6, 3, noise=0.1, random_state=0)
    model = als(3, init=(np.full(15, -1), truth.labels), penalty=1e-4).fit(S)
    assert_array_equal(model.root_labels_, truth.root_labels)


def test_roots_or_labels_alone_are_a_start():
    S, truth = make_rootclus(15, 8, 3, noise=0.1, random_state=0)
    for start in truth.root_labels, truth.labels:
        assert_array_equal(als(3, init=start).fit(S).root_labels_, truth.root_labels)
