"""The named hierarchies."""

import lzma
import re
from collections import defaultdict
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

from riemhbp._parts import HIERARCHIES
from riemhbp._runtime.errors import check_choice
from riemhbp.datasets._files import DataRoot, fetch
from riemhbp.hierarchy import Hierarchy, read_hierarchy

Links = Iterable[tuple[str, str]]  # (child, parent)

_MESH_TREE_NUMBER = re.compile(r"/([^/>]+)>")  # the last part of an IRI, as in <…/A01.236.500>


def load_hierarchy(name: str, *, data_root: DataRoot = None) -> Hierarchy:
    """A named hierarchy.

    Args:
        name: ``"wordnet-nouns"``, ``"wordnet-verbs"`` or ``"wordnet-mammals"``, which ship with the package; or
            ``"acm"``, ``"eurovoc"`` or ``"mesh"``, which are downloaded once.
        data_root: A folder to look in before downloading. By default ``$RIEMHBP_DATA``. It is never written to.
    """
    name = str(name).lower()
    check_choice("hierarchy", name, HIERARCHIES)
    if name == "wordnet-mammals":
        return Hierarchy(_links_below("mammal.n.01", _wordnet_links("nouns")))
    if name.startswith("wordnet-"):
        return Hierarchy(_wordnet_links(name.removeprefix("wordnet-")))
    if name == "mesh":
        return Hierarchy(_mesh_links(fetch("upstream/mesh_rank.txt", data_root)))
    return read_hierarchy(fetch(f"hierarchies/{name}.tsv", data_root), format="edges")


def _wordnet_links(part_of_speech: str) -> Links:
    """The bundled file has a child and its parent on each line, and no name holds white space."""
    packed = resources.files(__package__).joinpath("wordnet", f"{part_of_speech}.tsv.xz").read_bytes()
    names = lzma.decompress(packed).decode().split()
    return zip(names[0::2], names[1::2], strict=True)


def _links_below(top: str, links: Links) -> Links:
    """The links whose parent is ``top`` or one of its descendants."""
    children_of = defaultdict(list)
    for child, parent in links:
        children_of[parent].append(child)

    found = []
    queue = [top]
    for parent in queue:
        for child in children_of.pop(parent, []):  # `pop`, so that a node with two parents is expanded once
            found.append((child, parent))
            queue.append(child)
    return found


def _mesh_links(file: Path) -> Links:
    """A tree number's parent is that number without its last part."""
    links = []
    for number in _MESH_TREE_NUMBER.findall(file.read_text("utf-8")):
        if "." in number:
            parent, _, _ = number.rpartition(".")
            links.append((number, parent))
    return links
