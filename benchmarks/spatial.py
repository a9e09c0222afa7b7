"""Spatial fuzzy c-means: python benchmarks/spatial.py [dice] [volume] [scene] [flicm] [routes]"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy import ndimage

from harness import DATA, best_time, isolated, ms, show, times


def model(k, **params):
    from softroot import SpatialFuzzyCMeans

    return SpatialFuzzyCMeans(k, random_state=0, **params)


def brain():
    return np.load(DATA / "tables/mni152/mni152_2mm.npz")


# Each input is (image, n_clusters, channel_axis, the arguments of fit).


def volume(dtype=np.float32, order="C"):
    """The 2 mm brain at 1 mm, with noise."""
    t1 = brain()["t1"].repeat(2, 0).repeat(2, 1).repeat(2, 2)[:197, :233, :189]
    image = t1 + 6.4 * np.random.default_rng(0).standard_normal(t1.shape, np.float32)
    image = image.clip(0, 255).astype(dtype, order=order)
    return image, 3, None, {"mask": np.asarray(t1 > 0, order=order)}


def scene(dtype=np.uint8, bands_first=False, side=2000):
    """The Landsat scene, mirrored out to the size."""
    image = np.load(DATA / "tables/landsat7_olinda/olinda.npz")["image"]
    image = np.pad(image, [(0, side), (0, side), (0, 0)], "symmetric")[:side, :side]
    image = np.moveaxis(image, -1, 0) if bands_first else image
    return image.astype(dtype, order="C"), 6, 0 if bands_first else -1, {}


def graph(n=1_000_000):
    from sklearn.neighbors import kneighbors_graph

    places = np.random.default_rng(0).random((n, 2)) * 349
    X = scene(side=349)[0][tuple(places.astype(int).T)].astype(float)
    return X, 6, "auto", {"neighbors": kneighbors_graph(places, 8)}


def dice():
    data = brain()
    t1, grey, white = data["t1"], data["gm"] / 255, data["wm"] / 255
    mask = t1 > 0
    truth = np.argmax([1 - grey - white, grey, white], axis=0)[mask]
    x, y, z = np.meshgrid(*(np.linspace(-1, 1, n) for n in t1.shape), indexing="ij")
    field = 1 + 0.2 * x + 0.15 * y * z - 0.15 * y**2
    inputs = {
        "Clean": (t1, 0, None),
        "Noise of sd 19": (t1, 19, None),
        "Field, noise of sd 6.4": (t1 * field, 6.4, 3),
    }

    def overlap(images, **params):
        scores = []
        for image in images:
            labels = model(3, channel_axis=None, **params).fit(image, mask=mask).labels_[mask]
            agreed = np.bincount(labels[labels == truth])
            scores.append(2 * agreed / (np.bincount(labels) + np.bincount(truth)))
        return np.array(scores)

    rows = []
    for name, (clean, sd, degree) in inputs.items():
        images = [np.random.default_rng(seed).normal(clean, sd) for seed in range(5)]
        default = overlap(images, bias_degree=degree)
        others = [overlap(images, bias_degree=degree, method=m) for m in ("mean", "fcm_s", "flicm")]
        each = ", ".join(f"{score:.2f}" for score in default.mean(axis=0))
        means = [overlap(images, alpha=0).mean(), default.mean(), default.mean(axis=1).min()]
        rows.append([name, *(f"{v:.3f}" for v in means + [o.mean() for o in others]), each])
    header = ["Input", "Plain", "Default", "Worst seed", "mean", "fcm_s", "flicm", "By tissue"]
    show("Mean Dice over CSF, grey and white matter, five seeds", header, rows)


def peak_bytes(reset=False):
    """Linux only."""
    if reset:
        Path("/proc/self/clear_refs").write_text("5")
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def ours(make, arguments, params):
    """Seconds to fit and predict, and peak memory beyond the outputs, in copies of the data."""
    image, k, axis, where = make(**arguments)
    fitted = model(k, channel_axis=axis, **params)
    model(2).fit(np.eye(300))
    before = peak_bytes(reset=True)
    result = fitted.fit(image, **where).result_
    outputs = [result.memberships, result.labels, result.bias_field, result.corrected_image]
    added = peak_bytes() - before - sum(array.nbytes for array in outputs if array is not None)
    copy = (result.labels >= 0).sum() * result.n_features_in * result.memberships.itemsize
    fit = best_time(lambda: fitted.fit(image, **where))
    return fit, best_time(lambda: fitted.predict_proba(image, **where)), added / copy


def scikit_fuzzy(make):
    """With the loose tolerance of its own examples."""
    from skfuzzy import cmeans

    image, k, _, where = make()
    X = image[where["mask"]][None] if where else image.reshape(-1, image.shape[-1]).T
    start = time.perf_counter()
    n_iter = cmeans(X.astype(float), k, 2, 0.005, 1000, seed=0)[5]
    return time.perf_counter() - start, n_iter


def beside_scikit_fuzzy(make):
    theirs, n_iter = isolated(scikit_fuzzy, make)
    seconds = isolated(ours, make, {}, {})[0]
    row = [
        make.__name__,
        ms(seconds),
        f"{ms(theirs)} ({n_iter} iterations)",
        times(theirs / seconds),
    ]
    show("A whole fit, ms", ["Input", "softroot, spatial", "scikit-fuzzy, plain", "Ratio"], [row])


def scipy_flicm(image, mask, centers, n_iterations):
    places = np.indices((3,) * image.ndim) - 1
    window = 1 / (1 + np.linalg.norm(places, axis=0))
    window *= ndimage.generate_binary_structure(image.ndim, 1 if image.ndim == 3 else 2)
    window[(1,) * image.ndim] = 0
    x, plane, u = image[mask], np.zeros(image.shape), None
    for _ in range(n_iterations + 1):
        costs = (x - centers[:, None]) ** 2
        for j in range(0 if u is None else len(centers)):
            plane[mask] = (1 - u[j]) ** 2 * costs[j]
            costs[j] += ndimage.correlate(plane, window, mode="constant")[mask]
        before, u = u, 1 / costs
        u /= u.sum(axis=0)
        if before is not None and np.abs(u - before).max() > 0:
            centers = u**2 @ x / (u**2).sum(axis=1)
    return centers


def flicm_time(shape, peer):
    t1 = brain()["t1"]
    clean = t1 if len(shape) == 3 else np.resize(t1[20:80, 25:95, 50].repeat(16, 1), shape)
    image, mask = np.random.default_rng(0).normal(clean, 12), clean >= (len(shape) == 3)
    start = np.array([100.0, 160, 220])
    if peer:
        call = lambda: scipy_flicm(image, mask, start, 50)  # noqa: E731
    else:
        flicm = model(3, method="flicm", channel_axis=None, init=start, max_iter=50, tol=0)
        call = lambda: flicm.fit(image, mask=mask).cluster_centers_.ravel()  # noqa: E731
    return best_time(call, repeats=2 if peer else 5), call()


def flicm():
    rows = []
    for shape in [(256, 256), (1024, 1024), (99, 117, 95)]:
        (seconds, found), (theirs, same) = (isolated(flicm_time, shape, p) for p in (False, True))
        np.testing.assert_allclose(found, same)
        rows.append([" x ".join(map(str, shape)), ms(seconds), ms(theirs), times(theirs / seconds)])
    show("FLICM, 50 iterations, k = 3, float64, ms", ["Input", "softroot", "SciPy", "Ratio"], rows)


ROUTES = {
    "Volume, uint8": (volume, {"dtype": np.uint8}, {}),
    "Volume, float32": (volume, {}, {}),
    "Volume, float64, Fortran order": (volume, {"dtype": float, "order": "F"}, {}),
    "Volume, uint8, alpha=0": (volume, {"dtype": np.uint8}, {"alpha": 0}),
    "Volume, float32, bias_degree=3": (volume, {}, {"bias_degree": 3}),
    "Volume, float32, flicm": (volume, {}, {"method": "flicm"}),
    "Scene, uint8": (scene, {}, {}),
    "Scene, uint8, bands first": (scene, {"bands_first": True}, {}),
    "Scene, float32": (scene, {"dtype": np.float32}, {}),
    "Scene, float64": (scene, {"dtype": float}, {}),
    "Scene, uint8, mean": (scene, {}, {"method": "mean"}),
    "Scene, uint8, fcm_s, mahalanobis": (scene, {}, {"method": "fcm_s", "metric": "mahalanobis"}),
    "Graph": (graph, {}, {}),
}


def routes(word=""):
    rows = []
    for name in (name for name in ROUTES if word in name):
        fit, predict, copies = isolated(ours, *ROUTES[name])
        rows.append([name, ms(fit), ms(predict), f"{copies:.2f}"])
    show("Each route", ["Input", "fit, ms", "predict_proba, ms", "Copies beyond the outputs"], rows)


PARTS = {
    "dice": dice,
    "volume": lambda: beside_scikit_fuzzy(volume),
    "scene": lambda: beside_scikit_fuzzy(scene),
    "flicm": flicm,
    "routes": routes,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
