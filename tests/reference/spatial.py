"""The spatial models, straight from their objectives, on a dense matrix of neighbour weights."""

import numpy as np


def grid_weights(mask, connectivity, *, window=3, spacing=None, center=False, flicm=False):
    """The weight of each point of the mask (columns) as a neighbour of each other one (rows)."""
    places = np.argwhere(mask)
    steps = np.abs(places[:, None] - places[None])
    near = (steps.max(axis=2) <= window // 2) & ((steps > 0).sum(axis=2) <= connectivity)
    spacing = np.ones(mask.ndim) if spacing is None else np.divide(spacing, min(spacing))
    squared = ((steps * spacing) ** 2).sum(axis=2)
    if flicm:
        weights = near / (1 + np.sqrt(squared))
    else:
        weights = near * (steps**2).sum(axis=2) / np.maximum(squared, 1)
    np.fill_diagonal(weights, center)
    return weights


def squared_distances(X, centers, whitening=None):
    steps = np.nan_to_num(X[:, None] - centers[None])
    return ((steps if whitening is None else steps @ whitening.T) ** 2).sum(axis=2)


def memberships(costs, m, noise=None):
    k = costs.shape[1]
    if noise is not None:
        costs = np.column_stack([costs, np.full(len(costs), noise**2)])
    shares = costs ** (-1 / (m - 1))
    return (shares / shares.sum(axis=1, keepdims=True))[:, :k]


def summarise(X, weights, method):
    """Each cell's mean or median over the neighbours that have it; itself if none does."""
    summary = X.copy()
    for (i, f), own in np.ndenumerate(X):
        used = (weights[i] > 0) & ~np.isnan(X[:, f])
        if used.any() and not np.isnan(own):
            values = X[used, f]
            mean = np.average(values, weights=weights[i, used])
            summary[i, f] = np.median(values) if method == "median" else mean
    return summary


def fit(X, weights, centers, n_iter, *, method, alpha, m=2.0, whitening=None, noise=None):
    """Return the centres after n_iter iterations, with their memberships and objective."""
    if method == "flicm":
        return _flicm(X, alpha * weights, centers, n_iter, m, whitening, noise)
    summary = summarise(X, weights, method)
    shares = weights + np.diag(weights.sum(axis=1) == 0)
    shares = shares / shares.sum(axis=1, keepdims=True)
    for step in range(n_iter + 1):
        own = squared_distances(X, centers, whitening)
        others = (
            shares @ own if method == "fcm_s" else squared_distances(summary, centers, whitening)
        )
        costs = own + alpha * others
        u = memberships(costs / (1 + alpha), m, noise)
        if step < n_iter:
            centers = _means((X + alpha * summary) / (1 + alpha), u**m)
    return centers, u, (u**m * costs).sum() + (1 + alpha) * _noise_term(u, m, noise)


def _flicm(X, weights, centers, n_iter, m, whitening, noise):
    u = memberships(squared_distances(X, centers, whitening), m, noise)
    for step in range(n_iter + 1):
        own = squared_distances(X, centers, whitening)
        costs = own + weights @ ((1 - u) ** m * own)
        u = memberships(costs, m, noise)
        if step < n_iter:
            centers = _means(X, u**m)
    return centers, u, (u**m * costs).sum() + _noise_term(u, m, noise)


def _means(X, g):
    return g.T @ np.nan_to_num(X) / (g.T @ ~np.isnan(X))


def _noise_term(u, m, noise):
    return 0 if noise is None else noise**2 * ((1 - u.sum(axis=1)) ** m).sum()
