"""``make_optimizer``'s parameter groups and options."""

import copy

import pytest
import torch

import riemhbp as rh
from tests.nn.small import batch, classifier


def test_a_backbone_takes_the_steps_of_torchs_adam():
    ours = torch.nn.Linear(6, 2).double()
    theirs, (x, _) = copy.deepcopy(ours), batch()
    options = {"lr": 0.1, "betas": (0.5, 0.8), "weight_decay": 30.0}
    for layer, make in [(ours, rh.nn.make_optimizer), (theirs, torch.optim.Adam)]:
        groups = [{"params": layer.weight}, {"params": [layer.bias], "lr": 0.3, "betas": (0.1, 0.2), "weight_decay": 0}]
        optimizer = make(groups, **options)
        for _ in range(4):
            optimizer.zero_grad()
            layer(x).square().mean().backward()
            optimizer.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def summary(optimizer):
    return [
        (group["name"], len(group["params"]), group["lr"], group["weight_decay"]) for group in optimizer.param_groups
    ]


def test_a_group_is_split_by_kind_and_its_geometry_never_decays():
    backbone, net = torch.nn.Linear(3, 6), classifier(learn_curvature=True)
    optimizer = rh.nn.make_optimizer([{"params": backbone, "lr": 1e-5, "name": "bert"}, net], weight_decay=0.1)
    assert summary(optimizer) == [
        ("bert", 2, 1e-5, 0.1),
        ("head", 3, 0.002, 0),
        ("proxies", 1, 0.01, 0),
        ("curvature", 1, 0.01, 0),
    ]
    optimizer = rh.nn.make_optimizer([{"params": net.parameters(), "lr": 0.5, "weight_decay": 0.1}])
    assert summary(optimizer) == [("backbone", 3, 0.5, 0.1), ("proxies", 1, 0.5, 0), ("curvature", 1, 0.5, 0)]
    optimizer = rh.nn.make_optimizer([{"params": net.head, "lr": 0.5}, net.proxies])
    assert summary(optimizer) == [("head", 3, 0.5, 0), ("proxies", 1, 0.01, 0), ("curvature", 1, 0.5, 0)]


@pytest.mark.parametrize(
    ("groups", "options", "message"),
    [
        (lambda net: net, {"betas": (0.9, 1)}, "betas must be two numbers"),
        (lambda net: [{"params": net, "lr": -1}], {}, "group's lr"),
        (lambda net: [{"params": net, "maximize": True}], {}, "maximize cannot be used"),
        (lambda net: [{"lr": 1}], {}, 'needs "params"'),
        (lambda net: [{"params": net, "name": "curvature"}], {}, "Choose another"),
        (lambda net: [{"params": net.head}, net], {}, "more than one group"),
        (lambda net: [{"params": net.proxies, "weight_decay": 1}], {}, "never decay"),
        (lambda net: net.parameters(), {"head_lr": 1}, "head_lr cannot be used"),
        (lambda net: set(net.parameters()), {}, "order of a set"),
        (lambda net: ["head"], {}, "got str"),
        (lambda net: [], {}, "no parameters"),
    ],
)
def test_errors_name_the_cause(groups, options, message):
    with pytest.raises(rh.InputError, match=message):
        rh.nn.make_optimizer(groups(classifier()), **options)
