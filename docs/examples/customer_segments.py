"""Segment customers by their spending, check the segments, and score next month's customers."""

import numpy as np
import pandas as pd

import softroot
from softroot import FuzzyCMeans, plot, selection

# Generated data: yearly spending of four kinds of customer.
rng = np.random.default_rng(0)
TYPICAL = [[900, 150, 60, 40], [250, 900, 500, 60], [120, 90, 40, 15], [300, 200, 70, 600]]


def customers(n, first_id):
    kinds = rng.choice(4, n, p=[0.35, 0.25, 0.3, 0.1])
    spending = rng.lognormal(np.log(TYPICAL)[kinds], 0.4)
    ids = pd.RangeIndex(first_id, first_id + n, name="customer")
    return pd.DataFrame(spending, ids, ["fresh", "grocery", "household", "wine"])


# Spending is skewed, so compare its logarithm. The noise cluster takes customers like no others.
spending = np.log(customers(3000, first_id=1))
estimator = FuzzyCMeans(metric="seuclidean", noise="auto", random_state=0)
scan = selection.scan(estimator, spending, n_clusters=range(2, 9))
model = scan.best_estimator_
typical = np.exp(model.result_.centers_frame()).round()
print(scan, typical, selection.bootstrap(model, spending, n_resamples=30), sep="\n\n")

unsure = model.result_.to_frame(threshold=0.6).query("label < 0")
print(f"\n{len(unsure)} customers lie between segments:\n{unsure.head().round(2)}")

names = [f"{row.idxmax()}, {row.sum():,.0f} a year" for _, row in typical.iterrows()]
plot.points(model, spending, names=names).figure.savefig("customer_segments.png")
softroot.save(model, "segments.softroot")

# A month later, in another process:
segments = softroot.load("segments.softroot")
new = np.log(customers(5, first_id=3001))
print(f"\n{pd.DataFrame(segments.predict_proba(new), new.index, names).round(2)}")
