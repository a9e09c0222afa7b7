"""From a card sort to the groups that people agree on. The sortings are made up."""

import pandas as pd

from softroot import RootClus, proximity, selection

foods = "apple pear cherry carrot leek cabbage cheese yoghurt tomato rhubarb egg".split()  # noqa: SIM905
# One letter for each food: the pile it was put on. A space is a card left on the table.
piles = [
    "aaabbbccbac",
    "aaabbbccabc",
    "aaabbbccbbc",
    "aaabbbccaab",
    "aaabbbccb c",
    "aaabbbccbac",
    "aabbbbccabc",
    "aaabbbcca c",
    "aaabbbccbab",
    "aaabbbccbbc",
]
table = pd.DataFrame(map(list, piles), [f"sorter {h + 1}" for h in range(len(piles))], foods)
data = proximity.from_sortings(table)

# Which foods do people agree on? The later one joins a root, the more contested it is.
model = RootClus(n_clusters=3, random_state=0)
path = selection.penalty_path(model, data)
print(path.summary(), end="\n\n")

# Take the second step, where roots hold the foods that at most one sorter put elsewhere.
model.set_params(individual_penalty=path.penalties[1:3].mean()).fit(data)
print(model.result_.summary(), end="\n\n")

# Would other sorters give the same roots, and is the fit better than chance?
print(selection.bootstrap(model, data, n_resamples=50).summary(max_pairs=10), end="\n\n")
print(selection.permutation_baseline(model, data, n_permutations=19).summary())
