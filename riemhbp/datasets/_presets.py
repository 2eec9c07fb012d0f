"""The recipes of the named graphs."""

import tomllib
from importlib import resources

from riemhbp._runtime.errors import check_choice
from riemhbp.datasets._graphs import graph_name
from riemhbp.graph import Recipe
from riemhbp.graph._internal import GENERIC, recipe_from_table
from riemhbp.nn._internal import HEADS


def preset(name: str, *, backbone: str | None = None, task: str = "classify", head: str = "kr") -> Recipe:
    """The recipe of a named graph for ``"classify"`` or ``"link"``.

    A head may have settings of its own, so pass the one that you will train.
    The default backbone is GCNII, but for classifying ogbn-arxiv (SAGE) and ogbn-products (GAT).
    """
    check_choice("head", head, [*HEADS, "softmax"])
    table = tomllib.loads(resources.files(__package__).joinpath("presets.toml").read_text("utf-8"))[graph_name(name)]
    generic, own = GENERIC[table["kind"]]["link"], table.get("link", {})
    link = {part: generic.get(part, {}) | own.get(part, {}) for part in generic | own}
    return recipe_from_table({"classify": table["classify"], "link": link}, backbone, task, head)
