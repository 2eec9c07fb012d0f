"""Newick trees, through DendroPy."""

import re
from collections import Counter

from riemhbp._runtime.errors import InputError
from riemhbp._runtime.extras import needs
from riemhbp.hierarchy.readers._reading import Reading


def read_newick(where: str, text: str) -> Reading:
    """An inner node whose label is missing, repeated or a support value is named by its place in the file."""
    with needs("formats"):
        import dendropy

    reading = Reading(where, "Newick, without branch lengths")
    text = text.rstrip() + ";" * (text.count("(") == text.count(")") and text.rstrip().endswith(")"))
    try:
        trees = dendropy.TreeList.get(
            data=text, schema="newick", preserve_underscores=True, suppress_leaf_node_taxa=True
        )
    except RecursionError as error:
        raise InputError(f"{where} is nested deeper than the limit of about 900. Save it as an edge list.") from error
    except dendropy.utility.error.DataParseError as error:
        cause = f"this is not valid Newick, or it is cut off ({error.message[:200]})"
        raise InputError(f"{reading.at(error.line_num or 0)}: {cause}.") from error
    if len(trees) != 1:
        raise InputError(f"{where} holds {len(trees):,} trees. Keep one.")
    nodes = list(trees[0].preorder_node_iter())
    uses, tips = Counter(node.label for node in nodes), Counter(node.label for node in nodes if node.is_leaf())
    if twice := [label for label, count in tips.items() if label and count > 1]:
        raise InputError(f"{where}: duplicate id {twice[0]!r}, which names {tips[twice[0]]} leaves.")
    names = {}
    for place, node in enumerate(nodes):
        name = label = node.label if node.is_leaf() or not re.fullmatch(r"[\d./eE+-]*", node.label or "") else None
        if not name or (uses[name] > 1 and not node.is_leaf()):
            name = f"node {place}"
            while name in uses:
                name += "'"
        names[node], reading.labels[name] = name, label or name
    reading.links = {(names[node], names[node.parent_node]): 0 for node in nodes[1:]}
    return reading
