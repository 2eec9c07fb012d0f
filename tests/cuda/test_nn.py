"""The classifier on a GPU, against the CPU. The layers and losses have such tests in their contract."""

import copy

import pytest
import torch
from torch.testing import assert_close

import riemhbp as rh
from riemhbp.nn import _fused_adam

pytestmark = pytest.mark.cuda


def assert_trains_as_on_the_cpu(start, **loss_options):
    x = torch.randn(100, 6, dtype=torch.float64)
    y = torch.randint(start.num_classes, (100,))

    def trained(device):
        classifier = copy.deepcopy(start).to(device, torch.float64)
        optimizer = rh.nn.make_optimizer(classifier)
        for _ in range(5):
            torch.manual_seed(0)
            optimizer.zero_grad()
            classifier.loss(x[:60].to(device), y[:60].to(device), **loss_options).backward()
            optimizer.step()
        return [result.cpu() for result in classifier.eval().topk(x.to(device), 3)]

    assert_close(trained("cuda"), trained("cpu"))


@pytest.mark.parametrize("classes", [5, 3000])
@pytest.mark.parametrize("head", ["linear", "bilinear", "kr", "maclaurin"])
def test_each_head(head, classes, model):
    dim = None if head == "bilinear" else 16
    assert_trains_as_on_the_cpu(
        rh.nn.ProxyClassifier(6, classes, head=head, dim=dim, manifold=model, learn_curvature=True)
    )


def test_many_classes_with_the_fused_step(model):
    start = rh.nn.ProxyClassifier(6, 70_000, dim=8, manifold=model)
    assert start.proxies.weight.numel() >= _fused_adam._FEWEST_NUMBERS
    assert_trains_as_on_the_cpu(start, label_smoothing=0.1)


def test_a_taxonomy(model):
    tree = rh.Hierarchy([(leaf, f"group {leaf // 3}") for leaf in range(6)] + [("group 0", "all"), ("group 1", "all")])
    start = rh.nn.ProxyClassifier(6, 6, dim=8, manifold=model, hierarchy=tree, classes=range(6))
    assert_trains_as_on_the_cpu(start)
    assert_close(copy.deepcopy(start).cuda().node_proxies().points, start.node_proxies().points)


@pytest.mark.parametrize("classes", [5, 20_000])
@pytest.mark.parametrize("half", [torch.float16, torch.bfloat16], ids=str)
def test_mixed_precision_with_a_gradient_scaler_learns(half, classes, model):
    network = torch.nn.ModuleList([torch.nn.Linear(6, 16), rh.nn.ProxyClassifier(16, classes, manifold=model)]).cuda()
    backbone, classifier = network
    optimizer = rh.nn.make_optimizer(network, proxy_lr=0.05)
    scaler = torch.amp.GradScaler()
    y = torch.arange(300).cuda() % 5
    x = torch.eye(6).cuda()[y] + 0.1 * torch.randn(300, 6).cuda()
    for _ in range(60):
        optimizer.zero_grad()
        with torch.autocast("cuda", half):
            loss = classifier.loss(backbone(x), y)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
    predicted = classifier.eval()(backbone(x)).argmax(1)
    assert (predicted == y).float().mean() > 0.95


def test_a_compiled_head(model):
    head = rh.nn.KRHead(6, manifold=model).cuda().eval()
    x = torch.randn(20, 6).cuda()
    assert_close(torch.compile(head, fullgraph=True)(x), head(x))
