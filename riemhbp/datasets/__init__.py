"""Named graphs, and their presets."""

from riemhbp.datasets._graphs import load_graph
from riemhbp.datasets._presets import preset

__all__ = ["load_graph", "preset"]
