import copy

import pytest
import torch

import riemhbp as rh

HEADS = [rh.nn.LinearHead, rh.nn.BilinearHead, rh.nn.KRHead, rh.nn.MaclaurinHead]


@pytest.fixture(autouse=True)
def _fresh():
    torch.compiler.reset()


def test_the_default_head_is_traced_as_one_graph_that_still_refuses_bad_input():
    """The quick form of the two tests below. Most of the graph is the same for all heads."""
    head, x = rh.nn.KRHead(6, 9, c=2.0), torch.randn(20, 6)
    compiled = torch.compile(head, fullgraph=True, backend="eager")
    torch.testing.assert_close(compiled(x), head(x))
    with pytest.raises(RuntimeError, match="not finite"):
        compiled(x * torch.nan)


@pytest.mark.slow
@pytest.mark.parametrize("kind", HEADS)
def test_a_head_compiles_to_one_graph_with_the_same_values(kind, model):
    heads, x = [], torch.randn(20, 6, requires_grad=True)
    for _ in range(2):
        torch.manual_seed(0)
        heads.append(kind(6, 9, manifold=model, c=2.0))
    heads[1].compile(fullgraph=True, backend="aot_eager")
    for training in (True, False):
        plain, compiled = (head.train(training)(x) for head in heads)
        torch.testing.assert_close(compiled, plain)
        torch.testing.assert_close(*(torch.autograd.grad(points.sum(), x) for points in (compiled, plain)))


@pytest.mark.slow
def test_a_compiled_head_shares_each_steps_scale_without_compiling_again():
    plain, x = rh.nn.LinearHead(6, 4, manifold="euclidean"), torch.randn(20, 6)
    twin = copy.deepcopy(plain)
    twin.compile(fullgraph=True, backend="aot_eager")  # past 8 compilations, fullgraph makes it an error
    for head in (plain, twin):
        optimizer = torch.optim.SGD(head.parameters(), lr=0.01)
        for step in range(1, 11):
            optimizer.zero_grad()
            (head(step * x) - head(5 * step * x)).square().mean().backward()
            optimizer.step()
    torch.testing.assert_close(twin.state_dict(), plain.state_dict())


@pytest.mark.slow
def test_a_compiled_head_still_refuses_bad_input(model):
    head = torch.compile(rh.nn.LinearHead(2, manifold=model), fullgraph=True, backend="aot_eager")
    with pytest.raises(RuntimeError, match="not finite"):
        head(torch.tensor([[1, torch.nan]]))
