"""The recipes of the named graphs."""

import tomllib
from importlib import resources

from riemhbp._errors import check_choice
from riemhbp.datasets._graphs import graph_name
from riemhbp.graph import Recipe
from riemhbp.graph._recipe import GENERIC
from riemhbp.nn._classifier import HEADS


def preset(name: str, *, backbone: str | None = None, task: str = "classify", head: str = "kr") -> Recipe:
    """The recipe of a named graph for ``"classify"`` or ``"link"``.

    The KR head and the softmax baseline may each have settings of their own, from equally many trials.
    The default backbone is GCNII, but for classifying ogbn-arxiv (SAGE) and ogbn-products (GAT).
    """
    check_choice("head", head, [*HEADS, "softmax"])
    table = tomllib.loads(resources.files(__package__).joinpath("presets.toml").read_text("utf-8"))[graph_name(name)]
    return Recipe._from_table({**GENERIC[table.pop("kind")], **table}, backbone, task, head)
