"""Find the topics of documents, and the documents that span two."""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from softroot import FuzzyCMeans, metrics, plot, selection

# Generated data: bags of words on one topic, of which a tenth also draw on a second.
rng = np.random.default_rng(0)
TOPICS = [
    "orbit planet telescope galaxy comet lunar solar rocket gravity nebula eclipse asteroid",
    "flour butter oven simmer garlic dough recipe sauce roast whisk pepper pastry",
    "striker goal league referee penalty coach stadium tackle season keeper match trophy",
    "bond equity inflation dividend market lender yield budget credit audit pension profit",
]
COMMON = "new good year people time report week first large early group plan local study"
main = rng.integers(len(TOPICS), size=800)
second = np.where(rng.random(800) < 0.1, rng.integers(len(TOPICS), size=800), main)
documents = [
    " ".join(rng.choice(f"{TOPICS[a]} {TOPICS[b]} {COMMON}".split(), 40))
    for a, b in zip(main, second, strict=True)
]

# The matrix stays sparse. m="auto" finds a fuzzifier at which the topics do not merge.
vectorizer = TfidfVectorizer()
X = vectorizer.fit_transform(documents)
scan = selection.scan(FuzzyCMeans(metric="cosine", random_state=0), X, n_clusters=range(2, 8))
model = scan.best_estimator_
print(scan, metrics.report(model, X, main), sep="\n\n", end="\n\n")

words = vectorizer.get_feature_names_out()
print(model.result_.summary(max_features=8, feature_names=words), end="\n\n")

terms = model.result_.centers_frame(top=2, feature_names=words).reset_index()
names = terms.groupby("cluster")["feature"].agg(", ".join)
topics, _ = model.result_.top_clusters(2, threshold=0.3)
for i in np.flatnonzero(topics[:, 1] >= 0)[:5]:
    print(f"document {i} spans [{names[topics[i, 0]]}] and [{names[topics[i, 1]]}]")

plot.points(model, X, names=names).figure.savefig("document_topics.png")
