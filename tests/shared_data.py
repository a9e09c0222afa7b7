"""Real data sets that lie beside the checkout. Tests that need one skip when it is absent."""

from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def data_path(relative):
    path = DATA / relative
    if not path.exists():
        pytest.skip(f"../shared/data/{relative} is absent")
    return path
