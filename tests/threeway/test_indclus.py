import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from proximity_data import ratings, real

from reference import threeway as twin
from softroot import IndClus


def indclus(n_clusters, **options):
    return IndClus(n_clusters, **{"proximity": "similarity", "random_state": 0, **options})


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("missing", [0, 0.03, 0.3])
def test_weights_are_the_exact_non_negative_solution(diagonal, missing):
    rng = np.random.default_rng(0)
    for seed in range(20):
        S, start = ratings(4, 8, seed, missing), rng.random((8, 5)) < 0.5
        start[:, 4] = [start[:, 0], True, start[:, 4]][seed % 3]
        model = indclus(5, init=start, max_iter=0, diagonal=diagonal).fit(S)
        assert_allclose(model.vaf_, twin.indclus_vaf(S, start, diagonal), atol=1e-10)


@pytest.mark.parametrize(
    ("diagonal", "missing"), [(False, 0), (True, 0), (False, 0.2), (True, 0.2)]
)
def test_the_search_matches_exhaustive_search(diagonal, missing):
    S = ratings(3, 5, 1, missing)
    model = indclus(2, diagonal=diagonal).fit(S)
    assert_allclose(model.vaf_, twin.indclus_best_vaf(S, 2, diagonal))
    assert_allclose(model.result_.objective_history[-1], model.loss_)


@pytest.mark.parametrize(
    ("name", "n_clusters", "kind", "published"),
    [
        ("lee_abstractnumbers", 8, "similarity", 0.908868),
        ("phonemes", 8, "similarity", 0.915166),
        ("lee_kinship_kimrosenberg", 10, "similarity", 0.931463),
        ("kinship6", 5, "dissimilarity", 0.810751),
    ],
)
def test_defaults_reach_the_published_vaf(name, n_clusters, kind, published):
    data = real(name)
    kept = [i for i, label in enumerate(data.objects) if label != "cousin" or name == "kinship6"]
    S = data.values[:, kept][:, :, kept]
    model = indclus(n_clusters, proximity=kind).fit(S)
    assert model.vaf_ >= published - 5e-7
    assert_allclose(
        model.vaf_, twin.indclus_vaf(S if kind == "similarity" else -S, model.memberships_)
    )


@pytest.mark.parametrize("missing", [0, 0.2])
def test_planted_clusters_are_recovered_in_order_of_weight(missing):
    rng = np.random.default_rng(0)
    memberships = (rng.random((25, 5)) < 0.35).astype(int)
    weights = rng.uniform(0, 0.2, (6, 5)) + np.linspace(2, 1, 5)
    S = (memberships * weights[:, None]) @ memberships.T + rng.random((6, 1, 1))
    seen = np.where(np.isnan(ratings(6, 25, 0, missing)), np.nan, S)
    model = indclus(5).fit(seen[:4])
    assert_array_equal(model.memberships_, memberships)
    assert_allclose(model.subject_weights_, weights[:4])
    assert_allclose(model.transform(seen[4:]), weights[4:])
    pairs = ~np.eye(25, dtype=bool)
    assert_allclose(model.result_.fitted()[:, pairs], S[:4, pairs])


def test_one_matrix_is_adclus():
    model = indclus(2).fit(ratings(1, 8, 0)[0])
    assert model.subject_weights_.shape == (1, 2)
    assert model.result_.summary().startswith("ADCLUS")


@pytest.mark.parametrize("init", ["random", np.ones((8, 3)), np.full((8, 2), 256)])
def test_a_bad_start_is_refused(init):
    with pytest.raises(ValueError, match="init must"):
        indclus(2, init=init).fit(ratings(2, 8, 0))
