"""Both jobs on small data that need no download."""

from sklearn.datasets import load_wine

from softroot import FuzzyCMeans, RootClus, datasets

# Which wines belong together, and how clearly?
wines = FuzzyCMeans(n_clusters=3, metric="seuclidean", random_state=0).fit(load_wine().data)
print(wines.result_.summary(), end="\n\n")

# In a made-up card sort of foods, which groups do the sorters share, and where does the tomato go?
foods = RootClus(n_clusters=4, random_state=0).fit(datasets.load_food_sorting())
print(foods.result_.summary())
