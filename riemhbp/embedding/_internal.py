"""What other packages may use, besides the public names in ``__init__``. None of it is promised to users."""

from riemhbp.embedding._embedding import lookup_of

__all__ = ["lookup_of"]
