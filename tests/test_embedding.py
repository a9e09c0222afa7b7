"""The C++ package that the wheel carries."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_iris

import softroot
from manual import PAGES, ROOT, code_blocks

PATH = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]


def run(program, *arguments, **options):
    command = [shutil.which(program, path=PATH), *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PATH": PATH}, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Compiles tests/cpp and the manual's C++ blocks, as a project of their own."""
    folder = tmp_path_factory.mktemp("embedder")
    for page in PAGES:
        for number, block in enumerate(code_blocks(page, "cpp")):
            (folder / f"more_{page.stem}_{number}.cpp").write_text(block, "utf-8")
    options = [f"-Dsoftroot_DIR={softroot.cmake_dir()}", f"-DMORE_PROGRAMS={folder.as_posix()}"]
    run("cmake", "-S", ROOT / "tests" / "cpp", "-B", folder, "-G", "Ninja", *options)
    run("cmake", "--build", folder)
    return folder


def test_the_cpp_tests_and_examples_pass(build):
    assert "100% tests passed" in run("ctest", "--test-dir", build, "--output-on-failure")


def test_a_cpp_program_gets_pythons_answers(build):
    points = load_iris().data
    similarities = np.array(
        [np.corrcoef(block) for block in np.random.default_rng(0).normal(size=(4, 9, 6))]
    )
    text = " ".join(
        repr(value)
        for matrix in (points, similarities.reshape(-1, 9))
        for value in (*matrix.shape, *matrix.ravel().tolist())
    )
    lines = run(str(build / "both_jobs"), input=text).splitlines()

    fuzzy = softroot.FuzzyCMeans(3, random_state=7).fit(points)
    roots = softroot.RootClus(3, proximity="similarity", random_state=7).fit(similarities)
    expected = (
        fuzzy.cluster_centers_,
        fuzzy.memberships_,
        roots.root_labels_,
        roots.subject_weights_,
    )
    for line, values in zip(lines, expected, strict=True):
        assert_array_equal(np.array(line.split(), float), values.ravel())


@pytest.mark.skipif(sys.platform != "linux", reason="reads the output of GNU nm")
def test_the_kernels_share_no_code_between_instruction_sets():
    """The linker keeps any one copy of a weak function, which might need a newer processor."""
    symbols = run("nm", "-AC", Path(softroot.cmake_dir()).parents[1] / "libsoftroot.a").splitlines()
    entries = [
        line for line in symbols if " T softroot::kernels_" in line and "kernels_for" not in line
    ]
    objects = {line.split(":")[1] for line in entries}
    assert len(entries) >= 2
    assert [line for line in symbols if " W " in line and line.split(":")[1] in objects] == []
