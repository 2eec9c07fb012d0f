"""The default trainer against geoopt and gensim in the same run, and how its time grows with the hierarchy."""

from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch

import riemhbp as rh
from experiments.shared.measure import alone, peak_gigabytes, seconds, timed_embedding
from experiments.shared.study import Study
from riemhbp._runtime.quiet_geoopt import geoopt


def geoopt_epoch(tree: rh.Hierarchy) -> None:
    """The ball in float64, 50 negatives, batches of 1,024. Negatives are drawn without even checking for ancestors."""
    ball, pairs = geoopt.PoincareBall().double(), torch.from_numpy(tree.closure())
    weight = geoopt.ManifoldParameter(1e-3 * torch.randn(len(tree), 10, dtype=torch.float64), manifold=ball)
    optimizer = geoopt.optim.SparseRiemannianAdam([weight], lr=0.03)
    for batch in pairs[torch.randperm(len(pairs))].split(1024):
        nodes = torch.cat([batch, torch.randint(len(tree), (len(batch), 50))], 1)
        points = torch.nn.functional.embedding(nodes, weight, sparse=True)
        optimizer.zero_grad()
        (-ball.dist(points[:, :1], points[:, 1:])).log_softmax(1)[:, 0].mean().neg().backward()
        optimizer.step()


def against_geoopt(source: str) -> dict[str, Any]:
    tree = rh.datasets.load_hierarchy(source)
    ours, theirs = timed_embedding(tree)[1], seconds(partial(geoopt_epoch, tree))
    return {"our_training_seconds": ours, "geoopt_epoch_seconds": theirs, "ratio": ours / theirs}


def against_gensim(data_root: str | None, source: str, epochs: int) -> dict[str, Any]:
    from gensim.models.poincare import PoincareModel

    tree = rh.datasets.load_hierarchy(source, data_root=data_root)
    model = PoincareModel([(tree.names[node], tree.names[up]) for node, up in tree.closure()], size=10)
    theirs = seconds(partial(model.train, epochs))
    points = rh.Embedding(tree.names, np.stack([model.kv[name] for name in tree.names]), "poincare")
    embedding, ours = timed_embedding(tree)
    return {
        "ours": {"seconds": ours, "map": rh.evaluate(embedding).map},
        "gensim": {"seconds": theirs, "map": rh.evaluate(points, tree).map},
    }


def generated(nodes: int) -> rh.Hierarchy:
    """Each node hangs from a random earlier one, and 2% of them from a sibling of that one too."""
    generator = np.random.default_rng(0)
    child = np.arange(1, nodes)
    parent = np.append(0, generator.integers(child))
    order = np.argsort(parent, kind="stable")
    sibling = np.arange(nodes)
    sibling[order[2:]] = np.where(parent[order[2:]] == parent[order[1:-1]], order[1:-1], order[2:])
    twice = child[generator.random(len(child)) < 0.02]
    return rh.Hierarchy(np.column_stack([[*child, *twice], [*parent[child], *sibling[parent[twice]]]]).tolist())


def _at_size(nodes: int) -> dict[str, Any]:
    tree = generated(nodes)
    embedding, took = timed_embedding(tree)
    found = rh.evaluate(embedding, tree, queries=10_000).map
    return {"pairs": len(tree.closure()), "seconds": took, "map": found, "peak_gigabytes": peak_gigabytes()}


def scaling(nodes: int) -> dict[str, Any]:
    small, large = (alone(_at_size, size) for size in (nodes, 10 * nodes))
    return {"small": small, "large": large, "ratio": large["seconds"] / small["seconds"]}


def main() -> None:
    study = Study("benchmark_hierarchies", __doc__)
    large, small = ("wordnet-mammals",) * 2 if study.quick else ("wordnet-nouns", "acm")
    study.run("geoopt", against_geoopt, source=large)
    if find_spec("gensim"):  # it has no release for Python 3.14
        study.run("gensim", partial(against_gensim, study.data_root), source=small, epochs=1 if study.quick else 50)
    study.run("scaling", scaling, nodes=82 if study.quick else 82_000)


if __name__ == "__main__":
    main()
