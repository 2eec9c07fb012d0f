"""Paths such as ``Tools > Saws > Hand saws``, one a line or in one column of a table."""

import re
from collections import Counter

from riemhbp._io.table import TITLE_ROWS, Row, below_header, id_column, is_comment, split_rows
from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy.readers import _edge_list
from riemhbp.hierarchy.readers._reading import Reading
from riemhbp.hierarchy.readers._trails import Trail, add_trails

_PREFIX = re.compile(r"(\S*\d\S*)\s+[-–—]\s+(.+)|(gid://\S+)\s+:\s+(.+)")
_TITLE = re.compile(r".*(path|breadcrumbs?)|fullname")
_SAMPLE = 200


def plain_lines(text: str, asked: bool) -> list[Row] | None:
    """The lines, if each is a whole path, with any commas inside its names."""
    lines = [Row(number, [line.strip()]) for number, line in enumerate(text.split("\n"), 1)]
    lines = [row for row in lines if row.cells[0].strip(",;\t") and not is_comment(row.cells[0])]
    if not (asked or _mostly_paths(lines, 0)):
        return None
    try:
        rows = split_rows("", "".join(f"{row.cells[0]}\n" for row in lines[:_SAMPLE]))
    except InputError:
        return lines
    wide = [row.cells for row in rows if len(row.cells) > 1]
    if len(wide) > len(rows) / 2 and (
        find_header(rows)
        or _edge_list.find_header(rows)
        or all(re.fullmatch(r"\S*\d\S*", cells[0]) or _are_kin(*cells[:2]) for cells in wide[1:] or wide)
    ):
        return None
    # A spreadsheet pads and quotes the lines of its one column.
    quoted = any(row.cells[0].startswith('"') or row.cells[0].endswith((",", ";")) for row in lines)
    return None if quoted and not wide else lines


def _are_kin(first: str, second: str) -> bool:
    return first.startswith(second + " >") or second.startswith(first + " >")


def _mostly_paths(rows: list[Row], column: int) -> bool:
    """Most rows have a joint, or else a good share do and the others include their root."""
    starts = [re.split(r"\s+>\s+|(?<=\w)>(?=\w)", _without_id(row.cell(column))[1], maxsplit=1) for row in rows]
    deep = [parts[0] for parts in starts if len(parts) > 1]
    return len(deep) > len(rows) / 2 or (len(deep) >= len(rows) / 4 > 0 and [deep[0]] in starts)


def _without_id(cell: str) -> tuple[str, str]:
    match = _PREFIX.fullmatch(cell)
    return (match[1] or match[3], match[2] or match[4]) if match else ("", cell)


def find_header(rows: list[Row]) -> tuple[int, int] | None:
    """The header's position, and the paths' column."""
    for position, row in enumerate(rows[:TITLE_ROWS]):
        for column, word in enumerate(row.words()):
            if ">" in row.cells[column]:
                return None
            if _TITLE.fullmatch(word):
                return position, column
    return None


def fits(rows: list[Row]) -> bool:
    linked = [row for row in rows if len(row.cells) > 1 and _are_kin(*row.cells[:2])]
    return not linked and _column(rows) is not None


def _column(rows: list[Row]) -> int | None:
    counts = Counter(column for row in rows[:_SAMPLE] for column, cell in enumerate(row.cells) if ">" in cell)
    return next((column for column, _ in counts.most_common(1) if _mostly_paths(rows, column)), None)


def read_table(where: str, rows: list[Row], merge_names: bool) -> Reading:
    if header := find_header(rows):
        column, ids, rows = header[1], id_column(rows[header[0]]), below_header(rows, header[0])
    else:
        column = _column(rows) or 0
        ids = 0 if column else None
    if ids is None:
        return read_lines(where, [Row(row.line, [row.cell(column)]) for row in rows if row.cell(column)], merge_names)
    return _read(where, [(row.line, row.cell(ids), row.cell(column)) for row in rows if row.cell(column)], merge_names)


def read_lines(where: str, lines: list[Row], merge_names: bool) -> Reading:
    """``123 - `` is an id if every path has one and most differ. Otherwise it belongs to the root's name."""
    split = [(row.line, *_without_id(row.cells[0])) for row in lines]
    ids = [given_id for _, given_id, path in split if ">" in path]
    if all(ids) and len(set(ids)) > len(ids) / 2:
        return _read(where, split, merge_names)
    return _read(where, [(row.line, "", row.cells[0]) for row in lines], merge_names)


def _read(where: str, entries: list[tuple[int, str, str]], merge_names: bool) -> Reading:
    spaced = all(" > " in path or ">" not in path or re.search(r">\s*\d", path) for _, _, path in entries)
    joint = re.compile(r"\s+>(?:\s+|$)" if spaced else r"\s*>\s*")  # between spaced joints, `>5 kg` is a name
    reading = Reading(where, "paths")
    trails = [Trail(line, joint.split(path), given_id) for line, given_id, path in entries]
    for trail in trails:
        if not all(trail.names):
            raise InputError(f"{reading.at(trail.line)}: this path has an empty part. The file may be cut off.")
    return add_trails(reading, trails, merge_names)
