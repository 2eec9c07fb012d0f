"""Hierarchies for tests, and their scores by brute force."""

import networkx as nx
import numpy as np
from hypothesis import strategies as st

ANIMALS = [("cat", "mammal"), ("dog", "mammal"), ("mammal", "animal")]


def random_links(nodes, seed=0, second_parents=0.0):
    """Each node hangs from an earlier one, and a share of them from another too."""
    generator = np.random.default_rng(seed)
    links = [(child, generator.integers(child)) for child in range(1, nodes)]
    links += [(child, generator.integers(child)) for child in range(1, nodes) if generator.random() < second_parents]
    return sorted({(f"n{child}", f"n{parent}") for child, parent in links})


dags = st.builds(random_links, st.integers(2, 40), st.integers(0, 10**6), st.sampled_from([0.0, 0.3]))


def brute_scores(links, names, distances, unlinked=()):
    """Mean rank, MAP and the share of nodes whose nearest non-descendant is a parent, with ties counted against."""
    graph, ranks, precisions, parent_first = nx.DiGraph(links), [], [], []
    graph.add_nodes_from(unlinked)
    for query, row in zip(names, distances.tolist(), strict=True):
        far, ancestors = dict(zip(names, row, strict=True)), nx.descendants(graph, query)
        if ancestors:
            others = set(names) - ancestors - {query}
            before = sorted(sum(far[other] <= far[ancestor] for other in others) for ancestor in ancestors)
            ranks += [1 + count for count in before]
            precisions.append(np.mean([found / (found + count) for found, count in enumerate(before, 1)]))
            rivals = set(names) - nx.ancestors(graph, query) - {query, *graph[query]}
            parent_first.append(all(far[rival] > min(far[up] for up in graph[query]) for rival in rivals))
    return np.mean(ranks), np.mean(precisions), np.mean(parent_first)


def links_by_label(tree):
    return [(tree.labels[child], tree.labels[parent]) for child, parent in tree.edges]
