"""Time the indices, scans, saving and plots beside their peers: python benchmarks/metrics.py."""

import io
import tempfile
import time
from functools import partial
from pathlib import Path

import joblib
import matplotlib.pyplot as plt
import numpy as np
from sklearn import metrics as peer
from sklearn.datasets import make_blobs

import softroot
from softroot import FuzzyCMeans, metrics, plot, selection


def seconds(call, *args, repeats=3, **kwargs):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call(*args, **kwargs)
        times.append(time.perf_counter() - start)
    return min(times)


def row(name, ours, theirs, beside):
    print(f"{name:42}{1e3 * ours:9.2f} ms {1e3 * theirs:9.2f} ms {theirs / ours:6.1f} x  {beside}")


def pairwise():
    for n, d, k in [(20_000, 6, 5), (150, 4, 3), (5_000, 6, 300), (5_000, 500, 10)]:
        X, y = make_blobs(n, d, centers=k, random_state=0)
        ours = {"silhouette": seconds(metrics.silhouette, X, y)}
        if n == 20_000:
            u = FuzzyCMeans(k, random_state=0).fit(X).memberships_
            ours["fuzzy_silhouette"] = seconds(metrics.fuzzy_silhouette, X, u)
            ours["dunn"] = seconds(metrics.dunn, X, y)
            ours["fuzzy_rand"] = seconds(metrics.fuzzy_rand, y, u)
        theirs = seconds(peer.silhouette_score, X, y, repeats=2)
        for name, taken in ours.items():
            row(f"{name} {n} x {d}, k={k}", taken, theirs, "silhouette_score")


def linear():
    X, y = make_blobs(1_000_000, 8, centers=6, random_state=0)
    model = FuzzyCMeans(6, random_state=0).fit(X)
    u, centers = model.memberships_, model.cluster_centers_

    def xie_beni():
        costs = peer.pairwise.euclidean_distances(X, centers, squared=True)
        return np.vdot(u * u, costs)

    theirs = seconds(peer.davies_bouldin_score, X, y)
    row("davies_bouldin 1e6 x 8", seconds(metrics.davies_bouldin, X, y), theirs, "scikit-learn")
    theirs = seconds(lambda: (u**2).sum() / len(u))
    row("partition_coefficient 1e6 x 6", seconds(metrics.partition_coefficient, u), theirs, "NumPy")
    row("xie_beni 1e6 x 8", seconds(metrics.xie_beni, X, u, centers), seconds(xie_beni), "NumPy")

    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "model.softroot"), Path(folder, "model.joblib")
        saving = seconds(softroot.save, model, ours), seconds(joblib.dump, model, theirs)
        row("save, 1e6 rows", *saving, "joblib")
        row("load, 1e6 rows", seconds(softroot.load, ours), seconds(joblib.load, theirs), "joblib")

    def draw():
        plot.points(model, X).figure.savefig(io.BytesIO())
        plt.close()

    print(f"{'plot.points 1e6 x 8, rendered':42}{1e3 * seconds(draw):9.2f} ms")


def scans():
    for d in (2, 8, 20):
        X = make_blobs(1_000_000, d, centers=5, random_state=0)[0]
        scan = selection.scan(FuzzyCMeans(random_state=0), X)
        fits = sum(seconds(fit.fit, X, repeats=2) for fit in scan.estimators_)
        judge = partial(metrics.report, X=X, sample_size=3000)
        indices = sum(seconds(judge, fit, repeats=2) for fit in scan.estimators_)
        row(f"a scan's indices, 1e6 x {d}, k=2..10", indices, fits, "its fits")


if __name__ == "__main__":
    plt.switch_backend("Agg")
    for part in (pairwise, linear, scans):
        part()
