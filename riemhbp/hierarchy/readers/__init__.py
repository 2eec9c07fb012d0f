"""From a user's file to a ``Hierarchy``."""

from riemhbp.hierarchy.readers._edge_list import read_hierarchy

__all__ = ["read_hierarchy"]
