"""A raster to a land-cover map and an uncertainty map: python land_cover.py [scene.tif]"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import rasterio
from scipy import ndimage

from softroot import SpatialFuzzyCMeans


def made_up_scene(path="scene.tif"):
    rng = np.random.default_rng(0)
    cover = ndimage.gaussian_filter(rng.normal(size=(5, 150, 150)), (0, 7, 7)).argmax(axis=0)
    bands = rng.normal(rng.uniform(50, 200, (6, 5))[:, cover], 12).clip(1, 255)
    bands[:, np.tri(150, k=-110, dtype=bool)] = 0
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 5e6)}
    with rasterio.open(path, "w", "GTiff", 150, 150, 6, dtype="uint8", nodata=0, **place) as file:
        file.write(bands.astype(np.uint8))
    return path


with rasterio.open(sys.argv[1] if sys.argv[1:] else made_up_scene()) as file:
    bands = [i for i, kind in enumerate(file.colorinterp, 1) if kind.name != "alpha"]
    scene = file.read(bands, masked=True)
    # Only its place is taken over: a source's format or compression may not hold the results.
    place = {
        "crs": file.crs,
        "transform": file.transform,
        "width": file.width,
        "height": file.height,
    }
if scene.dtype.kind == "f":  # Files often mark no data by the lowest float, and do not say so.
    scene = np.ma.masked_where(~(np.abs(scene.data) < 3e38), scene)

model = SpatialFuzzyCMeans(n_clusters=5, channel_axis=0, random_state=0).fit(scene)
uncertainty = 1 - model.memberships_.max(axis=-1).astype(np.float32)

for name, layer, nodata in [("cover", model.labels_, -1), ("uncertainty", uncertainty, np.nan)]:
    layout = {"count": 1, "dtype": layer.dtype, "nodata": nodata, "compress": "deflate"}
    with rasterio.open(f"{name}.tif", "w", "GTiff", **place, **layout) as file:
        file.write(layer, 1)

# Satellites list blue first, and photographs red.
shown = [2, 1, 0] if len(scene) > 3 else np.arange(3) % len(scene)
rgb = np.moveaxis(scene[shown].filled(0), 0, -1)
low, high = np.percentile(rgb[model.labels_ >= 0], [2, 98], axis=0)
figure, axes = plt.subplots(1, 3, figsize=(9, 3.1), layout="constrained")
axes[0].imshow(((rgb - low) / (high - low)).clip(0, 1))
axes[1].imshow(np.ma.masked_less(model.labels_, 0), "Set2", vmin=0, vmax=7, interpolation="none")
figure.colorbar(axes[2].imshow(uncertainty, "magma"), shrink=0.8)
for ax, title in zip(axes, ["Scene", "Land cover", "Uncertainty"], strict=True):
    ax.set_title(title)
    ax.set_axis_off()
figure.savefig("land_cover.png", dpi=80)
