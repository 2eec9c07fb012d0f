"""Node classification on torch-geometric graphs."""

from riemhbp.graph._classify import Classification, classify, summarize
from riemhbp.graph._model import NodeClassifier
from riemhbp.graph._recipe import Recipe

__all__ = ["Classification", "NodeClassifier", "Recipe", "classify", "summarize"]
