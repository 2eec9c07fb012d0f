"""Choosing a reader."""

import os
import re
import warnings
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from riemhbp._io.table import Row, read_text, split_rows
from riemhbp._parts import READERS, load_part
from riemhbp._runtime.errors import InputError, given, refuse
from riemhbp.hierarchy._hierarchy import Hierarchy, structure
from riemhbp.hierarchy.readers import _edge_list, _objects, _path_list
from riemhbp.hierarchy.readers._reading import Reading, TableReader, TextReader

Reader = TextReader | TableReader
Kind = TypeVar("Kind", TextReader, TableReader)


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
    tree, _ = read_described(source, format, merge_names, reverse)
    return tree


def read_described(source: Any, format: str | None, merge_names: bool, reverse: bool) -> tuple[Hierarchy, str]:
    """The hierarchy, and how it was read."""
    reading = _read_source(source, format, merge_names)
    if reverse:
        reading.reverse()
    tree = reading.hierarchy()
    _doubt_direction(reading, tree, reverse)
    for doubt in reading.doubts:
        warnings.warn(doubt, stacklevel=3)  # the caller of read_hierarchy
    return tree, reading.how


def _read_source(source: Any, format: str | None, merge_names: bool) -> Reading:
    """Frames and graphs are known by their methods, so that neither pandas nor networkx is imported."""
    reader = None if format is None else load_part("format", format, READERS)
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source), reader, merge_names)
    if hasattr(source, "itertuples"):
        if isinstance(reader, TextReader):
            raise InputError(f"{format} cannot be used here: a data frame holds a table, such as an edge list.")
        return _read_frame(source, reader, merge_names)
    if hasattr(source, "is_directed"):
        refuse(given(format=format, merge_names=merge_names or None), "a graph has its own nodes")
        return _objects.read_networkx(source)
    raise InputError(f"Expected a file, a data frame or a graph, got {type(source).__name__}. Pairs go to Hierarchy.")


def _read_file(path: Path, reader: Reader | None, merge_names: bool) -> Reading:
    text = read_text(path)
    if reader is None:
        reader = _find_text_reader(path, text)
    if isinstance(reader, TextReader):
        if merge_names:
            raise InputError(f"merge_names cannot be used here: {path} gives each node its own id.")
        return reader.read(str(path), text)

    # A list of paths is no table, since the names in it may hold commas. So it is looked for before rows are split.
    if reader is None or reader is _path_list.READER:
        lines = _path_list.plain_lines(text, asked_for=reader is not None)
        if lines:
            return _path_list.read_lines(str(path), lines, merge_names)

    rows = _edge_list.as_published(split_rows(str(path), text), text)
    if reader is None:
        reader = _find_table_reader(rows)
    return reader.read(str(path), rows, merge_names)


def _read_frame(frame: Any, reader: TableReader | None, merge_names: bool) -> Reading:
    """A frame always has column titles. They are kept as a header only if some reader knows them."""
    titles, *rows = _objects.frame_rows(frame)
    if any(other.find_header([titles]) is not None for other in _readers(TableReader)):
        rows = [titles, *rows]
    if reader is None:
        reader = _find_table_reader(rows)
    return reader.read("The data frame", rows, merge_names)


def _find_text_reader(path: Path, text: str) -> TextReader | None:
    """The content comes before the suffix, because downloads are often named wrongly."""
    readers = _readers(TextReader)
    content = text.lstrip()
    for reader in readers:
        if re.match(reader.beginning, content):
            return reader
    for reader in readers:
        if path.suffix.lower() in reader.suffixes:
            return reader
    return None


def _find_table_reader(rows: list[Row]) -> TableReader:
    """A table that fits no layout is taken for an edge list without a header."""
    for reader in _readers(TableReader):
        if reader.fits(rows):
            return reader
    return _edge_list.READER


def _readers(kind: type[Kind]) -> list[Kind]:
    readers = [load_part("format", name, READERS) for name in READERS]
    return [reader for reader in readers if isinstance(reader, kind)]


def _doubt_direction(reading: Reading, tree: Hierarchy, reverse: bool) -> None:
    child_counts = np.diff(structure(tree).children.starts)
    leaf_count = np.count_nonzero(child_counts == 0)
    if len(tree.roots) > leaf_count:
        remedy = "leave out" if reverse else "pass"
        reading.doubts.append(
            f"{reading.where} has {len(tree.roots):,} roots but {leaf_count:,} leaves, so its links look reversed. "
            f"If they are, {remedy} --reverse (in Python, reverse=True)."
        )
