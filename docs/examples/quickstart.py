"""Both jobs on the wine measurements that come with scikit-learn."""

from sklearn.datasets import load_wine

from softroot import FuzzyCMeans, RootClus, datasets

# Which wines belong together, and how clearly?
wines = FuzzyCMeans(n_clusters=3, metric="seuclidean", random_state=0).fit(load_wine().data)
print(wines.result_.summary(), end="\n\n")

# Which measurements go together in all three cultivars, and which in only one?
correlations = datasets.load_wine_correlations()
roots = RootClus(n_clusters=3, proximity="similarity", random_state=0).fit(correlations)
print(roots.result_.summary())
