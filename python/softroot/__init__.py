"""Clustering for when one hard partition is not the truth."""

from softroot import _core, datasets, proximity
from softroot._config import cmake_dir, get_config, show_config
from softroot.threeway import RootClus

__version__: str = _core.config()["version"]

__all__ = [
    "RootClus",
    "cmake_dir",
    "datasets",
    "get_config",
    "proximity",
    "show_config",
]
