"""Threads, forks, signals and memory."""

import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from ctypes.util import find_library
from pathlib import Path

import numpy as np
import pytest
from joblib import Parallel, delayed
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import softroot as sr

X = np.random.default_rng(0).normal(size=(60_000, 3))
S = np.array([np.corrcoef(block) for block in X[:4000].reshape(10, 40, 30)])
LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")


def both_jobs(seed=0):
    fuzzy = sr.FuzzyCMeans(4, random_state=seed).fit(X)
    roots = sr.RootClus(3, proximity="similarity", n_init=2, random_state=seed).fit(S)
    return fuzzy.objective_, roots.objective_


def test_fits_in_several_threads_and_processes_agree():
    expected = [both_jobs(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(both_jobs, range(4))) == expected
    models = Parallel(2)(delayed(sr.FuzzyCMeans(4, random_state=seed).fit)(X) for seed in range(4))
    assert [model.objective_ for model in models] == [fuzzy for fuzzy, _ in expected]


@LINUX
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit_after_its_parent():
    expected = both_jobs()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(both_jobs).get(timeout=120) == expected


FORK_AFTER_THREADS = """
import multiprocessing, sys
import numpy as np, softroot, sklearn.cluster

X = np.random.default_rng(0).normal(size=(60_000, 3))

def fit(name="softroot"):
    if name == "sklearn":
        return sklearn.cluster.KMeans(4).fit(X)
    return softroot.FuzzyCMeans(4, n_threads=2, random_state=0).fit(X).objective_

fit(sys.argv[1])
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(fit).get(timeout=120) == fit()
"""


@LINUX
@pytest.mark.parametrize("first_user", ["softroot", "sklearn"])
def test_a_forked_child_can_fit_when_another_runtime_stands_in_for_libgomp(first_user):
    intel = Path(sys.prefix, "lib", "libiomp5.so")
    runtime = str(intel) if intel.exists() else find_library("omp")
    if not runtime:
        pytest.skip("needs LLVM's or Intel's OpenMP")
    env = os.environ | {"LD_PRELOAD": runtime, "OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", FORK_AFTER_THREADS, first_user], env=env, check=True)


def test_threadpoolctl_limits_the_threads():
    expected = both_jobs()
    with threadpool_limits(1):
        assert sr.get_config()["max_threads"] == 1
        assert both_jobs() == expected


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    ("model", "data"),
    [
        (sr.FuzzyCMeans(4), X),
        (sr.GustafsonKessel(4), X),
        (sr.KernelFuzzyCMeans(4, init="random"), X[:1500]),
        (sr.RootClus(3, proximity="similarity"), S),
    ],
    ids=lambda value: type(value).__name__,
)
def test_ctrl_c_stops_a_fit_and_leaves_the_estimator_as_it_was(model, data):
    before = model.set_params(n_init=1, tol=0.5).fit(data).result_
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        model.set_params(n_init=100_000, tol=0).fit(data)
    timer.join()
    assert model.result_ is before


def test_verbose_shows_a_progress_bar(capsys):
    sr.FuzzyCMeans(3, verbose=True).fit(X)
    assert "100%" in capsys.readouterr().err
    sr.FuzzyCMeans(3).fit(X)
    assert capsys.readouterr() == ("", "")


@LINUX
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_ten_thousand_fits_leak_nothing():
    models = [sr.FuzzyCMeans(3), sr.GathGeva(2), sr.FuzzyCMedoids(3), sr.FuzzyCMeans(99)]
    models = [clone(model).set_params(n_init=1) for model in models]

    def resident_after(n_fits):
        for i in range(n_fits):
            try:
                models[i % 4].fit(X[:40]).predict(X[:9])
            except ValueError:
                assert i % 4 == 3
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    before = resident_after(400)
    assert resident_after(10_000) - before < 1_000_000
