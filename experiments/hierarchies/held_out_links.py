"""Generalisation: hide one parent of half of the nodes that have two, embed the rest, and rank the hidden parent.

Candidates are all nodes but the query, its remaining ancestors and its descendants. The baseline ranks them by the
number of links between, in either direction. A tie counts as the middle of its ranks.
"""

import math
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import shortest_path

import riemhbp as rh
from experiments.hierarchies.relatives import unrelated
from experiments.shared.study import Study


def hide(tree: rh.Hierarchy, seed: int) -> tuple[rh.Hierarchy, list[tuple[str, str]]]:
    """The hierarchy that is left, and the hidden links. A link whose parent is left with no other is not scored."""
    generator = np.random.default_rng(seed)
    children = tree.edges[:, 0]
    with_two_parents = np.flatnonzero(np.bincount(children) == 2)
    chosen = generator.permutation(with_two_parents)[: math.ceil(len(with_two_parents) / 2)]

    # The edges are sorted by child, so a chosen node's second link follows its first.
    first_links = np.searchsorted(children, chosen)
    hidden = np.zeros(len(children), bool)
    hidden[first_links + generator.integers(2, size=len(chosen))] = True

    links = np.array(tree.names, object)[tree.edges]
    rest = rh.Hierarchy(links[~hidden])
    kept = set(rest.names)
    return rest, [(child, parent) for child, parent in links[hidden] if child in kept and parent in kept]


def adjacency(tree: rh.Hierarchy) -> csr_array:
    children, parents = tree.edges.T.astype(np.int32)
    ones = np.ones(len(children))
    return coo_array((ones, (children, parents)), shape=(len(tree), len(tree))).tocsr()


def rank(distances: np.ndarray, target: int, candidates: np.ndarray) -> float:
    """The target's rank among the candidates, of which it is one: nearer + (tied + 1) / 2."""
    nearer = (distances[candidates] < distances[target]).sum()
    tied = (distances[candidates] == distances[target]).sum()
    return nearer + (tied + 1) / 2


def summarize(ranks: np.ndarray) -> dict[str, float]:
    return {"median_rank": np.median(ranks), "mrr": np.mean(1 / ranks), "top_10": np.mean(ranks <= 10)}


def rank_hidden(source: str, seed: int) -> dict[str, Any]:
    rest, hidden = hide(rh.datasets.load_hierarchy(source), seed)
    embedding = rh.embed(rest, seed=seed)
    closure = rest.closure()
    graph = adjacency(rest)
    node_of = {name: node for node, name in enumerate(rest.names)}

    ranks_by_points = []
    ranks_by_path = []
    for child_name, parent_name in hidden:
        child = node_of[child_name]
        parent = node_of[parent_name]
        candidates = unrelated(closure, child, len(rest))
        if not candidates[parent]:  # the remaining parent implies the link
            continue
        distances = embedding.manifold.pairwise(embedding.points[child, None], embedding.points)[0].numpy()
        ranks_by_points.append(rank(distances, parent, candidates))
        path_lengths = shortest_path(graph, directed=False, indices=child)
        ranks_by_path.append(rank(path_lengths, parent, candidates))

    return {
        "links": len(ranks_by_points),
        "nodes": len(rest),
        "embedding": summarize(np.array(ranks_by_points)),
        "path length": summarize(np.array(ranks_by_path)),
    }


def main() -> None:
    study = Study("held_out_links", __doc__)
    source = "wordnet-verbs" if study.quick else "wordnet-nouns"
    study.run(source, rank_hidden, source=source, seed=0)


if __name__ == "__main__":
    main()
