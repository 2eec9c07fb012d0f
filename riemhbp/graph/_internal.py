"""What other packages may use, besides the public names in ``__init__``. None of it is promised to users."""

from riemhbp.graph._data._split import PARTS, random_split
from riemhbp.graph._nodes._model import backbone_features
from riemhbp.graph._recipe import GENERIC, recipe_from_table

__all__ = ["GENERIC", "PARTS", "backbone_features", "random_split", "recipe_from_table"]
