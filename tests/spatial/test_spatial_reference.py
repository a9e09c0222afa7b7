"""Every route against the slow twin, from the same start."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from spatial_scenes import METHODS, bands, holes, noisy, patches

from reference import spatial as reference
from softroot import FuzzyCMeans, SpatialFuzzyCMeans

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

START = np.array([[70.0, 130, 90], [95, 90, 100], [130, 125, 150]])


def compare(image, mask, weights, method, *, where=None, whitening=None, noise=None, m=2, **params):
    model = SpatialFuzzyCMeans(
        3, method=method, alpha=0.7, m=m, noise=noise, channel_axis=-1, init=START, **params
    )
    model.set_params(max_iter=4, tol=0, accelerate=False).fit(image, mask=mask, **where or {})
    centers, memberships, objective = reference.fit(
        image[mask],
        weights,
        START,
        4,
        method=method,
        alpha=0.7,
        m=m,
        whitening=whitening,
        noise=noise,
    )
    assert_allclose(model.cluster_centers_, centers, rtol=1e-9)
    assert_allclose(model.memberships_[mask], memberships, atol=1e-9)
    assert_allclose(model.objective_, objective, rtol=1e-9)
    assert np.isnan(model.memberships_[~mask]).all()
    assert (model.labels_[~mask] == -1).all()
    if noise is None:
        assert_array_equal(model.labels_[mask], memberships.argmax(axis=1))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(600,), (19, 23), (2, 530), (7, 8, 9), (11, 1, 12), (1, 9, 14)])
def test_default_windows(method, shape):
    mask, flicm = holes(shape), method == "flicm"
    connectivity = 1 if min(shape) > 1 and len(shape) == 3 else 3
    weights = reference.grid_weights(mask, connectivity, flicm=flicm)
    compare(bands(patches(shape, width=2)), mask, weights, method)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("connectivity", "window", "center", "spacing"),
    [(2, 3, True, None), (3, 5, False, None), (3, 3, False, (2.5, 0.5, 0.75))],
)
def test_other_windows_and_spacing(method, connectivity, window, center, spacing):
    mask = holes((6, 7, 8))
    weights = reference.grid_weights(
        mask, connectivity, window=window, spacing=spacing, center=center, flicm=method == "flicm"
    )
    if method == "median":
        weights[weights <= 0.25] = 0
    params = {"connectivity": connectivity, "window": window, "include_center": center}
    image = bands(patches(mask.shape, width=2))
    compare(image, mask, weights, method, where={"spacing": spacing}, m=1.6, **params)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_metric_is_scaled_by_the_raw_points_and_noise_is_a_distance(method, metric):
    mask = holes((18, 17))
    image = bands(patches(mask.shape))
    covariance = np.cov(image[mask].T, bias=True)
    if metric == "seuclidean":
        covariance = np.diag(np.diag(covariance))
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    weights = reference.grid_weights(mask, 2, flicm=method == "flicm")
    compare(image, mask, weights, method, metric=metric, whitening=whitening, noise=2.5)


@pytest.mark.parametrize("method", ["mean", "median", "flicm"])
def test_a_pixel_that_lacks_a_band_uses_the_others(method):
    mask = holes((18, 17))
    image = bands(patches(mask.shape))
    image[~holes(mask.shape, seed=1), 1] = np.nan
    compare(image, mask, reference.grid_weights(mask, 2, flicm=method == "flicm"), method)


@pytest.mark.parametrize("method", METHODS)
def test_a_weighted_graph_with_a_hub_an_island_and_loops(method):
    rng, n = np.random.default_rng(0), 700
    graph = rng.random((n, n)) * (rng.random((n, n)) < 0.01)
    graph[5], graph[6] = rng.random(n), 0
    weights = graph.copy()
    np.fill_diagonal(weights, 0)
    weights /= 2 * np.maximum(weights.max(axis=1, keepdims=True), 1e-9)
    mask = holes(n) | (np.arange(n) < 7)
    where = {"neighbors": sparse.coo_array(graph + np.eye(n))}
    compare(bands(patches(n)), mask, weights[mask][:, mask], method, where=where)


@pytest.mark.parametrize("method", METHODS)
def test_the_seams_between_blocks_do_not_show(method):
    """A large grid is cut into blocks; the same neighbours as a graph are not."""
    shape = (150, 600)
    image, mask = noisy(patches(shape)), patches(shape, seed=1) > 0
    chains = [sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(n, n)) for n in shape]
    params = {"method": method, "alpha": 1, "init": [90, 150, 170], "max_iter": 3, "tol": 0}
    grid = SpatialFuzzyCMeans(3, connectivity=1, **params).fit(image, mask=mask)
    graph = SpatialFuzzyCMeans(3, **params)
    graph.fit(image.ravel(), mask=mask.ravel(), neighbors=sparse.kronsum(*chains[::-1]))
    assert_allclose(grid.memberships_.reshape(-1, 3), graph.memberships_, atol=1e-9)


@pytest.mark.parametrize("method", ["mean", "flicm"])
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.float64])
@pytest.mark.parametrize(
    ("make", "params"), [(noisy, {}), (bands, {"metric": "mahalanobis", "noise": "auto"})]
)
def test_alpha_zero_gives_the_bits_of_fuzzy_c_means(method, dtype, make, params):
    mask = holes((260, 250))
    image = make(patches(mask.shape)).astype(dtype)
    axis = None if image.ndim == 2 else -1
    model = SpatialFuzzyCMeans(3, method=method, alpha=0, channel_axis=axis, random_state=3)
    model.set_params(**params).fit(image, mask=mask)
    plain = FuzzyCMeans(3, random_state=3, **params).fit(image[mask].reshape(mask.sum(), -1))
    assert_array_equal(model.cluster_centers_, plain.cluster_centers_, strict=True)
    assert_array_equal(model.memberships_[mask], plain.memberships_, strict=True)
    assert (model.objective_, model.n_iter_) == (plain.objective_, plain.n_iter_)
