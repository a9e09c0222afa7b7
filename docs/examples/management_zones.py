"""A field's soil and yield table to management zones: python management_zones.py [field.csv]

The table has the coordinates x and y in metres (give their CRS, such as EPSG:32615, after the
file), or long and lat in degrees. Its other columns of numbers are the measurements.
"""

import sys

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import shapely
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar
from scipy import sparse

from softroot import SpatialFuzzyCMeans

LEAST_HECTARES = 0.5  # Of a patch that is worth treating apart.


def made_up_field():
    rng = np.random.default_rng(0)
    x, y = np.mgrid[0:600:15, 0:450:15].reshape(2, -1)
    soil = np.digitize(np.sin(x / 110) + np.cos(y / 90 + x / 300), [-0.5, 0.5])
    columns = {"conductivity": (20 + 8 * soil, 5), "depth": (90 - 20 * soil, 15)}
    columns["yield"] = (5 - 0.6 * soil, 0.4)
    places = {"long": -93.9 + x / 80_000, "lat": 43.9 + y / 111_000}
    return pd.DataFrame(places | {name: rng.normal(*v) for name, v in columns.items()})


table = pd.read_csv(sys.argv[1], sep=None, engine="python") if sys.argv[1:] else made_up_field()
axes = ["long", "lat"] if "lat" in table else ["x", "y"]
if not set(axes) <= set(table):
    sys.exit(f"The table needs the columns x and y, or long and lat, got {list(table)}.")
# A monitor that stands still logs one place many times.
table = table.groupby(axes, as_index=False).mean(numeric_only=True)
measurements = table.drop(columns=axes)
crs = "EPSG:4326" if "lat" in table else (sys.argv[2:] or [None])[0]
points = gpd.GeoSeries.from_xy(*table[axes].to_numpy().T, crs=crs)
if "lat" in table:
    points = points.to_crs(points.estimate_utm_crs())

# Each point stands for the ground nearest to it, and neighbours are those whose ground adjoins.
cloud = shapely.MultiPoint(points.to_numpy())
step = np.sqrt(cloud.convex_hull.area / len(points))
outline = shapely.concave_hull(cloud, 0.1).buffer(step / 2)
cells = shapely.voronoi_polygons(cloud, extend_to=outline, ordered=True)
cells = gpd.GeoSeries(cells.geoms, crs=points.crs).intersection(outline)
i, j = cells.sindex.query(cells, "intersects")
adjoins = cells.values[i].intersection(cells.values[j]).length > step / 1000
neighbors = sparse.coo_array((adjoins.astype(float), (i, j)))

least = round(LEAST_HECTARES * 1e4 / cells.area.mean())
model = SpatialFuzzyCMeans(n_clusters=3, metric="seuclidean", min_region=least, random_state=0)
zone = model.fit_predict(measurements, neighbors=neighbors) + 1

patches = gpd.GeoDataFrame({"zone": zone}, geometry=cells)[zone > 0].dissolve("zone")
patches = patches.explode().reset_index().assign(hectares=lambda x: x.area / 1e4)
patches.to_file("zones.gpkg")

ranges = measurements.groupby(zone).quantile([0.1, 0.5, 0.9]).unstack()
ranges.columns = [f"{name} {share:.0%}" for name, share in ranges.columns]
zones = patches.groupby("zone")["hectares"].agg(hectares="sum", patches="size").join(ranges)
zones.to_csv("zones.csv")
print(zones.T.round(2))

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
shown = measurements.get("yield", measurements.iloc[:, -1])
low, high = shown.quantile([0.02, 0.98])
gpd.GeoDataFrame(geometry=cells).plot(shown, cmap="YlGn", vmin=low, vmax=high, legend=True, ax=left)
names = patches["zone"].map(lambda z: f"Zone {z}: {zones['hectares'][z]:.1f} ha")
beside = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
patches.plot(names, cmap="cividis", edgecolor="white", legend=True, legend_kwds=beside, ax=right)
metres = 10 ** int(np.log10(np.sqrt(outline.area) / 2))
below = {"bbox_to_anchor": (0, 0), "bbox_transform": right.transAxes, "frameon": False}
right.add_artist(AnchoredSizeBar(right.transData, metres, f"{metres} m", "upper left", **below))
for ax, title in [(left, shown.name), (right, "Zones")]:
    ax.set_title(title)
    ax.set_axis_off()
figure.savefig("management_zones.png", dpi=80, bbox_inches="tight")
