"""Memory maps, streams and Dask: python benchmarks/large.py [maps] [streams] [clusters]

`maps` writes a temporary file of 3.2 GB, and reads Linux's /proc.
"""

import pickle
import re
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

import softroot as sr
from harness import best_time, blobs, isolated, iteration_time, ms, show, times

D, K = 8, 10


def rows(n, dtype=np.float64, out=None):
    """One mixture, a million rows at a time."""
    out = np.empty((n, D), dtype) if out is None else out
    million = blobs(1_000_000, D, K, spread=1.5)[0].astype(out.dtype)
    for first in range(0, n, len(million)):
        part = out[first : first + len(million)]
        part[:] = million[: len(part)] + 1e-3 * (first // len(million) % 7)
    return out


def pass_time(X, start, few=2, many=8, **options):
    model = sr.FuzzyCMeans(K, m=2, init=start, tol=0, accelerate=False, **options)
    return iteration_time(lambda t: model.set_params(max_iter=t).fit(X), few, many)


def private_megabytes():
    return (
        int(re.search(r"RssAnon:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6
    )


def fit_mapped(path, n):
    X = np.load(path, mmap_mode="r")[:n]
    peak = before = private_megabytes()
    fit = threading.Thread(
        target=(model := sr.FuzzyCMeans(K, store_memberships=False, random_state=0)).fit, args=(X,)
    )
    start = time.perf_counter()
    fit.start()
    while fit.is_alive():
        peak = max(peak, private_megabytes())
        fit.join(0.005)
    seconds = time.perf_counter() - start
    beyond_labels = max(peak, private_megabytes()) - before - model.labels_.nbytes / 1e6
    return (
        seconds,
        beyond_labels,
        pass_time(X, X[:K], 1, 4 if n > 2e7 else 21, store_memberships=False) / n,
    )


def in_memory_pass(n, dtype):
    X = rows(n, dtype)
    return pass_time(X, X[:K], 2, 22 if n < 2e7 else 12)


def maps():
    table = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.npy")
        rows(10**8, out=np.lib.format.open_memmap(path, "w+", np.float32, (10**8, D))).flush()
        in_memory = isolated(in_memory_pass, 10**7, np.float32) / 10**7
        for n in (10**6, 10**7, 10**8):
            seconds, megabytes, row = isolated(fit_mapped, path, n)
            table.append(
                [
                    f"{n:,}",
                    f"{seconds:.2f}",
                    f"{megabytes:.0f}",
                    f"{row * 1e9:.2f}",
                    times(in_memory / row),
                ]
            )
    header = [
        "Rows",
        "Default fit, s",
        "Private MB beyond labels",
        "Pass, ns a row",
        "Speed over in memory",
    ]
    show("A cached float32 memory map, 8 features, k = 10", header, table)


def stream(library, batch):
    from sklearn.cluster import MiniBatchKMeans

    X = rows(10**7)
    if library == "softroot":
        model = sr.MiniBatchFuzzyCMeans(K, max_iter=1, random_state=0)
    else:
        model = MiniBatchKMeans(
            K, batch_size=4096, max_iter=1, max_no_improvement=None, random_state=0
        )
        X = X[: 10**6]  # Its `fit` draws every batch from all rows, and slows down as they grow.
    start = time.perf_counter()
    for part in np.split(X, len(X) // batch) if batch else [X]:
        model.partial_fit(part) if batch else model.fit(part)
    seconds = (time.perf_counter() - start) / len(X)
    if library != "softroot":
        return seconds, None
    full = sr.FuzzyCMeans(K, m=model.m_, store_memberships=False, random_state=0).fit(X)
    return seconds, -model.score(X) / full.objective_ - 1


def streams():
    table = []
    for batch in (None, 1000, 100_000):
        (ours, excess), (theirs, _) = (
            isolated(stream, name, batch) for name in ("softroot", "scikit-learn")
        )
        call = f"`partial_fit`, {batch:,} rows a call" if batch else "`fit`, `max_iter=1`"
        table.append(
            [
                call,
                f"{ours * 1e9:.0f}",
                f"{theirs * 1e9:.0f}",
                times(theirs / ours),
                f"{excess:.3%}",
            ]
        )
    header = ["Call", "ns a row", "MiniBatchKMeans", "Lead", "Objective above the full fit's"]
    show("One pass over 10,000,000 x 8 shuffled rows, k = 10", header, table)


def dask_pass(library, on_cluster):
    import contextlib

    import dask.array as da
    from distributed import Client, wait

    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with Client(**options) if on_cluster else contextlib.nullcontext():
        start = rows(K)
        X = (
            da.empty((2 * 10**7, D), chunks=(10**6, D))
            .map_blocks(lambda b: rows(len(b)), meta=start)
            .persist()
        )
        if on_cluster:
            wait(X)
        if library == "softroot":
            return pass_time(X, start, 1, 11)

        from dask_ml.cluster import KMeans

        few, many = (
            best_time(lambda t=t: KMeans(K, init=start, max_iter=t, tol=0).fit(X), 1)
            for t in (1, 4)
        )
        return (many - few) / 3


def bytes_in_a_pass():
    import dask.array as da

    from softroot.fuzzy._dask import Blocks

    sizes, total = [], Blocks.total

    def measured(self, request):
        tally = total(self, request)
        if request["task"] == "sums":
            sizes.append((len(pickle.dumps(request)), len(pickle.dumps(tally))))
        return tally

    Blocks.total = measured
    sr.FuzzyCMeans(K).fit(da.from_array(rows(10**5)))
    return sizes[-1]


def clusters():
    in_memory = isolated(in_memory_pass, 2 * 10**7, np.float64)
    table = []
    for name, on_cluster in (("Local threads", False), ("Two worker processes", True)):
        ours, theirs = (
            isolated(dask_pass, library, on_cluster) for library in ("softroot", "dask-ml")
        )
        table.append([name, ms(ours), times(ours / in_memory), ms(theirs), times(theirs / ours)])
    header = [
        "Scheduler",
        "softroot",
        f"Over in memory ({ms(in_memory)})",
        "dask-ml KMeans",
        "Lead",
    ]
    show("One pass over 20,000,000 x 8 persisted rows in 20 blocks, k = 10, ms", header, table)
    print("\nEach block receives {:,} bytes and returns {:,}.".format(*isolated(bytes_in_a_pass)))


if __name__ == "__main__":
    sections = {section.__name__: section for section in (maps, streams, clusters)}
    for name in sys.argv[1:] or sections:
        sections[name]()
