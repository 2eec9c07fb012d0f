"""Hierarchies and their files: structure only, no geometry."""

from riemhbp.hierarchy._hierarchy import Hierarchy
from riemhbp.hierarchy._taxonomy import Taxonomy
from riemhbp.hierarchy.readers import read_hierarchy

__all__ = ["Hierarchy", "Taxonomy", "read_hierarchy"]
