"""``riemhbp evaluate``."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

import riemhbp as rh
from riemhbp._runtime.errors import given, refuse
from riemhbp.cli import _options as o
from riemhbp.cli._output import aligned
from riemhbp.cli._source import SOURCE_HELP, load_source


def evaluate(
    file: o.EmbeddingFile,
    source: Annotated[str | None, Argument(help=f"{SOURCE_HELP} By default, the links saved in FILE.")] = None,
    subtree: Annotated[list[str] | None, Option(help="Also give this node's subtree F1. May be repeated.")] = None,
    queries: Annotated[int | None, Option(help="Score a random sample of queries. [default: all]")] = None,
    seed: Annotated[int, Option(help="Seeds that sample, and the splits for subtree F1.")] = 0,
    threads: o.Threads = None,
    format: o.Format = None,
    merge_names: o.MergeNames = False,
    reverse: o.Reverse = False,
    data_root: o.DataRoot = None,
    as_json: o.Json = False,
) -> None:
    """Score how well an embedding holds a hierarchy.

    Example: riemhbp evaluate mammals.npz wordnet-mammals --subtree dog.n.01
    """
    embedding = rh.Embedding.load(file)
    if source is None:
        refuse(given(format=format, merge_names=merge_names or None, reverse=reverse or None), "no SOURCE is read")
    tree = None if source is None else load_source(source, data_root, format, merge_names, reverse)[0]
    scores = rh.evaluate(
        embedding, tree, subtrees=subtree or (), queries=queries, seed=seed, threads=threads, progress=True
    )
    rows = {
        "queries": f"{scores.queries:,}",
        "mean rank": f"{scores.mean_rank:.3f}",
        "MAP": f"{scores.map:.4f}",
        "a parent is nearest": f"{scores.parent_nearest:.1%}",
        "Spearman of norm and rank": "undefined" if scores.spearman is None else f"{scores.spearman:.3f}",
        "largest radius": f"{scores.max_radius:.1f}",
        **{f"F1 of {name}": f"{f1:.2%}" for name, f1 in scores.subtree_f1.items()},
    }
    print(json.dumps(asdict(scores)) if as_json else aligned(rows))
