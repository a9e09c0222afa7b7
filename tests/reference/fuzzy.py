"""The fuzzy models as they are printed: slow, and short enough to check by eye."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import lambertw, softmax, xlogy

# Costs: (n, k) from points (n, d) and centres (k, d).


def costs(X, V, metric="euclidean", weights=None):
    x, v = X[:, None], V[None]
    match metric:
        case "euclidean":
            return np.nansum((x - v) ** 2, axis=2)
        case "seuclidean":
            return np.nansum((x - v) ** 2 / variances(X, weights), axis=2)
        case "mahalanobis":
            covariance = np.atleast_2d(np.cov(X.T, aweights=weights, bias=True))
            return cdist(X, V, "mahalanobis", VI=np.linalg.inv(covariance)) ** 2
        case "cosine":
            return cdist(X, V, "cosine").clip(0)
        case "correlation":
            return np.isfinite(X).mean(axis=1)[:, None] * cdist(shapes(X), V, "correlation").clip(0)
        case "manhattan":
            return cdist(X, V, "cityblock")
        case "kl":
            return (xlogy(x, x / v) - x + v).sum(axis=2).clip(0)
        case "itakura-saito":
            return (x / v - np.log(x / v) - 1).sum(axis=2).clip(0)
        case "s-distance":
            return (np.log((x + v) / 2) - np.log(x * v) / 2).sum(axis=2).clip(0)
        case "jeffreys":
            return ((x - v) * np.log(x / v)).sum(axis=2)


def shapes(X):
    """Rows of mean 0 and length 1, in which a missing cell is 0."""
    centred = np.nan_to_num(X - np.nanmean(X, axis=1, keepdims=True))
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)


def variances(X, weights):
    masked = np.ma.masked_invalid(X)
    mean = np.ma.average(masked, axis=0, weights=weights)
    return np.ma.average((masked - mean) ** 2, axis=0, weights=weights).data


# Rules: memberships, the weights g before sample weights, and each point's objective.


def power_rule(D, m):
    if m == 1:
        U = np.eye(D.shape[1])[D.argmin(axis=1)]
    else:
        with np.errstate(divide="ignore", invalid="ignore"):
            U = softmax(-np.log(D) / (m - 1), axis=1)
        on_center = (D == 0).any(axis=1)
        U[on_center] = (D[on_center] == 0) / (D[on_center] == 0).sum(axis=1, keepdims=True)
    return U, U**m, (U**m * D).sum(axis=1)


def entropy_rule(D, temperature):
    U = softmax(-D / temperature, axis=1)
    return U, U, (U * D + temperature * xlogy(U, U)).sum(axis=1)


def polynomial_rule(D, b):
    U = np.zeros_like(D)
    for u, d in zip(U, D, strict=True):
        ordered = np.sort(d)
        H = np.cumsum(1 / ordered)
        c = np.flatnonzero(ordered * H <= 1 / b + np.arange(len(d)))[-1] + 1
        u[:] = np.maximum(0, ((1 + (c - 1) * b) / (d * H[c - 1]) - b) / (1 - b))
    G = ((1 - b) * U**2 + 2 * b * U) / (1 + b)
    return U, G, (G * D).sum(axis=1)


def with_noise(rule, noise_cost):
    def noisy(D):
        U, G, objective = rule(np.column_stack([D, np.full(len(D), noise_cost)]))
        return U[:, :-1], G[:, :-1], objective

    return noisy


# These return typicalities in place of memberships.


def possibilistic_1993(D, scales, m):
    T = 1 / (1 + (D / scales) ** (1 / (m - 1)))
    return T, T**m, (T**m * D + scales * (1 - T) ** m).sum(axis=1)


def possibilistic_1996(D, scales):
    T = np.exp(-D / scales)
    return T, T, (T * D + scales * (xlogy(T, T) - T)).sum(axis=1)


def possibilistic_fuzzy(D, scales, m, a, b, e):
    T = 1 / (1 + (b * D / scales) ** (1 / (e - 1)))
    G = a * power_rule(D, m)[1] + b * T**e
    return T, G, (G * D + scales * (1 - T) ** e).sum(axis=1)


# Updates.


def centers(X, G, V, metric="euclidean"):
    mean = G.T @ np.nan_to_num(X) / (G.T @ ~np.isnan(X))
    match metric:
        case "cosine":
            total = G.T @ (X / np.linalg.norm(X, axis=1, keepdims=True))
            return total / np.linalg.norm(total, axis=1, keepdims=True)
        case "correlation":
            return shapes((G.T * np.isfinite(X).mean(axis=1)) @ shapes(X))
        case "manhattan":
            return np.array([[weighted_median(x, g) for x in X.T] for g in G.T])
        case "s-distance":
            pull = G[:, :, None] / (X[:, None] + V)
            return (pull * X[:, None]).sum(axis=0) / pull.sum(axis=0)
        case "jeffreys":
            geometric = np.exp(G.T @ np.log(X) / G.sum(axis=0)[:, None])
            return mean / lambertw(np.e * mean / geometric).real
    return mean


def weighted_median(x, g):
    order = np.argsort(x, kind="stable")
    return x[order][np.searchsorted(np.cumsum(g[order]), g.sum() / 2)]


def c_means(X, V, rule, n_iter, metric="euclidean", weights=None, absolute=False):
    """Returns centres, memberships and objective. `absolute` scales up partial distances."""
    w = np.ones(len(X)) if weights is None else weights
    factor = X.shape[1] / (~np.isnan(X)).sum(axis=1, keepdims=True) if absolute else 1
    for _ in range(n_iter):
        G = rule(factor * costs(X, V, metric, w))[1]
        V = centers(X, factor * w[:, None] * G, V, metric)
    U, _, objective = rule(factor * costs(X, V, metric, w))
    return V, U, w @ objective


def mixed_coordinates(X, n_categories, ordered, column_weights, weights):
    """Each column's block of coordinates: a standard score, or indicators. NaN if it is missing."""
    blocks = []
    for f, (x, size, weight) in enumerate(zip(X.T, n_categories, column_weights, strict=True)):
        if size == 0:
            block = x[:, None] / np.sqrt(variances(x[:, None], weights))
        elif f in ordered:
            steps = np.abs(np.subtract.outer(range(size), range(size)))
            block = (x[:, None] > np.arange(size - 1)) / np.sqrt(steps[steps > 0].mean())
        else:
            block = (x[:, None] == np.arange(size)) / np.sqrt(2)
        blocks.append(np.where(np.isnan(x)[:, None], np.nan, np.sqrt(weight) * block))
    return np.hstack(blocks)


def scatter(X, G, V):
    return np.array([(g * (X - v).T) @ (X - v) / g.sum() for g, v in zip(G.T, V, strict=True)])


def quadratic_forms(X, V, F):
    return np.column_stack(
        [((X - v) @ np.linalg.inv(f) * (X - v)).sum(axis=1) for v, f in zip(V, F, strict=True)]
    )


def first_covariances(X, V, w):
    return np.array([0.05 * np.diag(variances(X, w))] * len(V))


def gustafson_kessel(X, V, rule, n_iter, w, shrinkage=0):
    F = first_covariances(X, V, w)
    for step in range(n_iter + 1):
        U, G, objective = rule(quadratic_forms(X, V, F) * np.linalg.det(F) ** (1 / X.shape[1]))
        if step == n_iter:
            return V, F, U, w @ objective
        V = centers(X, w[:, None] * G, V)
        F = (1 - shrinkage) * scatter(X, w[:, None] * G, V)
        F += shrinkage * np.cov(X.T, aweights=w, bias=True)


def gath_geva(X, V, m, n_iter, w, form, ridge):
    F, priors = first_covariances(X, V, w), np.full(len(V), 1 / len(V))
    for step in range(n_iter + 1):
        D = (quadratic_forms(X, V, F) + np.linalg.slogdet(2 * np.pi * F)[1]) / 2
        D -= (1 if form == "classic" else m - 1) * np.log(priors)
        U, _, objective = entropy_rule(D, m - 1)
        if step == n_iter:
            return V, F, U, w @ objective
        G = w[:, None] * (U**m if form == "classic" else U)
        V, priors = centers(X, G, V), w @ U / w.sum()
        F = scatter(X, G, V) + ridge * np.cov(X.T, aweights=w, bias=True)


def relational(R, rows, m, n_iter, w):
    """Starts from the given rows. Returns memberships and objective."""
    A = np.eye(len(R))[:, rows]
    for _ in range(n_iter + 1):
        U, G, objective = power_rule((R @ A - np.diag(A.T @ R @ A) / 2).clip(0), m)
        A = w[:, None] * G / (w @ G)
    return U, w @ objective


def kernel(K, rows, m, n_iter, w):
    return relational(np.diag(K)[:, None] + np.diag(K) - 2 * K, rows, m, n_iter, w)


def nystroem(K_landmarks, K_cross, diagonal, K_start, m, n_iter, w):
    """K_cross is points x landmarks, and K_start is starting centres x landmarks."""
    root = np.linalg.cholesky(K_landmarks)
    features, V = (np.linalg.solve(root, K.T).T for K in (K_cross, K_start))
    unexplained = (diagonal - (features**2).sum(axis=1))[:, None]
    return c_means(features, V, lambda D: power_rule(D + unexplained, m), n_iter, weights=w)[1:]


def medoids(R, rows, m, n_iter, w):
    rows = list(rows)
    for _ in range(n_iter):
        totals = R @ (w[:, None] * power_rule(R[:, rows], m)[1])
        for j in range(len(rows)):
            totals[np.delete(rows, j), j] = np.inf
            rows[j] = totals[:, j].argmin()
    U, _, objective = power_rule(R[:, rows], m)
    return rows, U, w @ objective
