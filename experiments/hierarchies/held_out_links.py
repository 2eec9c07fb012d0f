"""Generalisation: hide one parent of half of the nodes that have two, embed the rest, and rank the hidden parent.

Candidates are all nodes but the query, its remaining ancestors and its descendants. The baseline ranks them by the
number of links between, in either direction. A tie counts as the middle of its ranks.
"""

from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path

import riemhbp as rh
from experiments.shared.study import Study


def hide(tree: rh.Hierarchy, seed: int) -> tuple[rh.Hierarchy, list[tuple[str, str]]]:
    """The hierarchy that is left, and the hidden links. A parent that would lose its only link stays."""
    generator, (children, _) = np.random.default_rng(seed), tree.edges.T
    twins = np.flatnonzero(np.bincount(children) == 2)
    rows = np.searchsorted(children, generator.permutation(twins)[: -(-len(twins) // 2)])
    hidden = np.isin(np.arange(len(children)), rows + generator.integers(2, size=len(rows)))
    links = np.array(tree.names, object)[tree.edges]
    rest = rh.Hierarchy(links[~hidden])
    kept = set(rest.names)
    return rest, [(child, parent) for child, parent in links[hidden] if {child, parent} <= kept]


def rank_hidden(source: str, seed: int) -> dict[str, Any]:
    rest, hidden = hide(rh.datasets.load_hierarchy(source), seed)
    embedding, pairs, index = rh.embed(rest, seed=seed), rest.closure(), {name: i for i, name in enumerate(rest.names)}
    graph = coo_array((np.ones(len(rest.edges)), tuple(rest.edges.T.astype(np.int32))), (len(rest),) * 2).tocsr()
    ranks: dict[str, list[float]] = {"embedding": [], "path length": []}
    for child, parent in ((index[child], index[parent]) for child, parent in hidden):
        candidates = np.ones(len(rest), bool)
        candidates[pairs[(pairs[:, 0] == child) | (pairs[:, 1] == child)]] = False
        if candidates[parent]:  # or else the remaining parent implies the link
            by_points = embedding.manifold.pairwise(embedding.points[child, None], embedding.points)[0].numpy()
            for name, far in zip(ranks, (by_points, shortest_path(graph, directed=False, indices=child)), strict=True):
                ranks[name].append(
                    (far[candidates] < far[parent]).sum() + ((far[candidates] == far[parent]).sum() + 1) / 2
                )
    scores = {
        name: {"median_rank": np.median(r), "mrr": np.mean(1 / np.array(r)), "top_10": np.mean(np.array(r) <= 10)}
        for name, r in ranks.items()
    }
    return {"links": len(ranks["embedding"]), "nodes": len(rest), **scores}


def main() -> None:
    study = Study("held_out_links", __doc__)
    source = "wordnet-verbs" if study.quick else "wordnet-nouns"
    study.run(source, rank_hidden, source=source, seed=0)


if __name__ == "__main__":
    main()
