"""Embedding a hierarchy, and scoring the result."""

from riemhbp.retrieval._embed import embed
from riemhbp.retrieval._scores import Scores, evaluate

__all__ = ["Scores", "embed", "evaluate"]
