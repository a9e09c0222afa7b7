"""FLICM's sweeps, on images large enough for several bands and many laps of the window."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from spatial_scenes import holes, patches

from reference import spatial as reference
from softroot import SpatialFuzzyCMeans

SHAPES = [(40_000,), (301, 257), (35, 1500), (9000, 3), (3000, 1), (50, 30, 41), (9, 20, 140)]


class Convolution:
    """Stands in for the matrix of weights."""

    def __init__(self, mask, window, connectivity):
        box = np.ones((window,) * mask.ndim, bool)
        weights = reference.grid_weights(box, connectivity, window=window, flicm=True)
        self.mask, self.kernel = mask, weights[box.size // 2].reshape(*box.shape, 1)

    def __rmul__(self, alpha):
        return self

    def __matmul__(self, values):
        grid = np.zeros((*self.mask.shape, values.shape[1]))
        grid[self.mask] = values
        return ndimage.correlate(grid, self.kernel, mode="constant")[self.mask]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(35))
def test_sweeps_follow_the_reference(seed):
    rng, shape = np.random.default_rng(seed), SHAPES[seed % len(SHAPES)]
    k, d, m = rng.choice([1, 2, 3, 3, 8, 9]), rng.choice([1, 1, 3]), rng.choice([2, 2, 2, 1.6])
    window, connectivity = rng.choice([3, 3, 5]), rng.choice([1, 3])
    dtype, tolerance = [(np.float64, 1e-9), (np.float32, 2e-4)][rng.integers(2)]
    image = rng.normal(100 + 40 * patches(shape)[..., None], 12, (*shape, d)).astype(dtype)
    mask = np.ones(shape, bool)
    if rng.random() < 0.6:
        mask = (patches(shape, seed=1, width=9) > 0) & (holes(shape) | (rng.random() < 0.5))
        mask[len(mask) // 3 : len(mask) // 2] = False
    start = np.linspace(90, 170, k)[:, None].repeat(d, axis=1)

    model = SpatialFuzzyCMeans(k, method="flicm", channel_axis=-1, window=window, m=m, init=start)
    model.set_params(connectivity=connectivity, max_iter=3, tol=0).fit(image, mask=mask)
    weights = Convolution(mask, window, connectivity)
    centers, u, objective = reference.fit(
        image[mask].astype(float), weights, start, 3, method="flicm", alpha=1, m=m
    )
    assert_allclose(model.cluster_centers_, centers, rtol=tolerance)
    assert_allclose(model.memberships_[mask], u, atol=tolerance)
    assert_allclose(model.objective_, objective, rtol=tolerance)
    assert np.isnan(model.memberships_[~mask]).all()

    memberships, labels = model.memberships_, model.labels_
    assert_array_equal(
        model.set_params(n_threads=1).fit(image, mask=mask).memberships_, memberships
    )
    assert_array_equal(
        model.set_params(store_memberships=False).fit_predict(image, mask=mask), labels
    )
