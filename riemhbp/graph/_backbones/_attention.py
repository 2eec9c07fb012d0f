"""The base of the backbones whose layers have several attention heads."""

from typing import ClassVar

from riemhbp._runtime.errors import InputError, check_count
from riemhbp.graph._backbones._stack import Stack
from riemhbp.graph._recipe import Recipe


class AttentionStack(Stack):
    """The heads' outputs are joined side by side, so each gets an equal share of ``recipe.hidden``."""

    options = ("skip", "heads")
    default_heads: ClassVar[int]

    @classmethod
    def heads(cls, recipe: Recipe) -> int:
        return cls.default_heads if recipe.heads is None else recipe.heads

    @classmethod
    def check(cls, recipe: Recipe) -> None:
        heads = cls.heads(recipe)
        check_count("heads", heads)
        if recipe.hidden % heads != 0:
            raise InputError(f"hidden must be a multiple of {recipe.backbone}'s {heads} heads, got {recipe.hidden}.")
