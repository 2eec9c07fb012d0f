"""The recipes of the named graphs."""

import tomllib
from importlib import resources

from riemhbp.datasets._graphs import graph_name
from riemhbp.graph import Recipe
from riemhbp.graph._recipe import GENERIC


def preset(name: str, *, backbone: str | None = None, task: str = "classify") -> Recipe:
    """The recipe of a named graph for ``"classify"`` or ``"link"``. Every head, the baseline too, gets the same one.

    The default backbone is GCNII, but for classifying ogbn-arxiv (SAGE) and ogbn-products (GAT).
    """
    table = tomllib.loads(resources.files(__package__).joinpath("presets.toml").read_text("utf-8"))[graph_name(name)]
    return Recipe._from_table({**GENERIC[table.pop("kind")], **table}, backbone, task)
