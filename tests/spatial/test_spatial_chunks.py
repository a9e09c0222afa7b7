"""Images that are read chunk by chunk."""

import dask.array as da
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from spatial_scenes import bands, holes, noisy, patches

from softroot import SpatialFuzzyCMeans

IMAGE, MASK = bands(patches((90, 100)), sd=16), holes((90, 100))
MASK[:50, :40] = False  # A chunk with no data.
LAZY = da.from_array(IMAGE, ((45, 44, 1), (35, 65), 2))


def model(**params):
    return SpatialFuzzyCMeans(3, **{"channel_axis": -1, "random_state": 0, "tol": 1e-8} | params)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"alpha": 0},
        {"method": "fcm_s", "metric": "mahalanobis", "window": 5},
        {"metric": "cosine"},
        {"covariance": "gath-geva"},
    ],
    ids=str,
)
def test_chunks_give_the_fit_in_memory(params):
    where = {"mask": MASK, "sample_weight": 1.0 + MASK[::-1], "spacing": (1, 1.5)}
    whole, chunked = (model(**params).fit(X, **where) for X in (IMAGE, LAZY))
    assert chunked.alpha_ == pytest.approx(whole.alpha_, rel=1e-9)
    assert chunked.objective_ == pytest.approx(whole.objective_)
    assert_array_equal(chunked.labels_.compute(), whole.labels_)
    assert_allclose(chunked.memberships_.compute(), whole.memberships_, atol=1e-5)
    assert whole.score(LAZY, **where) == pytest.approx(-whole.objective_)


def test_a_volume_with_a_lazy_mask():
    volume = noisy(patches((24, 20, 28), width=2), sd=18).astype(np.float32)
    mask = holes(volume.shape)
    fitted = model(channel_axis=None).fit(volume, mask=mask)
    lazy, lazy_mask = da.from_array(volume, 13), da.from_array(mask, 20)
    assert_array_equal(fitted.predict(lazy, mask=lazy_mask).compute(), fitted.labels_)
    assert model(channel_axis=None).fit(lazy, mask=lazy_mask).alpha_ == pytest.approx(fitted.alpha_)


def test_an_xarray_keeps_its_fill_value_and_coordinates():
    values = np.moveaxis(IMAGE.clip(1, 255) * MASK[..., None], -1, 0).astype(np.uint8)
    scene = xr.DataArray(values, {"x": np.arange(100) * 10}, ["band", "y", "x"])
    scene.attrs["_FillValue"] = 0
    whole, chunked = (model(channel_axis="band").fit(x) for x in (scene, scene.chunk(x=60, y=50)))
    assert chunked.result_.to_xarray()["label"].chunks
    xr.testing.assert_equal(*(x.result_.to_xarray()["label"] for x in (whole, chunked)))
    assert f"{np.sum(~MASK):,} without data" in chunked.result_.summary()
    assert_array_equal(chunked.result_.top_clusters()[0], whole.result_.top_clusters()[0])


@pytest.mark.parametrize("params", [{"method": "flicm"}, {"bias_degree": 1}, {"min_region": 5}])
def test_what_needs_the_whole_image_is_refused_by_name(params):
    message = f"{next(iter(params))}.* needs the whole image"
    with pytest.raises(ValueError, match=message):
        model(**params).fit(LAZY)
    with pytest.raises(ValueError, match=message):
        model(**params, tol=1e-3).fit(IMAGE).predict(LAZY)


def test_a_bad_pixel_is_named_by_its_place_in_the_whole():
    image = IMAGE.copy()
    image[70, 80] = np.inf
    with pytest.raises(ValueError, match=r"infinity at \(70, 80\)"):
        model().fit(da.from_array(image, 30))
