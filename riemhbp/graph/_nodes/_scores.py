"""A node classifier's scores."""

import torch
from sklearn.metrics import normalized_mutual_info_score
from torch import Tensor

from riemhbp.analysis import kmeans
from riemhbp.graph._nodes._model import NodeClassifier
from riemhbp.graph._nodes._objective import FullBatch, MiniBatches

_CLUSTERED = 5000  # test nodes, at most


def accuracy_of(model: NodeClassifier, objective: FullBatch | MiniBatches, nodes: Tensor, labels: Tensor) -> float:
    return (model._classes(objective.features(nodes)) == labels[nodes]).double().mean().item()


def scores_of(model: NodeClassifier, features: Tensor, labels: Tensor, seed: int) -> dict[str, float]:
    space, predicted, some = model.manifold, model._classes(features), torch.arange(len(labels))
    if len(labels) > _CLUSTERED:
        some = torch.randperm(len(labels), generator=torch.Generator().manual_seed(seed))[:_CLUSTERED]
    tangents = space.to_tangent(model.classifier.head(features[some].to(model._weight.device))).double()
    if tangents.shape[1] > len(tangents):  # wide bilinear points: a rotation leaves one coordinate for each point
        values, vectors = torch.linalg.eigh(tangents @ tangents.T)
        tangents = vectors * values.clamp_min(0).sqrt()
    clusters = kmeans(space.from_tangent(tangents), len(labels[some].unique()), manifold=space, seed=seed).labels
    scores = {
        "accuracy": (predicted == labels).double().mean().item(),
        "nmi": float(normalized_mutual_info_score(labels[some], clusters.cpu())),
        "nmi_predicted": float(normalized_mutual_info_score(labels, predicted)),
        "radius": (space.c.sqrt() * tangents.norm(dim=1).mean()).item(),
        "c": space.c.item(),
    }
    if taxonomy := getattr(model.classifier, "taxonomy", None):
        scores["tree_distance"] = float(taxonomy._between(predicted.numpy(), labels.numpy()).mean())
    return scores
