"""The layout of the core, as docs/architecture.md describes it."""

import re

import pytest

from manual import ROOT

SOURCE = ROOT / "cpp" / "src"
MOST_SOURCES = 12

FUZZY = ["data", "pass", "geometries", "solve", "search", "models", "spatial"]
COMMON = ["softroot", "runtime", "kernels"]
# Each layer, with the layers that it may include. "softroot" is the public headers.
BELOW = {
    **{layer: COMMON[:i] for i, layer in enumerate(COMMON)},
    **{
        f"fuzzy/{layer}": COMMON + [f"fuzzy/{lower}" for lower in FUZZY[:i]]
        for i, layer in enumerate(FUZZY)
    },
    "threeway": COMMON,
    "validity": COMMON,
}
BELOW["bindings"] = list(BELOW)


def layer_of(path):
    first, second, *_ = path.split("/")
    return f"{first}/{second}" if first == "fuzzy" else first


def files_under(folder):
    return {file.relative_to(folder).as_posix(): file for file in folder.rglob("*.[ch]pp")}


FILES = files_under(SOURCE) | files_under(ROOT / "cpp" / "include")
FILES |= {f"bindings/{name}": file for name, file in files_under(ROOT / "cpp" / "bindings").items()}


def test_every_file_is_in_a_layer():
    assert {layer_of(path) for path in FILES} == set(BELOW)


@pytest.mark.parametrize("layer", BELOW)
def test_includes_run_one_way(layer):
    wrong = []
    for path in (path for path in FILES if layer_of(path) == layer):
        for header in re.findall(r'^#include "(.+)"', FILES[path].read_text("utf-8"), re.M):
            is_beside = "/" not in header
            if not is_beside and layer_of(header) not in [layer, *BELOW[layer]]:
                wrong.append(f"{path} includes {header}")
    assert wrong == []


@pytest.mark.parametrize("folder", [f"fuzzy/{layer}" for layer in FUZZY])
def test_no_fuzzy_folder_has_more_than_a_dozen_sources(folder):
    sources = [path for path in FILES if re.fullmatch(rf"{folder}/\w+\.cpp", path)]
    assert len(sources) <= MOST_SOURCES
