import os
import subprocess
import sys
from pathlib import Path

import pytest

import softroot

LEVELS = ["baseline", "avx2", "avx512"]
TESTS = Path(__file__).parent


def python(level, *arguments):
    environment = os.environ | {"SOFTROOT_ISA": level}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("level", LEVELS)
def test_each_level_matches_the_twins(level):
    best = softroot.get_config()["best_isa"]
    if best == "neon" or LEVELS.index(level) > LEVELS.index(best):
        pytest.skip(f"this processor's best level is {best}")
    assert (
        f"\nisa: {level}\n" in python(level, "-c", "import softroot; softroot.show_config()").stdout
    )
    files = [*TESTS.glob("*/test_*twins.py"), TESTS / "fuzzy" / "test_properties.py"]
    done = python(level, "-m", "pytest", "-q", "-p", "no:cacheprovider", *files)
    assert done.returncode == 0, done.stdout


def test_an_unknown_level_is_refused():
    message = python("sse9", "-c", "import softroot").stderr
    assert "SOFTROOT_ISA must be 'baseline', 'avx2' or 'avx512', got 'sse9'" in message
