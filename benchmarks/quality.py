"""Accuracy of default fits on labelled data, beside other libraries' models."""

import argparse
import importlib.util
import sys
import warnings
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import real_data as data
import softroot
from harness import show

# Sets of the suite are cut to this many random rows, so that every model takes seconds.
SUITE_ROWS = 1500
# sipu's sets with more clusters are all round blobs, and would swamp its curved ones in a mean.
FEW_CLUSTERS = 10
# A covariance for each cluster is slow and ill-conditioned on hundreds of bands.
HYPERSPECTRAL_COMPONENTS = 10
# GaussianMixture's ten starts on a whole scan would take longer than everything else together.
MIXTURE_ROWS = 20_000
# scikit-learn's models get ten starts, since softroot's defaults make several too.
PEER_STARTS = 10
GREY, WHITE = 2, 3


def is_held_out(name):
    """True for about a third of all names. No result and no other set has a say in it."""
    return zlib.crc32(name.encode()) % 3 == 0


class Problem(NamedTuple):
    X: np.ndarray
    k: int
    score: Callable  # of one label for each row of X
    whole: object = None  # what X was taken from, for the models that use it


class Image(NamedTuple):
    values: np.ndarray
    channel_axis: int | None
    mask: np.ndarray | None = None
    spacing: tuple | None = None


def best_ari(references, labels):
    return max(adjusted_rand_score(truth[truth > 0], labels[truth > 0]) for truth in references)


def grey_and_white_dice(tissues, labels):
    """Clusters are matched to tissues by their overlap. Unlabelled voxels do not count."""
    shared = np.zeros((WHITE, max(WHITE, labels.max() + 1)))
    counted = (tissues > 0) & (labels >= 0)
    np.add.at(shared, (tissues[counted] - 1, labels[counted]), 1)
    clusters = linear_sum_assignment(shared, maximize=True)[1]
    return np.mean(
        [dice(tissues == t, (labels == clusters[t - 1]) & (tissues > 0)) for t in (GREY, WHITE)]
    )


def dice(a, b):
    size = a.sum() + b.sum()
    return 2 * (a & b).sum() / size if size else 1.0


def together(labels):
    return (labels[..., :, None] == labels[..., None, :]) & (labels[..., None] >= 0)


def pair_dice(other_piles, labels):
    """Compares the pairs that share a label with those that most of the other subjects joined."""
    pairs = np.triu_indices(len(labels), 1)
    return dice(together(other_piles).mean(axis=0)[pairs] > 0.5, together(labels)[pairs])


# A group gives each of its sets' names with a function that reads it as a Problem.


def suite_problem(X, references, max_rows):
    k = int(references[0].max())
    kept = np.sort(np.random.default_rng(0).permutation(len(X))[: max_rows or None])
    references = [truth[kept] for truth in references if truth.max() == k]
    return Problem(X[kept], k, partial(best_ari, references))


def suite(battery, folder, max_rows, takes=lambda k: True):
    return {
        name: partial(suite_problem, X, references, max_rows)
        for name, (X, references) in data.battery(folder, battery).items()
        if takes(references[0].max())
    }


def scan_problem(read, *arguments):
    t1, mask, spacing, tissues = read(*arguments)
    score = partial(grey_and_white_dice, tissues[mask])
    return Problem(t1[mask][:, None].astype(float), 3, score, Image(t1, None, mask, spacing))


def scans(folder, max_rows):
    names = [path.name.removesuffix("_seg.nii.gz") for path in folder.glob("scans/ibsr/*_seg.*")]
    return {"brainweb": partial(scan_problem, data.brainweb, folder)} | {
        name: partial(scan_problem, data.ibsr, folder, name) for name in sorted(names)
    }


def scene_problem(read, *arguments, hyperspectral=False):
    image, classes = read(*arguments)
    if hyperspectral:
        image = data.leading_components(image, HYPERSPECTRAL_COMPONENTS)
    score = partial(best_ari, [classes.ravel()])
    return Problem(data.pixels(image), int(classes.max()), score, Image(image, -1))


def scenes(folder, max_rows):
    return {
        "indian_pines": partial(scene_problem, data.indian_pines, hyperspectral=True),
        "samson": partial(scene_problem, data.samson, folder, hyperspectral=True),
        "sentinel2": partial(scene_problem, data.sentinel2, folder),
    }


def sorting_problem(folder, name):
    """Sortings have no labels, so half of the subjects are fitted and the others judge."""
    piles = np.random.default_rng(0).permutation(data.sorting(folder, name))
    fitted, others = np.array_split(piles, 2)
    k = int(np.median([len(set(row)) for row in fitted]))
    return Problem(together(fitted).mean(axis=0), k, partial(pair_dice, others), fitted)


def sortings(folder, max_rows):
    files = ("sorting.csv", "objects_by_subjects.csv")
    names = {path.parent.name for file in files for path in folder.glob(f"proximities/*/{file}")}
    return {name: partial(sorting_problem, folder, name) for name in sorted(names)}


# Each group's kind of data, score and sets.
GROUPS = {
    "fcps": ("table", "ARI", partial(suite, "fcps")),
    "sipu": ("table", "ARI", partial(suite, "sipu", takes=lambda k: k <= FEW_CLUSTERS)),
    "sipu-many": ("table", "ARI", partial(suite, "sipu", takes=lambda k: k > FEW_CLUSTERS)),
    "other": ("table", "ARI", partial(suite, "other")),
    "uci": ("table", "ARI", partial(suite, "uci")),
    "scans": ("scan", "Dice", scans),
    "scenes": ("scene", "ARI", scenes),
    "sortings": ("sorting", "pair Dice", sortings),
}


def ours(name):
    return lambda p, seed: getattr(softroot, name)(p.k, random_state=seed).fit(p.X).labels_


def spatial(problem, seed):
    values, channel_axis, mask, spacing = problem.whole
    model = softroot.SpatialFuzzyCMeans(problem.k, channel_axis=channel_axis, random_state=seed)
    labels = model.fit(values, mask=mask, spacing=spacing).labels_
    return labels.ravel() if mask is None else labels[mask]


def rootclus(problem, seed):
    proximities = softroot.proximity.from_sortings(problem.whole)
    return np.asarray(softroot.RootClus(problem.k, random_state=seed).fit(proximities).root_labels_)


def k_means(problem, seed):
    return KMeans(problem.k, n_init=PEER_STARTS, random_state=seed).fit_predict(problem.X)


def gaussian_mixture(problem, seed):
    sample = np.random.default_rng(0).permutation(problem.X)[:MIXTURE_ROWS]
    model = GaussianMixture(problem.k, n_init=PEER_STARTS, random_state=seed)
    return model.fit(sample).predict(problem.X)


def spectral(problem, seed):
    model = SpectralClustering(problem.k, affinity="nearest_neighbors", random_state=seed)
    return model.fit_predict(problem.X)


def genie(problem, seed):
    from genieclust import Genie

    return Genie(n_clusters=problem.k).fit_predict(problem.X)


# Each model's labels, and the kinds of data it is given. Neighbour graphs mean nothing among a
# scan's tied intensities, and SpectralClustering is too slow for a scene.
MODELS = {
    "FuzzyCMeans": (ours("FuzzyCMeans"), {"table", "scan", "scene"}),
    "GustafsonKessel": (ours("GustafsonKessel"), {"table", "scan", "scene"}),
    "GathGeva": (ours("GathGeva"), {"table", "scan", "scene"}),
    "KernelFuzzyCMeans": (ours("KernelFuzzyCMeans"), {"table", "scene"}),
    "SpatialFuzzyCMeans": (spatial, {"scan", "scene"}),
    "RootClus": (rootclus, {"sorting"}),
    "KMeans": (k_means, {"table", "scan", "scene", "sorting"}),
    "GaussianMixture": (gaussian_mixture, {"table", "scan", "scene"}),
    "SpectralClustering": (spectral, {"table", "sorting"}),
    "Genie": (genie, {"table", "scene", "sorting"}),
}


def score(model, name, problem, n_seeds):
    """The mean over seeds. A fit that refuses the data scores 0, and is reported."""
    scores = []
    for seed in range(n_seeds):
        try:
            labels = MODELS[model][0](problem, seed)
        except (ValueError, RuntimeError) as error:
            print(f"{model} fails on {name}: {error}")
            scores.append(0.0)
        else:
            scores.append(problem.score(labels))
    return np.mean(scores)


def score_group(group, arguments):
    """For each set that could be read, each model's score, or NaN where it does not apply."""
    kind, _, list_sets = GROUPS[group]
    applies = [kind in MODELS[model][1] for model in arguments.models]
    try:
        sets = list_sets(arguments.folder, arguments.rows) if any(applies) else {}
    except data.ABSENT as error:
        print(f"Skipping {group}: {error}")
        return {}
    scores = {}
    for name, read in sets.items():
        try:
            problem = read()
        except data.ABSENT as error:
            print(f"Skipping {name}: {error}")
            continue
        scores[name] = [
            score(model, name, problem, arguments.seeds) if fits else np.nan
            for model, fits in zip(arguments.models, applies, strict=True)
        ]
    return scores


def table_rows(group, scores, each_set):
    def row(label, values):
        return [
            group,
            GROUPS[group][1],
            label,
            *("-" if np.isnan(v) else f"{v:.3f}" for v in values),
        ]

    rows = []
    if each_set:
        rows += [row(name + " (held out)" * is_held_out(name), scores[name]) for name in scores]
    parts = {
        "open": [name for name in scores if not is_held_out(name)],
        "held out": [name for name in scores if is_held_out(name)],
        "in all": list(scores),
    }
    for part, names in parts.items():
        if names:
            rows.append(row(f"{len(names)} {part}", np.mean([scores[n] for n in names], axis=0)))
    return rows


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the data: see docs/benchmarks.md")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--sets", action="store_true", help="show each set above the means")
    parser.add_argument("--seeds", type=int, default=1, help="how many seeds to average over")
    parser.add_argument(
        "--rows", type=int, default=SUITE_ROWS, help="rows kept of a set in the suite; 0 for all"
    )
    arguments = parser.parse_args()
    if not arguments.folder.is_dir():
        parser.error(f"{arguments.folder} is not a folder")
    if arguments.seeds < 1 or arguments.rows < 0:
        parser.error("--seeds must be at least 1, and --rows at least 0")
    return arguments


def main():
    arguments = parse_arguments()
    if "Genie" in arguments.models and not importlib.util.find_spec("genieclust"):
        print("genieclust is not installed: see docs/benchmarks.md.")
        arguments.models.remove("Genie")
    warnings.simplefilter("ignore")
    rows = []
    for group in arguments.groups:
        print(f"Fitting {group}", file=sys.stderr)
        rows += table_rows(group, score_group(group, arguments), arguments.sets)
    header = ["Group", "Score", "Sets", *arguments.models]
    show("Mean accuracy of default fits. Tune nothing on the sets held out", header, rows)


if __name__ == "__main__":
    main()
