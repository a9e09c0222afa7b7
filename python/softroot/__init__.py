"""Clustering for when one hard partition is not the truth."""

from softroot import _core
from softroot._config import cmake_dir, get_config, show_config

__version__: str = _core.config()["version"]

__all__ = [
    "cmake_dir",
    "get_config",
    "show_config",
]
