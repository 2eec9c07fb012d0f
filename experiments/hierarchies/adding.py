"""Hold out leaves, embed the rest of the hierarchy, and add them."""

import time
from typing import Any

import numpy as np

import riemhbp as rh
from experiments.shared.measure import timed_embedding
from experiments.shared.study import Study


def count_nearest_parents(embedding: rh.Embedding, inner_nodes: list[str], links: np.ndarray) -> int:
    """How many of the links lead from a child to the inner node that is nearest to it."""
    row_of = {name: row for row, name in enumerate(embedding.names)}
    inner_points = embedding.points[[row_of[name] for name in inner_nodes]]
    count = 0
    for child, parent in links:
        distances = embedding.manifold.dist(embedding[child], inner_points)
        if inner_nodes[distances.argmin()] == parent:
            count += 1
    return count


def add_leaves(source: str, leaves: int) -> dict[str, Any]:
    tree = rh.datasets.load_hierarchy(source)
    children, parents = tree.edges.T
    all_leaves = np.setdiff1d(children, parents)
    chosen = np.random.default_rng(0).choice(all_leaves, leaves, replace=False)
    held_out = np.isin(children, chosen)
    links = np.array(tree.names, object)[tree.edges]

    before, training_seconds = timed_embedding(rh.Hierarchy(links[~held_out]))
    rh.add(before, links[held_out][:1])  # so that compiling the kernel is not timed
    start = time.perf_counter()
    after = rh.add(before, links[held_out])
    adding_seconds = time.perf_counter() - start

    inner_nodes = [tree.names[node] for node in np.unique(parents)]
    return {
        "training_seconds": training_seconds,
        "adding_seconds": adding_seconds,
        "parent_nearest": count_nearest_parents(after, inner_nodes, links[held_out]),
        "map_before": rh.evaluate(before).map,
        "map_after": rh.evaluate(after).map,
    }


def main() -> None:
    study = Study("adding", __doc__)
    source = "wordnet-mammals" if study.quick else "wordnet-nouns"
    study.run(source, add_leaves, source=source, leaves=100)


if __name__ == "__main__":
    main()
