"""From a card sort to the groups that people agree on. The sortings are made up."""

from softroot import RootClus, datasets, plot, selection

# For a study of your own: data = proximity.from_sortings(pandas.read_csv("export.csv"))
data = datasets.load_food_sorting()
model = RootClus(n_clusters=4, random_state=0).fit(data)

# What do people agree on, and which foods are contested?
print(model.result_.root_frame(), end="\n\n")
print(model.result_.object_frame().query("root < 0"), end="\n\n")
plot.cooccurrence(model).figure.savefig("cooccurrence.png")
plot.object_map(model).figure.savefig("object_map.png")

# Would other sorters give the same roots, and could chance give them?
print(selection.bootstrap(model, data, n_resamples=50).summary(max_pairs=10), end="\n\n")
print(selection.permutation_baseline(model, data, permute="objects").summary(), end="\n\n")

# Do people sort as a botanist would?
botany = RootClus(n_clusters=4, roots={"fruit": ["apple", "pear", "cherry", "tomato"]})
print(botany.set_params(random_state=0).fit(data).result_.object_frame().query("root == 0"))
