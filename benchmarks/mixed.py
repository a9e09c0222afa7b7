"""metric="mixed" beside kmodes' k-prototypes, on made-up tables: python benchmarks/mixed.py."""

import time

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import softroot as sr
from harness import best_time, isolated, ms, show, times

N_ROWS, N_DRAWS = 1000, 3
# Segments; numbers and their spacing in standard deviations; informative columns of categories,
# how often each is typical of its segment; irrelevant yes/no columns.
TABLES = {
    "Numbers decide, 5 irrelevant columns": (3, 2, 6, 0, 0, 5),
    "Categories decide": (4, 2, 0.5, 6, 0.8, 1),
    "Both are weak": (4, 4, 2, 4, 0.55, 2),
    "Eight segments": (8, 6, 3, 5, 0.7, 3),
}


def table(k, n_numbers, spacing, n_informative, typical, n_irrelevant, seed=0, n=N_ROWS):
    rng = np.random.default_rng(seed)
    segments = rng.choice(k, n, p=rng.dirichlet(np.full(k, 10)))
    centers = rng.normal(size=(k, n_numbers))
    centers *= spacing / np.sort(np.linalg.norm(centers[:, None] - centers, axis=2), None)[k]
    numbers = rng.normal(centers[segments]) * rng.lognormal(0, 2, n_numbers)
    frame = pd.DataFrame(numbers).add_prefix("number ")
    for i in range(n_informative):
        usual = rng.permutation(max(k, 5))[segments] % 5
        codes = np.where(rng.random(n) < typical, usual, rng.integers(5, size=n))
        frame[f"category {i}"] = np.array(list("abcde"))[codes]
    for i in range(n_irrelevant):
        frame[f"flag {i}"] = np.where(rng.random(n) < rng.uniform(0.1, 0.5), "yes", "no")
    return frame, segments


def ours(frame, k):
    model = sr.FuzzyCMeans(k, metric="mixed", random_state=0)
    return best_time(lambda: model.fit(frame), at_least=0.05), model.labels_


def k_prototypes(frame, k):
    """With its defaults, on standardised numbers, since it does not scale them itself."""
    from kmodes.kprototypes import KPrototypes

    numbers = frame.select_dtypes("number")
    cells = frame.assign(**(numbers - numbers.mean()) / numbers.std()).to_numpy()
    start = time.perf_counter()
    model = KPrototypes(k, random_state=0)
    labels = model.fit_predict(cells, categorical=list(range(numbers.shape[1], frame.shape[1])))
    return time.perf_counter() - start, labels


def measure(fit):
    """The mean time and ARI on each kind of table."""
    found = np.zeros((len(TABLES), 2))
    for means, design in zip(found, TABLES.values(), strict=True):
        for seed in range(N_DRAWS):
            frame, segments = table(*design, seed)
            seconds, labels = fit(frame, design[0])
            means += np.array([seconds, adjusted_rand_score(segments, labels)]) / N_DRAWS
    return found


if __name__ == "__main__":
    results = zip(TABLES, isolated(measure, ours), isolated(measure, k_prototypes), strict=True)
    rows = [
        [name, f"{ari:.2f}", f"{their_ari:.2f}", ms(fast), ms(slow), times(slow / fast)]
        for name, (fast, ari), (slow, their_ari) in results
    ]
    header = ["Table", "ARI", "ARI, kmodes", "ms", "ms, kmodes", "Faster"]
    show(f"{N_ROWS:,} rows, mean of {N_DRAWS} tables", header, rows)
