from itertools import combinations, pairwise

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from manual import ROOT
from softroot import RootClus, load, plot
from softroot.datasets import load_food_sorting, make_rootclus
from softroot.proximity import from_sortings

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def texts(artists):
    return [artist.get_text() for artist in artists]


def assert_apart(artists, pairs):
    artists[0].figure.draw_without_rendering()
    boxes = [artist.get_window_extent().padded(-0.5) for artist in artists]
    assert not any(a.overlaps(b) for a, b in pairs(boxes))
    assert min(artist.get_size() for artist in artists) >= 5.5


def test_the_matrix_and_the_map_show_each_root():
    data = load_food_sorting()
    model = RootClus(4, random_state=0).fit(data)
    ax = plot.cooccurrence(model)
    order = list(map(data.objects.index, texts(ax.get_yticklabels())))
    assert_allclose(ax.images[0].get_array(), data.values.mean(axis=0)[np.ix_(order, order)])
    assert [patch.get_width() for patch in ax.patches] == [3, 3, 3, 2]
    ax = plot.object_map(model)
    places = {text.get_text(): text.get_position() for text in ax.texts}
    for patch, members in zip(ax.patches, model.result_.roots.values(), strict=True):
        assert {name for name in places if patch.get_path().contains_point(places[name])} == {
            *members
        }
    assert "R0 fruit (support 0.94)" in texts(ax.get_legend().get_texts())


def test_a_hundred_long_names_stay_legible_and_distinct():
    names = [
        f"How to change the details of booking number {i} before you travel" for i in range(100)
    ]
    truth = make_rootclus(100, 8, 5, root_share=0.8, random_state=0)[1]
    model = RootClus(5, random_state=0).fit(from_sortings(truth.labels, objects=names))
    labels = plot.cooccurrence(model).get_yticklabels()
    assert len(set(texts(labels))) == 100
    assert max(map(len, texts(labels))) <= 36
    assert_apart(labels, pairwise)
    assert len(set(texts(plot.partitions(model).get_yticklabels()))) == 100
    ax = plot.object_map(model)
    assert len(ax.get_legend().get_texts()) == 105
    assert_apart(ax.texts, lambda boxes: combinations(boxes, 2))


def test_clusters_of_weight_zero_are_white():
    data = from_sortings([list(row) for row in ["aabbb", "abcde"]])
    ax = plot.partitions(RootClus(2, roots=[], random_state=0).fit(data))
    assert_array_equal((ax.images[0].get_array() == 1).all(axis=2), [[False, True]] * 5)


def test_fits_without_roots_or_without_agreement():
    model = RootClus(random_state=0).fit(
        from_sortings([["a", "a", "b", None], [None, "a", "b", "a"]])
    )
    for draw in plot.cooccurrence, plot.object_map:
        draw(model, ax=plt.subplots()[1])
    old = load(ROOT / "tests/results/format1/RootClus.softroot")
    plot.partitions(old)
    with pytest.raises(ValueError, match="Fit it again"):
        plot.cooccurrence(old)
