"""From a user's file, frame or graph to a ``Hierarchy``."""

from riemhbp.hierarchy.readers._dispatch import read_hierarchy

__all__ = ["read_hierarchy"]
