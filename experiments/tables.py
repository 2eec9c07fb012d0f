"""Fill each table in the docs from the results. A table lies between ``<!-- table: name -->`` and ``<!-- end -->``."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from experiments import glosses as gloss_script
from experiments import retrieval as retrieval_script
from experiments.benchmarks.accuracy import RADII
from experiments.runner import RESULTS
from riemhbp._atomic import replacing
from riemhbp.nn._classifier import HIERARCHY_WEIGHT

DOCS = Path(__file__).parents[1] / "docs"
QUOTED = json.loads((Path(__file__).parent / "quoted.json").read_text("utf-8"))
Rows = Iterator[list[str]]


def results(study: str) -> dict[str, Any]:
    return {name: entry["result"] for name, entry in json.loads((RESULTS / f"{study}.json").read_text()).items()}


def spread(result: dict[str, float], score: str) -> str:
    return f"{100 * result[score]:.1f} ± {100 * result[f'{score}_std']:.1f}"


def classification() -> Rows:
    yield ["Graph", "Variant", "Accuracy", "NMI of k-means", "NMI of predictions", "Mean radius"]
    for name, run in results("classification").items():
        scores = (spread(run, score) for score in ("accuracy", "nmi", "nmi_predicted"))
        yield [*name.split("/"), *scores, f"{run['radius']:.2f}"]


def tuning(task: str, arm: str) -> Rows:
    """A blank is a trial that was not run on that graph."""
    score, found = "accuracy" if task == "classify" else "auroc", dict[str, dict[str, str]]()
    for name, run in results("tuning").items():
        kind, graph, whose, trial = name.split("/")
        if (kind, whose) == (task, arm):
            found.setdefault(trial.replace("preset", "the start"), {})[graph] = f"{100 * run[score]:.1f}"
    graphs = sorted(found["the start"])
    yield ["", *graphs]
    for trial in sorted(found, key=lambda trial: trial != "the start"):
        yield [trial, *(found[trial].get(graph, "") for graph in graphs)]


def classifier_speed() -> Rows:
    yield ["", "riemhbp", "Stock", "Speed-up"]
    for name, run in results("benchmark_classifier").items():
        memory = {who: f", {size:.2f} GB" for who, size in run.get("gigabytes", {}).items()}
        costs = (f"{run['seconds'][who]:.3f} s{memory.get(who, '')}" for who in ("ours", "stock"))
        yield [name, *costs, f"{run['speedup']:.1f}"]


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


def glosses(shots: str) -> Rows:
    yield ["", "Accuracy", "Tree distance", "Of mistakes", "Precision at 5"]
    found = results("glosses")
    for name in ["logistic", *(f"{dim}/{arm}" for dim in gloss_script.DIMS for arm in gloss_script.ARMS)]:
        run, title = found[f"{shots}/{name}"], name.replace("/", " dimensions, ")
        yield [title, spread(run, "accuracy"), f"{run['distance']:.2f} ± {run['distance_std']:.2f}", *_mistakes(run)]
        if name == "logistic" or name.startswith("256"):
            rest = f"{100 * run['nearest_accuracy']:.1f}", f"{run['nearest_distance']:.2f}", *_mistakes(run, "nearest_")
            yield ["↳ by the nearest rule", *rest]


def _mistakes(run: dict[str, float], rule: str = "") -> list[str]:
    return [f"{run[f'{rule}mistakes']:.2f}", f"{100 * run[f'{rule}precision_at_5']:.1f}"]


def gloss_weights() -> Rows:
    found = results("glosses")
    yield ["`hierarchy_weight`", "Accuracy", "Tree distance", "Of mistakes", "Precision at 5"]
    for weight in [HIERARCHY_WEIGHT, *gloss_script.WEIGHTS]:
        run = found["50/256/taxonomy" if weight == HIERARCHY_WEIGHT else f"weight {weight}"]
        yield [str(weight), spread(run, "accuracy"), f"{run['distance']:.2f}", *_mistakes(run)]


def gloss_thresholds() -> Rows:
    found = results("glosses")
    yield ["Examples of each class", "Model", "Right", "The root", "Mean depth"]
    for shots in gloss_script.SHOTS:
        for name in ("256/taxonomy", "256/no taxonomy", "logistic"):
            run = found[f"{shots}/{name}"]
            yield [str(shots), name.split("/")[-1], f"{run['right']:.1%}", f"{run['root']:.1%}", f"{run['depth']:.1f}"]


def tabular() -> Rows:
    found = results("tabular")
    yield ["", *found["wine"]]
    for name, run in found.items():
        yield [name.replace("_", " "), *(f"{100 * accuracy:.1f}" for accuracy in run.values())]


def hierarchy_speed() -> Rows:
    geoopt, gensim, scaling = (results("benchmark_hierarchies")[name] for name in ("geoopt", "gensim", "scaling"))
    yield ["", "Seconds", "MAP", "Peak GB"]
    yield ["Nouns, riemhbp, all of training", f"{geoopt['our_training_seconds']:.1f}", "", ""]
    yield ["Nouns, geoopt, one epoch", f"{geoopt['geoopt_epoch_seconds']:.1f}", "", ""]
    runs = {"ACM, riemhbp": gensim["ours"], "ACM, gensim": gensim["gensim"]}
    for name, run in (runs | {"82,000 generated nodes": scaling["small"], "820,000": scaling["large"]}).items():
        memory = f"{run['peak_gigabytes']:.1f}" if "peak_gigabytes" in run else ""
        yield [name, f"{run['seconds']:.1f}", f"{run['map']:.4f}", memory]


def sampled_speed() -> Rows:
    found = results("benchmark_scale")["sampled"]
    yield ["", "Nodes", "Edges", "An epoch, KR", "Linear", "Nodes in a sample", "µs for each", "Inference", "Peak GB"]
    for name, run in [("SAGE", found["small"]), ("SAGE", found["large"]), ("GAT", found["gat"])]:
        epochs = (f"{time:.1f} s" if (time := run["epoch_seconds"].get(head)) else "" for head in ("kr", "softmax"))
        sizes = (f"{run[size]:,.0f}" for size in ("nodes", "edges", "sampled_nodes"))
        costs = f"{run['microseconds_per_sampled_node']:.1f}", f"{run['inference_seconds']:.1f} s"
        yield [name, next(sizes), next(sizes), *epochs, next(sizes), *costs, f"{run['peak_gigabytes']:.1f}"]


def sampling() -> Rows:
    yield ["", "Test accuracy"]
    yield from ([name, spread(run, "accuracy")] for name, run in results("sampling").items())


def many_classes() -> Rows:
    found = results("benchmark_scale")["many classes"]
    yield ["", "Seconds", "Against linear", "GB"]
    for name, run in found.items():
        title = "`nn.Linear`, cross-entropy and Adam" if name == "linear" else f"KR head, {name}"
        yield [
            title,
            f"{run['seconds']:.2f}",
            f"{run['seconds'] / found['linear']['seconds']:.2f}",
            f"{run['gigabytes']:.2f}",
        ]


def hyperbolicity() -> Rows:
    yield ["", "Delta is at least", "And at most half the diameter", "Song et al."]
    for graph, run in results("hyperbolicity").items():
        yield [graph, f"{run['delta']:g}", f"{run['exact_diameter'] / 2:g}", QUOTED["delta"][graph]]


def tree_properties() -> Rows:
    found = results("tree_properties")
    random = found.pop("random trees")
    found |= {f"500 random trees, {kind}": {k: v[kind] for k, v in random.items()} for kind in ("mean", "least")}
    yield ["", "The parent lies inside", "The centroid is nearer"]
    for name, run in found.items():
        yield [name, f"{run['parent_inside']:.1%}", f"{run['centroid_nearer']:.1%}"]


def accuracy(case: str) -> Rows:
    def shown(error: float | str) -> str:
        return error if isinstance(error, str) else f"{error:.0e}"

    runs = {r: run for r in RADII if "ours" in (run := results("benchmark_accuracy")[f"{case}/{r}"])}
    yield ["Radius", *map(str, runs)]
    for name in runs[1]["ours"]:
        both = ([run[who][name] for who in ("ours", "geoopt") if name in run[who]] for run in runs.values())
        yield [name, *(" / ".join(map(shown, errors)) for errors in both)]
    yield ["storage", *(shown(run["storage"]) for run in runs.values())]


def filled(page: Path) -> str:
    def table(match: re.Match[str]) -> str:
        name, *arguments = match[1].split()
        make: Callable[..., Rows] = globals()[name]
        head, *body = make(*arguments)
        lines = "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *body])
        return f"<!-- table: {match[1]} -->\n\n{lines}\n<!-- end -->"

    return re.sub(r"<!-- table: (.*?) -->.*?<!-- end -->", table, page.read_text("utf-8"), flags=re.DOTALL)


if __name__ == "__main__":
    for file in DOCS.glob("**/*.md"):
        text = filled(file)
        with replacing(file) as stream:
            stream.write(text.encode())
