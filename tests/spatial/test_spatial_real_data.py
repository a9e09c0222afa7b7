import nibabel
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from shared_data import data_path
from softroot import SpatialFuzzyCMeans, metrics

FIELDS = {
    "none": lambda x, y, z: 1,
    "saddle": lambda x, y, z: 1 + 0.2 * x + 0.15 * y * z - 0.15 * y**2,
    "steep": lambda x, y, z: 1 - 0.45 * z - 0.3 * y + 0.2 * x * y,
}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(
    ("field", "sd", "degree", "floor"),
    [
        ("none", 0, None, 0.87),
        ("none", 19, None, 0.77),
        ("saddle", 6.4, 3, 0.84),
        ("saddle", 26, 3, 0.69),
        ("steep", 6.4, 2, 0.84),
    ],
)
def test_tissues_of_the_mni_brain(field, sd, degree, floor, seed):
    """A regression pin: the floors are our own scores, on the volume that set the defaults."""
    data = np.load(data_path("tables/mni152/mni152_2mm.npz"))
    t1, grey, white = data["t1"], data["gm"] / 255, data["wm"] / 255
    axes = np.meshgrid(*(np.linspace(-1, 1, n) for n in t1.shape), indexing="ij", sparse=True)
    image = np.random.default_rng(seed).normal(t1 * FIELDS[field](*axes), sd)
    model = SpatialFuzzyCMeans(3, channel_axis=None, bias_degree=degree, random_state=seed)
    labels = model.fit(image, mask=t1).labels_[t1 > 0]
    truth = np.argmax([1 - grey - white, grey, white], axis=0)[t1 > 0]
    dice = 2 * np.bincount(labels[labels == truth]) / (np.bincount(labels) + np.bincount(truth))
    assert dice.mean() > floor


def test_lyon_districts_give_the_figures_of_geocmeans():
    X = pd.read_csv(data_path("tables/lyon_iris/lyon.csv")).drop(columns=["X", "Y"])
    edges = pd.read_csv(data_path("tables/lyon_iris/queen_edges.csv")).to_numpy()
    graph = sparse.coo_array((np.ones(len(edges)), edges.T), shape=(len(X), len(X)))
    model = SpatialFuzzyCMeans(4, m=1.5, alpha=0.7, tol=1e-9, random_state=0)
    Z = ((X - X.mean()) / X.std()).to_numpy()
    u = model.fit(Z, neighbors=graph + graph.T).memberships_
    indices = [(u**2).sum() / len(u), -(u * np.log(u)).sum() / len(u)]
    assert_allclose(indices, [0.591952, 0.765253], rtol=1e-4)  # geocmeans 0.3.4, loosely converged
    assert_allclose([*indices, model.objective_], [0.5919771, 0.7652232, 2979.571510], rtol=2e-7)
    centers = u.T @ Z / u.sum(axis=0)[:, None]
    indices = [
        metrics.fuzzy_silhouette(Z, u, metric="sqeuclidean"),
        metrics.xie_beni(Z, u, centers, m=1.5),
        2 * metrics.fukuyama_sugeno(Z, u, centers, m=1.5),
    ]
    assert_allclose(indices, [0.370299, 1.975614, 2228.507], rtol=1e-3)
    scaled = model.set_params(metric="seuclidean").fit(X, neighbors=graph + graph.T)
    assert_allclose(scaled.memberships_, u, atol=1e-6)


@pytest.mark.parametrize(("name", "gain"), [("09", 0), ("16", 0.05)])
def test_a_bias_field_helps_real_scans(name, gain):
    t1, truth = (
        nibabel.load(data_path(f"scans/ibsr/IBSR_{name}{end}.nii.gz")).get_fdata()[..., 0]
        for end in ("", "_seg")
    )
    scores = []
    for degree in (None, 3):
        model = SpatialFuzzyCMeans(3, channel_axis=None, bias_degree=degree, random_state=0)
        labels, classes = (
            model.fit_predict(t1, mask=t1)[truth > 0] + 1,
            truth[truth > 0].astype(int),
        )
        agreed = np.bincount(labels[labels == classes])[2:]
        scores.append(np.mean(2 * agreed / (np.bincount(labels) + np.bincount(classes))[2:]))
    assert scores[1] > scores[0] + gain


def test_tissue_volumes_of_brainweb():
    data = np.load(data_path("scans/brainweb/brainweb_2mm.npz"))
    t1, mask = data["t1"], data["mask"] > 0
    model = SpatialFuzzyCMeans(3, channel_axis=None, random_state=0).fit(t1, mask=mask)
    volumes = [data[tissue][mask].sum() / 255 for tissue in ("gm", "wm")]
    assert_allclose(model.unmix(t1, mask=mask)[mask].sum(axis=0)[1:], volumes, rtol=0.04)
