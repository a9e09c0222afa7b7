"""A GeoTIFF larger than memory to a land-cover GeoTIFF: python large_raster.py [tile.tif]"""

import sys
from threading import Lock

import dask
import numpy as np
import rasterio
import rioxarray
import xarray as xr

from softroot import SpatialFuzzyCMeans


def made_up_tile(path="tile.tif"):
    rng = np.random.default_rng(0)
    fields = rng.integers(5, size=(6, 6)).repeat(40, 0).repeat(40, 1)
    bands = rng.normal(rng.uniform(800, 3000, (4, 5))[:, fields], 150).astype(np.uint16)
    tile = xr.DataArray(bands, dims=["band", "y", "x"]).rio.write_crs("EPSG:32633")
    tile.rio.write_transform(rasterio.Affine(10, 0, 5e5, 0, -10, 5e6)).rio.to_raster(path)
    return path


path = sys.argv[1] if sys.argv[1:] else made_up_tile()

# Dask holds about three rows of chunks, and GDAL would otherwise cache 5% of the memory.
with dask.config.set(num_workers=2), rasterio.Env(GDAL_CACHEMAX=32):
    tile = rioxarray.open_rasterio(path, chunks={"band": -1, "y": 512, "x": 512})
    if tile.dtype.kind == "f":  # Files often mark no data by the lowest float, and do not say so.
        tile = tile.where(abs(tile) < 3e38)
    model = SpatialFuzzyCMeans(n_clusters=5, channel_axis="band", random_state=0).fit(tile)
    cover = model.result_.to_xarray()["label"].astype(np.int16).rio.write_nodata(-1)
    if tile.rio.crs:
        cover = cover.rio.write_crs(tile.rio.crs)
    cover = cover.rio.write_transform(tile.rio.transform())
    cover.rio.to_raster(
        "cover.tif", tiled=True, compress="deflate", lock=Lock(), recalc_transform=False
    )
print(model.result_)
