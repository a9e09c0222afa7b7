"""Figures from other packages and from print."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from fuzzy_support import groups, textbook
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import softroot as sr
from reference import fuzzy as twin
from shared_data import data_path

IRIS, SPECIES = load_iris(return_X_y=True)


def table(name, **options):
    return pd.read_csv(data_path(f"tables/{name}.csv"), **options)


@pytest.mark.parametrize("init", ["k-means++", "random", "random-memberships", "k-means"])
@pytest.mark.parametrize("seed", range(3))
def test_iris(init, seed):
    model = sr.FuzzyCMeans(3, init=init, random_state=seed).fit(IRIS)
    assert model.m_ == 2
    assert model.objective_ == pytest.approx(60.50571063, abs=2e-8)
    assert_allclose(model.cluster_centers_[:, 0], [5.00396596, 5.88893236, 6.77501122], atol=2e-5)
    assert np.bincount(model.labels_).tolist() == [50, 60, 40]


@pytest.mark.parametrize(
    ("model", "objective"),
    [
        (sr.FuzzyCMeans(m=1.5), 74.38218419),
        (sr.FuzzyCMeans(m=3), 29.07360955),
        (sr.FuzzyCMeans(noise=8.73055084**0.5), 55.71141459),
        (sr.FuzzyCMeans(membership="entropy", temperature=1), 61.98150800),
        (sr.FuzzyCMeans(membership="polynomial"), 78.04792862),
        (sr.FuzzyCMeans(metric="s-distance"), 1.44555328),
        (sr.FuzzyCMeans(metric="jeffreys"), 17.97355677),
        (sr.GustafsonKessel(), 31.52668105),
        (sr.GathGeva(), 180.185477),
        (sr.PossibilisticFuzzyCMeans(tol=1e-9), 238.01708311),
        (sr.RelationalFuzzyCMeans(metric="sqeuclidean"), 60.50571063),
        (sr.KernelFuzzyCMeans(kernel="linear"), 60.50571063),
        (sr.KernelFuzzyCMeans(kernel=lambda a, b: a @ b.T), 60.50571063),
    ],
    # Parallel workers must agree on ids, and a function's repr holds its address.
    ids=lambda value: repr(value).partition(" at 0x")[0],
)
def test_the_family_on_iris(model, objective):
    for seed in range(5):
        model.set_params(n_clusters=3, random_state=seed).fit(IRIS)
        assert model.objective_ == pytest.approx(objective, rel=1e-8)


def test_possibilistic_clusters_that_coincide_on_iris_count_as_one():
    with pytest.warns(sr.CoincidentClustersWarning, match=r"\[1, 2\] coincide"):
        model = sr.PossibilisticCMeans(3, tol=1e-9, random_state=0).fit(IRIS)
    assert model.objective_ == pytest.approx(170.26772734, rel=1e-8)
    assert model.coincident_clusters_ == ((1, 2),)
    assert set(model.labels_) == set(model.predict(IRIS)) == {0, 1}
    assert_allclose(model.memberships_[:, :2].sum(axis=1), 1)


@pytest.mark.parametrize("m", [1.3, 2, 2.7])
def test_follows_scikit_fuzzy(m):
    skfuzzy = pytest.importorskip("skfuzzy")
    start = IRIS[[3, 60, 70]] + 0.05
    U = twin.power_rule(cdist(IRIS, start, "sqeuclidean"), m)[0]
    centers, memberships, *_ = skfuzzy.cmeans(IRIS.T, 3, m, error=0, maxiter=25, init=U.T)
    model = textbook(sr.FuzzyCMeans(m=m), IRIS, start, 25)
    assert_allclose(model.cluster_centers_, centers, atol=1e-9, rtol=0)
    assert_allclose(model.memberships_, memberships.T, atol=1e-9, rtol=0)


def test_m_of_one_is_k_means():
    theirs = KMeans(3, init=IRIS[[3, 60, 70]], n_init=1, tol=0).fit(IRIS)
    ours = sr.FuzzyCMeans(3, m=1, init=IRIS[[3, 60, 70]]).fit(IRIS)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert ours.objective_ == pytest.approx(theirs.inertia_)


def test_gath_geva_is_a_gaussian_mixture():
    theirs = GaussianMixture(3, tol=1e-12, reg_covar=1e-10, max_iter=999, random_state=0).fit(IRIS)
    ours = sr.GathGeva(3, ridge=1e-10, tol=1e-9, random_state=0).fit(IRIS)
    order = np.argsort(theirs.means_[:, 0])
    assert_allclose(ours.memberships_, theirs.predict_proba(IRIS)[:, order], atol=1e-4)


def test_manhattan_follows_e1071(tmp_path):
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(e1071)"]).returncode
    ):
        pytest.skip("R with e1071 is not installed")
    X = groups(spread=2)[0]
    np.savetxt(tmp_path / "x.txt", X)
    script = """x <- as.matrix(read.table("x.txt"))
        exact <- list(reltol = 1e-14)
        fit <- e1071::cmeans(x, x[1:3, ] + 0.1, 500, dist = "manhattan", control = exact)
        write(t(fit$centers), "centers.txt", 1)"""
    subprocess.run(["Rscript", "-e", script], cwd=tmp_path, check=True)
    model = sr.FuzzyCMeans(3, m=2, metric="manhattan", init=X[:3] + 0.1).fit(X)
    assert_allclose(model.cluster_centers_.ravel(), np.loadtxt(tmp_path / "centers.txt"), rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "center", "objective"),
    [
        (sr.FuzzyCMeans(), (2.985371, 0.543528), 78.207206),
        (sr.PossibilisticCMeans(), (2.146395, 0.018924), 104.125628),
        (sr.PossibilisticFuzzyCMeans(), (2.838611, 0.364817), 184.220849),
    ],
    ids=repr,
)
def test_x12(model, center, objective):
    model.set_params(tol=1e-9, random_state=0).fit(table("x12/x12"))
    assert_allclose(model.cluster_centers_, [(-center[0], center[1]), center], atol=2e-6)
    assert model.objective_ == pytest.approx(objective, abs=2e-6)


def test_butterfly():
    model = sr.FuzzyCMeans(random_state=0).fit(table("butterfly/butterfly15"))
    assert model.objective_ == pytest.approx(26.32815802)
    assert model.memberships_[7, 0] == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize(
    ("k", "objective", "coefficient"),
    [(3, 719.5606, 0.6045235), (4, 422.8389, 0.6237448), (5, 344.0540, 0.5114030)],
)
def test_fanny_on_ruspini(k, objective, coefficient):
    model = sr.RelationalFuzzyCMeans(k, tol=1e-8, random_state=0).fit(table("ruspini/ruspini"))
    assert model.objective_ == pytest.approx(objective, abs=1e-4)
    assert (model.memberships_**2).sum(axis=1).mean() == pytest.approx(coefficient, abs=1e-6)


def test_fanny_collapses_on_chorsub_unless_m_is_automatic():
    X = table("chorsub/chorsub")
    with pytest.warns(sr.CoincidentClustersWarning, match="m=2 is too fuzzy"):
        collapsed = sr.RelationalFuzzyCMeans(4, m=2, random_state=0).fit(X)
    assert collapsed.objective_ == pytest.approx(2665.982, abs=1e-3)
    assert sr.RelationalFuzzyCMeans(4, random_state=0).fit(X).memberships_.max() > 0.8


@pytest.mark.parametrize("seed", range(5))
def test_digits(seed):
    X, y = load_digits(return_X_y=True)
    assert adjusted_rand_score(y, sr.FuzzyCMeans(10, random_state=seed).fit_predict(X)) >= 0.6


@pytest.mark.parametrize("name", ["yeast", "yeast_with_missing"])
def test_yeast_keeps_its_centers_apart(name):
    frame = table(f"yeast_cdc28/{name}", index_col=0)
    X = frame.sub(frame.mean(axis=1), axis=0).div(frame.std(axis=1), axis=0)
    model = sr.FuzzyCMeans(16, random_state=0).fit(X)
    assert pdist(model.cluster_centers_).min() > 0.05 * np.sqrt(X.var().sum())
    assert (model.labels_ == -1).sum() == X.isna().all(axis=1).sum()


@pytest.mark.parametrize("seed", range(10))
def test_landsat(seed):
    pixels = np.load(data_path("tables/landsat7_olinda/olinda.npz"))["image"].reshape(-1, 6)
    model = sr.FuzzyCMeans(6, random_state=seed).fit(pixels)
    assert model.m_ == 2
    assert model.objective_ <= 31844134


def test_brain_tissues_and_bright_voxels():
    volume = np.load(data_path("tables/mni152/mni152_2mm.npz"))["t1"]
    voxels = volume[volume > 0][:, None].astype(float)
    tissues = [109.873762, 168.335356, 213.043067]
    assert_allclose(
        sr.FuzzyCMeans(3, random_state=0).fit(voxels).cluster_centers_[:, 0], tissues, atol=2e-3
    )

    bright = np.random.default_rng(0).choice(len(voxels), len(voxels) // 10_000, replace=False)
    voxels[bright] *= 10
    model = sr.FuzzyCMeans(3, noise="auto", random_state=0).fit(voxels)
    assert (model.labels_[bright] == -1).all()
    assert (model.labels_ == -1).mean() < 0.005
    assert_allclose(model.cluster_centers_[:, 0], tissues, rtol=0.025)
