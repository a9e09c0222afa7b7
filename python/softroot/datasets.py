"""Three-way data to try the models on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from softroot._run import RandomState, seed_from
from softroot.proximity import Proximities, from_matrices, from_sortings
from softroot.proximity._data import all_missing

__all__ = ["PlantedRootClus", "load_food_sorting", "load_wine_correlations", "make_rootclus"]


@dataclass(frozen=True, eq=False)
class PlantedRootClus:
    """The model behind :func:`make_rootclus`'s data. Its fields are named as in a fit.

    Attributes
    ----------
    root_labels : ndarray of shape (n_objects,)
    labels : ndarray of shape (n_subjects, n_objects)
    root_weights : ndarray of shape (n_clusters,)
    subject_weights : ndarray of shape (n_subjects, n_clusters)
    constants : ndarray of shape (n_subjects,)
    """

    root_labels: NDArray[np.int64]
    labels: NDArray[np.int64]
    root_weights: NDArray[np.float64]
    subject_weights: NDArray[np.float64]
    constants: NDArray[np.float64]


def make_rootclus(
    n_objects: int = 20,
    n_subjects: int = 20,
    n_clusters: int = 4,
    *,
    root_share: float = 0.5,
    noise: float = 0.5,
    random_state: RandomState = None,
) -> tuple[NDArray[np.float64], PlantedRootClus]:
    """Generate similarities from a known ROOTCLUS model.

    Objects are spread over the roots at random, and each subject places the others at random.
    Weights are uniform on [0.5, 1.5] and constants on [0, 1].

    Parameters
    ----------
    n_objects, n_subjects, n_clusters : int, default=20, 20, 4
        The size of the problem.
    root_share : float, default=0.5
        The share of the objects that are in roots, raised if need be to give each root two.
    noise : float, default=0.5
        The standard deviation of symmetric Gaussian noise, over that of the off-diagonal signal.
    random_state : int, RandomState or Generator, optional
        The seed.

    Returns
    -------
    S : ndarray of shape (n_subjects, n_objects, n_objects)
        Similarities.
    truth : PlantedRootClus
        The model, with its roots numbered as a fit numbers them.
    """
    for name, value, holds, allowed in [
        ("n_clusters", n_clusters, n_clusters >= 1, "at least 1"),
        ("n_subjects", n_subjects, n_subjects >= 1, "at least 1"),
        ("n_objects", n_objects, n_objects >= 2 * n_clusters, "at least twice n_clusters"),
        ("root_share", root_share, 0 <= root_share <= 1, "between 0 and 1"),
        ("noise", noise, 0 <= noise < np.inf, "finite and at least 0"),
    ]:
        if not holds:
            raise ValueError(f"{name} must be {allowed}, got {value!r}.")
    S = all_missing(n_subjects, n_objects)
    rng = np.random.default_rng(seed_from(random_state))
    n_rooted = max(round(root_share * n_objects), 2 * n_clusters)
    drawn = np.full(n_objects, -1)
    drawn[:n_rooted] = rng.integers(n_clusters, size=n_rooted)
    drawn[: 2 * n_clusters] = np.repeat(np.arange(n_clusters), 2)
    rng.shuffle(drawn)
    _, firsts, sizes = np.unique(drawn[drawn >= 0], return_index=True, return_counts=True)
    roots = np.where(drawn < 0, -1, np.argsort(np.lexsort((firsts, -sizes)))[drawn])
    truth = PlantedRootClus(
        root_labels=roots,
        labels=np.where(roots < 0, rng.integers(n_clusters, size=(n_subjects, n_objects)), roots),
        root_weights=rng.uniform(0.5, 1.5, n_clusters),
        subject_weights=rng.uniform(0.5, 1.5, (n_subjects, n_clusters)),
        constants=rng.uniform(0, 1, n_subjects),
    )

    # One subject at a time, so that nothing else is as large as the result.
    common = ((roots[:, None] == roots) & (roots >= 0)) * truth.root_weights[roots]
    pairs = np.tri(n_objects, k=-1, dtype=bool)
    means, variances = np.empty((2, n_subjects))
    for h, labels in enumerate(truth.labels):
        own = (labels[:, None] == labels) * truth.subject_weights[h, labels]
        S[h] = common + own + truth.constants[h]
        signal = S[h][pairs]
        means[h], variances[h] = signal.mean(), signal.var()
    deviation = noise * np.sqrt(variances.mean() + means.var())
    for matrix in S:
        errors = np.tril(rng.normal(0, deviation, matrix.shape))
        matrix += errors + np.tril(errors, -1).T
    return S, truth


# Each sorter's named piles. Most go by kind of food, three by the meal, and the last by colour.
_FOOD_PILES = [
    "fruit: apple pear cherry rhubarb; vegetables: carrot leek cabbage tomato; "
    "dairy: cheese yoghurt milk egg; bakery: bread bagel",
    "fruit: apple pear cherry tomato; vegetables: carrot leek cabbage rhubarb; "
    "dairy: cheese yoghurt milk; bakery: bread bagel egg",
    "Fruit: apple pear cherry rhubarb; veg: carrot leek cabbage tomato; "
    "fridge: cheese yoghurt milk egg; bread: bread bagel",
    "fruit: apple pear cherry; vegetables: carrot leek cabbage tomato rhubarb; "
    "dairy: cheese yoghurt milk; bakery: bread bagel; other: egg",
    "orchard: apple pear cherry tomato; greens: carrot leek cabbage rhubarb; "
    "dairy: cheese yoghurt milk egg; baked: bread bagel",
    "fruit: apple pear cherry tomato rhubarb; vegetables: carrot leek cabbage; "
    "dairy: cheese yoghurt milk; bakery: bread bagel; protein: egg",
    "fruit: apple pear cherry tomato; vegetables: carrot leek cabbage rhubarb; "
    "Dairy: cheese yoghurt milk egg; bakery: bread bagel",
    "fruit: apple pear cherry; vegetables: carrot leek cabbage tomato rhubarb; "
    "dairy: cheese yoghurt milk; bakery: bread bagel egg",
    "dessert: apple pear cherry rhubarb; soup: carrot leek cabbage; "
    "breakfast: cheese yoghurt milk egg bread bagel tomato",
    "pudding: apple pear cherry rhubarb yoghurt; dinner: carrot leek cabbage; "
    "breakfast: cheese milk egg bread bagel tomato",
    "dessert: apple pear cherry rhubarb; dinner: carrot leek cabbage egg; "
    "breakfast: cheese yoghurt milk bread bagel tomato",
    "red: apple cherry tomato rhubarb; green: pear leek cabbage; "
    "white: yoghurt milk egg bread; yellow: carrot cheese bagel",
]


def load_food_sorting() -> Proximities:
    """Load a small, made-up card sort: 12 sorters put 14 foods into piles and named them.

    Returns
    -------
    Proximities
        As :func:`softroot.proximity.from_sortings` builds it, with the piles' names.
    """
    rows = [
        (f"sorter {h + 1}", food, name)
        for h, piles in enumerate(_FOOD_PILES)
        for name, foods in (pile.split(": ") for pile in piles.split("; "))
        for food in foods.split()
    ]
    return from_sortings(rows, columns=(0, 1, 2))


def load_wine_correlations() -> Proximities:
    """Correlate 13 measurements of wine within each of three cultivars.

    The measurements are the objects and the cultivars the subjects. The wines are those of
    ``sklearn.datasets.load_wine`` (Forina and others, UCI Machine Learning Repository).

    Returns
    -------
    Proximities
        Three named 13 x 13 correlation matrices: fit them with ``proximity="similarity"``.
    """
    from sklearn.datasets import load_wine

    wine = load_wine()
    matrices = {
        f"cultivar {label + 1}": np.corrcoef(wine.data[wine.target == label], rowvar=False)
        for label in range(3)
    }
    return from_matrices(matrices, objects=wine.feature_names)
