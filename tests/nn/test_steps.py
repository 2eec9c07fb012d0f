"""What the calls of one training step share, and what follows from that."""

import copy
import io
import pickle
import warnings

import pytest
import torch
from torch.nn.functional import cross_entropy
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import riemhbp as rh
from riemhbp.nn import _classifier
from riemhbp.nn._internal import separate_batches
from tests.nn.small import batch, classifier, every_head, trained


def scale_of(x):
    return x.square().sum(-1).mean().sqrt()


def at_scale(net, scale):
    """The same classifier in eval mode, with this scale."""
    twin = copy.deepcopy(net).eval()
    twin.head.scale.fill_(scale)
    return twin


def end_step():
    torch.optim.SGD([torch.zeros(1, requires_grad=True)]).step()


@every_head
def test_with_one_call_a_step_each_batch_has_its_own_scale(head):
    net, (x, _) = classifier(head), batch()
    for factor in (1, 5, 0.3):
        assert_close(net(factor * x), at_scale(net, scale_of(factor * x))(factor * x))
        end_step()
    assert_close(net.head.scale, 2.1 * scale_of(x))


def test_weights_that_are_changed_by_hand_end_a_step_too():
    net, (x, _) = classifier(), batch()
    net(x)
    net.head.u.data.mul_(0.99)
    assert_close(net(5 * x), at_scale(net, scale_of(5 * x))(5 * x))


@every_head
def test_rows_of_zeros_are_padding(head):
    net, (x, _) = classifier(head), batch()
    twin = copy.deepcopy(net)
    padded = torch.stack([torch.zeros_like(x), x], 1)
    twin(padded[:, 0])
    assert_close(twin(padded)[:, 1], net(x))
    if head == "kr":
        assert_close(twin.head.penalty(padded), net.head.penalty(x))
    assert_close(twin.state_dict(), net.state_dict())


@pytest.mark.parametrize("kernel", ["polynomial", "exponential"])
def test_rows_of_zeros_are_no_part_of_a_small_batchs_penalty(kernel):
    head, (x, _) = classifier(kernel=kernel).head.eval(), batch(9)
    assert_close(head.penalty(torch.cat([x / 9, 0 * x])), head.penalty(x / 9))


@every_head
def test_two_views_share_one_scale_in_any_order_and_eval_mode_has_it(head):
    net, (x, _) = classifier(head), batch()
    views = [x, 10 * x]
    net(views[0]), net(views[1])
    assert_close(net(views[1]), copy.deepcopy(net).eval()(views[1]))
    both = at_scale(net, scale_of(torch.cat(views)))
    for _ in range(3):
        end_step()
        views.reverse()
        for view in views:
            logits = net(view)
            logits.sum().backward()  # as in gradient accumulation
            assert_close(logits, both(view))
    assert_close(net.head.scale, (scale_of(x) + 3 * both.head.scale) / 4)


@pytest.mark.parametrize("kind", [rh.nn.LinearHead, pytest.param(rh.nn.KRHead, marks=pytest.mark.slow)])
def test_two_towers_at_different_scales_match_in_eval_mode_as_in_training(kind):
    items = torch.randn(64, 8)
    head, towers = kind(8, 16), torch.nn.ModuleList(torch.nn.Linear(8, 8) for _ in range(2))
    optimizer = rh.nn.make_optimizer([head, towers], lr=0.03, head_lr=0.01)

    def logits():
        return -head.manifold.pairwise(head(towers[0](items)), head(4 * towers[1](items))) / 0.1

    def recall():
        return (logits().argmax(1) == torch.arange(64)).float().mean()

    for _ in range(100):
        optimizer.zero_grad()
        cross_entropy(logits(), torch.arange(64)).backward()
        optimizer.step()
    assert recall() > 0.95
    head.eval()
    assert recall() > 0.95


def test_a_scale_that_keeps_jumping_between_steps_gets_one_warning():
    head, (x, _) = classifier("linear").head, batch(5)
    with warnings.catch_warnings(record=True, action="always") as caught:
        for step in range(30):
            head(x * (1 + 9 * (step % 2)))
            end_step()
    assert ["keeps jumping" in str(warning.message) for warning in caught] == [True]


def test_steps_of_two_calls_resume_exactly():
    def train(net, steps):
        for _ in range(steps):
            (net.loss(x, labels) + net.loss(7 * x, labels)).backward()
            torch.optim.SGD(net.head.parameters(), lr=0.01).step()
            net.zero_grad()
        return net

    x, labels = batch()
    first, resumed = train(classifier(), 2), classifier(seed=5)
    torch.save(first.state_dict(), file := io.BytesIO())
    resumed.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    unpickled = pickle.loads(pickle.dumps(first))
    expected = train(first, 2).state_dict()
    for net in (resumed, unpickled):
        assert_close(train(net, 2).state_dict(), expected, atol=0, rtol=0)


def test_separate_batches_have_their_own_scales_and_count_zeros():
    net, (x, _) = classifier(), batch()
    x[::2] = 0
    with separate_batches(net):
        assert_close(net(x), net(5 * x))
    assert_close(net.head.scale, 3 * scale_of(x))


@every_head
@pytest.mark.parametrize("reentrant", [False, True])
@pytest.mark.parametrize(
    ("factors", "tiles"), [([1], False), ([1, 6], False), pytest.param([1, 6], True, marks=pytest.mark.slow)]
)
def test_checkpointing_changes_no_gradient_and_no_buffer(head, reentrant, factors, tiles, monkeypatch):
    if tiles:
        monkeypatch.setattr(_classifier, "_MANY_CLASSES", 2)

    def run(call):
        net, (x, labels) = classifier(head), batch(200)
        x.requires_grad_()
        for _ in range(2):
            sum(call(net.loss, factor * x, labels) for factor in factors).backward()
            end_step()
        return x.grad, [weight.grad for weight in net.parameters()], net.state_dict()

    checkpointed = run(lambda loss, *arguments: checkpoint(loss, *arguments, use_reentrant=reentrant))
    assert_close(checkpointed, run(lambda loss, *arguments: loss(*arguments)), atol=1e-12, rtol=1e-12)


def test_another_optimisers_step_before_the_backward_pass_does_not_upset_checkpointing():
    net, twin, (x, labels) = trained(), trained(), batch()
    net.loss(x, labels).backward()
    loss = checkpoint(twin.loss, x, labels, use_reentrant=False)
    end_step()
    loss.backward()
    assert_close(twin.head.u.grad, net.head.u.grad)
    assert_close(twin.state_dict(), net.state_dict())
