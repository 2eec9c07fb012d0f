"""Song et al.'s Figures 4 and 8 on Cora's test nodes: t-SNE, the classes' dendrogram, and cosines between classes."""

from dataclasses import asdict
from functools import partial
from typing import Any

import torch
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform
from sklearn.manifold import TSNE
from torch.nn.functional import normalize, one_hot

from experiments.shared.graphs import FILE, HEADS, Cell, graph, train
from experiments.shared.study import Study

SHOWN = ("softmax", "HBP")


def draw(study: Study, recipes: dict[str, dict[str, Any]]) -> dict[str, Any]:
    data, between = graph("cora", "public", study.data_root, study.quick), {}
    labels, figures = data.y[data.test_mask], [Figure((width, 4), layout="constrained") for width in (12, 9)]
    *maps, tree = figures[0].subplots(1, 3)
    members = one_hot(labels).T.float()
    for head, scatter, grid in zip(SHOWN, maps, figures[1].subplots(1, 2), strict=True):
        model = train(study, Cell("cora", HEADS[head]), recipes[head], 0).model.requires_grad_(False)
        features = model.backbone(model._inputs(data))[data.test_mask]
        plane = TSNE(perplexity=min(30, len(labels) // 2), random_state=0).fit_transform(features.numpy())
        dots = scatter.scatter(*plane.T, s=8, c=labels.numpy(), cmap="tab10", vmin=-0.5, vmax=9.5)
        scatter.set(title=f"t-SNE of the backbone's features: {head}", xticks=[], yticks=[])
        directions = normalize(members, p=1) @ normalize(features)
        cosines = directions @ directions.T
        between[head] = cosines[~torch.eye(len(cosines), dtype=torch.bool)].mean().item()
        figures[1].colorbar(grid.imshow(cosines.numpy(), vmin=0, vmax=1))
        grid.set(title=f"mean cosine of the backbone's features: {head}", xlabel="class", ylabel="class")
    maps[-1].legend(*dots.legend_elements(), title="class", loc="center left", bbox_to_anchor=(1, 0.5))
    points = model.classifier.head(features)
    centroids = torch.stack([model.manifold.centroid(points, weights) for weights in members])
    far = squareform(model.manifold.pairwise(centroids, centroids).numpy(), checks=False)
    dendrogram(linkage(far, "single"), ax=tree, color_threshold=0)
    tree.set(title=f"single linkage of the class centroids: {SHOWN[-1]}", xlabel="class", ylabel="geodesic distance")
    files = [study.save_figure(*pair) for pair in zip(("class_structure", "class_cosines"), figures, strict=True)]
    return {"figures": files, "cosine_between_classes": between}


def main() -> None:
    study = Study(FILE, __doc__)
    recipes = {head: asdict(Cell("cora", HEADS[head]).recipe(study.quick)) for head in SHOWN}
    study.run("figure/class structure", partial(draw, study), recipes=recipes)


if __name__ == "__main__":
    main()
