"""ROOTCLUS and INDCLUS as their matrix formulas, with exhaustive searches for tiny problems."""

from itertools import combinations_with_replacement, product

import numpy as np
from scipy.linalg import block_diag, khatri_rao
from scipy.optimize import nnls
from scipy.special import comb, logsumexp, softmax


def cells_in_use(S, diagonal=False):
    return ~np.isnan(S) & (diagonal | ~np.eye(S.shape[-1], dtype=bool))


def indicators(labels, n_clusters):
    return (np.asarray(labels)[..., None] == np.arange(n_clusters)).astype(float)


def centred_squares(S, used):
    return sum(((s[u] - s[u].mean()) ** 2).sum() for s, u in zip(S, used, strict=True) if u.any())


def rootclus_fitted(roots, labels, w, v, c):
    P, M = indicators(roots, len(w)), indicators(labels, len(w))
    return P @ np.diag(w) @ P.T + (M * v[:, None]) @ M.transpose(0, 2, 1) + c[:, None, None]


def n_unshared(roots):
    """The objects in no root, and those alone in one."""
    return int(((roots < 0) | ((roots[:, None] == roots).sum(axis=1) == 1)).sum())


def rootclus_objective(S, roots, labels, w, v, c, diagonal=False, penalty=0, individual_penalty=0):
    used = cells_in_use(S, diagonal)
    total = (S[used] ** 2).sum()
    objective = ((S - rootclus_fitted(roots, labels, w, v, c))[used] ** 2).sum() / total
    if individual_penalty:
        objective += (
            individual_penalty * centred_squares(S, used) / total * n_unshared(roots) / len(roots)
        )
    return objective + penalty * len(set(roots[roots >= 0]))


def design(members, used):
    """Column j is the Kronecker product of column j with itself, without the unused cells."""
    return khatri_rao(members, members)[used.ravel()]


def centred(a):
    return a - a.mean(axis=0) if len(a) else a


def rootclus_weights(S, roots, labels, n_clusters, diagonal=False):
    """One non-negative least-squares problem for all weights; centring removes the constants."""
    used = cells_in_use(S, diagonal)
    T = [design(indicators(roots, n_clusters), u) for u in used]
    Q = [design(indicators(own, n_clusters), u) for own, u in zip(labels, used, strict=True)]
    y = [s[u] for s, u in zip(S, used, strict=True)]
    A = np.hstack([np.vstack([centred(t) for t in T]), block_diag(*map(centred, Q))])
    x = nnls(A, np.concatenate([centred(part) for part in y]))[0]
    w, v = x[:n_clusters], x[n_clusters:].reshape(len(S), n_clusters)
    c = np.array([(y[h] - T[h] @ w - Q[h] @ v[h]).mean() for h in range(len(S))])
    return w, v, c


def membership_step(S, roots, labels, w, v, c, diagonal=False, penalty=0, individual_penalty=0):
    """Each object in turn takes its best choice, judged by the residuals of its row."""
    roots, labels = roots.copy(), labels.copy()
    n_subjects, n_objects = labels.shape
    used = cells_in_use(S, diagonal)
    total = (S[used] ** 2).sum()
    individual_price = individual_penalty * centred_squares(S, used) / n_objects
    subjects = np.arange(n_subjects)
    for i in range(n_objects):
        own_root, own_labels = roots[i], labels[:, i].copy()
        counts = np.where(np.arange(n_objects) == i, 1, 2)  # The column repeats the row.
        errors = np.empty((2, len(w), n_subjects))
        for rooted, j in product((0, 1), range(len(w))):
            roots[i], labels[:, i] = j if rooted else -1, j
            fitted = c[:, None] + v[:, [j]] * (labels == j) + rooted * w[j] * (roots == j)
            errors[rooted, j] = np.where(used[:, i], S[:, i] - fitted, 0) ** 2 @ counts
        roots[i] = -1
        errors[0, own_labels, subjects] -= 1e-11 * total / n_objects**2  # A tie moves nothing.
        opening = penalty * total * ~np.isin(np.arange(len(w)), roots)
        unshared = [
            n_unshared(np.where(np.arange(n_objects) == i, j, roots)) for j in [*range(len(w)), -1]
        ]
        costs = np.append(errors[1].sum(1) + opening, errors[0].min(0).sum())
        costs += individual_price * np.array(unshared)
        costs[own_root] -= 1e-10 * total / n_objects**2 * n_subjects
        if (choice := costs.argmin()) < len(w):
            roots[i] = labels[:, i] = choice
        else:
            labels[:, i] = errors[0].argmin(0)
    return roots, labels


def weight_steps(S, roots, labels, w, v, c, diagonal=False):
    """Least squares for w, then each v_h, then each c_h."""
    used = cells_in_use(S, diagonal)
    T = [design(indicators(roots, len(w)), u) for u in used]
    Q = [design(indicators(own, len(w)), u) for own, u in zip(labels, used, strict=True)]
    y = [s[u] for s, u in zip(S, used, strict=True)]
    everyone = range(len(S))
    w = nnls(np.vstack(T), np.concatenate([y[h] - Q[h] @ v[h] - c[h] for h in everyone]))[0]
    v = np.array([nnls(Q[h], y[h] - T[h] @ w - c[h])[0] for h in everyone])
    c = np.array([(y[h] - T[h] @ w - Q[h] @ v[h]).mean() for h in everyone])
    return w, v, c


def random_start(n_subjects, n_objects, n_clusters, rng):
    roots = np.where(rng.random(n_objects) < 0.5, rng.integers(n_clusters, size=n_objects), -1)
    own = rng.integers(n_clusters, size=(n_subjects, n_objects))
    return roots, np.where(roots < 0, own, roots)


def rootclus_als(S, n_clusters, rng, max_iter=100):
    """One random start of the four steps. Returns the loss, the roots and the labels."""
    roots, labels = random_start(*S.shape[:2], n_clusters, rng)
    weights = np.zeros(n_clusters), np.zeros((len(S), n_clusters)), np.nanmean(S, axis=(1, 2))
    for _ in range(max_iter):
        weights = weight_steps(S, roots, labels, *weights)
        before = roots, labels
        roots, labels = membership_step(S, roots, labels, *weights)
        if all(map(np.array_equal, before, (roots, labels))):
            break
    weights = weight_steps(S, roots, labels, *weights)
    return rootclus_objective(S, roots, labels, *weights), roots, labels


def rootclus_losses(S, n_clusters, diagonal=False):
    """The least loss of any fit, by its number of roots and of objects that share none."""
    n_subjects, n_objects = S.shape[:2]
    least = {}
    for roots in map(np.array, product(range(-1, n_clusters), repeat=n_objects)):
        order = list(dict.fromkeys(roots[roots >= 0]))
        if order != list(range(len(order))):  # The same roots under other numbers.
            continue
        outside = roots < 0
        key = len(order), n_unshared(roots)
        for places in product(range(n_clusters), repeat=n_subjects * outside.sum()):
            labels = np.tile(roots, (n_subjects, 1))
            labels[:, outside] = np.reshape(places, (n_subjects, -1))
            weights = rootclus_weights(S, roots, labels, n_clusters, diagonal)
            loss = rootclus_objective(S, roots, labels, *weights, diagonal)
            least[key] = min(loss, least.get(key, np.inf))
    return least


def has_together(S):
    """1 where a subject rates a pair above their average pair, else 0; NaN where not judged."""
    pairs = np.where(cells_in_use(S), S, np.nan)
    return np.where(np.isnan(pairs), np.nan, pairs > np.nanmean(pairs, axis=(1, 2), keepdims=True))


def agreement(S, roots):
    """The observed fields of a result, each as a mean of judgements."""
    T, members = has_together(S), [roots == j for j in range(roots.max() + 1)]
    shares = np.array([np.nanmean(T[:, :, root], axis=(0, 2)) for root in members])
    leans_to = np.where(roots < 0, shares.argmax(axis=0), roots)
    rooted, same = np.outer(roots >= 0, roots >= 0), roots[:, None] == roots
    return {
        "root_support": [np.nanmean(T[:, root][:, :, root]) for root in members],
        "subject_support": np.transpose(
            [np.nanmean(T[:, root][:, :, root], axis=(1, 2)) for root in members]
        ),
        "leans_to": leans_to,
        "object_agreement": shares[leans_to, np.arange(len(roots))],
        "subject_agreement": np.nanmean(T[:, rooted & same], axis=1),
        "subject_separation": 1 - np.nanmean(T[:, rooted & ~same], axis=1),
    }


def evidence_against_chance(S, members):
    """The tilted likelihood ratio of picking the members in turn, less the log of their rivals."""
    Z = S - np.nanmean(np.where(cells_in_use(S), S, np.nan), axis=(1, 2), keepdims=True)
    Z /= np.sqrt(np.mean(Z[cells_in_use(S)] ** 2))
    fits = []
    for tilt in 2.0 ** np.arange(-3, 6):
        ratio = variance = 0
        for k in range(1, len(members)):
            scores = tilt * Z[:, members[:k]].sum(axis=1) / np.sqrt(k)
            left = np.delete(scores, members[:k], axis=1)
            ratio += (scores[:, members[k]] - logsumexp(left, axis=1, b=1 / left.shape[1])).sum()
            odds = softmax(left, axis=1)
            variance += ((odds * left**2).sum(axis=1) - (odds * left).sum(axis=1) ** 2).sum()
        fits.append((ratio, variance))
    ratio, variance = max(fits)
    return ratio + np.log1p(2 * np.pi * variance) / 2 - np.log(comb(S.shape[1], len(members)))


def concordance(S):
    """Mantel's statistic over all pairs of subjects, without the objects' effects, as a z score."""
    i, k = np.triu_indices(S.shape[1], 1)
    effects, pairs = np.eye(S.shape[1])[i] + np.eye(S.shape[1])[k], S[:, i, k].T
    patterns = pairs - effects @ np.linalg.lstsq(effects, pairs, rcond=None)[0]
    products, upper = patterns.T @ patterns, np.triu_indices(len(S), 1)
    variances = np.outer(np.diag(products), np.diag(products)) / (len(i) - S.shape[1])
    return products[upper].sum() / np.sqrt(variances[upper].sum())


def indclus_vaf(S, memberships, diagonal=False):
    used = cells_in_use(S, diagonal)
    error = sum(
        nnls(centred(design(memberships.astype(float), u)), centred(s[u]))[1] ** 2
        for s, u in zip(S, used, strict=True)
    )
    return 1 - error / centred_squares(S, used)


def indclus_best_vaf(S, n_clusters, diagonal=False):
    sets = product((0, 1), repeat=S.shape[1])
    return max(
        indclus_vaf(S, np.transpose(clusters), diagonal)
        for clusters in combinations_with_replacement(sets, n_clusters)
    )
