"""How good a classifier's probabilities are, judged by the taxonomy of its classes."""

import numpy as np

import riemhbp as rh

THRESHOLD = 0.9  # the probability that an answer of `deepest` must reach
TOP = 5  # the k of precision at k


def scores(taxonomy: rh.Taxonomy, probabilities: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """All scores of one run. The taxonomy's classes must be sorted.

    Those whose names begin with ``nearest_`` prefer the class of least expected tree distance to the likeliest one.
    """
    truth = np.searchsorted(taxonomy.classes, labels)
    likeliest = probabilities.argmax(1)
    nearest = np.searchsorted(taxonomy.classes, taxonomy.nearest(probabilities))
    expected_distances = probabilities @ taxonomy.distances

    found = _prediction_scores(taxonomy, truth, likeliest)
    for name, score in _prediction_scores(taxonomy, truth, nearest).items():
        found[f"nearest_{name}"] = score
    found["precision_at_5"] = _hierarchical_precision(taxonomy, truth, -probabilities)
    found["nearest_precision_at_5"] = _hierarchical_precision(taxonomy, truth, expected_distances)
    found |= _threshold_scores(taxonomy, truth, probabilities)
    return {name: float(score) for name, score in found.items()}


def _prediction_scores(taxonomy: rh.Taxonomy, truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """The accuracy, and the mean tree distance from the truth over all rows and over the mistakes."""
    distances = taxonomy.distances[truth, predicted]
    mistakes = distances[distances > 0]
    return {
        "accuracy": np.mean(distances == 0),
        "distance": distances.mean(),
        "mistakes": mistakes.mean() if len(mistakes) else 0.0,
    }


def _hierarchical_precision(taxonomy: rh.Taxonomy, truth: np.ndarray, costs: np.ndarray) -> float:
    """Frome et al. 2013: the share of the k cheapest classes that lie among the truth's k nearest, ties included."""
    k = min(TOP, len(taxonomy.classes))
    kth_distance = np.sort(taxonomy.distances)[:, k - 1, None]
    is_near = taxonomy.distances <= kth_distance
    cheapest = np.argsort(costs)[:, :k]
    return is_near[truth[:, None], cheapest].mean()


def _threshold_scores(taxonomy: rh.Taxonomy, truth: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """Of the deepest sure answers: the share that is the truth or above it, the share at the root, and their depth."""
    node_of = {name: node for node, name in enumerate(taxonomy.tree.names)}
    answers = np.array([node_of[name] for name in taxonomy.deepest(probabilities, THRESHOLD)])
    # A class that is certain gives probability 1 to itself and its ancestors, and 0 to every other node.
    lies_under = taxonomy.node_probabilities(np.eye(len(taxonomy.classes)))
    depths = taxonomy.tree.depth[answers]
    return {"right": lies_under[truth, answers].mean(), "root": np.mean(depths == 0), "depth": depths.mean()}
