"""Hold out leaves, embed the rest of the hierarchy, and add them."""

import time
from typing import Any

import numpy as np

import riemhbp as rh
from experiments.shared.measure import timed_embedding
from experiments.shared.study import Study


def add_leaves(source: str, leaves: int) -> dict[str, Any]:
    tree = rh.datasets.load_hierarchy(source)
    (children, parents), links = tree.edges.T, np.array(tree.names, object)[tree.edges]
    held = np.isin(children, chosen := np.random.default_rng(0).choice(np.setdiff1d(children, parents), leaves, False))
    old, training = timed_embedding(rh.Hierarchy(links[~held]))
    rh.add(old, links[held][:1])  # compiles the kernel
    start = time.perf_counter()
    new = rh.add(old, links[held])
    adding, inner = time.perf_counter() - start, np.array(tree.names, object)[np.unique(parents)]
    points, pairs = new.points[[new._positions[name] for name in inner]], set(map(tuple, links[held]))
    nearest = {name: inner[new.manifold.dist(new[name], points).argmin()] for name in (tree.names[i] for i in chosen)}
    scores = {"map_before": rh.evaluate(old).map, "map_after": rh.evaluate(new).map}
    return {
        "training_seconds": training,
        "adding_seconds": adding,
        "parent_nearest": len(pairs & nearest.items()),
        **scores,
    }


def main() -> None:
    study = Study("adding", __doc__)
    source = "wordnet-mammals" if study.quick else "wordnet-nouns"
    study.run(source, add_leaves, source=source, leaves=100)


if __name__ == "__main__":
    main()
