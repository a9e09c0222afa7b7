import _thread
import pickle
import threading
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal
from proximity_data import ratings
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from softroot import IndClus, RootClus, proximity
from softroot.datasets import load_wine_correlations, make_rootclus


@pytest.fixture(params=[RootClus, IndClus])
def model(request):
    return request.param(3, proximity="similarity", random_state=0)


def test_clone_and_pickle(model):
    S = ratings(3, 8, 0)
    before = S.copy()
    model.fit(S)
    assert_array_equal(S, before)
    assert clone(model).get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        _ = clone(model).vaf_
    assert_equal(vars(pickle.loads(pickle.dumps(model)).result_), vars(model.result_))
    with pytest.raises(FrozenInstanceError):
        model.result_.vaf = 1


def test_threads_never_change_the_result(model):
    S = ratings(6, 20, 0, missing=0.1)
    one, *more = (vars(model.set_params(n_threads=n).fit(S).result_) for n in (1, 2, 3))
    for other in more:
        assert_equal(other, one)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"proximity": None}, "proximity must be stated"),
        ({"proximity": "distance"}, "'similarity', 'dissimilarity'.*got 'distance'"),
        ({"n_clusters": 0}, "n_clusters must be at least 1, got 0"),
        ({"n_clusters": 2.5}, "n_clusters must be an integer"),
        ({"n_clusters": 10**12}, "n_clusters must be .* objects"),
        ({"n_init": 0}, "n_init must be at least 1"),
        ({"max_iter": -1}, "max_iter must be at least 0"),
        ({"tol": np.nan}, "tol must be"),
        ({"diagonal": "yes"}, "diagonal must be True or False"),
        ({"init": "best"}, "init must be"),
        ({"init": np.zeros(3)}, "init must be"),
    ],
)
def test_a_failed_fit_names_the_cause_and_changes_nothing(model, params, message):
    result = model.fit(ratings(3, 8, 0)).result_
    with pytest.raises(ValueError, match=message):
        model.set_params(**params).fit(ratings(3, 8, 1))
    assert model.result_ is result


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"penalty": -1}, "penalty must be"),
        ({"individual_penalty": np.inf}, "individual_penalty must be"),
        ({"search": "best"}, "'anneal', 'als'"),
        ({"init": np.full(8, 2)}, "between -1 and 1, got 2"),
        ({"init": (np.zeros(8), np.ones((3, 8)))}, "Cluster j must contain root j"),
    ],
)
def test_bad_rootclus_options(params, message):
    with pytest.raises(ValueError, match=message):
        RootClus(proximity="similarity", **params).fit(ratings(3, 8, 0))


@pytest.mark.parametrize(
    ("value", "message"), [(np.inf, "finite"), (np.nan, "missing"), (0.1, "the same value")]
)
def test_data_with_nothing_to_fit(model, value, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.full((2, 6, 6), value))


def test_ctrl_c_leaves_the_estimator_as_it_was(model):
    model.set_params(n_init=10**9)
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(ratings(5, 40, 0))
    assert not hasattr(model, "result_")


def test_names_reach_the_summary_and_the_frames(model):
    data = load_wine_correlations()
    result = model.fit(data).result_
    summary = result.summary()
    assert "flavanoids" in summary
    assert "cultivar 2" in summary
    assert f"{result.n_parameters} free parameters" in summary
    assert f"{result.n_best_runs} of {result.n_runs} runs" in summary
    assert tuple(result.to_frame().index) == data.objects
    assert tuple(result.subject_frame().index) == data.subjects
    shuffled = proximity.from_matrices(data[::-1], objects=data.objects[::-1])
    assert_array_equal(result.residuals(shuffled), result.residuals(data))


def test_new_data_must_hold_the_fitted_objects():
    model = RootClus(proximity="similarity", random_state=0).fit(ratings(3, 8, 0))
    with pytest.raises(ValueError, match="8 fitted objects, got 7"):
        model.predict(ratings(3, 7, 0))


def test_odd_small_inputs_give_sound_fits(model):
    rng = np.random.default_rng(0)
    for seed in range(80):
        n_subjects, n_objects = rng.integers([1, 3], [4, 7])
        S = ratings(n_subjects, n_objects, seed, missing=rng.choice([0, 0.5])).round()
        S[0, 0, 1:3] = S[0, 1:3, 0] = 0, 1
        model.set_params(
            n_clusters=rng.integers(1, n_objects + 1), diagonal=seed % 2 == 0, n_init=2
        )
        result = model.fit(S).result_
        assert -1e-9 <= result.vaf <= 1
        assert (result.subject_weights >= 0).all()
        assert result.loss == pytest.approx(result.objective_history[-1], abs=1e-8)


def test_planted_problems_follow_their_recipe():
    clean, truth = make_rootclus(60, 10, 5, root_share=0.3, noise=0, random_state=0)
    noisy, _ = make_rootclus(60, 10, 5, root_share=0.3, noise=1.5, random_state=0)
    pairs = ~np.eye(60, dtype=bool)
    assert (noisy - clean)[:, pairs].std() / clean[:, pairs].std() == pytest.approx(1.5, rel=0.03)
    sizes = np.bincount(truth.root_labels[truth.root_labels >= 0])
    assert sizes.sum() == 18
    assert sizes.min() >= 2
    with pytest.raises(ValueError, match="n_objects must be at least twice"):
        make_rootclus(5, 2, 3)
