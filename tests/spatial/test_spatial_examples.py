"""The examples, on files with the quirks of real ones."""

import runpy

import geopandas
import matplotlib
import matplotlib.pyplot as plt
import nibabel
import numpy as np
import pandas as pd
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal
from spatial_scenes import bands, noisy, patches

from manual import ROOT

matplotlib.use("agg")


@pytest.fixture
def run(tmp_path, monkeypatch):
    def example(*words):
        monkeypatch.setattr("sys.argv", list(words))
        runpy.run_path(str(ROOT / "docs" / "examples" / words[0]), run_name="__main__")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *args, **kwargs: None)
    yield example
    plt.close("all")


def test_tissue_maps_keep_the_scans_header(run):
    scan = nibabel.Nifti1Image(noisy(patches((20, 22, 18)))[..., None].astype(np.int16), None)
    scan.set_qform(np.diag([-2, 2, 3, 1]), "scanner")
    scan.set_sform(np.diag([-2, 2, 3, 1]) + np.eye(4, k=3), "mni")
    scan.header.set_xyzt_units("mm", "sec")
    nibabel.save(scan, "t1.nii")
    run("brain_tissues.py", "t1.nii")
    grey = nibabel.load("grey.nii.gz")
    assert (grey.shape, grey.get_data_dtype()) == ((20, 22, 18), np.float32)
    for field in ("qform_code", "sform_code", "xyzt_units"):
        assert grey.header[field] == scan.header[field]
    assert_allclose([grey.get_qform(), grey.get_sform()], [scan.get_qform(), scan.get_sform()])


@pytest.mark.parametrize(
    "layout",
    [
        {"driver": "GTiff", "dtype": "uint8", "compress": "jpeg", "photometric": "ycbcr"},
        {"driver": "JP2OpenJPEG", "dtype": "uint16"},
        {"driver": "GTiff", "dtype": "float32"},
    ],
)
def test_land_cover_reads_any_raster(run, layout):
    scene = np.moveaxis(bands(patches((48, 64))), -1, 0).astype(layout["dtype"])
    background = np.tri(48, 64, -30, bool) & (scene.dtype.kind == "f")
    if background.any():
        scene[:, background] = -3.4e38
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 5e6)}
    path = "in.tif" if layout["driver"] == "GTiff" else "in.jp2"
    with rasterio.open(path, "w", width=64, height=48, count=3, **place, **layout) as file:
        file.write(scene)
    run("land_cover.py", path)
    with rasterio.open("cover.tif") as cover:
        assert (cover.crs, cover.transform) == tuple(place.values())
        assert_array_equal(cover.read(1) < 0, background)


def test_zones_are_whole_polygons(run):
    y, x = np.indices((24, 30)).reshape(2, -1) * 15
    crop = noisy(patches((24, 30), width=3), sd=20).ravel()
    pd.DataFrame({"x": x + 5e5, "y": y + 5e6, "crop": crop}).to_csv("field.csv", index=False)
    run("management_zones.py", "field.csv", "EPSG:32633")
    zones = geopandas.read_file("zones.gpkg")
    assert zones.crs == "EPSG:32633"
    assert zones.is_valid.all()
    assert zones["hectares"].min() > 0.45
    assert pd.read_csv("zones.csv")["hectares"].sum() == pytest.approx(24 * 30 * 0.0225, rel=0.02)


@pytest.mark.parametrize("crs", ["EPSG:4326", None])
def test_a_large_raster_keeps_its_grid_and_background(run, crs):
    scene = np.moveaxis(bands(patches((48, 64))), -1, 0).astype(np.float32)
    scene[:, :5] = -3.4e38
    place = {"crs": crs, "transform": rasterio.Affine(9e-5, 0, -56.37, 0, -9e-5, -1.45)}
    with rasterio.open("in.tif", "w", "GTiff", 64, 48, 3, dtype="float32", **place) as file:
        file.write(scene)
    run("large_raster.py", "in.tif")
    with rasterio.open("cover.tif") as cover:
        assert (cover.crs, cover.transform) == tuple(place.values())
        assert_array_equal(cover.read(1) < 0, scene[0] < -1e38)
