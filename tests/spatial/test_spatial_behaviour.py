"""What users rely on: defaults, data as they hold it, prediction and errors."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.neighbors import kneighbors_graph
from spatial_scenes import METHODS, bands, holes, noisy, patches

from softroot import SpatialFuzzyCMeans

TRUTH = patches((90, 110), width=6)
IMAGE, BANDS, MASK = noisy(TRUTH), bands(TRUTH), holes(TRUTH.shape)


def model(**params):
    return SpatialFuzzyCMeans(3, random_state=0, **params)


def accuracy(fitted, truth=TRUTH):
    return np.mean(fitted.labels_ == truth)


@pytest.mark.parametrize("method", METHODS)
def test_neighbours_mend_what_noise_breaks(method):
    image = noisy(TRUTH, sd=20)
    assert accuracy(model(alpha=0).fit(image)) < 0.85
    assert accuracy(model(method=method).fit(image)) > 0.95


def test_defaults_survive_impulses_and_leave_a_clean_image_alone():
    draws = np.random.default_rng(0).random(TRUTH.shape)
    speckled = np.where(draws < 0.04, 0, np.where(draws > 0.96, 255, noisy(TRUTH, sd=3)))
    assert accuracy(model().fit(speckled)) > 0.93
    assert accuracy(model().fit(TRUTH)) == 1


def test_alpha_grows_with_noise_and_ignores_neighbours_that_say_nothing():
    alphas = [model().fit(noisy(TRUTH, sd)).alpha_ for sd in (1, 5, 15)]
    assert alphas[0] < alphas[1] < alphas[2] <= 8
    places = np.random.default_rng(0).permutation(np.argwhere(TRUTH >= 0))
    fitted = model().fit(BANDS.reshape(-1, 3), neighbors=kneighbors_graph(places, 8))
    assert accuracy(fitted, TRUTH.ravel()) > 0.99


@pytest.mark.parametrize("params", [*({"method": m} for m in METHODS), {"bias_degree": 2}])
def test_every_way_to_say_no_data_agrees_and_hidden_values_never_leak(params):
    estimator = model(channel_axis=-1, **params)
    outside = np.repeat(~MASK[..., None], 3, axis=2)
    expected = estimator.fit(BANDS, mask=MASK).memberships_
    for image, mask in [
        (np.where(outside, np.inf, BANDS), MASK * np.uint8(255)),
        (np.where(outside, np.nan, BANDS), None),
        (np.ma.array(np.where(outside, -9999, BANDS), mask=outside), None),
        (np.where(outside, 1e30, BANDS), ~outside),
    ]:
        assert_allclose(estimator.fit(image, mask=mask).memberships_, expected, atol=1e-9)
        assert_array_equal(estimator.labels_ == -1, ~MASK)


@pytest.mark.parametrize("dtype", ["u1", ">i2", "f2", "i8"])
def test_types_and_layouts_do_not_matter(dtype):
    image = BANDS.round()
    expected = model(channel_axis=-1).fit(image).memberships_
    first = np.moveaxis(image, -1, 0).astype(dtype, order="C")
    assert_array_equal(model(channel_axis=0).fit(first).memberships_, expected)
    backwards = np.asfortranarray(image[::-1].astype(dtype))[::-1]
    assert_array_equal(model(channel_axis=2).fit(backwards).memberships_, expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("dtype", "factor", "shift"),
    [("f8", 1e150, 0), ("f8", 1e-150, 0), ("f8", 1, 1e9), ("f4", 1e20, 0), ("f4", 1e-25, 0)],
)
def test_units_do_not_matter(method, dtype, factor, shift):
    expected = model(method=method).fit(IMAGE).memberships_
    found = model(method=method).fit((IMAGE * factor + shift).astype(dtype)).memberships_
    assert found.dtype == dtype
    assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("params", [*({"method": m} for m in METHODS), {"bias_degree": 2}])
def test_threads_do_not_change_the_bits(params):
    image, mask = np.tile(IMAGE, (3, 3)), np.tile(MASK, (3, 3))
    one, three = (model(n_threads=n, **params).fit(image, mask=mask) for n in (1, 3))
    assert_array_equal(one.memberships_, three.memberships_)
    assert one.objective_ == three.objective_


@pytest.mark.parametrize("params", [*({"method": m} for m in METHODS), {"bias_degree": 2}])
def test_prediction(params):
    fitted = model(**params).fit(IMAGE, mask=MASK, spacing=(1.5, 1))
    fitted = pickle.loads(pickle.dumps(fitted)).set_params(alpha=0, window=5)
    assert_allclose(fitted.predict_proba(IMAGE, mask=MASK), fitted.memberships_, atol=1e-3)
    assert_allclose(fitted.score(IMAGE, mask=MASK), -fitted.objective_, rtol=1e-5)
    assert_array_equal(fitted.transform(IMAGE).argmin(axis=-1), fitted.predict(IMAGE))
    other = patches((70, 60), seed=1, width=6)
    assert np.mean(fitted.predict(noisy(other)) == other) > 0.95
    assert (fitted.predict(np.full((4, 5), np.nan)) == -1).all()


@pytest.mark.parametrize("width", [5, 50])
def test_each_channel_gets_its_own_bias_field(width):
    truth = patches((120, 130), width=width)
    y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in truth.shape), indexing="ij")
    mask = x**2 + y**2 < 1.2
    fields = np.array([1 + 0.3 * x + 0.2 * x * y - 0.2 * y**2, 1 - 0.3 * y])
    image = fields * [noisy(truth, sd=8), noisy(2 - truth, sd=8, seed=1)]
    fitted = model(bias_degree=3, channel_axis=0).fit(image, mask=mask)
    found, expected = fitted.bias_field_[:, mask], fields[:, mask]
    assert_allclose(found, expected / expected.mean(axis=1, keepdims=True), atol=0.04)
    assert_allclose(found.mean(axis=1), 1)
    assert_allclose(fitted.corrected_image_ * fitted.bias_field_, np.where(mask, image, np.nan))
    assert np.mean(fitted.labels_[mask] == truth[mask]) > 0.98


@pytest.mark.parametrize(
    ("shape", "edges", "sd", "floor"),
    [
        ((128, 128), [0.4, 0.7], 22, 0.95),
        ((128, 128), [0.4, 0.7], 26, 0.9),
        ((48,) * 3, [0.5, 0.75], 16, 0.95),
    ],
)
def test_a_bias_field_does_not_absorb_noisy_rings(shape, edges, sd, floor):
    radius = np.linalg.norm(np.meshgrid(*(np.linspace(-1, 1, n) for n in shape)), axis=0)
    truth, mask = np.digitize(radius, edges), radius < 1
    shaded = (100 + 40 * truth) * np.linspace(0.7, 1.3, shape[-1])
    image = np.random.default_rng(5).normal(shaded, sd)
    labels = model(bias_degree=3, channel_axis=None).fit(image, mask=mask).labels_
    assert np.mean(labels[mask] == truth[mask]) > floor


def test_a_bias_field_is_found_among_small_noisy_patches():
    truth = patches((128, 128), seed=5, width=6)
    image = np.random.default_rng(5).normal((100 + 40 * truth) * np.linspace(0.7, 1.3, 128), 18)
    assert np.mean(model(bias_degree=3).fit_predict(image) == truth) > 0.94


def test_a_mask_of_one_band_serves_all():
    image, mask = np.moveaxis(bands(patches((30, 40))), -1, 0), holes((30, 40))
    flat, banded = (model(channel_axis=0).fit(image, mask=m) for m in (mask, mask[None]))
    np.testing.assert_array_equal(banded.memberships_, flat.memberships_)


@pytest.mark.parametrize("method", METHODS)
def test_a_graph_may_be_unordered_and_repeat_entries(method):
    rng = np.random.default_rng(0)
    X, columns = rng.normal(size=(40, 2)), rng.integers(40, size=400)
    graph = sparse.csr_array((np.ones(400), columns.copy(), np.arange(0, 401, 10)), shape=(40, 40))
    raw, tidy = (
        model(method=method, alpha=1).fit(X, neighbors=g) for g in (graph, graph.toarray())
    )
    np.testing.assert_array_equal(raw.memberships_, tidy.memberships_)
    np.testing.assert_array_equal(graph.indices, columns)
    assert not graph.has_canonical_format


def test_no_cluster_is_spent_on_a_few_wild_pixels():
    image = noisy(TRUTH, sd=5)
    expected = model(noise="auto").fit(image).cluster_centers_
    image[10::40, 10::50] *= 10
    fitted = model(noise="auto").fit(image)
    assert_allclose(fitted.cluster_centers_, expected, atol=0.5)
    assert (fitted.labels_[10::40, 10::50] == -1).all()
    assert_allclose(fitted.memberships_.sum(axis=-1) + fitted.noise_memberships_, 1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1), (2, 2, 2), (3,)])
def test_tiny_images(method, shape):
    image = 1.0 + np.arange(np.prod(shape)).reshape(shape) ** 2
    for k in {1, min(2, image.size)}:
        fitted = SpatialFuzzyCMeans(k, method=method, channel_axis=None, bias_degree=1).fit(image)
        assert_allclose(fitted.memberships_.sum(axis=-1), np.ones(shape))


def test_libpysal_weights_are_matched_to_a_frame_by_name():
    libpysal, pd = pytest.importorskip("libpysal"), pytest.importorskip("pandas")
    weights = libpysal.weights.lat2W(20, 20, id_type="string")
    frame = pd.DataFrame(BANDS[:20, :20].reshape(-1, 3), weights.id_order, list("abc"))
    estimator = model(alpha=1, tol=1e-9)
    expected = estimator.fit(frame, neighbors=weights.sparse).memberships_
    for neighbors in (weights, libpysal.graph.Graph.from_W(weights)):
        fitted = clone(estimator).fit(frame[::-1], neighbors=neighbors)
        assert_allclose(fitted.memberships_[::-1], expected, atol=1e-6)
    with pytest.raises(ValueError, match="feature names should match"):
        fitted.predict(frame[list("cba")], neighbors=weights)
    with pytest.raises(ValueError, match="neighbors="):
        fitted.predict(frame.to_numpy())


GRAPH = sparse.eye_array(90, k=1)


@pytest.mark.parametrize(
    ("params", "X", "where", "message"),
    [
        ({}, BANDS, {}, r"shape \(90, 110, 3\) needs channel_axis"),
        ({"channel_axis": 3}, BANDS, {}, "channel_axis must be .* got 3"),
        ({"channel_axis": None}, BANDS[None], {}, "one to three axes"),
        ({"alpha": -1}, IMAGE, {}, "alpha must be from 0 .* got -1"),
        ({"alpha": np.nan}, IMAGE, {}, "alpha must be"),
        ({"method": "mode"}, IMAGE, {}, "method must be one of 'mean', .* got 'mode'"),
        ({"metric": "kl"}, IMAGE, {}, "metric must be .* got 'kl'"),
        ({"window": 4}, IMAGE, {}, "window must be an odd"),
        ({"connectivity": 8}, IMAGE, {}, "connectivity must be 1, 2, 3"),
        ({"bias_degree": 9}, IMAGE, {}, "bias_degree must be from 0 to 8"),
        ({"bias_degree": 2}, IMAGE - IMAGE.mean(), {}, "intensities that are positive"),
        ({"method": "flicm", "membership": "entropy"}, IMAGE, {}, "needs membership='power'"),
        ({}, "scan.nii", {}, "Read the file first"),
        ({}, IMAGE, {"y": MASK}, "Pass a mask as mask="),
        ({}, IMAGE, {"mask": MASK.T}, r"mask must have the image's shape \(90, 110\)"),
        ({}, IMAGE, {"mask": MASK & False}, "only 0 of 9900 hold data"),
        ({}, np.ones((9, 9)), {}, "at least 3 distinct"),
        ({}, np.diag([1, 2, np.inf]), {}, r"infinity at \(2, 2\)"),
        ({}, IMAGE, {"spacing": (1, 1, 1)}, "spacing must hold one number for each .* 2 axes"),
        ({}, IMAGE, {"spacing": (1, 0)}, "spacing must be a finite, positive"),
        ({}, IMAGE.T, {"neighbors": GRAPH}, "each of the 110 rows"),
        ({}, IMAGE, {"neighbors": -GRAPH}, "non-negative weights, got -1 at row 0, column 1"),
        ({"bias_degree": 1}, IMAGE, {"neighbors": GRAPH}, "bias_degree is for images"),
        (
            {"metric": "mahalanobis", "channel_axis": -1},
            np.where(np.arange(BANDS.size).reshape(BANDS.shape) == 7, np.nan, BANDS),
            {},
            r"lacks some of its channels at \(0, 2\)",
        ),
    ],
)
def test_errors_name_the_cause(params, X, where, message):
    with pytest.raises(ValueError, match=message):
        model(**params).fit(X, **where)
