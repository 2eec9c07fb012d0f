"""A classifier as plain data: the settings that rebuild it, and its weights."""

import inspect
from typing import Any

import numpy as np
import torch
from torch import nn

from riemhbp.hierarchy import Hierarchy, Taxonomy
from riemhbp.manifolds._internal import check_finite
from riemhbp.nn._classifier import HEADS, ProxyClassifier, make_head


def describe(classifier: ProxyClassifier) -> dict[str, Any]:
    head, proxies, space = classifier.head, classifier.proxies, classifier.manifold
    name = next(name for name, kind in HEADS.items() if type(head) is kind)
    options = {key: getattr(head, key) for key in inspect.signature(HEADS[name]).parameters if key != "c"}
    # The weights restore c exactly. A learned one may lie a rounding error past its bound, so it starts at 1.
    options |= {
        "manifold": space._key,
        "c": 1 if space.learnable else space.c.item(),
        "learn_curvature": space.learnable,
    }
    rest = {"num_classes": proxies.num_classes, "distance": proxies.distance, "temperature": proxies.temperature}
    settings: dict[str, Any] = {"head": {"name": name, **options}, **rest}
    if taxonomy := classifier.taxonomy:
        nodes = [taxonomy.tree.names[node] for node in taxonomy._nodes]
        settings["taxonomy"] = [taxonomy.tree._plain(), nodes, taxonomy.classes, classifier.hierarchy_weight]
    return settings


def flat(classifier: ProxyClassifier) -> dict[str, Any]:
    """The settings under names for a message, less the taxonomy itself."""
    settings = describe(classifier)
    head = settings.pop("head")
    if settings.pop("taxonomy", None):
        settings["hierarchy_weight"] = classifier.hierarchy_weight
    return {**settings, "head": head.pop("name"), **{f"the head's {name}": value for name, value in head.items()}}


def rebuild(settings: dict[str, Any]) -> ProxyClassifier:
    """With placeholders for its weights, so the taxonomy is not embedded again."""
    settings = settings | {"head": make_head(**settings["head"])}
    tied = settings.pop("taxonomy", None)
    classifier = ProxyClassifier(settings["head"].in_features, **settings)
    if tied:
        tree, nodes, classes, classifier.hierarchy_weight = tied
        classifier.taxonomy = Taxonomy(Hierarchy(**tree), nodes)
        classifier.taxonomy.classes = tuple(classes)
        classifier.proxies.anchors = torch.zeros(len(nodes), classifier.head.dim)
    return classifier


def weights_of(model: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.detach().cpu().numpy() for name, tensor in model.state_dict().items()}


def load_weights(model: nn.Module, arrays: dict[str, np.ndarray]) -> None:
    """Also takes over their dtypes, and leaves the model in eval mode."""
    weights = {name: torch.from_numpy(array) for name, array in arrays.items()}
    for name, tensor in weights.items():
        check_finite(name, tensor)
    model.load_state_dict(weights, assign=True)
    model.eval()
