"""Fuzzy c-means beside its peers: python benchmarks/fuzzy.py [iteration] [fit] [memory]"""

import importlib.util
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from harness import DATA, best_time, blobs, isolated, iteration_time, ms, show, times

SHAPES = [
    (1_048_576, 3, 4, 2.0),
    (1_048_576, 8, 10, 2.0),
    (1_048_576, 8, 10, 1.7),
    (102_400, 64, 32, 2.0),
    (20_480, 384, 50, 1.2),
]


# Each library gives fit(X, k, m, start, n_iterations). With n_iterations=None it runs one start
# with its own defaults, and returns the centres.


def softroot(X, k, m, start, n_iterations, **options):
    from softroot import FuzzyCMeans

    if n_iterations:
        options |= {"m": m, "init": start, "max_iter": n_iterations, "tol": 0, "accelerate": False}
    return FuzzyCMeans(k, random_state=0, **options).fit(X).cluster_centers_


def scikit_fuzzy(X, k, m, start, n_iterations):
    from skfuzzy import cmeans

    return cmeans(X.T, k, m, 0 if n_iterations else 1e-5, n_iterations or 300, seed=0)[0]


def fuzzy_c_means(X, k, m, start, n_iterations):
    from fcmeans import FCM

    model = FCM(n_clusters=k, m=m, random_state=0)
    if n_iterations:
        # Its constructor wants a positive error, which a collapsed fit meets within a few steps.
        model.max_iter, model.error = n_iterations, 0
    model.fit(X)
    return model.centers


def tribble(X, k, m, start, n_iterations):
    from tribbleclustering.cfcm import fuzzy_c_means as fit

    limits = {"max_iter": n_iterations, "initial_guess": start} if n_iterations else {}
    return fit(X, k, m=m, random_state=0, **limits)[0]


def hard_k_means(X, k, m, start, n_iterations):
    from sklearn.cluster import KMeans

    model = KMeans(k, init=start, n_init=1, max_iter=n_iterations, tol=0).fit(X)
    if model.n_iter_ < n_iterations:
        raise RuntimeError("k-means settled early, so its iterations cannot be timed on this data")


PEERS = {
    "scikit-fuzzy": ("skfuzzy", scikit_fuzzy),
    "fuzzy-c-means": ("fcmeans", fuzzy_c_means),
    "tribble": ("tribbleclustering", tribble),
}
INSTALLED = {name: fit for name, (module, fit) in PEERS.items() if importlib.util.find_spec(module)}


def time_iteration(fit, shape, few, many, dtype=np.float64, options=None):
    n, d, k, m = shape
    X, start = blobs(n, d, k, spread=2 / np.sqrt(d))
    X = X.astype(dtype)
    return iteration_time(lambda t: fit(X, k, m, start, t, **(options or {})), few, many)


def time_e1071(shape):
    n, d, k, m = shape
    extra = 8 if d < 10 else 3  # Its set-up is long and uneven, beside a narrow iteration.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "x.bin")
        blobs(n, d, k, spread=2 / np.sqrt(d))[0].T.tofile(path)
        script = f"""
            x <- matrix(readBin("{path}", "double", {n * d}), {n})
            run <- function(t) system.time(e1071::cmeans(x, 0.9 * x[1:{k}, ], iter.max = t, m = {m},
                                                         control = list(reltol = 1e-300)))[[3]]
            best <- function(t) min(replicate({3 if d < 10 else 1}, run(t)))
            cat((best({1 + extra}) - best(1)) / {extra})"""
        done = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True)
    return float(done.stdout) if done.returncode == 0 else None


def iteration():
    against_peers, against_ourselves = [], []
    for shape in SHAPES:
        label = "{:,} x {}, {}, {:g}".format(*shape)
        peers = [isolated(time_iteration, fit, shape, 2, 6) for fit in INSTALLED.values()]
        peers.append(time_e1071(shape) if shutil.which("Rscript") else None)
        ours = isolated(time_iteration, softroot, shape, 3, 53)
        lead = min(filter(None, peers)) / ours
        against_peers.append([label, *map(ms, peers), ms(ours), times(lead)])

        others = [
            isolated(time_iteration, softroot, shape, 3, 53, np.float32),
            isolated(time_iteration, softroot, shape, 3, 53, np.float64, {"n_threads": 1}),
            isolated(time_iteration, softroot, shape, 3, 33, environment={"SOFTROOT_ISA": "avx2"}),
            isolated(time_iteration, hard_k_means, shape, 2, 12),
        ]
        against_ourselves.append([label, *(f"{ms(t)} ({times(t / ours)})" for t in others)])
    size = "n x d, k, m"
    show("One iteration, ms", [size, *INSTALLED, "R e1071", "softroot", "lead"], against_peers)
    header = [size, "float32", "one thread", "AVX2 only", "scikit-learn KMeans (hard)"]
    show("One iteration, ms (and over softroot's time above)", header, against_ourselves)


def objective(X, centers):
    from scipy.spatial.distance import cdist

    return (1 / (1 / cdist(X, centers, "sqeuclidean").clip(1e-300)).sum(axis=1)).sum()


def time_fit(fit, X, k, options):
    seconds = best_time(lambda: fit(X, k, 2.0, None, None, **options))
    return seconds, objective(X, fit(X, k, 2.0, None, None, **options))


def fit():
    from sklearn.datasets import load_iris

    jobs = [("Iris, k = 3, `n_init=1`", load_iris().data, 3, {"n_init": 1})]
    scene = DATA / "tables" / "landsat7_olinda" / "olinda.npz"
    if scene.exists():
        pixels = np.load(scene)["image"].reshape(-1, 6).astype(float)
        jobs.append(("Landsat scene, 122,848 x 6, k = 6", pixels, 6, {}))
    else:
        print(f"Skipping the Landsat scene: {scene} is absent.")
    rows = []
    for label, X, k, options in jobs:
        found = [isolated(time_fit, peer, X, k, {}) for peer in INSTALLED.values()]
        found.append(isolated(time_fit, softroot, X, k, options))
        lead = min(seconds for seconds, _ in found[:-1]) / found[-1][0]
        rows.append([label, *(f"{ms(t)} ({j:.10g})" for t, j in found), times(lead)])
    show("A whole fit, ms (and its objective)", ["Data", *INSTALLED, "softroot", "lead"], rows)


def added_megabytes(fit):
    fit(*blobs(500, 8, 10)[:1], 10, 2.0, None, None)  # Leaves imports out of the count.
    X = np.empty((1_000_000, 8))
    for seed, part in enumerate(np.split(X, 100)):  # In parts, so that this sets no peak.
        part[:] = blobs(len(part), 8, 10, seed=seed)[0]
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    fit(X, 10, 2.0, 0.9 * X[:10], None if fit is softroot else 3)
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / 1e6


def memory():
    row = [f"{isolated(added_megabytes, f):.0f}" for f in (*INSTALLED.values(), softroot)]
    show("Peak memory added by a fit of 1,000,000 x 8, k = 10, MB", [*INSTALLED, "softroot"], [row])


if __name__ == "__main__":
    for missing in PEERS.keys() - INSTALLED.keys():
        print(f"{missing} is not installed: see docs/benchmarks.md.")
    for part in sys.argv[1:] or ["iteration", "fit", "memory"]:
        {"iteration": iteration, "fit": fit, "memory": memory}[part]()
