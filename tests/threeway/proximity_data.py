"""Real and random proximities for the three-way tests."""

import numpy as np
import pandas as pd

from shared_data import data_path
from softroot import proximity
from softroot.datasets import make_rootclus


def real(name):
    folder = data_path(f"proximities/{name}")
    if (by_object := folder / "objects_by_subjects.csv").exists():
        return proximity.from_sortings(pd.read_csv(by_object, index_col=0), objects_in="rows")
    if (folder / "sorting.csv").exists():
        return proximity.from_sortings(pd.read_csv(folder / "sorting.csv", index_col=0))
    return proximity.from_pairs(pd.read_csv(folder / "proximity.csv"))


def ratings(n_subjects, n_objects, seed, missing=0.0):
    rng = np.random.default_rng(seed)
    S = rng.random((n_subjects, n_objects, n_objects))
    S[rng.random(S.shape) < missing / 2] = np.nan
    return S + S.transpose(0, 2, 1)


def sortings(n_objects, n_subjects, n_clusters, root_share, misplaced, seed):
    """Planted partitions with a share of the cards moved to another pile, and their roots."""
    size = n_objects, n_subjects, n_clusters
    truth = make_rootclus(*size, root_share=root_share, random_state=seed)[1]
    rng = np.random.default_rng([seed, 1])
    moved = rng.random(truth.labels.shape) < misplaced
    piles = (truth.labels + moved * rng.integers(1, n_clusters, moved.shape)) % n_clusters
    return proximity.from_sortings(piles, objects_in="columns"), truth.root_labels


def same_label(labels):
    return (labels[..., :, None] == labels[..., None, :]) & (labels[..., None] >= 0)
