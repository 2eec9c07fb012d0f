"""The recipes of the named graphs."""

import tomllib
from importlib import resources

from riemhbp.datasets._graphs import graph_name
from riemhbp.graph import Recipe


def preset(name: str, *, backbone: str = "gcnii") -> Recipe:
    """The recipe that ``riemhbp classify`` uses for a named graph. Every head, the baseline too, gets the same one."""
    table = tomllib.loads(resources.files(__package__).joinpath("presets.toml").read_text("utf-8"))[graph_name(name)]
    return Recipe(backbone=backbone, **{**table["any"], **table.get(backbone, {})})
