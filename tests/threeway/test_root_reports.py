"""Support and agreement, roots that the user fixes, and distances between subjects."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from proximity_data import ratings, sortings
from sklearn.metrics import adjusted_rand_score

from manual import ROOT
from reference import threeway as twin
from softroot import RootClus, load, save, selection
from softroot.datasets import load_food_sorting, make_rootclus
from softroot.proximity import from_matrices, from_sortings, sorting_distances

FOODS = load_food_sorting()


def fit(data, n_clusters=4, **options):
    return RootClus(n_clusters, proximity="similarity", random_state=0, **options).fit(data).result_


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize("missing", [0, 0.2])
def test_agreement_is_observed_in_the_data(missing):
    S, truth = make_rootclus(15, 7, 3, noise=1, random_state=0)
    S += ratings(7, 15, 0, missing)
    result = fit(S, 3, roots=truth.root_labels)
    for name, expected in twin.agreement(S, truth.root_labels).items():
        assert_allclose(getattr(result, name), expected, err_msg=name)
    pairs = ~np.eye(15, dtype=bool)
    assert_allclose(result.cooccurrence[pairs], np.nanmean(twin.has_together(S)[:, pairs], axis=0))


def test_one_pile_has_all_together_and_a_pile_each_has_none():
    data = from_sortings([list(row) for row in ["aabb", "aaaa", "abcd"]])
    result = fit(data, 2, roots=[[0, 1], [2, 3]])
    assert_array_equal(result.subject_agreement, [1, 1, 0])
    assert_array_equal(result.subject_separation, [1, 0, 1])


def test_frames_and_summary_report_the_roots():
    result = fit(FOODS)
    roots, objects = result.root_frame(), result.object_frame()
    assert roots["name"].tolist() == ["fruit", "vegetables", "dairy", "bakery"]
    assert roots.loc[3, ["size", "support", "objects"]].tolist() == [2, 11 / 12, ("bread", "bagel")]
    assert objects.loc["egg"].tolist() == [-1, 2, pytest.approx(19 / 36)]
    assert result.subject_frame()["agreement"].idxmin() == "sorter 12"
    for part in 'R3 "bakery" (support 0.92', "egg (R2 0.53)", "agreement 0.30", "Objects: apple":
        assert part in result.summary()


def test_piles_without_real_names_suggest_none():
    piles = [["Group 1", "Group 1", 2, 2, "b", "b", "Pets", "pets"]] * 6
    assert fit(from_sortings(piles)).root_names == (None, None, None, "Pets")


def test_a_cluster_of_weight_zero_is_no_group():
    data = from_sortings([list(row) for row in ["aabbb", "abcde", "ababc"]], objects="vwxyz")
    result = fit(data, 2, roots=[["v", "w"]])
    result = replace(result, root_weights=np.ones(2))  # Everyone's weight makes nobody agree.
    assert_array_equal(result.groups[1], -1)
    assert result.summary().splitlines()[-2].endswith(": ungrouped: R0, x, y, z")
    assert "No majority of the subjects has the pairs of R0" in result.summary()


@pytest.mark.parametrize("search", ["anneal", "als"])
def test_given_roots_are_kept_in_every_form(search):
    groups = [["tomato", "egg"], ["milk", "apple", "pear"]]
    series = pd.Series({name: j for j, group in enumerate(groups) for name in group})
    labels = series.reindex(FOODS.objects, fill_value=-1).to_numpy()
    for roots in groups, dict(zip("ab", groups, strict=True)), series, labels, labels.tolist():
        result = fit(FOODS, roots=roots, search=search)
        assert_array_equal(result.root_labels, labels)
        assert (result.labels[:, labels >= 0] == labels[labels >= 0]).all()
    assert fit(FOODS, roots={"odd": groups[0]}).roots == {"odd": ("tomato", "egg")}
    assert fit(FOODS, roots=[]).n_roots == 0


def test_planted_roots_give_the_planted_partitions():
    S, truth = make_rootclus(30, 10, 5, noise=0.3, random_state=0)
    assert_array_equal(fit(S, 5, roots=truth.root_labels).labels, truth.labels)


def test_one_study_s_roots_apply_to_another_s_subjects(tmp_path):
    first = fit(FOODS[:8])
    others = from_matrices(FOODS[8:], objects=FOODS.objects[::-1])
    for roots in first.roots, first.object_frame()["root"]:
        save(RootClus(4, roots=roots, random_state=0).fit(others), tmp_path / "model")
        model = load(tmp_path / "model")
        for result in model.result_, model.fit(others).result_:
            assert_array_equal(result.root_labels, first.root_labels[::-1])


@pytest.mark.parametrize(
    ("roots", "message"),
    [
        ([["apple", "plum"]], "'plum' of roots cannot be found"),
        ([["apple"]], "at least 2 objects"),
        ([["apple", "pear"], ["pear", "egg"]], "'pear' repeat"),
        ({"apple": 0, "pear": 0}, "list of objects"),
        (["apple", "pear"], "roots must be lists of objects"),
        (np.arange(14) // 2, "n_clusters must be at least the number of roots, 7"),
        (np.repeat([0, 2], 7), "root 1 has 0"),
    ],
)
def test_bad_roots_are_refused(roots, message):
    with pytest.raises(ValueError, match=message):
        fit(FOODS, roots=roots)


def test_given_roots_can_be_tested_but_have_no_path():
    def p_value(*group):
        model = RootClus(4, roots=[group], random_state=0)
        return selection.permutation_baseline(model, FOODS, n_permutations=19).p_value

    assert p_value("apple", "pear") == 0.05
    assert p_value("apple", "bread") == 1
    with pytest.raises(ValueError, match="roots must be None"):
        selection.penalty_path(RootClus(roots=[["apple", "pear"]]), FOODS)


def test_distances_are_one_minus_the_adjusted_rand_index():
    piles = np.random.default_rng(0).integers(3, size=(6, 10)).astype(float)
    piles[0], piles[1], piles[2, :3] = 0, range(10), np.nan
    distances = sorting_distances(from_sortings(piles))
    for h, g in np.ndindex(6, 6):
        both = ~np.isnan(piles[h] + piles[g])
        assert_allclose(
            distances[h, g], 1 - adjusted_rand_score(*piles[[h, g]][:, both]), atol=1e-12
        )
    data, _ = sortings(20, 6, 3, 0.5, 0, 0)
    assert_allclose(fit(data, 3, individual_penalty=0).subject_distances(), sorting_distances(data))
    with pytest.raises(ValueError, match="only 0 and 1"):
        sorting_distances(ratings(3, 5, 0))


def test_a_model_of_the_first_release_stays_least_squares():
    model = load(ROOT / "tests/results/format1/RootClus.softroot")
    assert model.individual_penalty == 0
    assert "R0 (weight" in model.result_.summary()
    assert "vaf" in model.result_.subject_frame()
    with pytest.raises(ValueError, match="Fit it again"):
        model.result_.root_frame()
