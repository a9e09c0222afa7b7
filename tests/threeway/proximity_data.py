"""Real and random proximities for the three-way tests."""

import numpy as np
import pandas as pd

from shared_data import data_path
from softroot import proximity


def real(name):
    folder = data_path(f"proximities/{name}")
    if (folder / "sorting.csv").exists():
        return proximity.from_sortings(pd.read_csv(folder / "sorting.csv", index_col=0))
    return proximity.from_pairs(pd.read_csv(folder / "proximity.csv"))


def ratings(n_subjects, n_objects, seed, missing=0.0):
    rng = np.random.default_rng(seed)
    S = rng.random((n_subjects, n_objects, n_objects))
    S[rng.random(S.shape) < missing / 2] = np.nan
    return S + S.transpose(0, 2, 1)


def same_label(labels):
    return (labels[..., :, None] == labels[..., None, :]) & (labels[..., None] >= 0)
