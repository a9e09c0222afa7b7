"""save and load: exact, atomic, and safe on bad files."""

import datetime as dt
import io
import json
import os
import pickle
import subprocess
import sys
import zipfile
from dataclasses import fields
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from make_format1 import FOLDER, cases, outputs
from numpy.testing import assert_allclose, assert_equal
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import softroot
from softroot import FuzzyCMeans, load, save
from softroot._storage import archive

X = np.random.default_rng(0).normal(size=(6, 2))
DAYS = pd.date_range("2021-10-29", periods=6, name="day")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.softroot"


def reloaded(model, path):
    save(model, path)
    return load(path)


def rewritten(path, change, compression=zipfile.ZIP_STORED):
    """Alter a file's members, with valid checksums."""
    with zipfile.ZipFile(FOLDER / "FuzzyCMeans-frame.softroot") as old:
        members = {name: old.read(name) for name in old.namelist()}
    document = json.loads(members["softroot.json"])
    change(document, members)
    with zipfile.ZipFile(path, "w", compression) as new:
        for name, content in (members | {"softroot.json": json.dumps(document)}).items():
            new.writestr(name, content)
    return path


@pytest.mark.parametrize("case", list(cases()), ids=lambda case: case[0])
def test_a_loaded_model_is_the_same_to_the_bit(case, path):
    _, estimator, data = case
    model = clone(estimator).set_params(random_state=0).fit(data)
    for copy in (reloaded(model, path), pickle.loads(pickle.dumps(model))):
        assert copy.get_params() == model.get_params()
        assert outputs(copy, data).tobytes() == outputs(model, data).tobytes()
        assert copy.result_.summary() == model.result_.summary()
        for field in fields(model.result_):
            if field.name != "index":
                assert_equal(getattr(copy.result_, field.name), getattr(model.result_, field.name))


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.softroot")), ids=lambda file: file.stem)
def test_format_1_is_still_read(file):
    model = load(file)
    with np.load(file.with_suffix(".npz")) as kept:
        assert_allclose(outputs(model, kept["X"]), kept["expected"], rtol=1e-9, atol=1e-12)
        assert model.result_.summary()
        if hasattr(model, "partial_fit"):
            before = model.cluster_centers_
            assert_allclose(model.partial_fit(kept["X"]).cluster_centers_, before, atol=0.5)


def test_every_estimator_has_a_file_of_format_1():
    public = [getattr(softroot, name) for name in softroot.__all__]
    kinds = {x.__name__ for x in public if isinstance(x, type) and issubclass(x, BaseEstimator)}
    assert kinds <= {file.stem for file in FOLDER.iterdir()}


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3, 15, 2, name=("a", 1)),
        pd.Index([*"abcde", None]),
        pd.Index(list("abcdef"), dtype="string[pyarrow]"),
        pd.Index(list("abcdef"), dtype="string[python]"),
        pd.Index([1, 2, None, 4, 5, 6], dtype="Int64"),
        pd.Index(range(6), dtype="int32[pyarrow]"),
        pd.Index(np.arange(6, dtype=np.float32)),
        pd.Index([1, "1", (2, 3), np.nan, b"x", UUID(int=1)], dtype=object),
        pd.Index(
            [dt.date.max, Decimal("1.10"), DAYS[0], pd.NA, pd.NaT, dt.timedelta(1)], dtype=object
        ),
        DAYS,
        DAYS.as_unit("s").tz_localize("Europe/Rome"),
        DAYS.tz_localize(dt.timezone(dt.timedelta(hours=5.5))),
        DAYS.tz_localize(ZoneInfo("Europe/Rome")),
        DAYS.to_period("M"),
        DAYS - DAYS[0],
        pd.CategoricalIndex(["b", "a", None, "b", "a", "a"], ["b", "a", "c"], ordered=True),
        pd.CategoricalIndex(pd.cut(range(6), 3)),
        pd.interval_range(0, 6, closed="left"),
        pd.MultiIndex.from_product([pd.Categorical(["x", "y"]), DAYS[:3]], names=["kind", None]),
        pd.MultiIndex.from_product([range(2), ["a", None, "c"]]),
    ],
    ids=lambda index: str(index.dtype),
)
def test_the_index_is_kept_whole(index, path):
    model = reloaded(FuzzyCMeans(random_state=0).fit(pd.DataFrame(X, index)), path)
    pd.testing.assert_index_equal(model.result_.to_frame().index, index)
    assert model.result_.index.dtype == index.dtype
    assert getattr(model.result_.index, "freq", None) == getattr(index, "freq", None)


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_generators_arrays_and_the_output_setting_are_kept(make, path):
    model = FuzzyCMeans(np.int64(2), init=pd.DataFrame(X[:2]), random_state=make(0))
    copy = reloaded(model.set_output(transform="pandas").fit(X.astype(np.float32)), path)
    assert copy.random_state.random() == model.random_state.random()
    assert_equal(copy.init, X[:2])
    pd.testing.assert_frame_equal(copy.transform(X), model.transform(X), check_exact=True)
    assert copy.memberships_.dtype == np.float32


def test_arrays_of_any_layout_and_of_many_pieces_are_kept_and_checked(path):
    big = np.random.default_rng(0).normal(size=(300_001, 2))
    arrays = [big, big.T, big[::3, ::-1], X.astype(">f4"), X[:0], np.array(True), DAYS.to_numpy()]
    archive.write(path, {}, arrays)
    with path.open("rb") as file, np.load(path) as plain:
        read_array = archive.read(file)[1]
        for number, array in enumerate(arrays):
            np.testing.assert_array_equal(read_array(number), array, strict=True)
            np.testing.assert_array_equal(plain[str(number)], array, strict=True)
    altered = bytearray(path.read_bytes())
    altered[3_000_000] ^= 1
    with pytest.raises(ValueError, match="checksum"):
        archive.read(io.BytesIO(altered))[1](0)


def test_a_failed_flush_of_an_early_piece_leaves_the_old_file(path, monkeypatch):
    errors = [OSError("disk full")]

    def fail_once(_):
        if errors:
            raise errors.pop()

    path.write_text("old")
    monkeypatch.setattr(os, "fsync", fail_once)
    with pytest.raises(OSError, match="disk full"):
        archive.write(path, {}, [np.zeros(10**6)])
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_the_next_save_removes_the_draft_of_a_killed_one(path):
    code = (
        "import os, sys; from softroot._storage import archive;"
        "os.fsync = lambda _: os._exit(9); archive.write(sys.argv[1], {}, [])"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 9
    (draft,) = path.parent.iterdir()
    other = path.with_name("other")
    archive.write(other, {}, [])
    assert draft.exists()
    archive.write(path, {}, [])
    assert set(path.parent.iterdir()) == {path, other}


def test_a_save_survives_another_to_the_same_path(path, monkeypatch):
    def save_meanwhile(_):
        monkeypatch.undo()
        archive.write(path, "inner", [])

    monkeypatch.setattr(os, "fsync", save_meanwhile)
    archive.write(path, "outer", [])
    with path.open("rb") as file:
        assert archive.read(file)[0] == "outer"
    assert list(path.parent.iterdir()) == [path]


def test_a_stream_goes_on_after_loading(path):
    stream = np.random.default_rng(0).normal(size=(3, 200, 2))
    model = softroot.MiniBatchFuzzyCMeans(random_state=0).partial_fit(stream[0])
    copy = reloaded(model, path)
    for batch in stream[1:]:
        assert_equal(
            copy.partial_fit(batch).cluster_centers_, model.partial_fit(batch).cluster_centers_
        )


def test_a_dask_fit_is_saved_without_its_lazy_rows(path):
    import dask.array as da

    model = FuzzyCMeans(init=da.from_array(X[:2])).fit(da.from_array(X, 3))
    with pytest.warns(UserWarning, match="without the labels and memberships"):
        copy = reloaded(model, path)
    assert_equal(copy.init, X[:2])
    assert_equal(copy.predict(X), model.labels_.compute())
    assert "not saved" in repr(copy.result_)
    assert_equal(copy.predict_proba(X), model.predict_proba(X))
    assert "Centres" in copy.result_.summary()
    with pytest.raises(ValueError, match="predict"):
        copy.result_.to_frame()


def test_loading_needs_neither_pandas_nor_matplotlib():
    code = (
        "import sys; sys.modules['pandas'] = sys.modules['matplotlib'] = None; import softroot;"
        "assert 'softroot.metrics' not in sys.modules and softroot.metrics and softroot.selection;"
        "assert softroot.load(sys.argv[1]).result_.index is None"
    )
    subprocess.run([sys.executable, "-c", code, FOLDER / "FuzzyCMeans-frame.softroot"], check=True)


def test_what_cannot_be_saved_is_named_and_leaves_the_old_file(path, monkeypatch):
    path.write_text("old")
    model = FuzzyCMeans(random_state=0).fit(X)
    with pytest.raises(TypeError, match=r"kernel.*callable"):
        save(softroot.KernelFuzzyCMeans(kernel=lambda a, b: a @ b.T).fit(X), path)
    with pytest.raises(TypeError, match="Pipeline"):
        save(make_pipeline(model), path)
    with pytest.raises(NotFittedError):
        save(FuzzyCMeans(), path)
    with pytest.raises(FileNotFoundError, match="folder"):
        save(model, path.parent / "absent" / "model")

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save(model, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_every_truncation_is_refused_and_no_altered_byte_changes_the_model(path):
    good = (FOLDER / "FuzzyCMeans.softroot").read_bytes()
    path.write_bytes(good)
    expected = load(path).result_.summary()
    for place in range(0, len(good), 7):
        path.write_bytes(good[:place])
        with pytest.raises(ValueError, match="truncated"):
            load(path)
        path.write_bytes(good[:place] + bytes([good[place] ^ 0x81]) + good[place + 1 :])
        try:
            found = load(path).result_.summary()
        except ValueError:
            continue
        assert found == expected  # The byte was a date or the like.


def test_foreign_and_newer_files_are_named(path):
    path.write_bytes(pickle.dumps(FuzzyCMeans()))
    with pytest.raises(ValueError, match="not a softroot model"):
        load(path)
    with pytest.raises(ValueError, match=r"format 2.*upgrade"):
        load(rewritten(path, lambda document, _: document.update(format=2)))
    with pytest.raises(ValueError, match="compressed"):
        load(rewritten(path, lambda *_: None, zipfile.ZIP_DEFLATED))


def header(shape, dtype):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"shape": shape, "descr": dtype, "fortran_order": False}
    )
    return file.getvalue() + bytes(8)


@pytest.mark.parametrize(
    "change",
    [
        lambda d, _: d.update(estimator="Estimator"),
        lambda d, _: d.update(estimator="RootClus", parameters={"dict": {}}),
        lambda d, _: d.update(result="os.system"),
        lambda d, _: d["fields"]["dict"].update(objective="high"),
        lambda d, _: d["fields"]["dict"].update(n_features_in=10**9),
        lambda d, _: d["fields"]["dict"].update(history={"array": 0}),
        lambda d, _: d["fields"]["dict"]["model"]["dict"].update(m=0.5),
        lambda d, _: d["fields"]["dict"].update(
            index={"pandas": {"dict": {"kind": "range", "range": [10**15], "name": None}}}
        ),
        lambda _, members: members.update({"0.npy": header((10**12,), "<f8")}),
        lambda _, members: members.update({"0.npy": header((1,), "|O")}),
    ],
)
def test_a_file_that_was_edited_into_nonsense_is_refused(change, path):
    with pytest.raises(ValueError, match="damaged"):
        load(rewritten(path, change))
