"""pandas frames and networkx graphs. Neither library is imported."""

from typing import Any

from riemhbp._io.table import Row, trimmed
from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy._hierarchy import as_name
from riemhbp.hierarchy.readers._reading import Reading


def frame_rows(frame: Any) -> list[Row]:
    """The header and the rows, on the lines that they would have in a CSV file."""

    def text(value: Any) -> str:  # a column of whole numbers with a gap is stored as floats
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    frame = frame.reset_index() if any(frame.index.names) else frame
    records = frame.astype(object).where(frame.notna(), "").itertuples(index=False, name=None)
    rows = [Row(line, trimmed(map(text, record))) for line, record in enumerate(records, 2)]
    return [Row(1, [str(title) for title in frame.columns]), *(row for row in rows if row.cells)]


def read_networkx(graph: Any) -> Reading:
    if not graph.is_directed():
        raise InputError("An undirected graph does not say which end is the parent. Pass a DiGraph, child to parent.")
    reading = Reading("The graph", "a networkx graph, child to parent")
    for node, attributes in graph.nodes(data=True):
        if (name := as_name(node)) in reading.declared:
            raise InputError(f"The graph has two nodes that both read {name!r}.")
        reading.declared[name], reading.labels[name] = 0, str(attributes.get("label", attributes.get("name", name)))
    reading.links = {(as_name(child), as_name(parent)): 0 for child, parent in graph.edges()}
    return reading
