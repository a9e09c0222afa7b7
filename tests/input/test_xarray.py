"""An xarray's fill value, dimensions and coordinates, there and back."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import softroot as sr
from softroot import metrics, selection

COVER = np.broadcast_to(np.arange(30) // 10, (30, 30))
LEVELS = np.array([[100, 140, 180], [180, 100, 140]])
BANDS = np.random.default_rng(0).normal(LEVELS[:, COVER], 5).round().astype("u2")
BANDS[:, :4] = 0
SCENE = xr.DataArray(
    BANDS,
    {"band": ["red", "nir"], "y": 5e6 - 30.1 * np.arange(30), "x": 30.1 * np.arange(30)},
    ("band", "y", "x"),
    attrs={"_FillValue": 0},
)
PIXELS = SCENE.stack(pixel=("y", "x")).T


def spatial(channel_axis="band", **options):
    return sr.SpatialFuzzyCMeans(3, channel_axis=channel_axis, random_state=0, **options)


EXPECTED = spatial(0).fit(np.ma.masked_equal(BANDS, 0))


@pytest.mark.parametrize("attribute", ["_FillValue", "missing_value", "nodata"])
def test_a_declared_fill_value_is_no_data(attribute):
    scene = SCENE.where(SCENE > 0, -9999.9).astype("f4")
    scene.attrs = {attribute: -9999.9}
    assert_array_equal(spatial().fit(scene).labels_, EXPECTED.labels_)
    assert (EXPECTED.labels_[:4] == -1).all()
    for pixels in (scene.stack(pixel=("y", "x")).T, scene.stack(pixel=("y", "x")).T.chunk(400)):
        labels = sr.FuzzyCMeans(3, random_state=0).fit(pixels).result_.to_xarray().label
        assert_array_equal(labels.unstack().sel(y=SCENE.y), EXPECTED.labels_)
    assert scene.min() == np.float32(-9999.9)


def test_a_list_of_masked_bands_keeps_its_masks():
    bands = [np.ma.masked_equal(band, 0) for band in BANDS]
    assert_array_equal(spatial(0).fit(bands).memberships_, EXPECTED.memberships_)
    assert_array_equal(spatial(0).fit(list(SCENE)).memberships_, EXPECTED.memberships_)


def test_a_mask_is_aligned_by_dimension_and_coordinate():
    inside = (SCENE.y < 5e6 - 300) & (SCENE.x > 100)
    rounded = inside.assign_coords(x=inside.x.astype("f4"))
    for mask in (
        inside.T,
        inside[::-1],
        rounded,
        inside.expand_dims(band=[1]),
        inside & (SCENE >= 0),
    ):
        assert_array_equal(spatial().fit(SCENE, mask=mask).labels_ >= 0, inside)
    assert (spatial().fit(SCENE, mask=SCENE.x > 100).labels_[4:] >= 0).sum() == 26 * 26
    with pytest.raises(ValueError, match="mask has the dimensions"):
        spatial().fit(SCENE, mask=inside.rename(x="lon"))
    with pytest.raises(ValueError, match="mask lacks the 'x' labels"):
        spatial().fit(SCENE, mask=inside.assign_coords(x=inside.x + 15))


@pytest.mark.parametrize("channel_axis", ["band", 0])
def test_bands_and_spacing_are_found_by_name(channel_axis):
    fitted = spatial(channel_axis, method="mean").fit(SCENE, spacing={"x": 1, "y": 3})
    assert fitted.result_.spacing == (3, 1)
    assert list(fitted.result_.centers_frame()) == ["red", "nir"]
    found = fitted.predict_proba(SCENE[::-1].transpose("x", "y", "band"))
    assert_allclose(found.swapaxes(0, 1), fitted.memberships_, atol=1e-12)
    with pytest.raises(ValueError, match=r"'band' of X must be \['red', 'nir'\]"):
        fitted.predict(SCENE.assign_coords(band=["red", "blue"]))


def test_an_unknown_dimension_is_refused():
    with pytest.raises(ValueError, match=r"got 'time'.*\('band', 'y', 'x'\)"):
        spatial("time").fit(SCENE)
    with pytest.raises(ValueError, match="to_dataarray"):
        spatial().fit(SCENE.to_dataset("band"))


def test_a_table_is_read_by_its_dimensions():
    weights = xr.DataArray(np.arange(900.0), PIXELS.pixel.coords)
    fitted = sr.FuzzyCMeans(3, random_state=0).fit(PIXELS, sample_weight=weights[::-1])
    assert fitted.score(PIXELS, sample_weight=weights.values) == pytest.approx(-fitted.objective_)
    assert_array_equal(fitted.predict(PIXELS.T[::-1]), fitted.labels_)
    assert fitted.result_.to_frame().index.equals(PIXELS.indexes["pixel"])


def test_reports_and_resamples_follow_the_dimensions():
    truth = xr.DataArray(COVER, dims=("y", "x"))
    assert metrics.report(spatial().fit(SCENE), SCENE, truth.T)["adjusted_rand"] == 1
    assert selection.bootstrap(spatial(), SCENE, n_resamples=2).jaccard.min() > 0.95


def test_the_dataset_has_the_coordinates_and_the_crs(tmp_path):
    pytest.importorskip("rioxarray")
    scene = SCENE.rio.write_crs("EPSG:32633", grid_mapping_name="grid").assign_coords(site="a")
    sr.save(spatial(bias_degree=1, noise=90.0).fit(scene), tmp_path / "model")
    result = sr.load(tmp_path / "model").result_
    dataset = result.to_xarray(threshold=0.5)
    assert dataset.rio.crs == dataset.label.rio.crs == scene.rio.crs
    xr.testing.assert_identical(dataset.label.coords, scene.isel(band=0, drop=True).coords)
    assert_array_equal(dataset.label, result.defuzzify(0.5))
    assert_array_equal(dataset.membership.sel(cluster=1), result.memberships[..., 1])
    assert dataset.noise_membership.dims == ("y", "x")
    assert dataset.corrected_image.dims == scene.dims
    assert result.to_frame().loc[(5e6 - 30.1 * 9, 0.0), "label"] == result.labels[9, 0]


def test_other_input_gives_a_dataset_too():
    assert EXPECTED.result_.to_xarray().membership.dims == ("axis_0", "axis_1", "cluster")
    frame = PIXELS[200:].to_pandas()
    for table in (frame, frame.reset_index(drop=True).rename_axis("id")):
        dataset = sr.PossibilisticFuzzyCMeans(3, random_state=0).fit(table).result_.to_xarray()
        assert dataset.indexes[dataset.typicality.dims[0]].equals(table.index)


def test_a_list_of_bands_keeps_their_names():
    inside = (SCENE.x > 100) & (SCENE.y < 5e6 - 300)
    fitted, whole = spatial(0).fit(list(SCENE), mask=inside), spatial().fit(SCENE, mask=inside)
    assert fitted.result_.to_xarray().label.identical(whole.result_.to_xarray().label)
    assert_array_equal(fitted.predict([SCENE[1], SCENE[0].T], mask=inside), whole.labels_)
    unlabelled = [band.drop_vars("band") for band in SCENE]
    assert_array_equal(fitted.predict(unlabelled, mask=inside), whole.labels_)


def test_a_series_of_spacings_is_read_by_name():
    steps = {"x": 1, "y": 3}
    fits = [spatial(alpha=1).fit(SCENE, spacing=x) for x in (steps, pd.Series(steps))]
    assert_array_equal(fits[0].memberships_, fits[1].memberships_)


@pytest.mark.parametrize("lazy", [False, True])
def test_a_filled_weight_is_none(lazy):
    fitted = sr.FuzzyCMeans(3, random_state=0).fit(PIXELS)
    weights = xr.DataArray(np.repeat([1, 255], 450), dims="pixel", attrs={"_FillValue": 255})
    X, weights = (x.chunk(pixel=300) if lazy else x for x in (PIXELS, weights))
    assert fitted.score(X, sample_weight=weights) == pytest.approx(fitted.score(PIXELS[:450]))
