"""The tables of embedded hierarchies.

The nouns' training time stands only in the speed benchmark's table, so that the manual has one figure for it.
"""

from typing import Any

from experiments.hierarchies.retrieval import MAMMALS, SOURCES
from experiments.shared.study import results
from experiments.tables.sources import QUOTED, Rows, percent


def ranking(run: dict[str, float]) -> str:
    return f"{run['mean_rank']:.3f} / {percent(run['map'], 2)}"


def retrieval() -> Rows:
    runs = results("retrieval")
    yield ["", "Mean rank / MAP", "The paper's best", "A parent is nearest", "Spearman", "Largest radius", "Seconds"]
    for source in SOURCES:
        run = runs[f"{source}/fast"]
        yield [
            source,
            ranking(run),
            QUOTED["retrieval"][source]["beta 0.01"],
            f"{run['parent_nearest']:.1%}",
            f"{run['spearman']:.2f}",
            f"{run['max_radius']:.1f}",
            "see [Speed](#speed)" if source == "wordnet-nouns" else f"{run['training_seconds']:.1f}",
        ]


def mammals() -> Rows:
    runs = results("retrieval")
    yield ["wordnet-mammals", "Mean rank / MAP", "Spearman", "Seconds"]
    for name in MAMMALS:
        run = runs[f"wordnet-mammals/{name}"]
        yield [name, ranking(run), f"{run['spearman']:.2f}", f"{run['training_seconds']:.1f}"]


def subtrees() -> Rows:
    return subtree_rows(results("subtrees")["wordnet-nouns"])


def subtree_rows(run: dict[str, Any]) -> Rows:
    roots = list(run["hyperbolic"])
    yield ["", *roots]
    for method, f1_of in run.items():
        if method != "least_distance":
            scores = [percent(f1_of[root], 2) for root in roots]
            yield [method, *scores]
    for method, scores in QUOTED["subtrees"].items():
        yield [f"quoted: {method}", *scores]


def held_out_links() -> Rows:
    run = results("held_out_links")["wordnet-nouns"]
    yield [f"{run['links']:,} hidden links", "Median rank", "Mean reciprocal rank", "In the first 10"]
    for method in ("embedding", "path length"):
        scores = run[method]
        yield [method, f"{scores['median_rank']:,.0f}", f"{scores['mrr']:.3f}", f"{scores['top_10']:.1%}"]


def adding() -> Rows:
    run = results("adding")["wordnet-nouns"]
    yield ["Adding", "As a share of training", "The parent is the nearest inner node", "MAP before", "MAP after"]
    yield [
        f"{run['adding_seconds']:.2f} s",
        f"{run['adding_seconds'] / run['training_seconds']:.1%}",
        f"{run['parent_nearest']} of 100",
        percent(run["map_before"], 2),
        percent(run["map_after"], 2),
    ]


def tree_properties() -> Rows:
    runs = results("tree_properties")
    random_trees = runs.pop("random trees")
    for statistic in ("mean", "least"):
        runs[f"500 random trees, {statistic}"] = {share: values[statistic] for share, values in random_trees.items()}

    yield ["", "The parent lies inside", "The centroid is nearer"]
    for name, run in runs.items():
        yield [name, f"{run['parent_inside']:.1%}", f"{run['centroid_nearer']:.1%}"]


TABLES = {
    "retrieval": retrieval,
    "mammals": mammals,
    "subtrees": subtrees,
    "held_out_links": held_out_links,
    "adding": adding,
    "tree_properties": tree_properties,
}
