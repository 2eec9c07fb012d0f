"""What every layer, loss and convolution promises. To hold a part to it:

class TestMine(Contract):
    part = Part(lambda space: Mine(4, manifold=space))
"""

import copy
import io
from collections.abc import Callable
from dataclasses import dataclass

import geoopt
import pytest
import torch
from torch.func import functional_call
from torch.testing import assert_close

import riemhbp as rh

C = 0.7
# The two models round a point differently, and a part may magnify that.
TOLERANCE = {torch.float32: {"rtol": 1e-4, "atol": 2e-5}, torch.float64: {"rtol": 1e-9, "atol": 1e-10}}


@dataclass
class Part:
    """A module that is called as ``module(*points, *others)``.

    Attributes:
        build: Makes it from a manifold. It must have no dropout.
        shapes: For each argument that holds points, the shape of their tangent vectors.
        others: The remaining arguments. Floating-point tensors get the points' type.
        gives_points: Whether the result is points, and not plain numbers.
        fixes_dim: Whether it is built for one dimension.
        is_one_graph: Whether ``torch.compile`` needs no break. ``pairwise`` leaves its near pairs to Python.
    """

    build: Callable
    shapes: tuple = ((6, 4),)
    others: tuple = ()
    gives_points: bool = True
    fixes_dim: bool = True
    is_one_graph: bool = True


class AsModule(torch.nn.Module):
    """A function that takes ``manifold=``."""

    def __init__(self, function, manifold, **options):
        super().__init__()
        self.function, self.manifold, self.options = function, manifold, options

    def forward(self, *arguments):
        return self.function(*arguments, manifold=self.manifold, **self.options)


class Case:
    """A part on one manifold. Its weights are stirred, so that no bias of zero hides a term."""

    def __init__(self, part, space, dtype=torch.float64, seed=0):
        torch.manual_seed(seed)
        self.part, self.space = part, space
        self.module = part.build(space).to(dtype)
        for name, weight in self.module.named_parameters():
            if not isinstance(weight, geoopt.ManifoldParameter) and not name.endswith("log_c"):
                weight.data += 0.2 * torch.randn(weight.shape)
        torch.manual_seed(0)
        self.tangents = [(0.6 * torch.randn(shape)).to(dtype).requires_grad_() for shape in part.shapes]
        self.others = [x.to(dtype) if torch.is_tensor(x) and x.is_floating_point() else x for x in part.others]

    def move_to(self, device):
        self.module.to(device)
        self.tangents = [tangent.detach().to(device).requires_grad_() for tangent in self.tangents]
        self.others = [x.to(device) if torch.is_tensor(x) else x for x in self.others]

    def arguments(self, tangents=None):
        return [*map(self.space.from_tangent, tangents or self.tangents), *self.others]

    def comparable(self, result):
        """The result in a form that is the same on every model."""
        return self.space.to_tangent(result) if self.part.gives_points else result

    def result(self):
        return self.comparable(self.module(*self.arguments()))

    def gradients(self, result):
        """Those of a scalar that depends on all of the result, by the inputs and by the weights."""
        gradients = torch.autograd.grad(scalar(result), [*self.tangents, *self.module.parameters()])
        return [gradient.to_dense() for gradient in gradients]

    def train(self, steps):
        if not list(self.module.parameters()):
            return
        optimizer = rh.nn.make_optimizer(self.module)
        for _ in range(steps):
            optimizer.zero_grad()
            scalar(self.result()).backward()
            optimizer.step()


def scalar(result):
    return (result.flatten() * torch.arange(1, result.numel() + 1).cos().to(result.device)).sum()


class Contract:
    part: Part

    def test_the_models_agree_from_one_seed_and_after_training(self, dtype):
        ball, sheet = (Case(self.part, space(C), dtype) for space in (rh.PoincareBall, rh.Lorentz))
        for case in (ball, sheet):
            case.train(steps=2)
        for is_training in (True, False):
            for case in (ball, sheet):
                case.module.train(is_training)
            found = ball.result()
            assert found.dtype == dtype
            assert_close(found, sheet.result(), **TOLERANCE[dtype])

    def test_float32_is_as_exact_as_its_storage(self, space):
        case = Case(self.part, space(C), torch.float32)
        arguments = case.arguments([3 * tangent for tangent in case.tangents])
        wide = [x.double() if torch.is_tensor(x) and x.is_floating_point() else x for x in arguments]
        exact = copy.deepcopy(case.module).double()(*wide)
        found = case.module(*arguments).double()
        assert_close(case.comparable(found), case.comparable(exact), rtol=1e-5, atol=1e-5)

    def test_gradients_match_finite_differences(self, space):
        case = Case(self.part, space(C, learnable=True))
        weights = dict(case.module.named_parameters())
        if any(isinstance(weight, geoopt.ManifoldParameter) for weight in weights.values()):
            # Learned points follow c, which changing c alone does not imitate.
            weights = {name: weight for name, weight in weights.items() if not name.endswith("log_c")}

        inputs = [*case.tangents, *weights.values()]
        found = torch.autograd.grad(scalar(case.result()), inputs)
        for tensor, gradient in zip(inputs, found, strict=True):
            direction = 1e-6 * torch.randn_like(tensor.data)
            tensor.data += direction
            ahead = scalar(case.result())
            tensor.data -= 2 * direction
            behind = scalar(case.result())
            tensor.data += direction
            assert_close((gradient.to_dense() * direction).sum(), (ahead - behind) / 2, rtol=1e-5, atol=1e-13)

    def test_c_near_zero_gives_the_euclidean_twin(self, space):
        flat, nearly_flat, curved = (Case(self.part, m) for m in (rh.Euclidean(), space(1e-12), space(4.0)))
        assert_close(nearly_flat.result(), flat.result(), rtol=1e-8, atol=1e-9)
        assert not torch.allclose(curved.result(), flat.result(), rtol=1e-3)

    def test_the_optimiser_trains_every_weight_and_one_shared_c(self, space):
        case = Case(self.part, space(C, learnable=True))
        before = {name: weight.detach().clone() for name, weight in case.module.named_parameters()}
        case.train(steps=1)
        assert [name for name, weight in case.module.named_parameters() if torch.equal(weight, before[name])] == []
        assert {part for part in case.module.modules() if isinstance(part, geoopt.Manifold)} == {case.space}

    @pytest.mark.parametrize("assign", [False, True])
    def test_a_state_dict_restores_it(self, space, assign):
        case = Case(self.part, space(C, learnable=True), torch.float32)
        case.train(steps=1)
        file = io.BytesIO()
        torch.save(case.module.state_dict(), file)
        with torch.device("meta" if assign else "cpu"):
            twin = self.part.build(space(2.0, learnable=True))
        twin.load_state_dict(torch.load(io.BytesIO(file.getvalue())), assign=assign)
        assert torch.equal(twin.eval()(*case.arguments()), case.module.eval()(*case.arguments()))
        assert [type(weight) for weight in twin.parameters()] == [type(weight) for weight in case.module.parameters()]

    def test_torch_funcs_grad_is_that_of_autograd(self, space):
        case = Case(self.part, space(C, learnable=True))
        arguments = [x.detach() if torch.is_tensor(x) else x for x in case.arguments()]
        points = [x.requires_grad_() for x in arguments[: len(case.tangents)]]
        weights = dict(case.module.named_parameters())

        def loss(points, weights):
            return scalar(functional_call(case.module, weights, (*points, *case.others)))

        by_points, by_weights = torch.func.grad(loss, argnums=(0, 1))(points, weights)
        expected = torch.autograd.grad(loss(points, {}), [*points, *weights.values()])
        assert_close([*by_points, *by_weights.values()], [gradient.to_dense() for gradient in expected])

    @pytest.mark.filterwarnings("ignore:There is a performance drop")  # torch loops over its fused attention
    def test_vmap_gives_what_a_loop_gives(self, space):
        case = Case(self.part, space(C))
        stacks = [torch.stack([x, x.flip(0)]).detach() for x in case.tangents or case.others]

        def call(*inputs):
            return case.module(*(case.arguments(inputs) if case.tangents else inputs))

        looped = torch.stack([call(*inputs) for inputs in zip(*stacks, strict=True)])
        assert_close(torch.func.vmap(call)(*stacks), looped)

    def test_bf16_autocast_gives_float32_results_and_gradients(self, space):
        case = Case(self.part, space(C), torch.float32)
        expected = case.result()
        with torch.autocast("cpu", torch.bfloat16):
            result = case.module(*case.arguments())
        assert result.dtype == torch.float32
        if self.part.gives_points:
            assert case.space.check_point_on_manifold(result)
        assert_close(case.comparable(result), expected, rtol=0.05, atol=0.05)
        for found, exact in zip(case.gradients(case.comparable(result)), case.gradients(expected), strict=True):
            assert (found - exact).norm() <= 0.1 * exact.norm() + 1e-5

    def test_what_is_no_point_of_its_manifold_gets_a_clear_error(self, space):
        case = Case(self.part, space(C), torch.float32)
        for position in range(len(case.tangents)):
            x = case.arguments()[position].detach()
            faults = [
                (x + 2, "hyperboloid|ball"),
                (x * torch.nan, "finite"),
                (x.numpy(), "tensor"),
                (x.long(), "float"),
            ]
            faults.append((x.flatten()[0], "shape"))
            if self.part.fixes_dim or len(case.tangents) > 1:
                faults.append((torch.nn.functional.pad(x, (0, 1)), "shape"))
            for fault, message in faults:
                arguments = case.arguments()
                arguments[position] = fault
                with pytest.raises(rh.InputError, match=message):
                    case.module(*arguments)

    @pytest.mark.cuda
    def test_a_gpu_trains_it_as_the_cpu_does(self, space, dtype):
        on_cpu, on_gpu = (Case(self.part, space(C, learnable=True), dtype) for _ in range(2))
        on_gpu.move_to("cuda")
        for case in (on_cpu, on_gpu):
            case.train(steps=2)
        found = on_gpu.result()
        assert found.is_cuda
        assert_close(found.cpu(), on_cpu.result(), **TOLERANCE[dtype])

    @pytest.mark.cuda
    @pytest.mark.parametrize("half", [torch.float16, torch.bfloat16], ids=str)
    def test_autocast_on_a_gpu_gives_float32_results(self, space, half):
        case = Case(self.part, space(C), torch.float32)
        case.move_to("cuda")
        expected = case.result()
        with torch.autocast("cuda", half):
            result = case.module(*case.arguments())
        assert_close(case.comparable(result), expected, rtol=0.05, atol=0.05)
        assert all(gradient.isfinite().all() for gradient in case.gradients(result))

    @pytest.mark.slow
    def test_it_compiles_to_the_same_values_and_gradients(self):
        """Tracing takes seconds, and all the parts share what differs between the models. So each takes one model."""
        space = [rh.PoincareBall, rh.Lorentz][len(type(self).__name__) % 2]
        torch.compiler.reset()
        plain, compiled = (Case(self.part, space(C, learnable=True), torch.float32) for _ in range(2))
        compiled.module.compile(fullgraph=self.part.is_one_graph, backend="aot_eager")
        found, expected = compiled.result(), plain.result()
        assert_close(found, expected)
        assert_close(compiled.gradients(found), plain.gradients(expected), **TOLERANCE[torch.float32])
        assert_close(compiled.module.state_dict(), plain.module.state_dict())
