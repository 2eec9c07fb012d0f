"""``riemhbp evaluate``."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import riemhbp as rh
from riemhbp._runtime.errors import refuse
from riemhbp.cli import _options
from riemhbp.cli._output import print_json, print_table
from riemhbp.cli._reading_flags import ReadingFlags, reads_hierarchy
from riemhbp.cli._source import load_source

if TYPE_CHECKING:
    from riemhbp.retrieval import Scores


@reads_hierarchy
def evaluate(
    file: _options.EmbeddingFile,
    source: Annotated[str | None, Argument(help=f"{_options.SOURCE_HELP} By default, the links saved in FILE.")] = None,
    subtree: Annotated[list[str] | None, Option(help="Also give this node's subtree F1. May be repeated.")] = None,
    queries: Annotated[int | None, Option(help="Score a random sample of queries. [default: all]")] = None,
    seed: Annotated[int, Option(help="Seeds that sample, and the splits for subtree F1.")] = 0,
    threads: _options.Threads = None,
    data_root: _options.DataRoot = None,
    as_json: _options.Json = False,
    *,
    reading_flags: ReadingFlags,
) -> None:
    """Score how well an embedding holds a hierarchy.

    Example: riemhbp evaluate mammals.npz wordnet-mammals --subtree dog.n.01
    """
    tree = None
    if source is None:
        refuse(reading_flags, "no SOURCE is read")
    else:
        tree, _ = load_source(source, data_root, reading_flags)
    embedding = rh.Embedding.load(file)
    scores = rh.evaluate(
        embedding, tree, subtrees=subtree or (), queries=queries, seed=seed, threads=threads, progress=True
    )
    if as_json:
        print_json(asdict(scores))
    else:
        print_table(_rows(scores))


def _rows(scores: "Scores") -> dict[str, str]:
    rows = {
        "queries": f"{scores.queries:,}",
        "mean rank": f"{scores.mean_rank:.3f}",
        "MAP": f"{scores.map:.4f}",
        "a parent is nearest": f"{scores.parent_nearest:.1%}",
        "Spearman of norm and rank": "undefined" if scores.spearman is None else f"{scores.spearman:.3f}",
        "largest radius": f"{scores.max_radius:.1f}",
    }
    for name, f1 in scores.subtree_f1.items():
        rows[f"F1 of {name}"] = f"{f1:.2%}"
    return rows
