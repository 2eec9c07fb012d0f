"""pandas frames and networkx graphs. Neither library is imported."""

from typing import Any

from riemhbp._io.table import Row, trimmed
from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy._names import as_name
from riemhbp.hierarchy.readers._reading import NO_LINE, Reading


def frame_rows(frame: Any) -> list[Row]:
    """The column titles and then the rows, on the lines that they would have in a CSV file."""
    has_named_index = any(frame.index.names)
    if has_named_index:
        frame = frame.reset_index()
    with_blank_gaps = frame.astype(object).where(frame.notna(), "")

    rows = [Row(1, [str(title) for title in frame.columns])]
    for line, record in enumerate(with_blank_gaps.itertuples(index=False, name=None), start=2):
        cells = trimmed(_as_text(value) for value in record)
        if cells:
            rows.append(Row(line, cells))
    return rows


def _as_text(value: Any) -> str:
    """pandas stores a column of whole numbers as floats if it has a gap."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def read_networkx(graph: Any) -> Reading:
    """A node's label is its attribute ``label``, or else its attribute ``name``."""
    if not graph.is_directed():
        raise InputError("An undirected graph does not say which end is the parent. Pass a DiGraph, child to parent.")
    reading = Reading("The graph", "a networkx graph, child to parent")
    for node, attributes in graph.nodes(data=True):
        name = as_name(node)
        if name in reading.declared:
            raise InputError(f"The graph has two nodes that both read {name!r}.")
        reading.declared[name] = NO_LINE
        if "label" in attributes:
            reading.labels[name] = str(attributes["label"])
        elif "name" in attributes:
            reading.labels[name] = str(attributes["name"])
    reading.links = {(as_name(child), as_name(parent)): NO_LINE for child, parent in graph.edges()}
    return reading
