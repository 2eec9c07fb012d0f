"""The neighbour search against a sort of all distances, and against 150-digit arithmetic."""

from unittest.mock import patch

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.overrides import TorchFunctionMode

import riemhbp as rh
from riemhbp._runtime.threads import torch_threads
from riemhbp.embedding import _neighbours
from riemhbp.embedding._internal import nearest_points
from tests import oracle


def tiling(block, tile, batch):
    return patch.multiple(_neighbours, _BLOCK_POINTS=block, _CPU_TILE=tile, _BATCH=batch)


def clustered(count, dim, radius, width, generator):
    """Tangent vectors in three clusters at about this radius. Some of them are repeated, which makes ties."""
    centres = torch.nn.functional.normalize(torch.randn(3, dim, generator=generator, dtype=torch.float64))
    noise = torch.randn(count, dim, generator=generator, dtype=torch.float64)
    directions = torch.nn.functional.normalize(centres[torch.arange(count) % 3] + width * noise)
    lengths = radius * (1 - torch.rand(count, 1, generator=generator, dtype=torch.float64) / 10)
    return (lengths * directions)[torch.randint(count, (count,), generator=generator)]


@pytest.mark.parametrize("flat", [False, True])
@settings(max_examples=settings().max_examples // 2)
@given(data=st.data())
def test_it_equals_a_stable_sort_of_all_distances_whatever_the_tiling(space, dtype, flat, data):
    c = data.draw(st.sampled_from([0.01, 1.0, 7.0]))
    m = rh.Euclidean() if flat else space(c)
    count = data.draw(st.integers(4, 150))
    dim = data.draw(st.integers(1, 4) | st.integers(5, 40))
    radius = data.draw(st.sampled_from([0.0, 1e-3, 2.0, 14.0] + ([22.0, 33.0] if dtype == torch.float64 else [])))
    width = data.draw(st.sampled_from([1.0, 1e-3, 1e-7, 1e-12]))
    excluded = data.draw(st.integers(0, 3))
    k = min(data.draw(st.sampled_from([1, 2, 3, 5, 20, count])), count - excluded)
    distance = data.draw(st.sampled_from(["geodesic", "squared_lorentzian"]))
    generator = torch.Generator().manual_seed(data.draw(st.integers(0, 1000)))
    both = m.from_tangent((clustered(9 + count, dim, radius, width, generator) / c**0.5).to(dtype))
    queries, points = both.split([9, count])
    exclude = torch.randint(count, (9, excluded), generator=generator)

    block = data.draw(st.sampled_from([1 + count // 4, count - 1, count, count + 1]))
    tile = data.draw(st.integers(100, 5000))
    batch = data.draw(st.sampled_from([4, 8, 9, 10]))
    with tiling(block, tile, batch), torch_threads(data.draw(st.integers(1, 2))):
        distances, positions = nearest_points(m, queries, points, k, distance=distance, exclude=exclude)

    squared = m.squared_lorentzian(queries.double()[:, None], points.double()).scatter(1, exclude, torch.inf)
    assert positions.tolist() == squared.argsort(dim=1, stable=True)[:, :k].tolist()
    measure = m.dist if distance == "geodesic" else m.squared_lorentzian
    torch.testing.assert_close(distances, measure(queries[:, None], points[positions]), atol=0, rtol=1e-6)


@pytest.mark.parametrize(("radius", "width"), [(20, 1e-9), (30, 1e-13)])
def test_it_is_exact_where_a_matrix_product_is_all_rounding(model, space, radius, width):
    points = space().from_tangent(clustered(60, 5, radius, width, torch.Generator().manual_seed(0)))
    distances, positions = nearest_points(space(), points[:3], points, 8)
    for query, found_distances, found in zip(points[:3], distances, positions, strict=True):
        exact = sorted((oracle.dist(model, query, point, 1), position) for position, point in enumerate(points))[:8]
        assert found.tolist() == [position for _, position in exact]
        assert oracle.relative_error(found_distances, [distance for distance, _ in exact]) < 1e-8


def test_few_pairs_need_the_exact_formula_and_no_matrix_is_whole(space):
    class Largest(TorchFunctionMode):
        size = 0

        def __torch_function__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            if isinstance(result, torch.Tensor):
                self.size = max(self.size, result.numel())
            return result

    points = space().from_tangent(clustered(3000, 4, 18, 1e-4, torch.Generator().manual_seed(0)))
    spy = patch.object(_neighbours, "exact_squared", wraps=_neighbours.exact_squared)
    with tiling(block=3000, tile=100_000, batch=128), spy as exact, Largest() as seen:
        nearest_points(space(), points[:500], points, 5)
    assert 0 < seen.size <= 100_000
    assert 500 * 5 <= sum(len(call.args[1]) for call in exact.call_args_list) < 500 * 20


def test_no_queries_get_no_rows(space):
    points = space().from_tangent(torch.randn(5, 2))
    distances, positions = nearest_points(space(), points[:0], points, 2)
    assert distances.shape == positions.shape == (0, 2)


@pytest.mark.parametrize(
    ("last", "options", "message"),
    [
        (0.0, {"k": 4}, "only 3 points"),
        (0.0, {"k": 3, "exclude": torch.tensor([[0]])}, "only 2 points"),
        (0.0, {"k": 0}, "at least 1"),
        (0.0, {"k": 1, "distance": "cosine"}, "Unknown distance"),
        (torch.nan, {"k": 1}, "must be finite"),
        (1e200, {"k": 1}, "overflows"),
    ],
)
def test_bad_input_is_named(last, options, message):
    points = torch.tensor([[1.0], [2.0], [last]], dtype=torch.float64)
    with pytest.raises(rh.InputError, match=message):
        nearest_points(rh.Euclidean(), points[:1], points, **options)
