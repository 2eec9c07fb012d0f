"""Embedding a hierarchy, adding to it, and scoring the result."""

from riemhbp.retrieval._add import add
from riemhbp.retrieval._embed import embed
from riemhbp.retrieval._scores import Scores, evaluate

__all__ = ["Scores", "add", "embed", "evaluate"]
