import math

import pytest
import torch

import riemhbp as rh
from riemhbp._runtime.quiet_geoopt import geoopt


def seeded(draw):
    torch.manual_seed(1)
    return draw()


def test_the_origin_is_a_writable_point_at_distance_zero(space, dtype):
    m = space(3.0)
    origin = m.origin(2, 4, dtype=dtype)
    assert (origin.shape, origin.dtype, origin.manifold) == ((2, 4), dtype, m)
    assert m.check_point_on_manifold(origin)
    assert not m.dist0(origin.mul_(1)).any()


@pytest.mark.parametrize("dim", [16, 256])
def test_random_points_lie_about_std_out_in_any_dimension(dim, dtype):
    ball, lorentz = rh.PoincareBall(), rh.Lorentz()
    on_ball = seeded(lambda: ball.random_normal(200, dim, std=0.25, dtype=dtype))
    on_sheet = seeded(lambda: lorentz.random((200, dim + 1), std=0.5, dtype=dtype))
    assert lorentz.dist0(on_sheet).mean().item() == pytest.approx(0.5, rel=0.05)
    torch.testing.assert_close(lorentz.to_ball(on_sheet), on_ball.as_subclass(torch.Tensor))


def test_the_ball_draws_what_geoopts_draws(dtype):
    ours, stock = rh.PoincareBall(2.0), geoopt.PoincareBall(torch.tensor(2.0, dtype=dtype))
    mean = torch.tensor([0.1, -0.3, 0.2], dtype=dtype)
    found = seeded(lambda: ours.random_normal(5, 3, mean=mean, std=0.5, dtype=dtype))
    torch.testing.assert_close(found, seeded(lambda: stock.random_normal(5, 3, mean=mean, std=0.5)))
    found = seeded(lambda: ours.wrapped_normal(5, 3, mean=mean, std=0.5))
    torch.testing.assert_close(found, seeded(lambda: stock.wrapped_normal(5, 3, mean=mean, std=0.5)))
    assert isinstance(found, geoopt.ManifoldTensor)


def test_one_seed_gives_the_same_wrapped_normal_on_both_models_and_a_normal_in_flat_space(dtype):
    tangent = torch.tensor([1.0, -2, 0.5], dtype=dtype)
    std = torch.tensor([0.1, 0.5, 1], dtype=dtype)

    def draw(m, width):
        return m.to_tangent(seeded(lambda: m.wrapped_normal(6, width, mean=m.from_tangent(tangent), std=std)))

    for width in (3, 4):
        torch.testing.assert_close(draw(rh.Lorentz(), width), draw(rh.PoincareBall(), 3))
    torch.testing.assert_close(draw(rh.Euclidean(), 3), tangent + std * seeded(lambda: torch.randn(6, 3, dtype=dtype)))


def test_the_density_integrates_to_one_and_is_that_of_the_samples(space):
    m = space(2.0)
    mean = m.from_tangent(torch.tensor([0.6, 0.3], dtype=torch.float64))
    std = torch.tensor([0.3, 0.5], dtype=torch.float64)
    lengths = (torch.arange(400, dtype=torch.float64) + 0.5) / 100
    angles = torch.arange(200, dtype=torch.float64) * 2 * math.pi / 200
    grid = m.from_tangent(lengths[:, None, None] * torch.stack([angles.cos(), angles.sin()], 1))
    areas = (2**0.5 * lengths[:, None]).sinh() / 2**0.5 / 100 * 2 * math.pi / 200
    masses = m.wrapped_normal_log_prob(grid, mean=mean, std=std).exp() * areas
    assert masses.sum().item() == pytest.approx(1, abs=1e-3)
    samples = m.wrapped_normal(20_000, 2, mean=mean, std=std)
    assert m.dist0(samples).mean().item() == pytest.approx((masses * lengths[:, None]).sum().item(), abs=0.01)


def test_samples_are_differentiable_in_mean_and_std(space):
    m = space()

    def draw(tangent, std):
        return seeded(lambda: m.wrapped_normal(4, 2, mean=m.from_tangent(tangent), std=std)) * 1

    inputs = [torch.tensor([0.3, 0.7], dtype=torch.float64, requires_grad=True) for _ in range(2)]
    assert torch.autograd.gradcheck(draw, inputs)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, x: m.wrapped_normal(5, 9, mean=x), "size must end in"),
        (lambda m, x: m.wrapped_normal(5, 3, mean=x.expand(2, -1)), "must broadcast"),
        (lambda m, x: m.wrapped_normal(5, 3, mean=x, std=-1), "must not be negative"),
        (lambda m, x: m.wrapped_normal(5, 3, mean=x, std=torch.ones(5)), "std must have length 3"),
        (lambda m, x: m.wrapped_normal_log_prob(x, mean=x, std=0), "above 0"),
    ],
)
def test_errors_name_the_cause(space, call, message):
    m = space()
    with pytest.raises(rh.InputError, match=message):
        call(m, m.from_tangent(torch.ones(3)))
