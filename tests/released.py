"""Models of every kind that a user can pickle, and what each computes.

``python -m tests.released FILE`` saves them as this release builds them, with their results.
"""

import sys

import numpy as np
import torch
from torch_geometric.data import Data

import riemhbp as rh

LINKS = [("cat", "mammal"), ("dog", "mammal"), ("mammal", "animal"), ("ant", "animal")]
FEATURES = torch.linspace(-1, 2, 36, dtype=torch.float64).reshape(12, 3).mul(7).sin()
NODES = torch.arange(12)
LABELS = NODES % 3
RING = Data(
    x=FEATURES,
    edge_index=torch.stack([NODES, NODES.roll(1)]),
    y=LABELS,
    train_mask=NODES < 6,
    val_mask=(NODES >= 6) & (NODES < 9),
    test_mask=NODES >= 9,
)

PROXY_OPTIONS = {
    "linear": {"head": "linear", "manifold": "euclidean"},
    "bilinear": {"head": "bilinear", "manifold": "poincare", "c": 2.0},
    "kr": {"head": "kr", "learn_curvature": True, "hierarchy": rh.Hierarchy(LINKS)},
    "maclaurin": {"head": "maclaurin", "distance": "squared_lorentzian"},
}
NODE_HEADS = {"gcnii": "linear", "gcn": "softmax", "gat": "linear", "sage": "maclaurin", "transformer": "softmax"}


def proxy_classifier(name):
    return rh.nn.ProxyClassifier(3, 3, dim=4, **PROXY_OPTIONS[name]).double()


def recipe(backbone):
    return rh.graph.Recipe(backbone=backbone, features="raw", layers=2, hidden=8, epochs=2)


def node_classifier(backbone):
    return rh.graph.classify(RING, recipe=recipe(backbone), head=NODE_HEADS[backbone]).model


def estimator():
    names = np.array(["cat", "dog", "ant"])[LABELS.numpy()]
    unfitted = rh.HyperbolicClassifier(dim=2, max_iter=2, hierarchy=rh.Hierarchy(LINKS), random_state=0)
    return unfitted.fit(FEATURES.numpy(), names)


def build():
    torch.manual_seed(0)
    models = {"estimator": estimator(), "embedding": rh.embed(rh.Hierarchy(LINKS), dim=2)}
    for name in PROXY_OPTIONS:
        model = proxy_classifier(name)
        optimizer = rh.nn.make_optimizer(model)
        model.loss(FEATURES, LABELS).backward()
        optimizer.step()
        optimizer.zero_grad()
        models[name] = model.eval()
        models[f"{name} optimizer"] = optimizer
    for backbone in NODE_HEADS:
        models[backbone] = node_classifier(backbone)
    return models


@torch.no_grad()
def results(models):
    fitted = models["estimator"]
    rows = FEATURES.numpy()
    found = {name: models[name](FEATURES) for name in PROXY_OPTIONS}
    found |= {backbone: models[backbone](RING) for backbone in NODE_HEADS}
    found["estimator"] = torch.tensor(fitted.taxonomy_.node_probabilities(fitted.predict_proba(rows)))
    found["embedding"] = torch.tensor([distance for _, distance in models["embedding"].nearest("cat")])
    found["node proxies"] = models["kr"].node_proxies().points
    return found


if __name__ == "__main__":
    built = build()
    states = {name: model.state_dict() for name, model in built.items() if hasattr(model, "state_dict")}
    torch.save({"models": built, "states": states, "results": results(built)}, sys.argv[1])
