"""Telling one kind of source from another, and one syntax from another."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from riemhbp._io.text import read_text
from riemhbp._io.workbook import is_workbook, read_sheets
from riemhbp._parts import READERS, load_part
from riemhbp._runtime.errors import InputError, check_choice, given, refuse
from riemhbp.hierarchy._hierarchy import Hierarchy
from riemhbp.hierarchy.readers import _json, _objects
from riemhbp.hierarchy.readers._documents import read_document
from riemhbp.hierarchy.readers._doubts import add_doubts
from riemhbp.hierarchy.readers._options import Column, Options
from riemhbp.hierarchy.readers._reading import Reading, TextReader
from riemhbp.hierarchy.readers._table import Table
from riemhbp.hierarchy.readers.formats._json_graphs import read_json_graph
from riemhbp.hierarchy.readers.formats._obo import read_obonet_graph
from riemhbp.hierarchy.readers.layouts._choice import read_table


class Report(NamedTuple):
    """For ``riemhbp info``."""

    how: str
    unused: list[str]  # columns, keys and sheets


def read_hierarchy(
    source: Any,
    *,
    format: str | None = None,
    child: Column | None = None,
    parent: Column | None = None,
    label: Column | None = None,
    definition: Column | None = None,
    levels: str | Iterable[Column] | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    merge_names: bool = False,
    reverse: bool = False,
    drop_unlinked: bool = False,
    keep_na: bool = False,
) -> Hierarchy:
    """Read a hierarchy as it was published or saved. docs/files.md shows each layout. No network is used.

    Known titles, or evidence in the rows, decide the layout. A source that shows none is refused, with the options that
    would settle it. A column is given by its title or by its number from 1, and a key of JSON by its name.

    Args:
        source: A file; a pandas frame that is laid out as such a file; a nested dictionary; a list of records; a list
            or Series of paths; or a directed networkx graph whose edges run from child to parent, such as obonet's.
        format: One of the layouts and formats in docs/files.md, such as ``"edges"``, ``"paths"`` or ``"obo"``.
        child: The column of the nodes' ids or codes, or the one that lists their children.
        parent: The column of the parents.
        label: The column of the labels.
        definition: The column of the definitions.
        levels: The columns of the levels, from the top down. One alone is a column of paths.
        separator: What stands between the columns of a text file, or else between the names in one cell or path.
        sheet: The name of a workbook's sheet.
        encoding: That of a text file. By default, UTF-8, UTF-16 and Windows-1252 are told apart.
        merge_names: For paths, levels, outlines and nesting: one name under two parents is one node, not two.
        reverse: Turn every link around, for a file that names the parent first.
        drop_unlinked: Leave out a listed node that has no link. By default it stays, as a root.
        keep_na: Take ``NA``, ``NULL`` and the like for names. By default they mark a missing parent or level.
    """
    options = Options(
        format=format,
        child=child,
        parent=parent,
        label=label,
        definition=definition,
        levels=levels,
        separator=separator,
        sheet=sheet,
        encoding=encoding,
        merge_names=merge_names,
        reverse=reverse,
        drop_unlinked=drop_unlinked,
        keep_na=keep_na,
    )
    tree, _ = read_described(source, options)
    return tree


def read_described(source: Any, options: Options) -> tuple[Hierarchy, Report]:
    """The hierarchy, and how it was read."""
    if options.format is not None:
        check_choice("format", options.format, READERS)
    reading = _read_source(source, options)
    if options.reverse:
        reading.reverse()
    if options.drop_unlinked:
        reading.nodes = set()
        reading.declared = {}
    tree = reading.hierarchy()
    add_doubts(reading, tree, options.reverse)
    for doubt in reading.doubts:
        warnings.warn(doubt, stacklevel=3)  # the caller of read_hierarchy
    return tree, Report(reading.how, reading.unused)


def _read_source(source: Any, options: Options) -> Reading:
    """Frames and graphs are known by their methods, so that neither pandas nor networkx is imported."""
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source), options)
    if hasattr(source, "is_directed"):
        options.allow_only(reason="a graph has its own nodes", or_format=False)
        return read_obonet_graph(source) or _objects.read_networkx(source)

    refuse(given(sheet=options.sheet, encoding=options.encoding), "the source is no file")
    if hasattr(source, "itertuples"):
        return read_table(_objects.frame_table(source), options)
    if isinstance(source, Mapping):
        where, document = "The dictionary", dict(source)
    elif isinstance(source, Iterable) and not isinstance(source, bytes) and not hasattr(source, "read"):
        where, document = "The list", _as_list(source, options)
    else:
        raise InputError(
            f"Expected a file, a data frame, a dictionary, a list or a graph, got {type(source).__name__}."
        )
    _json.check_nesting(where, document)
    return read_document(where, document, options)


def _as_list(source: Any, options: Options) -> Any:
    """Two names may be a child and its parent, or a path from the parent down. Only the user can say which."""
    if hasattr(source, "dropna"):  # a Series
        source = source.dropna()
    items = source.tolist() if hasattr(source, "tolist") else list(source)
    are_pairs = isinstance(items, list) and all(isinstance(item, list | tuple) and len(item) == 2 for item in items)
    if items and are_pairs and options.format is None and not options.columns():
        raise InputError("Pairs go to Hierarchy, child first. If these are paths, parent first, pass format='levels'.")
    return items


def _read_file(path: Path, options: Options) -> Reading:
    if is_workbook(path):
        refuse(given(encoding=options.encoding), f"{path} is a workbook")
        return _read_workbook(path, options.sheet, replace(options, sheet=None))
    refuse(given(sheet=options.sheet), f"{path} is no workbook")
    text = _without_fence(read_text(path, options.encoding))
    options = replace(options, encoding=None)
    where = str(path)
    own_ids = f"{path} gives each node its own id"

    named = None if options.format is None else load_part("format", options.format, READERS)
    if not isinstance(named, TextReader) and _json.is_json(path, text):
        document = _json.parse_json(where, text)
        reading = None if named or options.columns() else read_json_graph(where, text, document)
        if reading is None:
            return read_document(where, document, options)
        options.allow_only(reason=own_ids)
        return reading

    reader = named or _find_text_reader(path, text, options)
    if isinstance(reader, TextReader):
        options.allow_only(reason=own_ids)
        return reader.read(where, text)
    if reader is None and re.match(r"\s*+<[!\w][^<>]*+>", text) and "</" in text:
        raise InputError(f"{path} is HTML or XML, but no RDF. If it is a web page, download the file that it shows.")
    return read_table(Table.from_text(where, text), options)


def _without_fence(text: str) -> str:
    """Text that was copied out of Markdown often keeps the lines of backticks around it."""
    if text.startswith("```") and text.rstrip().endswith("\n```"):
        return text[text.index("\n") :].rstrip().removesuffix("```")
    return text


def _find_text_reader(path: Path, text: str, options: Options) -> TextReader | None:
    """The content comes before the suffix, because downloads are often named wrongly."""
    readers = [load_part("format", name, READERS) for name in READERS]
    text_readers = [reader for reader in readers if isinstance(reader, TextReader)]
    content = text.lstrip()
    for reader in text_readers:
        if re.match(reader.beginning, content):
            return reader
    for reader in text_readers:
        if path.suffix.lower() in reader.suffixes and not options.columns():
            return reader
    return None


def _read_workbook(path: Path, sheet: str | None, options: Options) -> Reading:
    """Of several sheets, the only one that holds a hierarchy is taken."""
    grids = read_sheets(path, sheet)
    readings = {}
    errors = {}
    for name, grid in grids.items():
        try:
            readings[name] = read_table(Table.from_grid(f"{path}, sheet {name!r}", grid, unit="row"), options)
        except InputError as error:
            errors[name] = error
    if len(readings) > 1:  # a sheet of notes may pass for a few pairs, which share no name
        readings = {name: reading for name, reading in readings.items() if _has_shared_name(reading)} or readings
    if len(readings) > 1:
        raise InputError(f"{path} has a hierarchy on the sheets {', '.join(map(repr, readings))}. Choose with --sheet.")

    largest = max(grids, key=lambda name: sum(len(row) > 1 and bool(row[1]) for row in grids[name]))
    if not readings:
        raise errors[largest]
    name, reading = readings.popitem()
    if len(grids) > 1:
        reading.how = f"the sheet {name!r}, as {reading.how}"
        reading.unused += [f"the sheet {other!r}" for other in grids if other != name]
    if largest in errors:
        reading.doubts.append(f"The sheet {name!r} was read, since a larger one was refused. {errors[largest]}")
    return reading


def _has_shared_name(reading: Reading) -> bool:
    return len({name for link in reading.links for name in link}) < 2 * len(reading.links)
