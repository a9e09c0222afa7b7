"""The roots of the default, individual_penalty="auto"."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from proximity_data import ratings, real, sortings
from sklearn.metrics import adjusted_rand_score

from reference import threeway as twin
from softroot import RootClus, selection
from softroot.datasets import load_food_sorting, make_rootclus
from softroot.proximity import from_sortings


def fit(data, n_clusters, **options):
    options = {"proximity": "similarity", "random_state": 0, "n_threads": 1, **options}
    return RootClus(n_clusters, **options).fit(data).result_


def assert_majorities(result, data):
    shares = twin.has_together(np.asarray(data))
    for j in range(result.n_roots):
        members = np.flatnonzero(result.root_labels == j)
        assert len(members) > 1
        i, k = members[np.array(np.triu_indices(len(members), 1))]
        pairs = np.nanmean(shares[:, i, k], axis=0)
        assert min(np.nanmean(shares[:, i, k]), np.median(pairs)) > 0.5


@pytest.mark.parametrize("size", [(12, 4, 3), (20, 5, 4), (30, 12, 3), (60, 4, 6)])
def test_quiet_ratings_give_just_the_planted_roots(size):
    for seed in range(4):
        S, truth = make_rootclus(*size, noise=0.2, random_state=seed)
        assert_array_equal(fit(S, size[2]).root_labels, truth.root_labels)


def test_noisy_ratings_give_better_roots_than_least_squares():
    scores = []
    for seed in range(4):
        S, truth = make_rootclus(16, 30, 5, root_share=0.7, noise=1.5, random_state=seed)
        results = fit(S, 5), fit(S, 5, individual_penalty=0, search="brief")
        scores.append([adjusted_rand_score(truth.root_labels, r.root_labels) for r in results])
        assert results[0].individual_penalty > 0
        assert results[0].objective == results[0].loss
    default, least_squares = np.mean(scores, axis=0)
    assert default > 0.95 > least_squares


@pytest.mark.parametrize("noise", [0, 0.05])
def test_misplaced_cards_do_not_break_roots(noise):
    scores = []
    for seed in range(6):
        data, roots = sortings(24, 30, 4, 0.7, 0.15, seed)
        result = fit(data.values + noise * ratings(30, 24, seed), 4)
        scores.append(adjusted_rand_score(roots, result.root_labels))
    assert np.mean(scores) > 0.95


def test_among_few_subjects_one_dissenter_is_forgiven_and_a_loose_follower_is_not():
    piles = np.tile([0, 0, 0, 0, 1, 1, 1, 2, 2, 2], (6, 1))
    piles[0, 6], piles[:2, 3] = 0, (1, 2)
    loose = np.add.outer(range(6), range(3)) % 3
    result = fit(from_sortings(np.hstack([piles, loose])), 3)
    assert_array_equal(result.root_labels[:10], [0, 0, 0, -1, 1, 1, 1, 2, 2, 2])
    assert (result.leans_to[3], result.object_agreement[3]) == (0, 4 / 6)
    # Where no other object is loose, a slip is the likelier account.
    assert fit(from_sortings(piles), 3).root_labels[3] == 0


def test_a_clear_majority_joins_a_unanimous_root():
    piles = np.tile(np.arange(15) % 3, (100, 1))
    piles[:25, 0] = 1
    loose = np.random.default_rng(0).integers(3, size=(100, 6))
    roots = fit(from_sortings(np.hstack([piles, loose])), 3).root_labels
    assert_array_equal(roots, [0, 1, 2] * 5 + [-1] * 6)


def test_agreement_on_many_pairs_vouches_for_a_modest_root():
    # Half of the subjects share one sorting, which gives no pair a majority. One more has 0 with 1.
    piles = np.tile(np.arange(12), (8, 1))
    piles[:4] //= 3
    piles[4, 1] = 0
    data = from_sortings(piles, objects_in="columns")
    assert 0 < twin.evidence_against_chance(data.values, np.arange(2)) < 6
    assert fit(data, 4).roots == {"R0": (0, 1)}


def test_roots_unite_before_one_is_given_up_for_want_of_a_cluster():
    piles = np.tile(np.arange(8) // 2, (20, 1))
    piles[:11, :4] = 0
    assert_array_equal(fit(from_sortings(piles), 4).root_labels, np.arange(8) // 2)
    assert_array_equal(fit(from_sortings(piles), 3).root_labels, [0, 0, 0, 0, 1, 1, 2, 2])


def test_categories_without_a_root_weight_are_roots():
    rng, category = np.random.default_rng(0), np.arange(30) % 3
    signals = (rng.normal(size=(3, 50))[category] + rng.normal(0, 2, (30, 50)) for _ in range(12))
    assert_array_equal(fit(list(map(np.corrcoef, signals)), 3).root_labels, category)


@pytest.mark.parametrize(("n_subjects", "n_objects"), [(5, 12), (5, 20), (30, 12)])
def test_chance_gives_few_roots(n_subjects, n_objects):
    piles = np.random.default_rng(0).integers(4, size=(40, n_subjects, n_objects))
    for sets in (
        map(from_sortings, piles),
        (ratings(n_subjects, n_objects, s) for s in range(10)),
    ):
        assert np.mean([fit(data, 4).root_labels >= 0 for data in sets]) <= 0.05


def test_the_test_against_chance_follows_its_formula():
    # One cluster and unrelated other piles leave one candidate, which its evidence decides.
    rng, members, outcomes = np.random.default_rng(0), np.arange(3), []
    for _ in range(150):
        piles = np.tile(np.arange(rng.integers(5, 10)), (rng.integers(2, 6), 1))
        piles[rng.random(len(piles)) < 0.85, :3] = 0
        piles[0, :4] = 0
        data = from_sortings(piles, objects_in="columns")
        if data.values[:, 0, 1].mean() > 0.5 >= data.values[:, 0, 3].mean() * 1.01:
            evidence = twin.evidence_against_chance(data.values, members)
            outcomes.append(evidence > (0 if twin.concordance(data.values) > 3.001 else 6))
            assert fit(data, 1).n_roots == outcomes[-1]
    assert 0.2 < np.mean(outcomes) < 0.9


def test_any_root_has_two_objects_and_a_majority():
    rng = np.random.default_rng(0)
    for seed in range(40):
        data, _ = sortings(14, rng.integers(3, 20), 3, rng.random(), 0.4 * rng.random(), seed)
        S = data.values + (seed % 4 == 0) * ratings(len(data), 14, seed, missing=0.05)
        result = fit(S, rng.integers(1, 6), diagonal=seed % 3 == 0)
        assert_majorities(result, S)


def test_roots_do_not_depend_on_the_coding_or_the_seed():
    data, _ = sortings(20, 12, 4, 0.7, 0.15, 0)
    roots = fit(data, 4).root_labels
    assert roots.max() == 3
    recoded = fit(7 - 0.3 * data.values[::-1], 4, proximity="dissimilarity", random_state=1)
    assert_array_equal(recoded.root_labels, roots)


def test_other_options_are_obeyed():
    data = load_food_sorting()
    assert fit(data, 2).n_roots == 2
    assert "more clusters may give" in " ".join(fit(data, 2).summary().split())
    assert "Every cluster" not in fit(data, 4).summary()
    assert fit(data, 4, penalty=1).n_roots == 0
    assert fit(data, 4, n_init=3).n_runs == 3
    assert fit(data, 4, search="als").roots == fit(data, 4).roots
    start = np.repeat([0, -1], 7)
    assert_array_equal(fit(data, 4, init=start, search="als", max_iter=0).root_labels, start)


def test_one_subject_needs_no_agreement():
    assert_array_equal(fit(from_sortings([list("aabbbc")]), 3).root_labels, [1, 1, 0, 0, 0, -1])


def test_selection_agrees_with_the_default():
    data, model = load_food_sorting(), RootClus(4, random_state=0)
    result = model.fit(data).result_
    for permute in "pairs", "objects":
        baseline = selection.permutation_baseline(model, data, n_permutations=19, permute=permute)
        assert (baseline.p_value, baseline.root_vaf) == (0.05, result.root_vaf)
    together = selection.bootstrap(model, data, n_resamples=20).together
    assert together[result.together()].min() > 0.8
    scan = selection.scan(model, data, individual_penalty=["auto", 0], n_folds=3)
    assert scan.table["n_roots"].tolist() == [4, 2]
    path = selection.penalty_path(model, data)
    assert_array_equal(path.default_root_labels, result.root_labels)
    assert all(1 not in np.bincount(roots + 1)[1:] for roots in path.root_labels)
    assert (np.diff(path.support[[0, -1]]) < 0).all()


@pytest.mark.parametrize("name", ["chocolate", "spices", "kinship82", "cardsort_travelsite2"])
def test_real_sortings_have_roots_where_people_agree(name):
    data = real(name)
    result = fit(data, 6)
    assert result.n_roots >= 4
    assert_majorities(result, data)


def test_a_real_sorting_without_agreement_has_no_root():
    assert "There is no root" in fit(real("amari"), 4).summary()
