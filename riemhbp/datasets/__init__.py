"""Named graphs with their presets, and named hierarchies."""

from riemhbp._runtime import quiet_pyg  # noqa: F401
from riemhbp.datasets._graphs import load_graph
from riemhbp.datasets._hierarchies import load_hierarchy
from riemhbp.datasets._presets import preset

__all__ = ["load_graph", "load_hierarchy", "preset"]
