"""How the default trainer's time and memory grow with the hierarchy. Each size has a new process."""

import time
from functools import partial
from typing import Any

import numpy as np

import riemhbp as rh
from experiments.shared.measure import in_new_process, peak_gigabytes
from experiments.shared.study import Study

SECOND_PARENT_SHARE = 0.02  # of a generated hierarchy's nodes


def previous_siblings(parent_of: np.ndarray) -> np.ndarray:
    """For each node, the sibling just before it, or the node itself if it has none. Node 0 is the root."""
    sibling_of = np.arange(len(parent_of))
    by_parent = np.argsort(parent_of, kind="stable")[1:]  # without the root, which comes first
    earlier = by_parent[:-1]
    later = by_parent[1:]
    are_siblings = parent_of[earlier] == parent_of[later]
    sibling_of[later[are_siblings]] = earlier[are_siblings]
    return sibling_of


def generated(nodes: int) -> rh.Hierarchy:
    """Each node hangs from a random earlier one, and 2% of them from a sibling of that one too."""
    generator = np.random.default_rng(0)
    children = np.arange(1, nodes)
    parent_of = np.append(0, generator.integers(children))
    first_links = np.column_stack([children, parent_of[children]])

    with_two_parents = children[generator.random(len(children)) < SECOND_PARENT_SHARE]
    second_parents = previous_siblings(parent_of)[parent_of[with_two_parents]]
    second_links = np.column_stack([with_two_parents, second_parents])
    return rh.Hierarchy(np.concatenate([first_links, second_links]).tolist())


def at_size(nodes: int, queries: int) -> dict[str, Any]:
    """MAP is on a sample of ``queries``, because scoring every node would take too long."""
    tree = generated(nodes)
    rh.evaluate(rh.embed(generated(10)))  # so that compiling the kernels is not timed
    start = time.perf_counter()
    cpu_start = time.process_time()
    embedding = rh.embed(tree)
    cost = {
        "seconds": time.perf_counter() - start,
        "cpu_seconds": time.process_time() - cpu_start,
        "peak_gigabytes": peak_gigabytes(),
    }
    scores = rh.evaluate(embedding, tree, queries=queries)
    return {"nodes": nodes, "pairs": len(tree.closure()), **cost, "map": scores.map}


def tenfold(nodes: int, queries: int) -> dict[str, Any]:
    small = in_new_process(at_size, nodes, queries)
    large = in_new_process(at_size, 10 * nodes, queries)
    return {"small": small, "large": large, "ratio": large["seconds"] / small["seconds"]}


def main() -> None:
    study = Study("benchmark_growth", __doc__)
    study.run("tenfold", tenfold, nodes=82 if study.quick else 82_000, queries=3000)
    study.run("largest", partial(in_new_process, at_size), nodes=300 if study.quick else 3_000_000, queries=1000)


if __name__ == "__main__":
    main()
