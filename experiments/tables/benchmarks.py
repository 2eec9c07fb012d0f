"""The tables of speed and memory."""

from typing import Any

from experiments.benchmarks.start_up import BASELINE
from experiments.shared.study import results
from experiments.tables.sources import NOT_RUN, Rows, percent


def hierarchy_speed() -> Rows:
    runs = results("benchmark_hierarchies")
    nouns = runs["geoopt"]
    ours = runs["gensim"]["ours"]
    theirs = runs["gensim"]["gensim"]
    yield ["", "Seconds", "Against riemhbp", "MAP"]
    yield ["Nouns, riemhbp, all of training", f"{nouns['our_training_seconds']:.1f}", "", ""]
    yield ["Nouns, geoopt, one epoch", f"{nouns['geoopt_epoch_seconds']:.1f}", f"{1 / nouns['ratio']:.1f} times", ""]
    yield ["ACM, riemhbp", f"{ours['seconds']:.1f}", "", percent(ours["map"], 2)]
    against_ours = theirs["seconds"] / ours["seconds"]
    yield ["ACM, gensim", f"{theirs['seconds']:.1f}", f"{against_ours:.0f} times", percent(theirs["map"], 2)]


def release() -> Rows:
    runs = results("benchmark_release")["training"]
    yield ["Nouns", "Speed by the clock", "Speed by CPU time", "MAP", "A parent is nearest"]
    for title, run in [("Release 0.1.0", runs["release"]), ("This version", runs["today"])]:
        speeds = [f"{runs['release'][time] / run[time]:.2f}" for time in ("seconds", "cpu_seconds")]
        yield [title, *speeds, percent(run["map"], 2), f"{run['parent_nearest']:.1%}"]


def growth() -> Rows:
    runs = results("benchmark_growth")
    small = runs["tenfold"]["small"]
    yield ["Nodes", "(node, ancestor) pairs", "CPU seconds", "Against the first row", "Peak GB", "MAP"]
    for run in (small, runs["tenfold"]["large"], runs["largest"]):
        yield [
            f"{run['nodes']:,}",
            f"{run['pairs']:,}",
            f"{run['cpu_seconds']:.1f}",
            f"{run['cpu_seconds'] / small['cpu_seconds']:.1f} times",
            f"{run['peak_gigabytes']:.1f}",
            percent(run["map"], 2),
        ]


def limit() -> Rows:
    run = results("benchmark_limit")["training"]
    parts = [run["steps"], run["mining"]]
    titles = {
        "operations": "Operations, billions",
        "cache_bytes": "GB to and from the nearest cache",
        "memory_bytes": "GB from further away",
    }
    yield ["", "A core, in a second", "The steps", "Finding negatives"]
    for kind, title in titles.items():
        yield [title, f"{run['rates'][kind] / 1e9:.0f}", *(f"{part[kind] / 1e9:.1f}" for part in parts)]
    yield ["The limit, CPU seconds", "", *(f"{part['limit_seconds']:.2f}" for part in parts)]
    yield ["Measured, CPU seconds", "", *(f"{part['seconds']:.2f}" for part in parts)]
    yield ["Share of the limit's speed", "", *(f"{part['limit_seconds'] / part['seconds']:.0%}" for part in parts)]


def ncbi() -> Rows:
    yield ["", "(node, ancestor) pairs", "CPU seconds", "As a multiple of a tenth's", "Peak GB"]
    for name, run in results("benchmark_ncbi").items():
        yield [name, f"{run['pairs']:,}", f"{run['seconds']:.1f}", f"{run['multiple']:.1f}", f"{run['gigabytes']:.2f}"]


def start_up() -> Rows:
    run = results("benchmark_start_up").get("commands")
    titles = {
        BASELINE: '`python -c "import torch"`',
        "info": "`riemhbp info wordnet-mammals`",
        "embed, warm": "`riemhbp embed wordnet-mammals`, warm cache",
        "embed, cold": "`riemhbp embed wordnet-mammals`, cold cache",
    }
    yield ["", "Seconds", "As a multiple of `import torch`"]
    for name, title in titles.items():
        if run is None:
            yield [title, NOT_RUN, NOT_RUN]
        else:
            yield [title, f"{run[name]['seconds']:.1f}", f"{run[name]['multiple']:.2f}"]


def classifier_speed() -> Rows:
    yield ["", "riemhbp", "Stock", "Speed-up"]
    for name, run in results("benchmark_classifier").items():
        yield [name, _cost(run, "ours"), _cost(run, "stock"), f"{run['speedup']:.1f}"]


def _cost(run: dict[str, Any], library: str) -> str:
    text = f"{run['seconds'][library]:.3f} s"
    if "gigabytes" in run:
        text += f", {run['gigabytes'][library]:.2f} GB"
    return text


def sampled_speed() -> Rows:
    runs = results("benchmark_scale")["sampled"]
    yield ["", "Nodes", "Edges", "An epoch, KR", "Linear", "Nodes in a sample", "µs for each", "Inference", "Peak GB"]
    for backbone, run in [("SAGE", runs["small"]), ("SAGE", runs["large"]), ("GAT", runs["gat"])]:
        epoch_seconds = run["epoch_seconds"]
        yield [
            backbone,
            f"{run['nodes']:,}",
            f"{run['edges']:,}",
            f"{epoch_seconds['kr']:.1f} s",
            f"{epoch_seconds['softmax']:.1f} s" if "softmax" in epoch_seconds else "",
            f"{run['sampled_nodes']:,.0f}",
            f"{run['microseconds_per_sampled_node']:.1f}",
            f"{run['inference_seconds']:.1f} s",
            f"{run['peak_gigabytes']:.1f}",
        ]


def many_classes() -> Rows:
    runs = results("benchmark_scale")["many classes"]
    yield ["", "Seconds", "Against linear", "GB"]
    for layer, run in runs.items():
        title = "`nn.Linear`, cross-entropy and Adam" if layer == "linear" else f"KR head, {layer}"
        against_linear = run["seconds"] / runs["linear"]["seconds"]
        yield [title, f"{run['seconds']:.2f}", f"{against_linear:.2f}", f"{run['gigabytes']:.2f}"]


TABLES = {
    "hierarchy_speed": hierarchy_speed,
    "release": release,
    "growth": growth,
    "limit": limit,
    "ncbi": ncbi,
    "start_up": start_up,
    "classifier_speed": classifier_speed,
    "sampled_speed": sampled_speed,
    "many_classes": many_classes,
}
