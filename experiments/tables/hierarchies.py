"""Embedded hierarchies."""

from experiments.hierarchies import retrieval as retrieval_script
from experiments.tables.sources import QUOTED, Rows, results


def _ranking(run: dict[str, float]) -> str:
    return f"{run['mean_rank']:.3f} / {100 * run['map']:.2f}"


def retrieval() -> Rows:
    found = results("retrieval")
    yield ["", "Mean rank / MAP", "The paper's best", "A parent is nearest", "Spearman", "Largest radius", "Seconds"]
    for source in retrieval_script.SOURCES:
        run = found[f"{source}/fast"]
        rest = (
            f"{run['parent_nearest']:.1%} {run['spearman']:.2f} {run['max_radius']:.1f} {run['training_seconds']:.1f}"
        )
        yield [source, _ranking(run), QUOTED["retrieval"][source]["beta 0.01"], *rest.split()]


def paper_columns() -> Rows:
    found, columns = results("retrieval"), ["geodesic", "beta 0.01", "beta 0.1", "beta 1"]
    yield ["", *columns]
    for source in retrieval_script.SOURCES:
        yield [source, *(f"{_ranking(found[f'{source}/{c}'])} ({QUOTED['retrieval'][source][c]})" for c in columns)]


def retrieval_variants() -> Rows:
    found = results("retrieval")
    yield ["", "Variant", "Mean rank / MAP", "Spearman", "Seconds"]
    variants = [("acm", "beta 1"), *((s, name) for s, extras in retrieval_script.EXTRAS.items() for name in extras)]
    for source, name in variants:
        run = found[f"{source}/{name}"]
        yield [source, name, _ranking(run), f"{run['spearman']:.2f}", f"{run['training_seconds']:.1f}"]


def subtrees() -> Rows:
    found = results("subtrees")["wordnet-nouns"]
    yield ["", *found["hyperbolic"]]
    for name, scores in found.items():
        if isinstance(scores, dict):
            yield [name, *(f"{100 * f1:.2f}" for f1 in scores.values())]
    for name, scores in QUOTED["subtrees"].items():
        yield [f"quoted: {name}", *scores]


def held_out_links() -> Rows:
    found = results("held_out_links")["wordnet-nouns"]
    yield [f"{found['links']:,} hidden links", "Median rank", "Mean reciprocal rank", "In the first 10"]
    for name in ("embedding", "path length"):
        yield [name, f"{found[name]['median_rank']:,.0f}", f"{found[name]['mrr']:.3f}", f"{found[name]['top_10']:.1%}"]


def adding() -> Rows:
    run = results("adding")["wordnet-nouns"]
    yield ["Training", "Adding", "The parent is the nearest inner node", "MAP before", "MAP after"]
    times = (f"{run[f'{step}_seconds']:.2f} s" for step in ("training", "adding"))
    yield [*times, f"{run['parent_nearest']} of 100", *(f"{100 * run[f'map_{t}']:.2f}" for t in ("before", "after"))]


def hierarchy_speed() -> Rows:
    geoopt, gensim, scaling = (results("benchmark_hierarchies")[name] for name in ("geoopt", "gensim", "scaling"))
    yield ["", "Seconds", "MAP", "Peak GB"]
    yield ["Nouns, riemhbp, all of training", f"{geoopt['our_training_seconds']:.1f}", "", ""]
    yield ["Nouns, geoopt, one epoch", f"{geoopt['geoopt_epoch_seconds']:.1f}", "", ""]
    runs = {"ACM, riemhbp": gensim["ours"], "ACM, gensim": gensim["gensim"]}
    for name, run in (runs | {"82,000 generated nodes": scaling["small"], "820,000": scaling["large"]}).items():
        memory = f"{run['peak_gigabytes']:.1f}" if "peak_gigabytes" in run else ""
        yield [name, f"{run['seconds']:.1f}", f"{run['map']:.4f}", memory]


def tree_properties() -> Rows:
    found = results("tree_properties")
    random = found.pop("random trees")
    found |= {f"500 random trees, {kind}": {k: v[kind] for k, v in random.items()} for kind in ("mean", "least")}
    yield ["", "The parent lies inside", "The centroid is nearer"]
    for name, run in found.items():
        yield [name, f"{run['parent_inside']:.1%}", f"{run['centroid_nearer']:.1%}"]
