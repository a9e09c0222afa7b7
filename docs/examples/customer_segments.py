"""Segment a table of customers as it is, explain the segments, and score next month's customers."""

import numpy as np
import pandas as pd

import softroot
from softroot import FuzzyCMeans, plot, selection

# Generated data: four kinds of customer, with numbers, text, an ordered category and gaps.
rng = np.random.default_rng(0)
TIERS = ["basic", "silver", "gold"]


def customers(n, first_id):
    kind = rng.choice(4, n, p=[0.35, 0.25, 0.3, 0.1])

    def usually(options, typical):
        return np.where(rng.random(n) < 0.85, np.take(typical, kind), rng.choice(options, n))

    channels, payments = ["shop", "web", "phone"], ["card", "invoice", "wallet"]
    table = pd.DataFrame(
        {
            "age": rng.normal(np.take([27, 44, 66, 47], kind), 4).round(),
            "orders": rng.poisson(np.take([30, 12, 6, 48], kind)),
            "basket": rng.normal(np.take([25, 110, 45, 190], kind), 10).round(2),
            "channel": usually(channels, ["web", "shop", "phone", "web"]),
            "payment": usually(payments, ["wallet", "card", "invoice", "invoice"]),
            "tier": pd.Categorical(
                usually(TIERS, np.take(TIERS, [0, 1, 0, 2])), TIERS, ordered=True
            ),
            "region": rng.choice(["north", "east", "south", "west"], n),
            "newsletter": rng.random(n) < 0.4,
        },
        pd.RangeIndex(first_id, first_id + n, name="customer"),
    )
    return table.assign(age=table["age"].mask(rng.random(n) < 0.05))


# With a weight of 0, the region describes the segments but does not shape them.
table = customers(3000, first_id=1)
estimator = FuzzyCMeans(metric="mixed", column_weights={"region": 0}, random_state=0)
scan = selection.scan(estimator, table, n_clusters=range(2, 8))
model = scan.best_estimator_
print(scan, model.result_, selection.bootstrap(model, table, n_resamples=20), sep="\n\n")

unsure = model.result_.to_frame(threshold=0.5).query("label < 0")
print(f"\n{len(unsure)} customers lie between segments:\n{unsure.head().round(2)}")

centers = model.result_.centers_frame()
names = [f"age {row.age:.0f}" for row in centers.itertuples()]
plot.points(model, table, names=names).figure.savefig("customer_segments.png")
plot.profiles(model, table, names=names)[0].figure.savefig("customer_profiles.png")
softroot.save(model, "segments.softroot")

# A month later, in another process. A channel that the fit never saw counts as missing.
segments = softroot.load("segments.softroot")
new = customers(5, first_id=3001).assign(channel="app")
print(f"\n{pd.DataFrame(segments.predict_proba(new), new.index, names).round(2)}")
