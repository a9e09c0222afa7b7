"""How this copy of softroot was built, and where its C++ package is."""

from pathlib import Path
from typing import Any

from softroot import _core


def get_config() -> dict[str, Any]:
    """Describe the compiled core.

    Returns
    -------
    dict
        ``version``, ``compiler``, ``eigen``, ``openmp``, ``max_threads``, ``isa`` (the kernels
        in use) and ``best_isa`` (the best for this processor, before ``SOFTROOT_ISA``).
    """
    return dict(_core.config())


def show_config() -> None:
    """Print :func:`get_config`, one entry a line."""
    for name, value in get_config().items():
        print(f"{name}: {value}")


def cmake_dir() -> str:
    """Locate the CMake package of the C++ core.

    Returns
    -------
    str
        The folder to pass to CMake as ``-Dsoftroot_DIR=...``.
    """
    return str(Path(_core.__file__).parent / "lib" / "cmake" / "softroot")
