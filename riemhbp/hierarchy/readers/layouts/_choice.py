"""Choosing a table's layout, by the user's word, by known titles, or by evidence in its rows."""

import shlex
from collections.abc import Callable
from dataclasses import replace

from riemhbp._io.table import SEPARATORS, checked_separator
from riemhbp._parts import READERS, load_part
from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy.readers._options import Options
from riemhbp.hierarchy.readers._reading import Reading, TableReader
from riemhbp.hierarchy.readers._table import LIST_JOINT, Header, Table, is_id_like, is_text, share
from riemhbp.hierarchy.readers.layouts import (
    _codes,
    _edge_list,
    _evidence,
    _levels,
    _link_columns,
    _outline,
    _pairs,
    _path_list,
)
from riemhbp.hierarchy.readers.layouts._evidence import as_flag

Fits = Callable[[Table, Options], bool]
Read = Callable[[Table, Options], Reading]


def read_table(table: Table, options: Options) -> Reading:
    if options.separator is not None:
        options = replace(options, separator=checked_separator(options.separator))
        table, options = _with_separator_applied(table, options)
    return _choose(table, options)(table, options)


def _choose(table: Table, options: Options) -> Read:
    if options.format is not None:
        reader = load_part("format", options.format, READERS)
        if not isinstance(reader, TableReader):
            raise InputError(
                f"{options.format} cannot be used here: {table.where} holds a table, such as an edge list."
            )
        return reader.read
    if options.levels:
        return _levels.read if len(options.level_columns()) > 1 else _path_list.read
    for fits, read in _in_order_of_evidence():
        if fits(table, options):
            return read
    raise InputError(_refusal(table, options))


def _in_order_of_evidence() -> list[tuple[Fits, Read]]:
    # Whole lines come first, since their names may hold commas or quotation marks.
    lines = [(layout.fits_lines, layout.read) for layout in (_path_list, _codes, _outline)]
    readers = [load_part("format", name, READERS) for name in READERS]
    listed = [(reader.fits, reader.read) for reader in readers if isinstance(reader, TableReader)]
    without_known_titles = [
        (_has_parents_by_evidence, _edge_list.read),
        (_is_chain_of_pairs, _pairs.read),
        (_path_list.fits_other_joint, _path_list.read),
        (_levels.fits_without_titles, _levels.read),
        (_pairs.fits, _pairs.read),
    ]
    return [*lines, *listed, *without_known_titles]


def _has_parents_by_evidence(table: Table, options: Options) -> bool:
    return options.child is None and _link_columns.by_evidence(table) is not None


def _is_chain_of_pairs(table: Table, options: Options) -> bool:
    rows = table.header.body
    is_levels = any(len(row.cells) > 2 for row in rows) and _levels.fits_without_titles(table, options)
    return _pairs.forms_chain(rows) and not is_levels and _pairs.fits(table, options)


def _with_separator_applied(table: Table, options: Options) -> tuple[Table, Options]:
    """Split the text at the separator if it stands between columns. Otherwise it stands inside cells, and is kept."""
    separator = options.separator
    if not table.text or separator is None:
        return table, options
    if separator not in table.text:
        raise InputError(f"{table.where} does not hold the separator {separator!r}.")
    split = Table.from_text(table.where, table.text, separator)
    if _has_titles(split.trial, options):
        is_between_columns = True
    elif _has_titles(table.trial, options) or options.format == "paths":
        is_between_columns = False
    else:
        rows = split.trial.rows
        are_pairs = all(len(row.cells) <= 2 for row in rows) and _pairs.forms_chain(rows)
        is_asked_for = options.format is not None or (bool(options.columns()) and table.trial.separator == " ")
        is_between_columns = separator in (*SEPARATORS, " ") or are_pairs or is_asked_for
    if is_between_columns:
        return split, replace(options, separator=None)
    return table, options


def _has_titles(trial: Table, options: Options) -> bool:
    """Whether the rows, as they are split, have a header of several titles that are known or that the user named."""
    named = {str(column) for column in options.columns() if not str(column).isdigit()}
    if any(len(row.cells) > 1 and named.intersection(row.cells) for _, row in trial.possible_headers()):
        return True
    return bool(_link_columns.by_titles(trial) or _levels.find_header(trial)) or len(trial.header.titles.cells) > 1


def _refusal(table: Table, options: Options) -> str:
    """What was found, and each reading that the rows allow, with the flags that ask for it."""
    if not table.rows:
        return f"{table.where} holds nothing but comments."
    header = table.named_header(options)
    has_distinct_rows = _pairs.touching_share(table.rows) < 1 / 2
    if not header.titles.cells and table.likely_header is not None and not _looks_like_data(table.likely_header):
        header = table.likely_header

    advice = []
    for ids, parents, _ in _evidence.parent_columns(header)[:3]:
        flags = f"--child {as_flag(header, ids)} --parent {as_flag(header, parents)}"
        label = _evidence.label_beside(header, taken=(ids, parents))
        if label is not None and share(map(is_id_like, header.values(ids))) > 1 / 2:
            flags += f" --label {as_flag(header, label)}"
        advice.append(f"If {header.title(parents)} holds each row's parent, pass {flags}.")
    advice += _advice_on_joints(header)
    levels = _evidence.level_columns(header)
    if len(levels) > 1 and len(set(header.values(levels[0]))) < len(header.body) and not advice:
        advice.append(f"If these columns are levels from the top down, pass --levels {as_flag(header, *levels)}.")
    lists_codes = [share(map(is_id_like, header.values(column))) > 1 / 2 for column in (0, 1)] == [True, False]
    if lists_codes and not advice:
        advice.append(
            "No column names parents, and the ids do not show that they begin one another. "
            "If each lies under the longest other that begins it, pass --format codes."
        )
    if header.width() == 2 and has_distinct_rows and not advice:
        flags = f"--child {as_flag(header, 0)} --parent {as_flag(header, 1)}"
        advice.append(f"The rows share no names. If they are children and their parents even so, pass {flags}.")
    if not advice and header.width() > 1:
        advice.append("Name the columns with --child and --parent, or with --levels.")
    if not advice:
        advice.append("If the lines are paths, name what stands between their parts with --separator.")
    return f"{table.where} shows no hierarchy in any known layout. {header.listed()}. {' '.join(advice)}"


def _looks_like_data(header: Header) -> bool:
    """Whether the first row is like the others: it has ids where they have, and nothing else to set it apart."""
    titles = header.titles.cells
    if any(is_id_like(title) for title in titles) or len(titles) == 1:
        return True
    has_numbers = any(share(map(is_text, header.values(column))) < 1 / 2 for column in range(len(titles)))
    repeats = any(len(set(header.values(column))) < len(header.values(column)) for column in range(len(titles)))
    return not has_numbers and not repeats


def _advice_on_joints(header: Header) -> list[str]:
    sample = header.sample()
    for column in range(min(header.width(), _evidence.MOST_COLUMNS)):
        cells = [cell for cell in sample.values(column) if is_text(cell) and "://" not in cell]
        for joint in (">", *_path_list.OTHER_JOINTS):
            roots = [cell.partition(joint)[0] for cell in cells if joint in cell.strip(joint)]
            if joint != LIST_JOINT and len(roots) > len(sample.body) / 2 and len(set(roots)) < len(roots):
                flags = f"--separator {shlex.quote(joint)}"
                if header.width() > 1:
                    flags = f"--levels {as_flag(header, column)} {flags}"
                return [f"If {header.title(column)} holds paths, pass {flags}."]
    return []
