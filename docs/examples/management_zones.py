"""A field's soil and yield table to management zones: python management_zones.py [field.csv]

The table has the coordinates x and y in metres. Its other columns are the measurements.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.neighbors import kneighbors_graph

from softroot import SpatialFuzzyCMeans


def made_up_field():
    rng = np.random.default_rng(0)
    x, y = np.mgrid[0:600:10, 0:450:10].reshape(2, -1)
    soil = np.digitize(np.sin(x / 110) + np.cos(y / 90 + x / 300), [-0.5, 0.5])
    columns = {"conductivity": (20 + 8 * soil, 5), "depth": (90 - 20 * soil, 15)}
    columns["yield"] = (5 - 0.6 * soil, 0.4)
    return pd.DataFrame({"x": x, "y": y} | {k: rng.normal(*v) for k, v in columns.items()})


field = pd.read_csv(sys.argv[1]) if sys.argv[1:] else made_up_field()
measurements = field.drop(columns=["x", "y"])

model = SpatialFuzzyCMeans(n_clusters=3, metric="seuclidean", random_state=0)
model.fit(measurements, neighbors=kneighbors_graph(field[["x", "y"]], 8))

field.assign(zone=model.labels_).to_csv("zones.csv", index=False)
print(pd.DataFrame(model.cluster_centers_, columns=measurements.columns).round(2))

panels = {
    measurements.columns[-1]: (measurements.iloc[:, -1], "YlGn"),
    "Zones": (model.labels_, "cividis"),
    "Largest membership": (model.memberships_.max(axis=1), "magma"),
}
figure, axes = plt.subplots(1, 3, figsize=(9, 3), layout="constrained")
for ax, (title, (values, colors)) in zip(axes, panels.items(), strict=True):
    ax.scatter(field["x"], field["y"], c=values, cmap=colors, marker="s", s=4e4 / len(field), lw=0)
    ax.set(title=title, aspect="equal")
    ax.set_axis_off()
figure.savefig("management_zones.png", dpi=80)
