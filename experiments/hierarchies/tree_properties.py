"""How often parents lie inside their children, and nearer to their children's centroid than any unrelated node does."""

from typing import Any

import numpy as np

import riemhbp as rh
from experiments.hierarchies.relatives import unrelated
from experiments.shared.study import Study

# The random trees' sizes and dimensions are drawn from these ranges, both ends included.
NODES = (30, 200)
DIMENSIONS = (5, 16)


def shares(embedding: rh.Embedding) -> dict[str, float]:
    """The first share is of edges, the second of inner nodes. Unrelated means neither ancestor nor descendant."""
    manifold = embedding.manifold
    points = embedding.points
    children, parents = embedding.edges.T
    closure = embedding.hierarchy().closure()

    centroid_nearer = []
    for node in np.unique(parents):
        centroid = manifold.centroid(points[children[parents == node]])
        distances = manifold.pairwise(centroid[None], points)[0].numpy()
        to_unrelated = distances[unrelated(closure, node, len(points))]
        centroid_nearer.append(np.all(distances[node] < to_unrelated))

    radii = manifold.dist0(points).numpy()
    return {"parent_inside": np.mean(radii[parents] < radii[children]), "centroid_nearer": np.mean(centroid_nearer)}


def on_random_trees(trees: int) -> dict[str, Any]:
    """The mean and the least of each share, over trees in which each node hangs from a random earlier one."""
    generator = np.random.default_rng(0)
    runs = []
    for seed in range(trees):
        children = np.arange(1, generator.integers(*NODES, endpoint=True))
        parents = generator.integers(children)
        dim = int(generator.integers(*DIMENSIONS, endpoint=True))
        tree = rh.Hierarchy(zip(children, parents, strict=True))
        runs.append(shares(rh.embed(tree, dim=dim, seed=seed)))

    summary = {}
    for name in runs[0]:
        values = [run[name] for run in runs]
        summary[name] = {"mean": np.mean(values), "least": min(values)}
    return summary


def on_named_hierarchy(source: str) -> dict[str, float]:
    return shares(rh.embed(rh.datasets.load_hierarchy(source)))


def main() -> None:
    study = Study("tree_properties", __doc__)
    study.run("random trees", on_random_trees, trees=2 if study.quick else 500)
    sources = ["wordnet-mammals"] if study.quick else ["wordnet-mammals", "wordnet-verbs"]
    for source in sources:
        study.run(source, on_named_hierarchy, source=source)


if __name__ == "__main__":
    main()
