"""Law et al.'s subtree classification on the default embedding of the nouns, with the slides' flat baselines."""

from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier

import riemhbp as rh
from experiments.shared.study import Study
from riemhbp.embedding._internal import nearest_points
from riemhbp.retrieval import _scores

SUBTREES = ["animal.n.01", "group.n.01", "worker.n.01", "mammal.n.01"]
CLASSIFIERS = {"nearest neighbour": KNeighborsClassifier(1), "logistic": LogisticRegression(C=1e6, max_iter=1000)}


def flat_f1(classifier: Any, x: np.ndarray, positive: np.ndarray) -> float:
    """On the same five splits as ``evaluate``."""
    tests = _scores.draw_splits(positive, 0)
    predictions = (classifier.fit(x[~test], positive[~test]).predict(x[test]) for test in tests)
    return float(np.mean([f1_score(positive[test], found) for test, found in zip(tests, predictions, strict=True)]))


def classify(source: str, subtrees: list[str]) -> dict[str, Any]:
    tree = rh.datasets.load_hierarchy(source)
    embedding = rh.embed(tree)
    space, points = embedding.manifold, embedding.points
    result: dict[str, Any] = {"hyperbolic": rh.evaluate(embedding, subtrees=subtrees, queries=1).subtree_f1}
    for view, x in {"ball": space.to_ball(points), "log map": space.to_tangent(points)}.items():
        for kind, classifier in CLASSIFIERS.items():
            result[f"{view}, {kind}"] = {
                name: flat_f1(classifier, x.numpy(), _scores._subtree(embedding, tree, name)) for name in subtrees
            }
    distances, _ = nearest_points(space, points, points, 1, exclude=torch.arange(len(tree))[:, None])
    return {**result, "least_distance": distances.min().item()}


def main() -> None:
    study = Study("subtrees", __doc__)
    source, subtrees = ("wordnet-mammals", ["dog.n.01"]) if study.quick else ("wordnet-nouns", SUBTREES)
    study.run(source, classify, source=source, subtrees=subtrees)


if __name__ == "__main__":
    main()
