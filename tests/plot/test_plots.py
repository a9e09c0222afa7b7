"""What the plots draw."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs

import softroot
from softroot import FuzzyCMeans, plot, selection

plt.switch_backend("Agg")
X = make_blobs(300, 4, centers=20, random_state=0)[0]
S = softroot.datasets.make_rootclus(9, 4, 2, random_state=0)[0]


@pytest.fixture
def ax():
    yield plt.subplots(figsize=(4, 3), dpi=50)[1]
    plt.close("all")


def test_every_plot_draws_on_the_given_axes_or_makes_its_own(ax):
    fuzzy = FuzzyCMeans(3, random_state=0).fit(X)
    image = softroot.SpatialFuzzyCMeans(channel_axis=None).fit(X.reshape(10, 12, 10))
    roots = softroot.RootClus(proximity="similarity", random_state=0).fit(S)
    overlaps = softroot.IndClus(proximity="similarity", random_state=0).fit(S)
    for draw, *arguments in [
        (plot.points, fuzzy, X),
        (plot.profiles, fuzzy, X),
        (plot.convergence, fuzzy),
        (plot.convergence, roots),
        (plot.scan, selection.scan(fuzzy, X, n_clusters=[2, 3], metric=["euclidean", "cosine"])),
        (plot.scan, selection.scan(overlaps, S, n_clusters=[1, 2], n_folds=2)),
        (plot.membership_map, image),
        (plot.uncertainty_map, image),
        (plot.partitions, roots),
        (plot.partitions, overlaps),
        (plot.similarities, roots, S),
        (plot.subject_weights, overlaps),
        (plot.penalty_path, selection.penalty_path(roots, S)),
    ]:
        ax.figure.clear()
        own = ax.figure.add_subplot()
        assert draw(*arguments, ax=own) is own
        assert own.has_data()
        assert plt.get_fignums() == [ax.figure.number]
        ax.figure.canvas.draw()
        made = np.ravel(draw(*arguments))
        assert all(panel.has_data() for panel in made)
        plt.close(made[0].figure)


def test_points_blend_their_clusters_colours(ax):
    model = FuzzyCMeans(init=[[0, 0], [2, 0]], noise=5.0).fit([[0, 0], [2, 0]] * 3)
    plot.points(model, [[0, 0], [1, 0], [2, 0], [900, 0], [np.nan, np.nan]], ax=ax)
    dots = ax.collections[0]
    colors = dots.get_facecolors()[np.argsort(dots.get_offsets()[:, 0]), :3]
    a, b = plot.cluster_colors(2)
    assert_allclose(colors, [a, (a + b) / 2, b, [0.75] * 3], atol=0.01)


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (FuzzyCMeans(20), X),
        (FuzzyCMeans(), X[:, :1]),
        (FuzzyCMeans(), np.where(X > 9, np.nan, X)),
        (FuzzyCMeans(metric="cosine"), sparse.csr_array(X)),
        (softroot.GathGeva(), X),
        (softroot.FuzzyCMedoids(metric="precomputed"), cdist(X, X)),
        (softroot.SpatialFuzzyCMeans(channel_axis=-1), X.reshape(15, 20, 4)),
    ],
)
def test_any_models_points_are_drawn_and_a_sample_is_declared(model, data, ax):
    plot.points(model.set_params(random_state=0).fit(data), data, max_points=200, ax=ax)
    assert np.isfinite(ax.collections[0].get_offsets()).sum() == 400
    assert "200 of 300" in ax.get_title("right")


def test_names_are_shown_as_they_are(ax):
    frame = pd.DataFrame(X, columns=[r"$\oops$", "b", "c", "d"])
    model = FuzzyCMeans(random_state=0).fit(frame)
    plot.points(model, frame, features=("c", 0), names=["_low", r"$\no$"], ax=ax)
    plot.profiles(model, frame, clusters=1).figure.canvas.draw()
    ax.figure.canvas.draw()  # Mathematics would not parse.
    assert ax.get_xlabel() == "c"
    assert ax.get_legend().get_texts()[0].get_text() == "_low"


def test_known_classes_name_the_clusters(ax):
    model = FuzzyCMeans(3, random_state=0).fit(X, known_labels=["oak", "ash"] + [None] * 298)
    plot.points(model, X, ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["ash", "oak", "2"]


def test_profiles_put_the_surest_lines_on_top(ax):
    model = FuzzyCMeans(random_state=0).fit(X)
    plot.profiles(model, X, clusters=1, max_lines=300, ax=ax)
    assert_allclose(
        ax.collections[0].get_array(), np.sort(model.memberships_[model.labels_ == 1, 1])
    )
    assert_equal(ax.lines[0].get_ydata(), model.cluster_centers_[1])


def test_profiles_of_categories_and_unlike_units_are_bars(ax):
    frame = pd.DataFrame({"size": 1000 * X[:, 0], "rate": X[:, 1]})
    model = FuzzyCMeans(metric="seuclidean", random_state=0).fit(frame)
    assert all(panel.patches for panel in plot.profiles(model, frame))
    assert plot.profiles(model, frame, kind="lines", clusters=0).collections

    frame["side"] = np.where(model.labels_, "left", "right")
    model = FuzzyCMeans(metric="mixed", random_state=0).fit(frame)
    plot.profiles(model, frame, clusters=1, ax=ax)
    top = model.result_.centers_frame(top=6).loc[1]
    assert_allclose([bar.get_width() for bar in ax.patches], top["difference"])
    assert [label.get_text().split()[0] for label in ax.get_yticklabels()] == top.index.tolist()
    sides = plot.points(model, frame, features=("side", "rate")).get_xticklabels()
    assert [label.get_text() for label in sides] == ["left", "right"]
    with pytest.raises(ValueError, match="Lines need dense numbers"):
        plot.profiles(model, frame, kind="lines")


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize("metric", ["euclidean", "correlation", "mixed"])
def test_plots_work_under_frame_output(metric, output):
    with sklearn.config_context(transform_output=output):
        model = FuzzyCMeans(metric=metric, random_state=0).fit(X)
        assert plot.points(model, X).collections
        assert plot.profiles(model, X, clusters=0).collections


def test_maps_show_memberships_and_their_entropy(ax):
    u = np.array([[1, 0], [0.5, 0.5], [np.nan, np.nan], [0, 1]])
    plot.membership_map(u, 1, shape=(2, 2), ax=ax)
    plot.uncertainty_map(u, shape=(2, 2), ax=ax)
    assert_allclose(ax.images[0].get_array().filled(-1), [[0, 0.5], [-1, 1]])
    assert_allclose(ax.images[1].get_array().filled(-1), [[0, 1], [-1, 0]])
    with pytest.raises(ValueError, match="shape="):
        plot.membership_map(u, ax=ax)


def test_three_way_cells_belong_to_their_named_objects(ax):
    model = softroot.RootClus(proximity="similarity", random_state=0).fit(S)
    plot.partitions(model, ax=ax)
    order = [int(label.get_text()) for label in ax.get_yticklabels()]
    assert_equal(ax.images[0].get_array().data, plot.cluster_colors(2)[model.labels_.T[order]])
    assert len(ax.lines) == model.result_.n_roots
    shown = plot.similarities(model, S, 2).images[0].get_array()
    assert np.ma.allclose(shown[:, :9], S[2][np.ix_(order, order)])
    assert np.ma.allclose(shown[:, -9:], model.result_.fitted()[2][np.ix_(order, order)])


# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
@pytest.mark.parametrize(
    "vision",
    [
        np.eye(3),
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ],
    ids=["normal", "protanopia", "deuteranopia", "tritanopia"],
)
def test_twenty_colours_stay_apart(vision):
    rgb = plot.cluster_colors(20)
    linear = np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    to_xyz = [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    xyz = (linear @ np.transpose(vision)).clip(0, 1) @ np.transpose(to_xyz) / [0.9505, 1, 1.089]
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    assert pdist(np.c_[116 * y, 500 * (x - y), 200 * (y - z)]).min() > 15  # CIE76.


def test_a_scan_marks_the_fits_whose_clusters_coincide(ax):
    points = make_blobs(200, centers=[[0, 0], [20, 0]], random_state=0)[0]
    found = selection.scan(softroot.PossibilisticCMeans(random_state=0), points, n_clusters=[2, 6])
    lines = {line.get_label(): line for line in plot.scan(found, ax=ax).lines}
    assert_equal(lines["coincident"].get_xdata(), [6])
    assert ax.get_xlim()[1] >= 6


def test_numbers_are_written_only_in_cells_with_room(ax):
    many = softroot.datasets.make_rootclus(42, 3, 20, random_state=0)[0]
    roots = softroot.RootClus(20, proximity="similarity", n_init=1, random_state=0).fit(many)
    assert len(plot.subject_weights(roots).texts) == 4 * 20
    assert len(plot.partitions(roots).texts) == 3 * 42
    assert not plot.subject_weights(roots, ax=ax).texts
