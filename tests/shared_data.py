"""Real data sets, which may not be distributed with the project.

They lie beside the checkout, and a test that needs one skips when it is absent. SOFTROOT_DATA names
another folder, and then an absent set is a failure.
"""

import os
from pathlib import Path

import pytest

NAMED = os.environ.get("SOFTROOT_DATA")
DATA = Path(NAMED).resolve() if NAMED else Path(__file__).resolve().parents[2] / "shared" / "data"


def data_path(relative):
    path = DATA / relative
    if not path.exists():
        (pytest.fail if NAMED else pytest.skip)(f"{path} is absent")
    return path
