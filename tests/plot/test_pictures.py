import io
import itertools

import numpy as np
import pytest
import torch

import riemhbp as rh
from riemhbp.plot._layout import geodesics
from tests.trees import random_links

ODD = ["=1+1", "</script><b>x", "$a_b$", r"$\nosuch{$", "_first"]


def dots(figure, collection=1):
    return torch.from_numpy(figure.axes[0].collections[collection].get_offsets().data)


@pytest.fixture
def tree():
    return rh.Hierarchy(random_links(150))


def test_at_true_scale_the_disk_keeps_distances_wherever_it_is_centred(model, tree):
    embedding = rh.embed(tree, dim=2, manifold=model, c=4)
    points = dots(rh.plot.disk(embedding, shrink=1, center="n5"))
    assert points[tree.names.index("n5")].norm() == 0
    expected = 2 * embedding.manifold.pairwise(embedding.points, embedding.points)
    torch.testing.assert_close(rh.PoincareBall().pairwise(points, points), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize(("options", "name"), [({}, "PCA of directions from 10"), ({"projection": "refit"}, "refit")])
def test_ten_dimensions_go_through_a_named_projection_and_labels_do_not_collide(model, tree, options, name):
    figure = rh.plot.disk(rh.embed(tree, manifold=model), **options)
    figure.draw_without_rendering()
    caption, *labels = figure.axes[0].texts
    assert name in caption.get_text()
    assert dots(figure).norm(dim=1).max() < 1
    assert 15 < len(labels) <= 40
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in itertools.combinations(labels, 2))


def test_edges_are_geodesics():
    curve = geodesics(np.array([0.7 + 0.2j]), np.array([-0.1 + 0.9j]))[0]
    points, ball = torch.view_as_real(torch.from_numpy(curve)), rh.PoincareBall()
    torch.testing.assert_close(ball.dist(points[1:], points[:-1]).sum(), ball.dist(points[0], points[-1]))
    assert curve[[0, -1]] == pytest.approx([0.7 + 0.2j, -0.1 + 0.9j])


def test_names_stay_text(model):
    classifier = rh.nn.ProxyClassifier(3, 5, manifold=model)
    points = classifier.head(torch.randn(20, 3))
    scatter = rh.plot.samples(points, torch.arange(20) % 5, classifier.proxies, class_names=ODD)
    for figure in (rh.plot.disk(rh.embed(rh.Hierarchy([(name, "top") for name in ODD]), dim=2)), scatter):
        figure.savefig(io.BytesIO(), format="png")  # as a formula, the fourth name would raise
        texts = [
            text for text in figure.findobj(lambda artist: hasattr(artist, "get_parse_math")) if text.get_text() in ODD
        ]
        assert {text.get_text() for text in texts if not text.get_parse_math()} == set(ODD)
    torch.testing.assert_close(dots(scatter, 0).norm(dim=1).float(), classifier.manifold.to_ball(points).norm(dim=1))


def test_radius_by_depth_draws_the_medians(space):
    points = space().from_tangent(torch.tensor([[0.5], [1], [2], [6]]))
    figure = rh.plot.radius_by_depth(rh.Embedding("abcd", points, space(), edges=[[1, 0], [2, 0], [3, 0]]))
    assert [line.get_xydata().round(4).tolist() for line in figure.axes[0].lines] == [[[0, 0.5]], [[1, 2]]]


def test_training_curves():
    figure = rh.plot.training([(5, 2.0, 0.5), (10, 1.0, 0.75)])
    assert [panel.lines[0].get_ydata().tolist() for panel in figure.axes] == [[2, 1], [0.5, 0.75]]
