"""Fill each table in the docs from the results.

A table lies between ``<!-- table: name -->`` and ``<!-- end -->``. Words after the name are arguments of its function.
"""

import re
from collections.abc import Callable
from pathlib import Path

from experiments.tables import benchmarks, classifier, graphs, hierarchies, pooling
from experiments.tables.sources import Rows

DOCS = Path(__file__).parents[2] / "docs"
_TABLE = re.compile(r"<!-- table: (.*?) -->.*?<!-- end -->", re.DOTALL)
MAKERS: dict[str, Callable[..., Rows]] = {
    **benchmarks.TABLES,
    **classifier.TABLES,
    **graphs.TABLES,
    **hierarchies.TABLES,
    **pooling.TABLES,
}


def filled(page: Path) -> str:
    """The page's text, with each of its tables made anew."""
    return _TABLE.sub(_remade, page.read_text("utf-8"))


def _remade(match: re.Match[str]) -> str:
    request = match[1]
    name, *arguments = request.split()
    header, *body = MAKERS[name](*arguments)
    rule = ["---"] * len(header)
    lines = "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])
    return f"<!-- table: {request} -->\n\n{lines}\n<!-- end -->"
