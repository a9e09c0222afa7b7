"""Fails unless the installed wheel has threads, and carries the OpenMP runtime for them."""

import re
from importlib.metadata import files

from joblib import cpu_count

import softroot

config = softroot.get_config()
assert config["openmp"], config
assert config["max_threads"] >= min(2, cpu_count()), config

# Visual Studio's own copy, libomp140, may not be redistributed and does not match.
runtimes = [file for file in files("softroot") if re.match(r"libg?omp[-.]", file.name)]
assert len(runtimes) == 1, f"Expected one bundled OpenMP runtime, found {runtimes}."
