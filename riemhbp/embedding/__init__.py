"""Named points, and their file."""

from riemhbp.embedding._embedding import Embedding

__all__ = ["Embedding"]
