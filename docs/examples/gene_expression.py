"""Group genes by the shape of their time course, and keep each cluster's core."""

import numpy as np
import pandas as pd

from softroot import FuzzyCMeans, metrics, plot, selection

# Generated data: six responses at varied strength and level, with some failed measurements.
rng = np.random.default_rng(0)
hours = np.array([0, 1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24])
responses = np.array(
    [
        *(np.exp(-(((hours - peak) / width) ** 2)) for peak, width in [(2, 1.5), (8, 3), (16, 4)]),
        hours / 24,
        np.exp(-hours / 4),
        -np.exp(-(((hours - 6) / 4) ** 2)),
    ]
)
truth = rng.integers(len(responses), size=1500)
values = responses[truth] * rng.uniform(0.8, 3, (1500, 1)) + rng.normal(8, 2, (1500, 1))
values += rng.normal(0, 0.3, values.shape)
values[rng.random(values.shape) < 0.02] = np.nan
genes = pd.DataFrame(values, [f"gene{i}" for i in range(1500)], [f"{h} h" for h in hours])

# Correlation compares shapes, not levels or strengths. Missing cells can stay missing.
estimator = FuzzyCMeans(metric="correlation", random_state=0)
scan = selection.scan(estimator, genes, n_clusters=range(2, 11))
model = scan.best_estimator_
print(scan, model.result_, metrics.report(model, genes, truth), sep="\n\n")

table = model.result_.to_frame(threshold=0.5)
core = table[table["label"] >= 0]
print(f"\n{len(core)} of {len(table)} genes have a membership of at least 0.5")
core.to_csv("gene_clusters.csv")

plot.profiles(model, genes, times=hours)[0].figure.savefig("gene_profiles.png")
plot.scan(scan)[0].figure.savefig("gene_scan.png")
