"""Other libraries' fits, each as fit(X, k, m, start, n_iterations, seed).

With n_iterations=None a library makes one start with its own defaults. Each returns its centres.
"""

import importlib.util


def scikit_fuzzy(X, k, m, start=None, n_iterations=None, seed=0):
    from skfuzzy import cmeans

    return cmeans(X.T, k, m, 0 if n_iterations else 1e-5, n_iterations or 300, seed=seed)[0]


def fuzzy_c_means(X, k, m, start=None, n_iterations=None, seed=0):
    from fcmeans import FCM

    model = FCM(n_clusters=k, m=m, random_state=seed)
    if n_iterations:
        # Its constructor wants a positive error, which a collapsed fit meets within a few steps.
        model.max_iter, model.error = n_iterations, 0
    model.fit(X)
    return model.centers


def tribble(X, k, m, start=None, n_iterations=None, seed=0):
    from tribbleclustering.cfcm import fuzzy_c_means as fit

    limits = {"max_iter": n_iterations, "initial_guess": start} if n_iterations else {}
    return fit(X, k, m=m, random_state=seed, **limits)[0]


def k_means(X, k, m, start=None, n_iterations=None, seed=0):
    from sklearn.cluster import KMeans

    limits = {"init": start, "max_iter": n_iterations, "tol": 0} if n_iterations else {}
    model = KMeans(k, n_init=1, random_state=seed, **limits).fit(X)
    if n_iterations and model.n_iter_ < n_iterations:
        raise RuntimeError("k-means settled early, so its iterations cannot be timed on this data")
    return model.cluster_centers_


FUZZY_PEERS = {"scikit-fuzzy": scikit_fuzzy, "fuzzy-c-means": fuzzy_c_means, "tribble": tribble}
MODULES = {"scikit-fuzzy": "skfuzzy", "fuzzy-c-means": "fcmeans", "tribble": "tribbleclustering"}


def installed(names):
    """Those of the named fuzzy peers that can be imported. The others are reported."""
    found = {name: FUZZY_PEERS[name] for name in names if importlib.util.find_spec(MODULES[name])}
    for name in names:
        if name not in found:
            print(f"{name} is not installed: see docs/benchmarks.md.")
    return found
