"""Reruns the twins and the properties with the kernels of each other instruction set."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

import softroot

LEVELS = ["baseline", "avx2", "avx512"]
TESTS = Path(__file__).parent


def python(level, *arguments):
    # The outer run's options, such as its number of workers, are not for this one.
    environment = os.environ | {"SOFTROOT_ISA": level, "PYTEST_ADDOPTS": ""}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )


def imported_packages(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (node.module or "").partition(".")[0]


def users_of_twins():
    """Found by their imports, so that no name or marker can be forgotten."""
    return [
        file
        for file in sorted(TESTS.rglob("*.py"))
        if file.parent.name != "reference" and "reference" in imported_packages(file)
    ]


def test_only_test_files_import_the_twins():
    """A test that reached a twin through a helper would not be rerun."""
    files = users_of_twins()
    assert [file for file in files if not file.name.startswith("test_")] == []
    assert {file.parent.name for file in files} >= {"fuzzy", "metrics", "spatial", "threeway"}


def other_levels():
    """The level in use is left out, since the whole suite is running at it."""
    in_use = softroot.get_config()["isa"]
    return [level for level in LEVELS if level != in_use]


@pytest.mark.parametrize("level", other_levels())
def test_each_level_matches_the_twins(level):
    best = softroot.get_config()["best_isa"]
    if best == "neon" or LEVELS.index(level) > LEVELS.index(best):
        pytest.skip(f"this processor's best level is {best}")
    assert (
        f"\nisa: {level}\n" in python(level, "-c", "import softroot; softroot.show_config()").stdout
    )
    files = {*users_of_twins(), TESTS / "fuzzy" / "test_properties.py"}
    done = python(level, "-m", "pytest", "-q", "-p", "no:cacheprovider", *sorted(files))
    assert done.returncode == 0, done.stdout


def test_an_unknown_level_is_refused():
    message = python("sse9", "-c", "import softroot").stderr
    assert "SOFTROOT_ISA must be 'baseline', 'avx2' or 'avx512', got 'sse9'" in message
