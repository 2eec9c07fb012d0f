import pytest
import torch
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import riemhbp as rh
from tests.oracle import tangents


def blobs(dtype):
    labels = torch.arange(5).repeat(30)
    return (tangents(5, 6, 3)[labels] + 0.1 * torch.randn(150, 6)).to(dtype), labels


def test_it_recovers_separate_clusters(space, dtype):
    m, (vectors, labels) = space(2.0), blobs(dtype)
    points = m.from_tangent(vectors)
    found = rh.analysis.kmeans(points, 5, manifold=m)
    assert adjusted_rand_score(labels, found.labels) == 1
    torch.testing.assert_close(found.centroids[0], m.centroid(points[found.labels == 0]))
    assert found.inertia == pytest.approx(m.squared_lorentzian(points, found.centroids[found.labels]).sum().item())


def test_in_euclidean_space_it_is_scikit_learns():
    vectors, _ = blobs(torch.float64)
    expected = KMeans(3, n_init=10, random_state=0).fit(vectors).inertia_
    assert rh.analysis.kmeans(vectors, 3, manifold="euclidean").inertia == pytest.approx(expected)


def test_restarts_lower_the_inertia(model, space):
    points = space().from_tangent(torch.randn(80, 2))
    one, many = (rh.analysis.kmeans(points, 8, manifold=model, restarts=count).inertia for count in (1, 6))
    assert many < one


def test_identical_points_and_too_few_points(model, space):
    points = space().from_tangent(torch.ones(4, 2))
    assert rh.analysis.kmeans(points, 3, manifold=model).inertia < 1e-10
    with pytest.raises(rh.InputError, match="n >= k = 5"):
        rh.analysis.kmeans(points, 5, manifold=model)


@pytest.mark.parametrize("narrow", [torch.int64, torch.float16])
def test_whole_numbers_and_half_precision_get_true_centroids(narrow):
    points = torch.tensor([[0], [1], [2000], [2001]], dtype=narrow)
    found = rh.analysis.kmeans(points, 2, manifold="euclidean", restarts=1)
    assert (sorted(found.centroids.flatten().tolist()), found.inertia) == ([0.5, 2000.5], 1)
