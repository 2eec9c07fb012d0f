import pytest
import torch

import riemhbp as rh
from riemhbp.nn._heads import _bilinear
from riemhbp.nn._heads._kr import kernel_penalty

PLAIN = {"manifold": "euclidean", "rescale": False, "constant": None}


def test_bilinear_pooling_is_the_outer_product(space, dtype):
    m, x = space(2.0), torch.randn(5, 3, dtype=dtype) / 2
    head = rh.nn.BilinearHead(3, manifold=m, rescale=False, constant=None, max_radius=None).to(dtype)
    torch.testing.assert_close(m.to_tangent(head(x)), torch.einsum("ni,nj->nij", x, x).flatten(1))


@pytest.mark.parametrize("distance", ["geodesic", "squared_lorentzian"])
@pytest.mark.parametrize(("head", "rows"), [("bilinear", 6), ("bilinear", 90), ("kr", 200)])
def test_the_implicit_paths_equal_the_built_points(model, distance, head, rows, monkeypatch):
    monkeypatch.setattr(_bilinear, "CHUNK", 1000)  # so 6 rows take the proxies at once, and 90 rows take two chunks
    net = rh.nn.ProxyClassifier(12, 10, head=head, manifold=model, c=2, distance=distance).double().eval()
    x = (torch.randn(rows, 12, dtype=torch.float64) / 3).requires_grad_()
    net.proxies.set_to_centroids(net.head(x[:1] + 1e-4), torch.tensor([0]))  # a near pair takes the exact path
    implicit, built = net(x), net.proxies(net.head(x))
    torch.testing.assert_close(implicit, built)
    gradients = (torch.autograd.grad(logits.sin().sum(), [x, *net.parameters()]) for logits in (implicit, built))
    torch.testing.assert_close(*gradients, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("distance", ["geodesic", "squared_lorentzian"])
@pytest.mark.parametrize("flat", [False, True])
def test_distances_between_unbuilt_bilinear_points_equal_those_of_the_built(model, distance, flat):
    head = rh.nn.BilinearHead(5, **({"manifold": "euclidean"} if flat else {"manifold": model, "c": 2})).double()
    x = torch.randn(2, 3, 7, 5, dtype=torch.float64) / 2
    x[1, 2, 4], x[1, 0, 0] = x[0, 2, 1] + 1e-7, x[0, 0, 0]  # a near pair and an equal one
    x.requires_grad_()
    implicit = head._between(*head._encode(x), distance)
    built = head.manifold.pairwise(*head._points(x), distance=distance)
    torch.testing.assert_close(implicit, built, rtol=1e-7, atol=0)
    torch.testing.assert_close(
        *(torch.autograd.grad(far.sin().sum(), x) for far in (implicit, built)), rtol=0, atol=1e-6
    )


def test_dim_limits_the_bilinear_head():
    assert rh.nn.BilinearHead(100, 256, manifold="poincare")(torch.randn(2, 100)).shape == (2, 256)
    assert rh.nn.BilinearHead(3, 256).dim == 16


def test_the_kr_head_is_the_papers_sum(dtype):
    head, x = rh.nn.KRHead(5, 7, heads=3, rank=4, **PLAIN).to(dtype), torch.randn(6, 5, dtype=dtype)
    terms = [(x @ u) * (x @ v) for u, v in zip(head.u.split(4, 1), head.v.split(4, 1), strict=True)]
    torch.testing.assert_close(head(x), sum(terms) @ head.p)


@pytest.mark.parametrize("kernel", ["polynomial", "exponential"])
def test_the_penalty_is_the_relative_squared_error(kernel):
    head, x = rh.nn.KRHead(5, 7, kernel=kernel, **PLAIN).double(), torch.randn(6, 5, dtype=torch.float64) / 2
    b = head(x)
    pairs = [(i, j) for i in range(6) for j in range(6)]
    targets = [(x[i] @ x[j]) ** 2 if kernel == "polynomial" else (x[i] @ x[j]).abs().exp() for i, j in pairs]
    error = sum((b[i] @ b[j] - target) ** 2 for (i, j), target in zip(pairs, targets, strict=True))
    torch.testing.assert_close(head.penalty(x), error / sum(target**2 for target in targets))


def test_exact_pooling_has_no_penalty():
    x = torch.randn(6, 5, dtype=torch.float64)
    assert kernel_penalty(x, rh.nn.BilinearHead(5, **PLAIN).double()(x), "polynomial") < 1e-25


def test_the_penalty_trains_the_head_and_not_the_backbone():
    head, x = rh.nn.KRHead(8, 64), torch.randn(200, 8, requires_grad=True)
    optimizer, first = rh.nn.make_optimizer(head, head_lr=0.01), head.penalty(x).item()
    for _ in range(100):
        optimizer.zero_grad()
        head.penalty(x).backward()
        optimizer.step()
    assert head.penalty(x) < first / 10
    assert x.grad is None


def test_random_maclaurin_estimates_the_squared_product():
    x = torch.nn.functional.normalize(torch.randn(4, 6))
    head = rh.nn.MaclaurinHead(6, 100_000, **PLAIN)
    torch.testing.assert_close(head(x) @ head(x).T, (x @ x.T).square(), atol=0.03, rtol=0)
    assert not list(head.parameters())


@pytest.mark.parametrize("kind", [rh.nn.BilinearHead, rh.nn.KRHead, rh.nn.MaclaurinHead])
def test_only_the_papers_form_confuses_x_with_minus_x(kind, model):
    x = torch.randn(3, 4)
    paper, default = kind(4, manifold=model, constant=None), kind(4, manifold=model)
    torch.testing.assert_close(paper(x), paper(-x))
    assert default.manifold.dist(default(x), default(-x)).min() > 0.1


def test_max_radius_is_an_option(space, dtype):
    m, x = space(4.0), 2 * torch.eye(3, dtype=dtype)
    for limit, radius in [("auto", 1.5), (0.5, 0.5), (None, 4)]:
        head = rh.nn.LinearHead(3, manifold=m, rescale=False, max_radius=limit).to(dtype)
        assert (2 * m.dist0(head(x))).tolist() == pytest.approx([radius] * 3, rel=1e-5)


def test_the_euclidean_baseline_has_no_radius_limit():
    head = rh.nn.LinearHead(3, manifold="euclidean", rescale=False)
    assert head(100 * torch.eye(3)).norm(dim=1).tolist() == pytest.approx([100] * 3, rel=1e-5)
