"""The named hierarchies."""

import lzma
import re
from importlib import resources

from riemhbp._parts import HIERARCHIES
from riemhbp._runtime.errors import check_choice
from riemhbp.datasets._files import DataRoot, fetch
from riemhbp.hierarchy import Hierarchy, read_hierarchy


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
        return Hierarchy(_below("mammal.n.01", _wordnet("nouns")))
    if name.startswith("wordnet-"):
        return Hierarchy(_wordnet(name.removeprefix("wordnet-")))
    if name == "mesh":  # a tree number's parent is that number less its last part
        numbers = re.findall(r"/([^/>]+)>", fetch("upstream/mesh_rank.txt", data_root).read_text("utf-8"))
        return Hierarchy((number, number.rpartition(".")[0]) for number in numbers if "." in number)
    return read_hierarchy(fetch(f"hierarchies/{name}.tsv", data_root), format="edges")


def _wordnet(part: str) -> list[list[str]]:
    packed = resources.files(__package__).joinpath("wordnet", f"{part}.tsv.xz").read_bytes()
    return [line.split("\t") for line in lzma.decompress(packed).decode().splitlines()]


def _below(top: str, links: list[list[str]]) -> list[list[str]]:
    inside = {top}
    while more := {child for child, parent in links if parent in inside} - inside:
        inside |= more
    return [link for link in links if link[1] in inside]
