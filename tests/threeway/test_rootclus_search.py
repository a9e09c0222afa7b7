import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from proximity_data import ratings, real, same_label, sortings

from reference import threeway as twin
from softroot import RootClus, proximity
from softroot.datasets import make_rootclus


def rootclus(n_clusters, **options):
    least_squares = {"proximity": "similarity", "individual_penalty": 0, "random_state": 0}
    return RootClus(n_clusters, **least_squares | options)


def parts(model):
    weights = model.root_weights_, model.subject_weights_, model.constants_
    return model.root_labels_, model.labels_, *weights


@pytest.mark.parametrize(
    "shape",
    [
        (12, 10, 3, 0.5, 0.5),
        (20, 20, 4, 0.5, 1.0),
        (30, 10, 5, 0.35, 1.0),
        (30, 30, 6, 0.4, 1.5),
        (60, 20, 8, 0.3, 1.0),
        (100, 30, 10, 0.25, 1.0),
    ],
)
def test_least_squares_solves_planted_problems(shape):
    *size, share, noise = shape
    for seed in range(3):
        S, truth = make_rootclus(*size, root_share=share, noise=noise, random_state=seed)
        planted = rootclus(
            size[2], search="als", init=(truth.root_labels, truth.labels), max_iter=0
        )
        assert rootclus(size[2]).fit(S).loss_ <= planted.fit(S).loss_ + 1e-10


@pytest.mark.parametrize(
    ("name", "n_clusters", "kind", "best_known"),
    [
        ("kinship6", 3, "dissimilarity", 0.118094),
        ("helm", 3, "dissimilarity", 0.033318),
        ("images92_behaviour", 5, "dissimilarity", 0.059597),
        ("kinship82", 5, "similarity", 0.032358),
    ],
)
def test_least_squares_reaches_the_best_known_loss(name, n_clusters, kind, best_known):
    """A regression pin: these losses are the search's own best, not published values."""
    data = real(name)
    model = rootclus(n_clusters, proximity=kind).fit(data)
    assert model.loss_ <= best_known + 5e-7
    S = data.values if kind == "similarity" else data.values.max() - data.values
    assert_allclose(model.loss_, twin.rootclus_objective(S, *parts(model)))


@pytest.mark.parametrize("diagonal", [False, True])
def test_a_model_without_noise_is_recovered(diagonal):
    S, truth = make_rootclus(24, 8, 4, noise=0, random_state=3)
    model = rootclus(4, diagonal=diagonal).fit(S)
    for name, value in vars(truth).items():
        assert_allclose(getattr(model.result_, name), value, atol=1e-8, err_msg=name)
    assert model.n_best_runs_ == model.result_.n_runs >= 4


@pytest.mark.parametrize(("scale", "shift"), [(1e-150, 0), (1e150, 0), (1, 1e9), (-3, 20)])
def test_the_coding_of_the_ratings_does_not_matter(scale, shift):
    S, _ = make_rootclus(14, 6, 3, random_state=0)
    plain = rootclus(3, individual_penalty=0.1).fit(S)
    kind = "similarity" if scale > 0 else "dissimilarity"
    coded = rootclus(3, individual_penalty=0.1, proximity=kind).fit(S * scale + shift)
    assert_array_equal(coded.labels_, plain.labels_)
    assert_allclose(coded.vaf_, plain.vaf_, rtol=1e-6)
    assert_allclose(coded.root_weights_ / abs(scale), plain.root_weights_, rtol=1e-5)
    assert_allclose((coded.result_.fitted() - shift) / scale, plain.result_.fitted(), atol=1e-5)


def test_an_ignored_diagonal_may_hold_anything():
    S, _ = make_rootclus(10, 4, 2, random_state=0)
    loss = rootclus(2).fit(S).loss_
    for value in (np.nan, np.inf, 1e300):
        S[:, range(10), range(10)] = value
        assert rootclus(2).fit(S).loss_ == loss


def test_missing_cells_and_objects_never_judged():
    S, truth = make_rootclus(20, 10, 3, noise=0.2, random_state=1)
    S[np.isnan(ratings(10, 20, 0, missing=0.2))] = np.nan
    individual, rooted = truth.root_labels.argmin(), truth.root_labels.argmax()
    S[0, [individual, rooted]] = S[0, :, [individual, rooted]] = S[1] = np.nan
    model = rootclus(3).fit(S)
    assert_array_equal(model.root_labels_, truth.root_labels)
    expected = truth.labels.copy()
    expected[0, individual] = expected[1, truth.root_labels < 0] = -1
    assert_array_equal(model.labels_, expected)
    assert not model.subject_weights_[1].any()
    assert np.isnan(model.subject_vaf_[1])
    assert_allclose(model.loss_, twin.rootclus_objective(S, *parts(model)))
    assert_array_equal(model.predict(S), expected)


def test_an_object_that_nobody_judged_is_in_no_root():
    S, _ = make_rootclus(10, 4, 2, random_state=0)
    S[:, 3] = S[:, :, 3] = np.nan
    model = rootclus(2, individual_penalty=1e50).fit(S)
    assert_array_equal(model.root_labels_ < 0, np.arange(10) == 3)
    assert (model.labels_[:, 3] == -1).all()
    assert_allclose(model.vaf_, rootclus(2, individual_penalty=50).fit(S).vaf_)


def test_predict_places_new_subjects():
    S, truth = make_rootclus(30, 20, 5, noise=0.2, random_state=2)
    model = rootclus(5).fit(S[:14])
    assert_array_equal(model.predict(S[14:]), truth.labels[14:])
    assert_array_equal(model.predict(S[15]), truth.labels[[15]])
    assert_array_equal(model.predict(S[:14]), model.labels_)


def test_fitted_matrices_residuals_and_vaf_agree():
    S = ratings(4, 9, 0, missing=0.1)
    model = rootclus(3, proximity="dissimilarity").fit(S)
    used = twin.cells_in_use(S)
    residuals = model.result_.residuals(S)
    assert_array_equal(~np.isnan(residuals), used)
    assert_allclose(
        residuals[used], (S - S[used].max() + twin.rootclus_fitted(*parts(model)))[used], atol=1e-12
    )
    variations = np.array([s[u].var() * u.sum() for s, u in zip(S, used, strict=True)])
    errors = np.nansum(residuals**2, axis=(1, 2))
    assert_allclose(model.subject_vaf_, 1 - errors / variations)
    assert_allclose(model.vaf_, 1 - errors.sum() / variations.sum())


def test_a_root_that_fills_its_cluster_takes_the_shared_weight():
    groups = np.array([1, 1, 0, 0, 0, 2])
    S = np.array([2.0, 3.0, 5.0])[:, None, None] * same_label(groups)
    model = rootclus(3).fit(S)
    assert_array_equal(model.root_labels_, [1, 1, 0, 0, 0, -1])
    assert_allclose(model.root_weights_, [2, 2, 0])
    assert_allclose(model.subject_weights_, [[0, 0, 0], [1, 1, 0], [3, 3, 0]], atol=1e-9)


def test_equal_fits_read_alike_from_any_seed():
    data = proximity.from_sortings(
        [list(row) for row in ["aabbccd", "aabbbcc", "aaabbcc", "aabcbcb"]]
    )
    first, *others = (rootclus(4, random_state=seed).fit(data) for seed in range(8))
    assert_array_equal(first.root_labels_, [0, 0, -1, -1, -1, -1, -1])
    for other in others:
        assert_array_equal(other.labels_, first.labels_)
        assert_array_equal(other.root_labels_, first.root_labels_)
    assert_array_equal(same_label(first.labels_), data.values == 1)


def test_clusters_without_a_root_are_matched_across_subjects():
    S, truth = make_rootclus(24, 6, 3, root_share=0.9, noise=0.1, random_state=0)
    model = rootclus(3, penalty=1.0).fit(S)
    assert "There is no root" in model.result_.summary()
    assert (model.labels_ == model.labels_[0])[:, truth.root_labels >= 0].all()


def test_a_subject_who_rated_all_pairs_alike_is_fitted():
    model = rootclus(4).fit(real("lee_animalnames11"))
    assert np.isnan(model.subject_vaf_).sum() == 1
    assert 0 < model.vaf_ < 1
    assert (model.labels_ >= 0).all()
    assert "no variance" in model.result_.summary()


def test_a_given_start_is_only_improved():
    S = ratings(6, 15, 0)
    best = rootclus(3).fit(S)
    again = rootclus(3, init=(best.root_labels_, best.labels_), n_init=1, random_state=5).fit(S)
    assert again.loss_ <= best.loss_ + 1e-12


@pytest.mark.parametrize("individual_penalty", [0.05, 0.3, 1])
def test_a_root_of_one_object_escapes_no_price(individual_penalty):
    for seed in range(5):
        data, _ = sortings(12, 8, 4, 0.5, 0.2, seed)
        model = rootclus(4, individual_penalty=individual_penalty, search="brief").fit(data)
        assert 1 not in np.bincount(model.root_labels_ + 1)[1:]
        options = {"individual_penalty": individual_penalty}
        assert_allclose(
            model.objective_, twin.rootclus_objective(data.values, *parts(model), **options)
        )
