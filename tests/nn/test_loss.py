"""``loss`` against torch's ``cross_entropy``."""

import copy
import itertools

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

import riemhbp as rh
from riemhbp.nn import _classifier, _many_classes
from riemhbp.nn._internal import make_classifier, weighted_loss
from tests.nn.small import PETS, batch, classifier, every_head, gradients

REDUCTIONS = ["mean", "sum", "none"]
WEIGHT = torch.tensor([0.5, 2.0, 0.0, 1.0], dtype=torch.float64)


def in_tiles(patch):
    patch.setattr(_classifier, "_MANY_CLASSES", 2)
    patch.setattr(_many_classes, "_CPU_TILE", (5, 3))


@pytest.mark.parametrize("path", ["plain", "tiles", "softmax"])
@settings(max_examples=settings().max_examples // 3)
@given(data=st.data())
def test_the_loss_and_its_gradients_are_those_of_cross_entropy(model, dtype, path, data):
    shape = data.draw(st.sampled_from([(), (1,), (7,), (2, 3)]), label="shape")
    classes = data.draw(st.integers(2, 7), label="classes")
    options = {
        "weight": torch.rand(classes, dtype=dtype) + 0.1 if data.draw(st.booleans(), label="weighted") else None,
        "label_smoothing": data.draw(st.sampled_from([0.0, 0.2, 1.0]), label="smoothing"),
        "reduction": data.draw(st.sampled_from(REDUCTIONS), label="reduction"),
    }
    if path == "softmax":
        net = make_classifier(6, classes, "softmax").to(dtype)
    else:
        learns_c = data.draw(st.booleans(), label="learns c")
        net = classifier("linear", dtype=dtype, classes=classes, manifold=model, learn_curvature=learns_c)
    x = torch.randn(*shape, 6, dtype=dtype, requires_grad=True)
    if data.draw(st.integers(0, 3), label="kind of labels") == 3:
        labels = torch.randn(*shape, classes, dtype=dtype).softmax(-1)
        flat = labels.view(-1, classes)
    else:
        options["ignore_index"] = data.draw(st.sampled_from([-100, 0, 255]), label="ignore_index")
        labels = torch.randint(classes, shape)
        flat = labels.view(-1)
        flat[1::3] = options["ignore_index"]
        flat[0] = 1

    with pytest.MonkeyPatch.context() as patch:
        if path == "tiles":
            in_tiles(patch)
        ours = net.eval().loss(x, labels, **options)
        found = gradients(ours.square().sum(), net, x)
    theirs = cross_entropy(net(x).view(-1, classes), flat, **options)
    tolerance = 1000 * torch.finfo(dtype).eps
    assert_close(ours, theirs.view(shape) if options["reduction"] == "none" else theirs, rtol=tolerance, atol=tolerance)
    for gradient, expected in zip(found, gradients(theirs.square().sum(), net, x), strict=True):
        assert (gradient - expected).norm() <= 10 * tolerance * (1 + expected.norm())


@pytest.mark.parametrize("tiles", [False, True])
def test_ignored_rows_change_nothing(tiles, monkeypatch):
    if tiles:
        in_tiles(monkeypatch)
    net, (x, labels) = classifier(hierarchy=PETS, dim=3), batch(70)
    twin = copy.deepcopy(net)
    padded = torch.stack([x, 1e6 * x], 1)
    padded[0, 1] = torch.nan
    padded_labels = torch.stack([labels, torch.full_like(labels, -100)], 1)
    loss, padded_loss = net.loss(x, labels), twin.loss(padded, padded_labels)
    assert_close(padded_loss, loss)
    assert_close(gradients(padded_loss, twin), gradients(loss, net))
    assert_close(twin.state_dict(), net.state_dict())


@every_head
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_with_every_row_ignored_the_loss_is_zero_and_nothing_moves(head, reduction):
    net, (x, labels) = classifier(head), batch()
    before = copy.deepcopy(net.state_dict())
    loss = net.loss(x, torch.full_like(labels, -100), reduction=reduction)
    assert not loss.any()
    assert not any(gradient.any() for gradient in gradients(loss.sum(), net))
    assert_close(net.state_dict(), before)


def test_each_row_bears_its_share_of_the_penalties():
    net, (x, labels) = classifier(hierarchy=PETS, dim=3).eval(), batch()
    labels[:9] = -100
    shares = WEIGHT[labels.clamp_min(0)] * (labels >= 0)
    mean, total, rows = (net.loss(x, labels, weight=WEIGHT, reduction=reduction) for reduction in REDUCTIONS)
    penalties = mean - cross_entropy(net(x), labels, WEIGHT)
    assert penalties > 0.01
    assert_close(rows, cross_entropy(net(x), labels, WEIGHT, reduction="none") + shares * penalties)
    assert_close(total, rows.sum())


def test_weights_on_rows_are_as_repeated_rows():
    net, (x, labels) = classifier("linear", hierarchy=PETS, dim=3).eval(), batch(20)
    counts = torch.arange(20) % 3
    repeated = net.loss(x.repeat_interleave(counts, 0), labels.repeat_interleave(counts))
    assert_close(weighted_loss(net, x, labels, counts.double()), repeated)
    assert weighted_loss(net, x, labels, torch.zeros(20)) == 0


@pytest.mark.slow
def test_the_multi_label_recipe_is_within_two_points_of_a_linear_layer():
    from experiments.heads.multi_label import tuned

    linear, recipe = (tuned("planes", name, seeds=1, steps=400)["f1"] for name in ("nn.Linear", "the recipe"))
    assert recipe > linear - 0.02 > 0.9


def _share_of_a_batch(rank, file):
    torch.distributed.init_process_group("gloo", f"file://{file}", rank=rank, world_size=2)
    x, labels = batch()
    labels[:30] = -100
    for first, tiles, reduction in itertools.product([30, 45], [False, True], REDUCTIONS):  # 30 leaves one nothing
        own = slice(first) if rank == 0 else slice(first, None)
        whole, shared = (classifier(hierarchy=PETS, dim=3) for _ in range(2))
        options = {"weight": WEIGHT, "label_smoothing": 0.1, "reduction": reduction}
        with pytest.MonkeyPatch.context() as patch:
            if tiles:
                in_tiles(patch)
            expected = whole.loss(x, labels, **options)
            loss = shared.loss(x[own], labels[own], distributed=True, **options)
        assert_close(shared.state_dict(), whole.state_dict())
        if reduction == "none":
            if not tiles:  # with many classes, the pull is that of the process's own rows
                assert_close(loss, expected[own])
            continue
        for part, total in zip(
            [loss.detach(), *gradients(loss, shared)], [expected, *gradients(expected, whole)], strict=True
        ):
            part = part.contiguous()
            torch.distributed.all_reduce(part)
            assert_close(part / 2, total)
    torch.distributed.destroy_process_group()


@pytest.mark.slow
def test_the_mean_of_the_processes_is_the_whole_batchs_loss(tmp_path):
    torch.multiprocessing.spawn(_share_of_a_batch, (tmp_path / "group",), nprocs=2)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([0, 1], {"weight": torch.ones(3)}, r"one number for each class, shape \(4,\), got shape \(3,\)"),
        ([0, 1], {"weight": [1, 1, 1, 1]}, "got list"),
        ([0, 1], {"weight": -WEIGHT}, r"not negative, but the value at index \[0\] is -0.5"),
        ([0, 1], {"label_smoothing": 1.5}, "from 0 to 1"),
        ([0, 1], {"reduction": "max"}, "Unknown reduction 'max'"),
        ([0, 1], {"ignore_index": None}, "whole number"),
        ([0, -100], {"ignore_index": 3}, r"label -100 at index \[1\] is out of range"),
        ([[0.5, 0.5]] * 2, {}, r"shape \(2, 4\), got shape \(2, 2\)"),
        ([[torch.nan] * 4] * 2, {}, "Soft labels must be finite"),
        ([[0.25] * 4] * 2, {"ignore_index": 0}, "soft labels hold no class numbers"),
    ],
)
def test_errors_name_the_cause(labels, options, message):
    with pytest.raises(rh.InputError, match=message):
        classifier("linear").loss(batch(2)[0], torch.tensor(labels), **options)
