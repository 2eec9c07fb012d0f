"""``riemhbp add``."""

import warnings
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import riemhbp as rh
from riemhbp._io.atomic import check_output
from riemhbp._runtime.errors import InputError, refuse
from riemhbp.cli import _options
from riemhbp.cli._reading_flags import ReadingFlags, reads_hierarchy
from riemhbp.cli._source import load_source


@reads_hierarchy
def add(
    file: _options.EmbeddingFile,
    new: Annotated[list[str], Argument(help="A new node and its parents, or one file of child,parent rows.")],
    out: Annotated[Path, Option(help="The embedding to write. It may be FILE.", metavar="FILE")],
    seed: Annotated[int, Option(help="Fixes the result.")] = 0,
    *,
    reading_flags: ReadingFlags,
) -> None:
    """Place new nodes, and leave the old points as they are.

    Example: riemhbp add mammals.npz liger big_cat.n.01 --out more.npz
    """
    first, *parents = new
    if parents:
        refuse(reading_flags, "no file of new nodes is read")
        check_output(out)
        pairs = [(first, parent) for parent in parents]
        labels = {}
    elif Path(first).is_file():
        check_output(out, first)
        tree, _ = load_source(first, None, {**reading_flags, "is_addition": True})
        pairs = [(tree.names[child], tree.names[parent]) for child, parent in tree.edges]
        labels = dict(zip(tree.names, tree.labels, strict=True))
        _warn_of_unlinked(first, set(tree.names).difference(*pairs))
    else:
        raise InputError(f"{first!r} is no file. To add it as a node, name its parent after it.")

    embedding = rh.Embedding.load(file)
    larger = rh.add(embedding, pairs, labels=labels, seed=seed)
    larger.save(out)
    print(f"Added {len(larger) - len(embedding):,} to {len(embedding):,} nodes, and saved them to {out}")


def _warn_of_unlinked(file: str, unlinked: set[str]) -> None:
    """A new node is placed by its parents, so one without any cannot be added."""
    if unlinked:
        warnings.warn(
            f"{file}: {len(unlinked):,} of its nodes have no link and are not added, such as {min(unlinked)!r}.",
            stacklevel=2,
        )
