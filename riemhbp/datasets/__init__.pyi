from ._graphs import load_graph as load_graph
from ._hierarchies import load_hierarchy as load_hierarchy
from ._presets import preset as preset
