"""The tables of the layers and losses."""

from experiments.shared.study import results
from experiments.tables.sources import Rows, mean_and_std, percent

_LINEAR_LAYERS = {
    "nn.Linear": "`nn.Linear`",
    "lorentz": "`HyperbolicLinear` on the hyperboloid",
    "poincare": "`HyperbolicLinear` on the ball",
    "geoopt": "geoopt's `mobius_matvec`, on the ball and without a bias",
    "hypll": "HypLL's `HLinear`, on the ball",
}


def layer_speed() -> Rows:
    run = results("benchmark_layers")["linear"]
    yield ["", "Milliseconds", "Times `nn.Linear`"]
    for name, title in _LINEAR_LAYERS.items():
        yield [title, f"{1000 * run['seconds'][name]:.1f}", f"{run['multiples'][name]:.2f}"]


def layer_depth() -> Rows:
    yield ["Layers", "Manifold", "Accuracy", "Radius before", "Radius after"]
    for name, run in results("layers_depth").items():
        yield [*name.split("/"), percent(run["accuracy"]), f"{run['first_radius']:.2f}", f"{run['last_radius']:.2f}"]


def layer_retrieval() -> Rows:
    runs = results("layers_retrieval")
    features = runs.pop("features")
    yield ["Dimensions", "Manifold", "MAP@R", "Precision at 1", "Tree distance", "Radius", "Temperature, rate, noise"]
    for name in sorted(runs, key=lambda name: int(name.split("/")[0])):
        run = runs[name]
        yield [
            *name.split("/"),
            mean_and_std(run, "map_at_r"),
            mean_and_std(run, "precision_at_1"),
            f"{run['tree_distance']:.2f} ± {run['tree_distance_std']:.2f}",
            f"{run['radius']:.1f}",
            ", ".join(f"{value:g}" for value in run["chosen"].values()),
        ]
    scores = [percent(features["map_at_r"]), percent(features["precision_at_1"]), f"{features['tree_distance']:.2f}"]
    yield ["384", "the features, untrained", *scores, "", ""]


TABLES = {"layer_speed": layer_speed, "layer_depth": layer_depth, "layer_retrieval": layer_retrieval}
