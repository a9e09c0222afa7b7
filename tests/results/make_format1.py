"""Write format1/: a small saved model for each estimator, and what it predicted.

Files that exist are kept, since they stand for those that users hold. Run this to add a new
estimator's, after listing it below.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import softroot as sr

FOLDER = Path(__file__).parent / "format1"


def cases():
    """Yield a name, an estimator and its data."""
    rng = np.random.default_rng(0)
    X = 5 + 4 * np.eye(3)[np.arange(24) % 3] + rng.uniform(-1, 1, (24, 3))
    days = pd.date_range("2020-03-20", periods=24, tz="Europe/Rome", name="day")
    image = 3 + (np.arange(8) > 3) + 0.1 * rng.normal(size=(6, 8))
    similarities = sr.datasets.make_rootclus(8, 3, 2, random_state=0)[0]
    yield "FuzzyCMeans-frame", sr.FuzzyCMeans(3), pd.DataFrame(X, days, list("abc"))
    yield "FuzzyCMeans-noise", sr.FuzzyCMeans(3, metric="mahalanobis", noise="auto"), X
    yield "FuzzyCMeans-entropy", sr.FuzzyCMeans(3, metric="seuclidean", membership="entropy"), X
    for kind in (
        sr.FuzzyCMeans,
        sr.GustafsonKessel,
        sr.GathGeva,
        sr.PossibilisticCMeans,
        sr.PossibilisticFuzzyCMeans,
        sr.KernelFuzzyCMeans,
        sr.RelationalFuzzyCMeans,
        sr.FuzzyCMedoids,
        sr.MiniBatchFuzzyCMeans,
    ):
        yield kind.__name__, kind(3), X
    yield "SpatialFuzzyCMeans", sr.SpatialFuzzyCMeans(), image
    for kind in (sr.RootClus, sr.IndClus):
        yield kind.__name__, kind(proximity="similarity"), similarities


def outputs(model, X):
    """Apply a model without refitting it."""
    if not hasattr(model, "predict_proba"):
        return model.result_.fitted()
    if hasattr(model, "feature_names_in_"):
        X = pd.DataFrame(X, columns=model.feature_names_in_)
    return np.stack([model.predict_proba(X), model.transform(X)])


if __name__ == "__main__":
    for name, estimator, data in cases():
        if not (path := FOLDER / f"{name}.softroot").exists():
            sr.save(estimator.set_params(random_state=0).fit(data), path)
            new = np.asarray(data)[:6] + 0.25
            np.savez(path.with_suffix(".npz"), X=new, expected=outputs(estimator, new))
