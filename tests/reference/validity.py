"""The validity indices, straight from their formulas."""

from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist, pdist


def partition_coefficient(u):
    return (u**2).sum() / len(u)


def partition_entropy(u):
    return -(u * np.log(np.where(u > 0, u, 1))).sum() / len(u)


def objective(X, u, centers, m):
    return (u**m * cdist(X, centers, "sqeuclidean")).sum()


def xie_beni(X, u, centers, m):
    return objective(X, u, centers, m) / len(X) / pdist(centers, "sqeuclidean").min()


def fukuyama_sugeno(X, u, centers, m):
    return objective(X, u, centers, m) - (u**m * ((centers - X.mean(0)) ** 2).sum(1)).sum()


def kwon(X, u, centers, m):
    scatter = ((centers - X.mean(0)) ** 2).sum(1).mean()
    return (objective(X, u, centers, 2) + scatter) / pdist(centers, "sqeuclidean").min()


def separation(X, u, centers, m):
    labels, found = u.argmax(1), []
    for j, other in combinations(range(len(centers)), 2):
        place = X @ (centers[other] - centers[j])
        a, b = place[labels == j], place[labels == other]
        found.append(max(0, b.mean() - a.mean()) / np.sqrt((a.var() + b.var()) / 2))
    return min(found)


def silhouettes(distances, labels):
    found = np.zeros(len(labels))
    for i, own in enumerate(labels):
        mates = (labels == own) & (np.arange(len(labels)) != i)
        if mates.any():
            a = np.nanmean(distances[i, mates])
            b = min(np.nanmean(distances[i, labels == j]) for j in set(labels) - {own})
            found[i] = (b - a) / max(a, b)
    return found


def fuzzy_silhouette(distances, u, alpha=1):
    ordered = np.sort(u, axis=1)
    trust = (ordered[:, -1] - ordered[:, -2]) ** alpha
    return np.average(silhouettes(distances, u.argmax(1)), weights=trust)


def dunn(distances, labels):
    same = labels[:, None] == labels
    return np.nanmin(distances[~same]) / np.nanmax(distances[same])


def fuzzy_rand(u, v):
    return 1 - np.abs(pdist(u, "cityblock") - pdist(v, "cityblock")).mean() / 2
