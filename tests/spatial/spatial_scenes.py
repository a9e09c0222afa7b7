import numpy as np
from scipy import ndimage

METHODS = ["mean", "median", "fcm_s", "flicm"]


def patches(shape, n_classes=3, seed=0, width=4):
    """Labels in smooth patches of equal area."""
    relief = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), width)
    return np.digitize(relief, np.quantile(relief, np.arange(1, n_classes) / n_classes))


def noisy(labels, sd=12, seed=0):
    return np.random.default_rng(seed).normal(100 + 40 * labels, sd)


def bands(labels, sd=8, seed=0):
    means = np.array([[60, 140, 90], [100, 80, 95], [140, 120, 160]])
    return np.random.default_rng(seed).normal(means[labels], sd)


def holes(shape, seed=0):
    return np.random.default_rng(seed).random(shape) > 0.25
