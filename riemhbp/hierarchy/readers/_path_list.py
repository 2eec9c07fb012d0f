"""Paths such as ``Tools > Saws > Hand saws``, one a line or in one column of a table. A ``>`` is called a joint."""

import re
from collections import Counter
from typing import NamedTuple

from riemhbp._io.table import TITLE_ROWS, Row, below_header, id_column, is_comment, split_rows
from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy.readers import _edge_list
from riemhbp.hierarchy.readers._reading import Reading, TableReader
from riemhbp.hierarchy.readers._trails import Trail, add_trails

_ID = re.compile(r"\S*\d\S*")  # one word with a digit in it
_PATHS_AFTER_IDS = (
    re.compile(rf"(?P<id>{_ID.pattern})\s+[-–—]\s+(?P<path>.+)"),  # as in Google's product taxonomy
    re.compile(r"(?P<id>gid://\S+)\s+:\s+(?P<path>.+)"),  # as in Shopify's
)
_PATH_TITLE = re.compile(r".*(path|breadcrumbs?)|fullname")  # as `Row.words` spells it

_CLEAR_JOINT = re.compile(r"\s+>\s+|(?<=\w)>(?=\w)")  # with spaces on both sides, or on neither
_SPACED_JOINT = re.compile(r"\s+>(?:\s+|$)")
_ANY_JOINT = re.compile(r"\s*>\s*")
_GREATER_THAN_NUMBER = re.compile(r">\s*\d")

_SAMPLE_ROWS = 200  # these decide whether the text is a table, and which column holds the paths


class Header(NamedTuple):
    position: int  # among the rows
    column: int  # of the paths


class _Entry(NamedTuple):
    line: int
    id: str  # or empty
    path: str


def plain_lines(text: str, asked_for: bool) -> list[Row] | None:
    """The lines as rows of one cell, if each is a whole path, with any commas inside its names.

    ``asked_for`` says that the user named this format.
    """
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        content = line.strip()
        if content.strip(",;\t") and not is_comment(content):
            lines.append(Row(number, [content]))
    if not asked_for and not _mostly_paths(lines, column=0):
        return None
    if _is_table(lines):
        return None
    return lines


def _is_table(lines: list[Row]) -> bool:
    """Whether the lines' commas and quotation marks are those of a table, and no parts of names."""
    sample = "".join(f"{line.cells[0]}\n" for line in lines[:_SAMPLE_ROWS])
    try:
        rows = split_rows("", sample)
    except InputError:
        return False
    wide_rows = [row for row in rows if len(row.cells) > 1]
    if not wide_rows:
        # A spreadsheet quotes and pads the lines of its one column.
        return any(line.cells[0].startswith('"') or line.cells[0].endswith((",", ";")) for line in lines)
    if len(wide_rows) <= len(rows) / 2:
        return False
    if find_header(rows) or _edge_list.find_header(rows):
        return True
    if len(wide_rows) > 1:
        wide_rows = wide_rows[1:]  # the first may be a header that no reader knows
    return all(_ID.fullmatch(row.cells[0]) or _links_two_paths(row) for row in wide_rows)


def _links_two_paths(row: Row) -> bool:
    """Whether one of the first two cells continues the other, as in an edge list whose names are paths."""
    if len(row.cells) < 2:
        return False
    first, second = row.cells[:2]
    return first.startswith(second + " >") or second.startswith(first + " >")


def _mostly_paths(rows: list[Row], column: int) -> bool:
    """Whether most rows have a joint, or a quarter do and the first of those has its root on a row of its own."""
    roots_of_paths = []
    lone_names = set()
    for row in rows:
        _, path = _split_off_id(row.cell(column))
        root, *rest = _CLEAR_JOINT.split(path, maxsplit=1)
        if rest:
            roots_of_paths.append(root)
        else:
            lone_names.add(root)
    if not roots_of_paths:
        return False
    if len(roots_of_paths) > len(rows) / 2:
        return True
    return len(roots_of_paths) >= len(rows) / 4 and roots_of_paths[0] in lone_names


def _split_off_id(cell: str) -> tuple[str, str]:
    """The id before a path, which is empty if there is none, and the path."""
    for pattern in _PATHS_AFTER_IDS:
        match = pattern.fullmatch(cell)
        if match:
            return match["id"], match["path"]
    return "", cell


def find_header(rows: list[Row]) -> Header | None:
    """The first cell that is a title for paths, unless a path comes before it."""
    for position, row in enumerate(rows[:TITLE_ROWS]):
        for column, word in enumerate(row.words()):
            if ">" in row.cells[column]:
                return None
            if _PATH_TITLE.fullmatch(word):
                return Header(position, column)
    return None


def fits(rows: list[Row]) -> bool:
    if any(_links_two_paths(row) for row in rows):
        return False
    return _path_column(rows) is not None


def _path_column(rows: list[Row]) -> int | None:
    """The column that most often has a joint, if it holds mostly paths."""
    cells_with_joints: Counter[int] = Counter()
    for row in rows[:_SAMPLE_ROWS]:
        for column, cell in enumerate(row.cells):
            if ">" in cell:
                cells_with_joints[column] += 1
    if not cells_with_joints:
        return None
    column, _ = cells_with_joints.most_common(1)[0]
    return column if _mostly_paths(rows, column) else None


def read_table(where: str, rows: list[Row], merge_names: bool) -> Reading:
    header = find_header(rows)
    if header is not None:
        column = header.column
        column_of_ids = id_column(rows[header.position])
        rows = below_header(rows, header.position)
    else:
        column = _path_column(rows) or 0
        column_of_ids = 0 if column > 0 else None

    rows = [row for row in rows if row.cell(column)]
    if column_of_ids is None:
        lines = [Row(row.line, [row.cell(column)]) for row in rows]
        return read_lines(where, lines, merge_names)
    entries = [_Entry(row.line, row.cell(column_of_ids), row.cell(column)) for row in rows]
    return _read_entries(where, entries, merge_names)


def read_lines(where: str, lines: list[Row], merge_names: bool) -> Reading:
    """``123 - `` is an id if every path has one and most differ. Otherwise it belongs to the root's name."""
    entries = [_Entry(line.line, *_split_off_id(line.cells[0])) for line in lines]
    ids = [entry.id for entry in entries if ">" in entry.path]
    are_ids = all(ids) and len(set(ids)) > len(ids) / 2
    if not are_ids:
        entries = [_Entry(line.line, "", line.cells[0]) for line in lines]
    return _read_entries(where, entries, merge_names)


def _read_entries(where: str, entries: list[_Entry], merge_names: bool) -> Reading:
    reading = Reading(where, "paths")
    joint = _joint(entries)
    trails = [Trail(entry.line, joint.split(entry.path), entry.id) for entry in entries]
    for trail in trails:
        if not all(trail.names):
            raise InputError(f"{reading.at(trail.line)}: this path has an empty part. The file may be cut off.")
    add_trails(reading, trails, merge_names)
    return reading


def _joint(entries: list[_Entry]) -> re.Pattern[str]:
    """In a file whose joints have spaces around them, ``>5 kg`` is a name. In any other, each ``>`` is a joint."""
    for entry in entries:
        has_only_tight_joints = ">" in entry.path and " > " not in entry.path
        if has_only_tight_joints and not _GREATER_THAN_NUMBER.search(entry.path):
            return _ANY_JOINT
    return _SPACED_JOINT


READER = TableReader(read=read_table, find_header=find_header, fits=fits)
