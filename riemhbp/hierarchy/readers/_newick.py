"""Newick trees, through DendroPy."""

import re
from collections import Counter
from typing import Any

from riemhbp._runtime.errors import InputError
from riemhbp._runtime.extras import needs
from riemhbp.hierarchy.readers._reading import NO_LINE, Reading, TextReader

_SUPPORT_VALUE = re.compile(r"[\d./eE+-]*")  # such as 95, 0.95 or 80/95
_LONGEST_CAUSE = 200  # characters of the parser's message


def read_newick(where: str, text: str) -> Reading:
    """An inner node whose label is missing, repeated or a support value is named by its place in the file."""
    reading = Reading(where, "Newick, without branch lengths")
    nodes = list(_parse(reading, text).preorder_node_iter())
    _check_leaves_differ(where, nodes)

    label_uses = Counter(node.label for node in nodes)
    name_of = {}
    for place, node in enumerate(nodes):
        label = _label(node)
        if label and (node.is_leaf() or label_uses[label] == 1):
            name = label
        else:
            name = f"node {place}"
            while name in label_uses:
                name += "'"
        name_of[node] = name
        reading.labels[name] = label or name

    below_root = nodes[1:]
    reading.links = {(name_of[node], name_of[node.parent_node]): NO_LINE for node in below_root}
    return reading


def _parse(reading: Reading, text: str) -> Any:
    """The file's one tree."""
    with needs("formats"):
        import dendropy

    text = text.rstrip()
    lacks_only_semicolon = text.endswith(")") and text.count("(") == text.count(")")
    if lacks_only_semicolon:
        text += ";"
    try:
        trees = dendropy.TreeList.get(
            data=text, schema="newick", preserve_underscores=True, suppress_leaf_node_taxa=True
        )
    except RecursionError as error:
        raise InputError(
            f"{reading.where} is nested deeper than the limit of about 900. Save it as an edge list."
        ) from error
    except dendropy.utility.error.DataParseError as error:
        line = error.line_num or NO_LINE
        cause = error.message[:_LONGEST_CAUSE]
        raise InputError(f"{reading.at(line)}: this is not valid Newick, or it is cut off ({cause}).") from error
    if len(trees) != 1:
        raise InputError(f"{reading.where} holds {len(trees):,} trees. Keep one.")
    return trees[0]


def _check_leaves_differ(where: str, nodes: list[Any]) -> None:
    leaf_labels = Counter(node.label for node in nodes if node.is_leaf())
    for label, count in leaf_labels.items():
        if label and count > 1:
            raise InputError(f"{where}: duplicate id {label!r}, which names {count} leaves.")


def _label(node: Any) -> str:
    """The node's label, which is empty if it has none or only a support value."""
    label = node.label or ""
    if not node.is_leaf() and _SUPPORT_VALUE.fullmatch(label):
        return ""
    return label


READER = TextReader(
    read=read_newick,
    suffixes=(".nwk", ".newick", ".tre", ".tree", ".nh", ".nhx"),
    # Any comment in square brackets, the tree in parentheses, the root's label, and a final semicolon.
    beginning=r"(?s:(\[[^\]]*\]\s*)?\(.*\)[^\n,]*;\s*\Z)",
)
