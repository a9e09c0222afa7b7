"""Threads, seed and progress bar for one call into the core."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from numbers import Integral

import numpy as np
from joblib import cpu_count

from softroot import _core

RandomState = int | np.random.RandomState | np.random.Generator | None

if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_core.release_threads)

# Unlike OpenMP, joblib knows container quotas; but it reads files to find them.
_usable_cores = cache(cpu_count)


def seed_from(random_state: RandomState) -> int:
    """Turn a scikit-learn ``random_state`` into the core's seed; an integer is the seed itself."""
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**64:
        return int(random_state)
    if random_state is None:
        # As in scikit-learn, numpy.random.seed() makes unseeded fits repeatable.
        return int.from_bytes(np.random.bytes(8))  # noqa: NPY002
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(8))
    raise ValueError(
        "random_state must be None, an integer from 0 to 2**64 - 1, or a NumPy RandomState or "
        f"Generator, got {random_state!r}."
    )


def thread_count(n_threads: int | None) -> int:
    """Resolve ``n_threads``: None or -1 is every core that OpenMP and the container allow."""
    if n_threads is None or (isinstance(n_threads, Integral) and n_threads == -1):
        return int(min(_core.max_threads(), _usable_cores()))
    if not isinstance(n_threads, Integral) or n_threads < 1:
        raise ValueError(f"n_threads must be a positive integer, -1 or None, got {n_threads!r}.")
    return int(n_threads)


@contextmanager
def running(
    n_threads: int | None = None, random_state: RandomState = 0, verbose: bool | int = False
) -> Iterator["_core.Run"]:
    """Yield the ``run`` argument of the core's functions, with a progress bar if asked."""
    if not isinstance(verbose, Integral | np.bool_):
        raise ValueError(f"verbose must be True or False, got {verbose!r}.")
    run: _core.Run = {
        "n_threads": thread_count(n_threads),
        "seed": seed_from(random_state),
        "report": None,
    }
    if not verbose:
        yield run
        return

    from tqdm.auto import tqdm

    with tqdm() as bar:

        def report(stage: str, done: int, total: int) -> None:
            if stage != bar.desc or done < bar.n:
                bar.set_description_str(stage, refresh=False)
                bar.reset(total)
            bar.update(done - bar.n)

        yield {**run, "report": report}
        bar.set_description_str("done", refresh=False)
        bar.total = bar.n = max(bar.n, 1)
