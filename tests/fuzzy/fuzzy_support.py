"""Data and shorthands for the fuzzy tests."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

import softroot as sr

METRICS = [
    "euclidean",
    "seuclidean",
    "mahalanobis",
    "cosine",
    "manhattan",
    "kl",
    "itakura-saito",
    "s-distance",
    "jeffreys",
    "correlation",
]

# One of each geometry and rule. All of them accept positive data.
MODELS = [
    *(sr.FuzzyCMeans(3, metric=metric) for metric in METRICS),
    sr.FuzzyCMeans(3, metric="mixed"),
    sr.FuzzyCMeans(3, m=1),
    sr.FuzzyCMeans(3, m=1.7),
    sr.FuzzyCMeans(3, noise="auto"),
    sr.FuzzyCMeans(3, membership="entropy"),
    sr.FuzzyCMeans(3, membership="polynomial"),
    sr.GustafsonKessel(3),
    sr.GustafsonKessel(3, noise="auto", membership="entropy"),
    sr.GathGeva(3),
    sr.GathGeva(3, form="classic"),
    sr.PossibilisticCMeans(3),
    sr.PossibilisticCMeans(3, form="1996"),
    sr.PossibilisticFuzzyCMeans(3),
    sr.KernelFuzzyCMeans(3),
    sr.KernelFuzzyCMeans(3, kernel="rbf"),
    sr.KernelFuzzyCMeans(3, kernel="rbf", n_landmarks=40),
    sr.KernelFuzzyCMeans(3, kernel="polynomial", degree=2),
    sr.RelationalFuzzyCMeans(3),
    sr.FuzzyCMedoids(3),
    sr.FuzzyCMedoids(3, metric="sqeuclidean"),
    sr.MiniBatchFuzzyCMeans(3),
]


def groups(n=300, d=4, k=3, seed=0, spread=0.5):
    """Positive points in groups that differ in direction as well as place, and their labels."""
    rng = np.random.default_rng(seed)
    labels = np.arange(n) % k
    centers = 5 + 6 * np.eye(k, d) + rng.uniform(0, 1, (k, d)) + np.arange(k)[:, None] * 0.7
    return np.abs(centers[labels] + rng.normal(scale=spread, size=(n, d))), labels


def textbook(model, X, start, n_iter, weights=None):
    """Fits exactly n_iter plain iterations from the start."""
    options = {"init": start, "n_clusters": len(start), "tol": 0, "max_iter": n_iter}
    if "accelerate" in model.get_params():
        options["accelerate"] = False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.set_params(**options).fit(X, sample_weight=weights)
