"""Input that is probably not what was meant is named, and ordinary input is not."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import softroot as sr

X = make_blobs(300, 4, centers=3, random_state=3)[0]
FRAME = pd.DataFrame(X, columns=list("abcd"))
RNG = np.random.default_rng(0)


def with_value(rows, value):
    frame = FRAME.copy()
    frame.loc[rows, "b"] = value
    return frame


def said(model, data):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", sr.SuspiciousInputWarning)
        model(data)
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize(
    ("model", "data", "words"),
    [
        (sr.FuzzyCMeans(3), with_value(5, -9999), "row 5 holds -9999 in column 'b'"),
        (sr.FuzzyCMedoids(3), with_value(5, 1e6).to_numpy(), "1e+06 in column 1"),
        (sr.FuzzyCMeans(3), with_value(slice(7, 60), -9999), "-9999, which column 'b' repeats"),
        (sr.GathGeva(3), with_value(5, -9999), "fitted without them"),
        (sr.FuzzyCMeans(3), FRAME.assign(key=RNG.permutation(300) + 1), "'key' looks like row"),
        (sr.GathGeva(3), FRAME.assign(key=RNG.integers(1, 9, 300).cumsum()), "'key' looks like"),
        (sr.FuzzyCMeans(3), FRAME.assign(mass=RNG.normal(4000, 800, 300)), "'mass' alone decides"),
        (sr.FuzzyCMeans(3), FRAME.assign(key=1000 * np.arange(300)[::-1]), "'key' looks like"),
        (sr.KernelFuzzyCMeans(3, gamma=100), X, "gamma=100 isolates"),
    ],
)
def test_a_mistake_is_named_once(model, data, words):
    (message,) = said(model.set_params(random_state=0).fit, data)
    assert words in message


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (sr.FuzzyCMeans(3, noise="auto"), with_value(slice(7, 60), -9999)),
        (sr.FuzzyCMeans(3, metric="seuclidean"), FRAME.assign(mass=RNG.normal(4000, 800, 300))),
        (sr.FuzzyCMeans(2), make_blobs([270, 30], centers=[[0, 0], [500, 0]], random_state=0)[0]),
        (sr.FuzzyCMeans(3), RNG.lognormal(size=(2000, 3))),
        (sr.KernelFuzzyCMeans(3, kernel="rbf"), X),
        (sr.FuzzyCMeans(3), np.sort(RNG.lognormal(12, 0.5, (60, 2)), axis=0).round()),
    ],
)
def test_sound_input_passes_in_silence(model, data):
    assert not said(model.set_params(random_state=0).fit, data)


def test_a_scan_says_it_once():
    model = sr.FuzzyCMeans(random_state=0)
    assert len(said(lambda data: sr.selection.scan(model, data), with_value(5, -9999))) == 1
