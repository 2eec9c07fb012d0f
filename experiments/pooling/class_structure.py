"""Song et al.'s Figures 4 and 8 on Cora's test nodes: t-SNE, the classes' dendrogram, and cosines between classes."""

from dataclasses import asdict
from functools import partial
from typing import Any

import torch
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform
from sklearn.manifold import TSNE
from torch import Tensor
from torch.nn.functional import normalize, one_hot

import riemhbp as rh
from experiments.pooling.record import RESULTS_FILE
from experiments.shared.graphs import HEADS, Cell, load_graph, train
from experiments.shared.study import Study
from riemhbp.graph._internal import backbone_features

SHOWN = ("softmax", "HBP")
PERPLEXITY = 30  # scikit-learn's default


def membership(labels: Tensor) -> Tensor:
    """A row for each class, with 1 at its nodes and 0 elsewhere."""
    return one_hot(labels).T.float()


def mean_cosines(features: Tensor, labels: Tensor) -> Tensor:
    """For each pair of classes, the mean cosine between their nodes: the dot product of their mean unit vectors."""
    mean_directions = normalize(membership(labels), p=1) @ normalize(features)
    return mean_directions @ mean_directions.T


def off_diagonal_mean(matrix: Tensor) -> float:
    return matrix[~torch.eye(len(matrix), dtype=torch.bool)].mean().item()


def draw_tsne(panel: Axes, head: str, features: Tensor, labels: Tensor) -> PathCollection:
    perplexity = min(PERPLEXITY, len(labels) // 2)  # it must be below the number of nodes, even with --quick
    plane = TSNE(perplexity=perplexity, random_state=0).fit_transform(features.numpy())
    panel.set(title=f"t-SNE of the backbone's features: {head}", xticks=[], yticks=[])
    # These limits give class i the colour i of the ten.
    return panel.scatter(*plane.T, s=8, c=labels.numpy(), cmap="tab10", vmin=-0.5, vmax=9.5)


def draw_dendrogram(panel: Axes, model: rh.graph.NodeClassifier, features: Tensor, labels: Tensor) -> None:
    points = model.classifier.head(features)
    centroids = torch.stack([model.manifold.centroid(points, weights) for weights in membership(labels)])
    distances = model.manifold.pairwise(centroids, centroids).numpy()
    dendrogram(linkage(squareform(distances, checks=False), "single"), ax=panel, color_threshold=0)
    panel.set(title="single linkage of the class centroids: HBP", xlabel="class", ylabel="geodesic distance")


def structure_figure(hbp: rh.graph.NodeClassifier, features: dict[str, Tensor], labels: Tensor) -> Figure:
    figure = Figure((12, 4), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    draw_tsne(left, "softmax", features["softmax"], labels)
    dots = draw_tsne(middle, "HBP", features["HBP"], labels)
    middle.legend(*dots.legend_elements(), title="class", loc="center left", bbox_to_anchor=(1, 0.5))
    draw_dendrogram(right, hbp, features["HBP"], labels)
    return figure


def cosine_figure(cosines: dict[str, Tensor]) -> Figure:
    figure = Figure((9, 4), layout="constrained")
    for panel, head in zip(figure.subplots(1, 2), SHOWN, strict=True):
        figure.colorbar(panel.imshow(cosines[head].numpy(), vmin=0, vmax=1))
        panel.set(title=f"mean cosine of the backbone's features: {head}", xlabel="class", ylabel="class")
    return figure


def draw(study: Study, recipes: dict[str, dict[str, Any]]) -> dict[str, Any]:
    data = load_graph(study, "cora")
    labels = data.y[data.test_mask]
    models = {}
    features = {}
    for head in SHOWN:
        run = train(study, Cell("cora", HEADS[head]), recipes[head], seed=0)
        models[head] = run.model.requires_grad_(False)
        features[head] = backbone_features(models[head], data)[data.test_mask]
    cosines = {head: mean_cosines(features[head], labels) for head in SHOWN}

    files = [
        study.save_figure("class_structure", structure_figure(models["HBP"], features, labels)),
        study.save_figure("class_cosines", cosine_figure(cosines)),
    ]
    return {"figures": files, "cosine_between_classes": {head: off_diagonal_mean(cosines[head]) for head in SHOWN}}


def main() -> None:
    study = Study(RESULTS_FILE, __doc__)
    recipes = {head: asdict(Cell("cora", HEADS[head]).recipe(study.quick)) for head in SHOWN}
    study.run("figure/class structure", partial(draw, study), recipes=recipes)


if __name__ == "__main__":
    main()
