"""What other packages may use, besides the public names in ``__init__``. None of it is promised to users."""

from riemhbp.graph._data import PARTS, random_split
from riemhbp.graph._recipe import GENERIC

__all__ = ["GENERIC", "PARTS", "random_split"]
