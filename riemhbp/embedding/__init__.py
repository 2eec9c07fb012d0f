"""Named points, their file, and the search for the nearest of them."""

from riemhbp.embedding._embedding import Embedding

__all__ = ["Embedding"]
