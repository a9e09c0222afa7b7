"""What pyproject.toml declares."""

import ast
import re
import sys
import tomllib

from manual import ROOT

PACKAGE_OF = {
    "PIL": "pillow",
    "distributed": "dask",
    "skfuzzy": "scikit-fuzzy",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
}


def imported_modules(source):
    yield from re.findall(r'importorskip\("([\w.]+)"', source)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def test_the_test_extra_has_every_library_that_a_test_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    requirements = project["dependencies"] + extras["plot"] + extras["dask"] + extras["test"]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}

    files = list((ROOT / "tests").rglob("*.py"))
    local = {name for file in files for name in (file.stem, file.parent.name)}
    modules = {
        module.partition(".")[0]
        for file in files
        for module in imported_modules(file.read_text("utf-8"))
    }
    needed = {PACKAGE_OF.get(name, name) for name in modules - local - sys.stdlib_module_names}
    assert needed - declared == set()
