from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from proximity_data import ratings, real, same_label
from scipy.stats import spearmanr
from sklearn.base import clone

from softroot import IndClus, RootClus, selection
from softroot.datasets import make_rootclus
from softroot.proximity import from_sortings

MODEL = RootClus(3, proximity="similarity", random_state=0)


@pytest.mark.parametrize("seed", range(3))
def test_a_scan_recovers_the_planted_number_of_clusters(seed):
    S, truth = make_rootclus(12, 10, 3, random_state=seed)
    scan = selection.scan(MODEL, S, n_clusters=range(1, 6))
    assert scan.best_params_ == {"n_clusters": 3}
    assert_array_equal(scan.best_estimator_.root_labels_, truth.root_labels)
    assert (scan.table["held_out_error"] > 1 - scan.table["vaf"]).all()
    assert len(scan.to_frame()) == 5
    assert "Recommended: n_clusters=3" in scan.summary()
    assert not hasattr(MODEL, "result_")


def test_a_scan_of_indclus():
    rng = np.random.default_rng(0)
    memberships = (rng.random((14, 3)) < 0.4).astype(float)
    S = memberships @ memberships.T + 0.3 * ratings(4, 14, 0, missing=0.1)
    model = IndClus(proximity="similarity", n_init=2, random_state=0)
    assert selection.scan(model, S, n_clusters=[2, 3, 4], n_folds=5).best_params_["n_clusters"] == 3


def test_penalty_grids_come_from_the_data_and_span_their_range():
    S, _ = make_rootclus(10, 5, 3, random_state=0)
    table = selection.scan(MODEL, S, individual_penalty="auto", n_folds=2).table
    assert table["individual_penalty"][0] == 0
    assert table["n_in_roots"][0] < table["n_in_roots"][-1] == 10
    table = selection.scan(MODEL, S, penalty="auto", n_folds=2).table
    assert (table["n_roots"][0], table["n_roots"][-1]) == (3, 0)


def test_the_path_holds_the_best_fit_at_any_penalty():
    S = ratings(3, 8, 0)
    path = selection.penalty_path(MODEL, S)
    assert (np.diff(path.penalties) > 0).all()
    for penalty in np.linspace(0.01, 1.2 * path.penalties[-1], 9):
        step = np.searchsorted(path.penalties, penalty) - 1
        fit = clone(MODEL).set_params(individual_penalty=penalty).fit(S)
        assert_allclose(fit.vaf_, path.vaf[step])
    assert path.to_frame()["joins_at"].is_monotonic_increasing


def test_joins_at_is_zero_for_just_the_planted_roots():
    S, truth = make_rootclus(12, 10, 3, noise=0.2, random_state=0)
    S[:, 0] = S[:, :, 0] = np.nan
    joins_at = selection.penalty_path(MODEL, S, max_fits=2).joins_at
    assert joins_at[0] == np.inf
    rooted = clone(MODEL).fit(S).result_.together().sum(axis=1) > 1
    assert_array_equal(joins_at == 0, rooted)
    assert (truth.root_labels[rooted] >= 0).all()


def test_joins_at_is_the_penalty_that_pays_for_the_dissent():
    # Only the last subject parts the first two objects.
    data = from_sortings([[0, 0, 1, 1], [0, 0, 0, 1], [0, 0, 1, 0], [0, 1, 1, 1]])
    model = RootClus(2, random_state=0)
    roots, best = np.array([0, 0, -1, -1]), 0
    for rest in product(range(2), repeat=2):
        labels = [[0, 0, 1, 1], [0, 0, 0, 1], [0, 0, 1, 0], [0, 0, *rest]]
        fixed = clone(model).set_params(init=(roots, np.array(labels)), search="als", max_iter=0)
        best = max(best, fixed.fit(data).vaf_)
    joins_at = selection.penalty_path(model, data, max_fits=2).joins_at
    assert_allclose(joins_at[:2], (1 - best) * 4 / 2)


@pytest.mark.parametrize(
    ("name", "n_clusters"), [("kinship82", 3), ("kinship82", 5), ("cardsort_travelsite2", 5)]
)
def test_objects_most_often_sorted_together_join_first(name, n_clusters):
    data = real(name)[:85]
    path = selection.penalty_path(RootClus(n_clusters, random_state=0), data, max_fits=2)
    agreement = (data.values.mean(axis=0) - np.eye(data.shape[1])).max(axis=1)
    assert spearmanr(agreement, path.joins_at).statistic < -0.5
    assert (path.root_labels[-1] >= 0).all()
    assert data.objects[path.joins_at.argmin()] in path.summary().splitlines()[1]


def test_the_bootstrap_finds_planted_roots_stable():
    S, truth = make_rootclus(12, 15, 3, noise=0.3, random_state=0)
    stability = selection.bootstrap(MODEL, S, n_resamples=20)
    planted = same_label(truth.root_labels)
    assert stability.together[planted].min() >= 0.9
    assert stability.together[~planted].max() <= 0.2
    assert stability.to_frame().shape == (12, 12)
    assert "20 resamples" in stability.summary()


def test_the_baseline_tells_structure_from_flattery():
    model = clone(MODEL).set_params(n_clusters=4, n_init=1)
    noise = selection.permutation_baseline(model, ratings(30, 12, 0), n_permutations=19)
    assert noise.vaf > 0.25
    assert noise.p_value > 0.05
    S, _ = make_rootclus(12, 10, 3, random_state=0)
    for permute in "pairs", "objects":
        baseline = selection.permutation_baseline(model, S, n_permutations=19, permute=permute)
        assert baseline.p_value == 0.05
        assert "p = 0.05" in baseline.summary()


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"m": [2]}, "no parameter 'm'"),
        ({"n_clusters": []}, "at least one"),
        ({"n_folds": 1}, "n_folds"),
    ],
)
def test_a_bad_grid_is_refused(grid, message):
    with pytest.raises(ValueError, match=message):
        selection.scan(MODEL, ratings(3, 8, 0), **grid)
