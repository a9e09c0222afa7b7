"""Measure the three-way models: python benchmarks/threeway.py TABLE [--seeds N] [--rows ...]."""

import argparse
import resource
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from softroot import IndClus, RootClus, proximity, selection
from softroot.datasets import make_rootclus

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data" / "proximities"
sys.path.insert(0, str(ROOT / "tests"))

from reference.threeway import rootclus_als  # noqa: E402

# Objects, subjects, clusters, root share, noise.
SHAPES = [
    (12, 10, 3, 0.5, 0.5),
    (20, 20, 4, 0.5, 1.0),
    (30, 10, 5, 0.35, 1.0),
    (30, 30, 6, 0.4, 1.5),
    (60, 20, 8, 0.3, 1.0),
    (100, 30, 10, 0.25, 1.0),
]
OTHER_SHAPES = [
    (25, 15, 5, 0.4, 0.0),
    (40, 3, 5, 0.3, 0.5),
    (40, 60, 8, 0.8, 2.0),
    (50, 10, 10, 0.4, 0.2),
    (80, 8, 4, 0.1, 2.0),
    (150, 10, 15, 0.2, 1.0),
]


def rootclus(n_clusters, seed=0, **options):
    return RootClus(n_clusters, **{"proximity": "similarity", "random_state": seed, **options})


def timed(call, *arguments):
    start = perf_counter()
    return call(*arguments), perf_counter() - start


def problem(shape, seed):
    """The data, the truth, and the loss that solves it: the truth's, with its weights refitted."""
    S, truth = make_rootclus(*shape[:3], root_share=shape[3], noise=shape[4], random_state=seed)
    planted = rootclus(shape[2], search="als", init=(truth.root_labels, truth.labels), max_iter=0)
    return S, truth, planted.fit(S).loss_ + 1e-10


def load(name):
    if (DATA / name / "sorting.csv").exists():
        return proximity.from_sortings(pd.read_csv(DATA / name / "sorting.csv", index_col=0))
    return proximity.from_pairs(pd.read_csv(DATA / name / "proximity.csv"))


def planted(shape, seeds):
    solved, times = 0, []
    for seed in seeds:
        S, _, target = problem(shape, seed)
        fit, seconds = timed(rootclus(shape[2], seed).fit, S)
        solved += fit.loss_ <= target
        times.append(seconds)
    yield {"solved": f"{solved}/{len(seeds)}", "median s": np.median(times), "worst s": max(times)}


def race(shape, seeds):
    """How long plain ALS takes to match the default fit, capped at 100 times its time."""
    ratios = []
    for seed in seeds:
        S, _, _ = problem(shape, seed)
        fit, ours = timed(rootclus(shape[2], seed).fit, S)
        spent, loss, batch = 0, np.inf, 0
        while loss > fit.loss_ + 1e-10 and spent < 100 * ours:
            plain, seconds = timed(rootclus(shape[2], batch, search="als", n_init=64).fit, S)
            spent, loss, batch = spent + seconds, plain.loss_, batch + 1
        ratios.append(min(spent / ours, 100))
    yield {
        "least ratio": min(ratios),
        "median": np.median(ratios),
        "never matched": f"{ratios.count(100)}/{len(seeds)}",
    }


def study(shape, seeds):
    def compiled(**options):
        def fit(S, seed):
            model = rootclus(shape[2], seed, **options).fit(S)
            return model.loss_, model.root_labels_, model.labels_

        return fit

    def numpy_als(S, seed):
        rng = np.random.default_rng(seed)
        return min((rootclus_als(S, shape[2], rng) for _ in range(2)), key=lambda fit: fit[0])

    methods = {
        "anneal": compiled(),
        "ALS x 100": compiled(search="als"),
        "NumPy ALS x 2": numpy_als,
    }
    for name, method in methods.items():
        scores = []
        for seed in seeds:
            S, truth, target = problem(shape, seed)
            (loss, roots, labels), seconds = timed(method, S, seed)
            own = np.mean(list(map(adjusted_rand_score, truth.labels, labels)))
            scores.append(
                [loss <= target, adjusted_rand_score(truth.root_labels, roots), own, seconds]
            )
        solved, *means = np.mean(scores, axis=0)
        columns = dict(zip(["root ARI", "partition ARI", "s"], means, strict=True))
        yield {"search": name, "solved": f"{solved * len(seeds):.0f}/{len(seeds)}", **columns}


def scan(shape, seeds):
    found, times = 0, []
    for seed in seeds:
        S, _, _ = problem(shape, seed)
        start = perf_counter()
        result = selection.scan(rootclus(2, seed), S, n_clusters=range(2, shape[2] + 3))
        times.append(perf_counter() - start)
        found += result.best_params_["n_clusters"] == shape[2]
    yield {"recovered": f"{found}/{len(seeds)}", "median s": np.median(times)}


def large(shape, seeds):
    S, _ = make_rootclus(*shape[:3], root_share=shape[3], noise=shape[4], random_state=seeds[0])
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    fit, seconds = timed(rootclus(shape[2]).fit, S)
    added = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    del S
    solved = fit.loss_ <= problem(shape, seeds[0])[2]
    yield {"solved": solved, "s": seconds, "added MB": added}


def real(case, seeds):
    model, name, n_clusters, kind = case
    data = load(name)
    if name == "lee_kinship_kimrosenberg":
        kept = [i for i, label in enumerate(data.objects) if label != "cousin"]
        data = data.values[:, kept][:, :, kept]
    estimator = {"RootClus": RootClus, "IndClus": IndClus}[model]
    runs = [timed(estimator(n_clusters, proximity=kind, random_state=s).fit, data) for s in seeds]
    fits = sorted((fit for fit, _ in runs), key=lambda fit: fit.loss_)
    yield {
        "best loss": f"{fits[0].loss_:.6f}",
        "worst loss": f"{fits[-1].loss_:.6f}",
        "best VAF": f"{fits[0].vaf_:.6f}",
        "worst VAF": f"{fits[-1].vaf_:.6f}",
        "at best": f"{sum(fit.loss_ <= fits[0].loss_ + 1e-9 for fit in fits)}/{len(seeds)}",
        "median s": np.median([seconds for _, seconds in runs]),
    }


STUDY = [
    (*size, share, noise)
    for size in [(12, 10, 3), (40, 20, 5)]
    for share in (0.3, 0.7)
    for noise in (0.5, 1.5)
]
REAL = [
    ("RootClus", "kinship6", 3, "dissimilarity"),
    ("RootClus", "helm", 3, "dissimilarity"),
    ("RootClus", "images92_behaviour", 5, "dissimilarity"),
    ("RootClus", "kinship82", 5, "similarity"),
    ("IndClus", "lee_abstractnumbers", 8, "similarity"),
    ("IndClus", "phonemes", 8, "similarity"),
    ("IndClus", "lee_kinship_kimrosenberg", 10, "similarity"),
    ("IndClus", "kinship6", 5, "dissimilarity"),
]
TABLES = {
    "planted": (planted, SHAPES + OTHER_SHAPES, 40),
    "race": (race, SHAPES[1:], 2),
    "study": (study, STUDY, 5),
    "scan": (scan, SHAPES[:3], 10),
    "large": (large, [(1000, 100, 10, 0.25, 1.0)], 1),
    "real": (real, REAL, 20),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("--seeds", type=int, help="problems for each row")
    parser.add_argument("--rows", type=int, nargs="+", help="only these rows, counted from 1")
    arguments = parser.parse_args()
    measure, cases, n_seeds = TABLES[arguments.table]
    heading = True
    for number in arguments.rows or range(1, len(cases) + 1):
        case = cases[number - 1]
        for row in measure(case, range(1000, 1000 + (arguments.seeds or n_seeds))):
            if heading:
                print("| problem |", " | ".join(row), "|\n" + "|---" * (len(row) + 1) + "|")
                heading = False
            cells = [
                f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row.values()
            ]
            print("|", ", ".join(map(str, case)), "|", " | ".join(cells), "|", flush=True)
