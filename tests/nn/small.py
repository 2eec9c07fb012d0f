"""A small classifier with each head, and what to compare two of them by."""

import pytest
import torch

import riemhbp as rh

HEADS = ["linear", "bilinear", "kr", "maclaurin"]
every_head = pytest.mark.parametrize("head", HEADS)
PETS = rh.Hierarchy([("cat", "mammal"), ("dog", "mammal"), ("mammal", "animal"), ("ant", "animal"), ("eel", "animal")])


def classifier(head="kr", *, seed=0, dtype=torch.float64, classes=4, **options):
    torch.manual_seed(seed)
    dim = 65 if head == "kr" else 16  # so that the KR head, like the bilinear one, never builds its points
    return rh.nn.ProxyClassifier(6, classes, head=head, **{"dim": dim} | options).to(dtype)


def batch(rows=100, *, seed=1, dtype=torch.float64, classes=4):
    """With more than 64 rows, the KR penalty takes a sample."""
    generator = torch.Generator().manual_seed(seed)
    features = 3 * torch.randn(rows, 6, generator=generator, dtype=dtype)
    return features, torch.randint(classes, (rows,), generator=generator)


def trained(head="kr", **options):
    """After one step, in training mode."""
    net = classifier(head, **options)
    optimizer = rh.nn.make_optimizer(net)
    net.loss(*batch(seed=9, dtype=net.head.scale.dtype)).backward()
    optimizer.step()
    optimizer.zero_grad()
    return net


def gradients(loss, net, *inputs):
    return torch.autograd.grad(loss, [*inputs, *net.parameters()])
