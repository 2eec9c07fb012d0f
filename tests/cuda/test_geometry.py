"""Manifolds, measurements and embeddings on a GPU, against the CPU."""

from functools import partial

import pytest
import torch
from torch.testing import assert_close

import riemhbp as rh
from tests import long_runs
from tests.methods import METHODS, Scene, relative_error
from tests.trees import random_links

pytestmark = pytest.mark.cuda


@pytest.mark.parametrize("is_moved", [True, False], ids=["with the manifold moved", "with it left behind"])
def test_every_method_gives_the_cpus_result(space, dtype, is_moved):
    scene = Scene(space(2.0), dtype, radius=4.0)
    expected = {name: scene.call(space(2.0), name) for name in METHODS}
    vars(scene).update({name: value.cuda() for name, value in vars(scene).items() if torch.is_tensor(value)})
    manifold = space(2.0).cuda() if is_moved else space(2.0)
    for name in METHODS:
        found = scene.call(manifold, name)
        assert all(result.is_cuda for result in found), name
        error = relative_error([result.cpu() for result in found], expected[name])
        assert error < {torch.float32: 1e-6, torch.float64: 1e-11}[dtype], name


def test_near_pairs_keep_their_digits_under_tf32(space, request):
    matmul = torch.backends.cuda.matmul
    request.addfinalizer(partial(setattr, matmul, "fp32_precision", matmul.fp32_precision))
    matmul.fp32_precision = "tf32"
    manifold = space()
    points = manifold.from_tangent(torch.ones(16) + 1e-3 * torch.randn(300, 16))
    assert_close(manifold.pairwise(points.cuda(), points.cuda()).cpu(), manifold.pairwise(points, points))


def test_samples_lie_on_the_gpu_and_on_the_manifold(space, dtype):
    manifold = space(2.0).cuda()
    mean = manifold.from_tangent(torch.ones(3, dtype=dtype).cuda())
    samples = manifold.wrapped_normal(2000, len(mean), mean=mean, std=0.1)
    assert manifold.check_point_on_manifold(samples)
    assert manifold.dist(manifold.frechet_mean(samples), mean) < 0.02


def test_the_measurements_take_points_on_a_gpu(space):
    manifold = space()
    groups = torch.arange(90) % 3
    tangents = 2 * torch.eye(3)[groups] + 0.1 * torch.randn(90, 3)
    points = manifold.from_tangent(tangents)
    clusters = rh.analysis.kmeans(points.cuda(), 3, manifold=manifold).labels.cpu()
    assert torch.equal(clusters[:, None] == clusters, groups[:, None] == groups)
    delta, lipschitz = rh.analysis.feature_delta, rh.analysis.lipschitz
    assert delta(points.cuda(), manifold=manifold) == delta(points, manifold=manifold)
    assert lipschitz(tangents.cuda(), points.cuda(), manifold=manifold) == lipschitz(
        tangents, points, manifold=manifold
    )


@pytest.mark.parametrize("job", ["sgd", "rsgd", "radam"])
def test_laws_method_gives_the_cpus_points(job, model):
    assert_close(
        long_runs.JOBS[job](manifold=model, device="cuda"), long_runs.JOBS[job](manifold=model), atol=1e-4, rtol=1e-4
    )


def test_an_embedding_answers_about_points_on_a_gpu(model):
    embedding = rh.embed(rh.Hierarchy(random_links(40)), manifold=model, method="paper", epochs=5, device="cuda")
    points = embedding.points[:5]
    assert embedding.nearest(points[0].cuda()) == embedding.nearest(points[0])
    root = next(iter(embedding))
    assert_close(embedding.is_a_score(points.cuda(), [root] * 5).cpu(), embedding.is_a_score(points, [root] * 5))
