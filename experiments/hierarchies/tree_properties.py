"""How often parents lie inside their children, and nearer to their children's centroid than any unrelated node does."""

from typing import Any

import numpy as np
import torch

import riemhbp as rh
from experiments.shared.study import Study


def shares(embedding: rh.Embedding) -> dict[str, float]:
    """The first share is of edges, the second of inner nodes. Unrelated means neither ancestor nor descendant."""
    space, points, pairs = embedding.manifold, embedding.points, embedding.hierarchy().closure()
    (children, parents), radii, nearer = embedding.edges.T, space.dist0(points).numpy(), []
    for node in np.unique(parents):
        far = space.pairwise(space.centroid(points[children[parents == node]])[None], points)[0]
        own = far[node].item()
        far[pairs[(pairs[:, 0] == node) | (pairs[:, 1] == node)]] = torch.inf
        nearer.append(own < far.min().item())
    return {"parent_inside": np.mean(radii[parents] < radii[children]), "centroid_nearer": np.mean(nearer)}


def on_random_trees(trees: int) -> dict[str, Any]:
    generator, found = np.random.default_rng(0), []
    for seed in range(trees):
        child = np.arange(1, generator.integers(30, 201))
        tree = rh.Hierarchy(zip(child, generator.integers(child), strict=True))
        found.append(shares(rh.embed(tree, dim=int(generator.integers(5, 17)), seed=seed)))
    return {name: {"mean": np.mean(v := [row[name] for row in found]), "least": min(v)} for name in found[0]}


def main() -> None:
    study = Study("tree_properties", __doc__)
    study.run("random trees", on_random_trees, trees=2 if study.quick else 500)
    for name in ["wordnet-mammals"] if study.quick else ["wordnet-mammals", "wordnet-verbs"]:
        study.run(name, lambda source: shares(rh.embed(rh.datasets.load_hierarchy(source))), source=name)


if __name__ == "__main__":
    main()
