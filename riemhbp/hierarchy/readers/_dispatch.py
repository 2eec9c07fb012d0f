"""Choosing a reader."""

import os
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from riemhbp._io.table import Row, read_text, split_rows
from riemhbp._parts import FORMATS
from riemhbp._runtime.errors import InputError, check_choice, refuse
from riemhbp.hierarchy._hierarchy import Hierarchy
from riemhbp.hierarchy.readers import _edge_list, _levels, _objects, _path_list
from riemhbp.hierarchy.readers._newick import read_newick
from riemhbp.hierarchy.readers._obo import read_obo
from riemhbp.hierarchy.readers._reading import Reading
from riemhbp.hierarchy.readers._skos import read_skos

_SYNTAXES = {  # each one's reader, its suffixes, and how its text begins
    "skos": (read_skos, ".ttl .nt .rdf .owl .xml .skos", r"(#.*\s+)*(@prefix|@base|PREFIX\s+\S*:|<\?xml|<rdf:RDF)"),
    "obo": (read_obo, ".obo", r"(!.*\s+)*(format-version:|\[Term\]\s*\n)"),
    "newick": (read_newick, ".nwk .newick .tre .tree .nh .nhx", r"(?s:(\[[^\]]*\]\s*)?\(.*\)[^\n,]*;\s*\Z)"),
}


def read_hierarchy(
    source: Any, *, format: str | None = None, merge_names: bool = False, reverse: bool = False
) -> Hierarchy:
    """Read a hierarchy as it was published or saved. docs/files.md describes each format. No network is used.

    Args:
        source: A file, a pandas frame that is laid out as such a file, or a directed networkx graph whose edges run
            from child to parent.
        format: ``"edges"``, ``"paths"``, ``"levels"``, ``"skos"``, ``"obo"`` or ``"newick"``. By default the file's
            suffix and content decide.
        merge_names: For paths and levels: one name under two parents is one node, not two.
        reverse: Turn every link around, for a file that names the parent first.
    """
    return read_described(source, format, merge_names, reverse)[0]


def read_described(source: Any, format: str | None, merge_names: bool, reverse: bool) -> tuple[Hierarchy, str]:
    """The hierarchy, and how it was read."""
    reading = read_links(source, format, merge_names, reverse)
    tree = reading.hierarchy()
    if len(tree.roots) > (leaves := (np.diff(tree._children.starts) == 0).sum()):
        reading.doubts.append(
            f"{reading.where} has {len(tree.roots):,} roots but {leaves:,} leaves, so its links look reversed. "
            f"If they are, {'leave out' if reverse else 'pass'} --reverse (in Python, reverse=True)."
        )
    for doubt in reading.doubts:
        warnings.warn(doubt, stacklevel=3)
    return tree, reading.how


def read_links(source: Any, format: str | None, merge_names: bool, reverse: bool) -> Reading:
    if format is not None:
        check_choice("format", format, FORMATS)
    if isinstance(source, str | os.PathLike):
        reading = _file(Path(source), format, merge_names)
    elif hasattr(source, "itertuples"):
        refuse([format] if format in _SYNTAXES else [], "a data frame holds edges, paths or levels")
        reading = _frame(source, format, merge_names)
    elif hasattr(source, "is_directed"):
        refuse(["format"] * (format is not None) + ["merge_names"] * merge_names, "a graph has its own nodes")
        reading = _objects.read_networkx(source)
    else:
        raise InputError(
            f"Expected a file, a data frame or a graph, got {type(source).__name__}. Pairs go to Hierarchy."
        )
    if reverse:
        reading.links = {(parent, child): line for (child, parent), line in reading.links.items()}
        reading.how += ", reversed"
    return reading


def _file(path: Path, format: str | None, merge_names: bool) -> Reading:
    text = read_text(path)
    format = format or _syntax(path, text)
    if format in _SYNTAXES:
        refuse(["merge_names"] * merge_names, f"{format} gives each node its own id")
        return _SYNTAXES[format][0](str(path), text)
    if format in (None, "paths") and (lines := _path_list.plain_lines(text, format == "paths")):
        return _path_list.read_lines(str(path), lines, merge_names)
    return _table(str(path), _edge_list.as_published(split_rows(str(path), text), text), format, merge_names)


def _syntax(path: Path, text: str) -> str | None:
    by_content = (name for name, (_, _, start) in _SYNTAXES.items() if re.match(start, text.lstrip()))
    by_suffix = (name for name, (_, suffixes, _) in _SYNTAXES.items() if path.suffix.lower() in suffixes.split())
    return next(by_content, None) or next(by_suffix, None)


def _frame(frame: Any, format: str | None, merge_names: bool) -> Reading:
    header, *body = _objects.frame_rows(frame)
    known = any(module.find_header([header]) for module in (_edge_list, _levels, _path_list))
    return _table("The data frame", [header] * known + body, format, merge_names)


def _table(where: str, rows: list[Row], format: str | None, merge_names: bool) -> Reading:
    if format is None and not _edge_list.find_header(rows):
        format = "paths" if _path_list.fits(rows) else "levels" if _levels.fits(rows) else None
    if format in ("paths", "levels"):
        return (_path_list if format == "paths" else _levels).read_table(where, rows, merge_names)
    refuse(["merge_names"] * merge_names, f"{where} is an edge list, where one name is always one node")
    return _edge_list.read_table(where, rows)
