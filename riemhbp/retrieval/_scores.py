"""How well an embedding holds a hierarchy. Every score is exact, and ties count against the embedding."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import f1_score
from torch import Tensor

from riemhbp._runtime.errors import InputError, check_count, check_seed
from riemhbp._runtime.progress import progress_bar
from riemhbp._runtime.threads import thread_count, thread_pool
from riemhbp.embedding import Embedding
from riemhbp.hierarchy import Hierarchy
from riemhbp.hierarchy._internal import check_hierarchy, owners
from riemhbp.manifolds._internal import Geometry
from riemhbp.retrieval import _scan

_BATCH = 128  # queries that share each block of nodes
_SAMPLE = 256
_SPLITS = 5
_TEST_SHARE = 0.2
_NEIGHBOURS = 20  # that all of them are test nodes has probability 1e-14


@dataclass(frozen=True)
class Scores:
    """The result of ``evaluate``. A query is a node with an ancestor, and ranks all other nodes by distance.

    Attributes:
        mean_rank: Over (query, ancestor) pairs: 1 plus the non-ancestors that are at least as near. 1 is best.
        map: The mean over queries of the average precision of their ancestors. 1 is best.
        parent_nearest: The share of queries whose nearest non-descendant is a direct parent.
        spearman: The rank correlation of norm with normalised rank. ``None`` if all norms are equal.
        max_radius: √c times the largest distance from the origin; in Euclidean space, that distance.
        queries: The number of queries.
        subtree_f1: For each subtree that was asked for, the mean F1 over five splits.
    """

    mean_rank: float
    map: float
    parent_nearest: float
    spearman: float | None
    max_radius: float
    queries: int
    subtree_f1: dict[str, float]


def evaluate(
    embedding: Embedding,
    hierarchy: Hierarchy | None = None,
    *,
    subtrees: Iterable[str] = (),
    queries: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Scores:
    """Score an embedding by Law et al.'s protocols.

    Args:
        embedding: It must have exactly the hierarchy's nodes.
        hierarchy: By default the embedding's own edges.
        subtrees: Nodes for subtree classification. A node and its descendants are the positives; positives and
            negatives are each split 80/20, and a test node takes the label of its nearest training node.
        queries: Score a random sample of this many queries. The time grows as queries × nodes.
        seed: Seeds that sample and the splits.
        threads: By default as many as torch uses.
        progress: Show progress on standard error.
    """
    check_seed(seed)
    tree = embedding.hierarchy() if hierarchy is None else hierarchy
    order = _order(embedding, tree)
    positives = {
        name: _subtree(embedding, tree, name) for name in ([subtrees] if isinstance(subtrees, str) else subtrees)
    }
    asked = np.flatnonzero(tree.depth)
    if queries is not None:
        check_count("queries", queries)
        asked = np.random.default_rng(seed).permutation(asked)[:queries]
    form = _scan.polar(embedding.manifold, embedding.points[order])
    rank = partial(_scan.ranks, form, tree._ancestors, tree._parents)
    rank_sum, precision, parent_first = _in_batches(rank, asked, threads, "ranking", progress)
    f1 = {}
    if positives:
        search = partial(_scan.neighbours, form, _NEIGHBOURS)
        nodes, distances = _in_batches(search, np.arange(len(tree)), threads, "classifying", progress)
        f1 = {name: _f1(positive, nodes, distances, seed) for name, positive in positives.items()}
    radii = embedding._radii()[order]
    return Scores(
        mean_rank=float(rank_sum.sum() / np.diff(tree._ancestors.starts)[asked].sum()),
        map=float(precision.mean()),
        parent_nearest=float(parent_first.mean()),
        spearman=float(spearmanr(radii, tree.normalized_rank).statistic) if np.ptp(radii) else None,
        max_radius=float(radii.max()),
        queries=len(asked),
        subtree_f1=f1,
    )


def sampled_map(tree: Hierarchy, manifold: Geometry, points: Tensor) -> float:
    """A quick estimate of MAP."""
    asked = np.random.default_rng(0).permutation(np.flatnonzero(tree.depth))[:_SAMPLE]
    return float(_scan.ranks(_scan.polar(manifold, points), tree._ancestors, tree._parents, asked)[1].mean())


def _in_batches(
    scan: Callable[[np.ndarray], tuple[np.ndarray, ...]],
    queries: np.ndarray,
    threads: int | None,
    title: str,
    show: bool,
) -> list[np.ndarray]:
    batches, results = np.array_split(queries, -(-len(queries) // _BATCH)), []
    with thread_pool(thread_count(threads)) as pool, progress_bar(title, len(batches), show) as advance:
        for result in pool.map(scan, batches):
            results.append(result)
            advance("")
    return list(map(np.concatenate, zip(*results, strict=True)))


def _order(embedding: Embedding, tree: Hierarchy) -> list[int]:
    """The position in the embedding of each of the hierarchy's nodes."""
    check_hierarchy(tree)
    for has, lacks, names in [
        ("hierarchy", "embedding", set(tree.names).difference(embedding.names)),
        ("embedding", "hierarchy", set(embedding.names).difference(tree.names)),
    ]:
        if names:
            raise InputError(f"The {has} has {len(names):,} nodes that the {lacks} lacks, such as {min(names)!r}.")
    return [embedding._positions[name] for name in tree.names]


def _subtree(embedding: Embedding, tree: Hierarchy, name: str) -> np.ndarray:
    top = tree.names.index(embedding.names[embedding._position(name)])
    positive = np.zeros(len(tree), bool)
    positive[top] = positive[owners(tree._ancestors)[tree._ancestors.nodes == top]] = True
    if min(positive.sum(), (~positive).sum()) * _TEST_SHARE < 1:
        raise InputError(
            f"Subtree F1 needs 5 nodes inside and 5 outside, but {name!r} holds {positive.sum()} of {len(tree)}."
        )
    return positive


def draw_splits(positive: np.ndarray, seed: int) -> list[np.ndarray]:
    """Masks of the test nodes: a fifth of the positives and a fifth of the negatives."""
    generator, masks = np.random.default_rng(seed), [np.zeros_like(positive) for _ in range(_SPLITS)]
    for mask in masks:
        for members in (np.flatnonzero(positive), np.flatnonzero(~positive)):
            mask[generator.permutation(members)[: round(_TEST_SHARE * len(members))]] = True
    return masks


def _f1(positive: np.ndarray, neighbours: np.ndarray, distances: np.ndarray, seed: int) -> float:
    scores = []
    for test in draw_splits(positive, seed):
        truth, near, far = positive[test], neighbours[test], distances[test]
        same = positive[near] == truth[:, None]
        friend, foe = (np.where(~test[near] & side, far, np.inf).min(1) for side in (same, ~same))
        right = friend < np.minimum(foe, far[:, -1])  # a tie with the list's end may hide a foe
        scores.append(f1_score(truth, truth == right))
    return float(np.mean(scores))
