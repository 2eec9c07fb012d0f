"""Paths such as ``Tools > Saws > Hand saws``, one a line or in one column of a table. A ``>`` is called a joint."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from riemhbp._io.table import Row, id_column
from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy.readers import _titles
from riemhbp.hierarchy.readers._options import Options
from riemhbp.hierarchy.readers._reading import Reading, TableReader
from riemhbp.hierarchy.readers._table import (
    LIST_JOINT,
    NEARLY_ALL,
    NO_TITLES,
    SAMPLE_ROWS,
    Header,
    Table,
    is_id_like,
    share,
)
from riemhbp.hierarchy.readers.layouts import _details, _evidence, _link_columns
from riemhbp.hierarchy.readers.layouts.trails import _levels, _trails
from riemhbp.hierarchy.readers.layouts.trails._trails import Trail

# Besides `>`. Names hold these signs too, so only the whole file can show one to be the joint.
OTHER_JOINTS = (LIST_JOINT, "»", "›", "→", "->", "::", " / ", "/", "\\", "|", ";", ":", ".")

_PATHS_AFTER_IDS = (
    re.compile(r"(?P<id>(?=\S*\d)\S++)\s++[-–—]\s++(?P<path>.+)"),  # as in Google's product taxonomy
    re.compile(r"(?P<id>gid://\S++)\s++:\s++(?P<path>.+)"),  # as in Shopify's
)
_PATH_TITLE = re.compile(r".*(path|breadcrumbs?)|fullname|lineage")  # as `Row.words` spells it
_WEAK_PATH_TITLE = re.compile(r".*(category|categories|taxonomy|hierarchy|taxon)")  # may also stand over single names

_CLEAR_JOINT = re.compile(r"\s>\s|(?<=\w)>(?=\w)")  # with spaces on both sides, or on neither
_SPACED_JOINT = re.compile(r"\s>(?=\s|$)")
_GREATER_THAN_NUMBER = re.compile(r">\s*\d")


class _Paths(NamedTuple):
    """Where the paths are. Whole lines count as a table of one column."""

    header: Header
    column: int
    joint: str | None  # none stands for `>`, by the rules of `_splitter`


def fits_lines(table: Table, options: Options) -> bool:
    """Whether each line is a whole path, with any commas inside its names."""
    return not options.columns() and _in_lines(table, options.separator) is not None


def fits(table: Table, options: Options) -> bool:
    if options.separator is None and any(_links_two_paths(row) for row in table.rows):
        return False
    paths = _in_column(table, options)
    if paths is None:
        return False
    levels = _levels.titled_levels(paths.header.titles)  # whose names may hold a >
    return options.child is not None or paths.column not in [level.names for level in levels]


def fits_other_joint(table: Table, options: Options) -> bool:
    return options.separator is None and _with_other_joint(table, options) is not None


def _in_lines(table: Table, joint: str | None) -> _Paths | None:
    if (joint or ">") not in table.text and table.text:
        return None
    if not _mostly_paths(table.lines, 0, joint) or _is_table(table, joint):
        return None
    return _Paths(_lines_under_title(table, joint), 0, joint)


def _lines_under_title(table: Table, joint: str | None) -> Header:
    """The first line is a title if it is a known word, and no path starts with it."""
    lines = [Row(line.line, [line.cells[0].strip()]) for line in table.lines]
    if not table.has_titles and lines:
        first, *others = lines
        word = first.words()[0]
        is_title = _titles.is_known(word) or _PATH_TITLE.fullmatch(word) or _WEAK_PATH_TITLE.fullmatch(word)
        is_path = (joint or ">") in first.cells[0]
        if is_title and not is_path and all(_root_of(row.cells[0], joint) != first.cells[0] for row in others):
            return Header(first, [row for row in others if row.cells != first.cells])
    return Header(NO_TITLES, lines)


def _is_table(table: Table, joint: str | None) -> bool:
    """Whether the lines' commas are those of a table, and no parts of names."""
    trial = table.trial
    if trial.separator == " ":
        return False
    wide_rows = [row for row in trial.rows if len(row.cells) > 1]
    if len(wide_rows) <= len(trial.rows) / 2:
        return False
    if _titled_column(trial) or _link_columns.by_titles(trial) or trial.header.titles.cells:
        return True
    lines = [line.cells[0] for line in table.first_lines]
    roots_of_lines = {_root_of(line, joint) for line in lines if (joint or ">") in line}
    if not roots_of_lines.isdisjoint(lines[:1]) and not any(map(_links_two_paths, wide_rows)):
        return False
    if len(wide_rows) > 1:
        wide_rows = wide_rows[1:]  # the first may be a header that no reader knows
    if all(is_id_like(row.cells[0]) or _links_two_paths(row) for row in wide_rows):
        return True

    # In a name a space follows a comma, and a name with a comma recurs as often as it does without it.
    column = _column_with_most(trial.rows, joint or ">")
    is_ragged = share(len(row.cells) > 1 for row in trial.rows[1:]) < NEARLY_ALL
    if column is None or is_ragged or not _mostly_paths(trial.rows, column, joint):
        return False
    if column == 0:
        return share(re.search(r"\t|[,;|]\S", line) for line in lines) > NEARLY_ALL
    roots_of_cells = {_root_of(row.cell(column), joint) for row in trial.rows if (joint or ">") in row.cell(column)}
    return len(roots_of_lines) > len(roots_of_cells)


def _links_two_paths(row: Row) -> bool:
    """Whether one of the first two cells continues the other, as in an edge list whose names are paths."""
    if len(row.cells) < 2:
        return False
    first, second = row.cells[:2]
    return first.startswith(second + " >") or second.startswith(first + " >")


def _root_of(cell: str, joint: str | None) -> str:
    _, path = _split_off_id(cell.strip())
    if joint is None:
        return _CLEAR_JOINT.split(path, maxsplit=1)[0].strip()
    return path.removeprefix(joint).partition(joint)[0].strip()


def _mostly_paths(rows: list[Row], column: int, joint: str | None) -> bool:
    """Whether most rows have a joint, or a quarter do and the first of those has its root on a row of its own."""
    roots_of_paths = []
    lone_names = set()
    for row in rows:
        _, path = _split_off_id(row.cell(column).strip())
        root = _root_of(path, joint)
        if root == path.removeprefix(joint or ""):
            lone_names.add(root)
        else:
            roots_of_paths.append(root)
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


def _titled_column(table: Table) -> tuple[int, int] | None:
    """The row's position and the column of the first title for paths, unless a path comes before it."""
    for position, row in table.possible_headers():
        for column, word in enumerate(row.words()):
            if ">" in row.cells[column]:
                return None
            if _PATH_TITLE.fullmatch(word):
                return position, column
    return None


def _column_with_most(rows: list[Row], joint: str) -> int | None:
    counts = Counter(column for row in rows[:SAMPLE_ROWS] for column, cell in enumerate(row.cells) if joint in cell)
    return max(counts, key=counts.__getitem__, default=None)


def _named_column(table: Table, options: Options) -> int | None:
    """One level alone is a column of paths. So is the child's, if it holds the joint."""
    header = table.named_header(options)
    if options.levels:
        return header.find(table.where, options.level_columns()[0])
    child = header.find(table.where, options.child)
    if child is not None and _mostly_paths(header.body, child, options.separator):
        return child
    return None


def _in_column(table: Table, options: Options) -> _Paths | None:
    joint = options.separator
    named = _named_column(table, options)
    if named is not None:
        return _Paths(table.named_header(options), named, joint)
    titled = _titled_column(table)
    if titled is not None:
        paths = _Paths(table.header_at(titled[0]), titled[1], joint)
        has_any = any(f" {joint or '>'} " in cell for cell in paths.header.values(paths.column))
        if has_any or _mostly_paths(paths.header.body, paths.column, joint):
            return paths
    column = _column_with_most(table.rows, joint or ">")
    if column is None:
        return None
    word = table.header.word(column)
    has_some = share(f" {joint or '>'} " in cell for cell in table.header.values(column)) >= 1 / 4
    if not _mostly_paths(table.header.body, column, joint) and not (has_some and _WEAK_PATH_TITLE.fullmatch(word)):
        return None
    return _Paths(_header_over(table, column, joint), column, joint)


def _header_over(table: Table, column: int, joint: str | None) -> Header:
    """A first row whose cell is no path, nor the start of one, is a header, whatever its words."""
    likely = table.likely_header
    if likely is None or table.header.titles.cells or len(likely.titles.cells) < 2:
        return table.header
    title = likely.titles.cell(column)
    has_id = is_id_like(likely.titles.cells[0])
    if has_id or (joint or ">") in title or any(_root_of(path, joint) == title for path in likely.values(column)):
        return table.header
    return likely


def _with_other_joint(table: Table, options: Options) -> _Paths | None:
    """Paths whose joint is shown by the many that start alike."""
    lines = [] if options.columns() else [line.cells[0] for line in table.lines]
    for joint in OTHER_JOINTS:
        are_paths = joint != table.trial.separator and _are_paths(lines, joint, is_expected=True)
        if are_paths and not _is_table(table, joint) and not _links_two_names(table, joint):
            return _Paths(_lines_under_title(table, joint), 0, joint)
    if not table.trial.rows:
        return None

    header = table.named_header(options)
    named = header.find(table.where, next(iter(options.level_columns()), options.child))
    for column in range(min(header.width(), _evidence.MOST_COLUMNS)) if named is None else [named]:
        word = header.word(column)
        is_expected = named is not None or bool(_PATH_TITLE.fullmatch(word) or _WEAK_PATH_TITLE.fullmatch(word))
        for joint in OTHER_JOINTS:
            if _are_paths(header.values(column), joint, is_expected) and not _links_two_names(table, joint):
                return _Paths(header if options.columns() else _header_over(table, column, joint), column, joint)
    return None


def _links_two_names(table: Table, joint: str) -> bool:
    """Whether the rows are pairs of names that both hold the sign, as addresses do."""
    rows = table.trial.rows
    return (
        not table.trial.header.titles.cells
        and share(joint in row.cell(0) and joint in row.cell(1) for row in rows) > 1 / 2
    )


def _are_paths(cells: list[str], joint: str, is_expected: bool) -> bool:
    """Most cells have the joint, and share their root. Unless paths are expected, most parents must be listed too."""
    if share(joint in cell for cell in cells[:SAMPLE_ROWS]) < 1 / 4 or any(
        "://" in cell for cell in cells[:SAMPLE_ROWS]
    ):
        return False
    paths = {tuple(_parts(_split_off_id(cell.strip())[1], joint)) for cell in cells}
    long_paths = [path for path in paths if len(path) > 1]
    if share(any(map(str.isalpha, path[0])) or path[0] == "." for path in long_paths) < 1 / 2:  # dates and decimals
        return False
    if share(path[:-1] in paths for path in long_paths) > 1 / 2:
        return True
    if not is_expected or joint in ":." or len(long_paths) <= len(paths) / 2:
        return False
    if joint in ("->", "→") and max(map(len, paths)) == 2:  # links, whose direction nothing shows
        return False
    root_uses = Counter(path[0] for path in paths)
    return share(root_uses[path[0]] > 1 for path in long_paths) > 1 / 2


def _parts(path: str, joint: str) -> list[str]:
    """A joint at either end parts nothing, as in ``/Tools/Saws/``."""
    return [part.strip() for part in path.removeprefix(joint).removesuffix(joint).split(joint)]


def _find(table: Table, options: Options) -> _Paths:
    """As the evidence has it. Without any, the first column or the whole lines are taken."""
    joint = options.separator
    paths = None if options.columns() else _in_lines(table, joint)
    if paths is None and table.trial.rows:
        paths = _in_column(table, options)
    has_joint = paths is not None and _mostly_paths(paths.header.body, paths.column, joint)
    if not has_joint and joint is None:
        paths = _with_other_joint(table, options) or paths
    if paths is not None:
        return paths

    if table.lines and not options.columns() and not _is_table(table, joint):
        return _Paths(_lines_under_title(table, joint), 0, joint)
    titled = _titled_column(table)
    if titled is not None:
        return _Paths(table.header_at(titled[0]), titled[1], joint)
    return _Paths(table.header, _column_with_most(table.rows, joint or ">") or 0, joint)


def read(table: Table, options: Options) -> Reading:
    options.allow_only(
        *("levels", "child", "label", "definition", "separator", "merge_names"), reason=f"{table.where} holds paths"
    )
    if len(options.level_columns()) > 1:
        raise InputError("Paths are in one column, but levels names several. Leave the format out.")
    header, column, joint = _find(table, options)
    reading = Reading(table.where, "paths", unit=table.unit)
    if header.width() > 1:
        reading.how += f" in {header.title(column)}"
    if joint not in (None, LIST_JOINT):
        reading.how += f", split at {joint!r}"

    rows = [row for row in header.body if row.cell(column)]
    ids = _id_column(table, header, column, options)
    trails = _trails_of(reading, rows, column, ids, joint)
    if ids is not None and options.child is None and _trails.ids_are_items(trails):
        trails = _trails.without_ids_of_items(reading, trails, _evidence.as_flag(header, ids))
        ids = None
    names = _trails.add_trails(reading, trails, options)

    details = _details.find_details(table.where, header, options, taken=(column, ids))
    _details.add_details(reading, header, details, list(zip(names, rows, strict=True)), used=(column, ids))
    _details.doubt_wide_rows(reading, header)
    _trails.say_how_names_count(reading, options)
    if joint is None:
        _doubt_joints_in_names(reading, trails)
    _doubt_lists_of_paths(reading, trails)
    return reading


def _id_column(table: Table, header: Header, column: int, options: Options) -> int | None:
    named = header.find(table.where, options.child)
    ids = id_column(header.titles) if named is None else named
    if ids is None and column > 0:
        has_path_title = bool(_PATH_TITLE.fullmatch(header.word(column)))
        if not header.titles.cells or (not has_path_title and all(map(is_id_like, header.values(0)))):
            ids = 0
    return None if ids == column else ids


def _trails_of(reading: Reading, rows: list[Row], column: int, ids: int | None, joint: str | None) -> list[Trail]:
    """Without a column of ids, ``123 - `` is one if every path has it and most differ. Else it belongs to the name."""
    entries = [(row.cell(ids), row.cell(column)) for row in rows]
    if ids is None:
        split = [_split_off_id(path) for _, path in entries]
        found = [path_id for path_id, path in split if (joint or ">") in path]
        if all(found) and len(set(found)) > len(found) / 2:
            entries = split

    split_path = _splitter([path for _, path in entries], joint)
    trails = [Trail(row.line, split_path(path), path_id) for row, (path_id, path) in zip(rows, entries, strict=True)]
    for trail in trails:
        if not all(trail.names):
            raise InputError(f"{reading.at(trail.line)}: this path has an empty part. The file may be cut off.")
    return trails


def _splitter(paths: list[str], joint: str | None) -> Callable[[str], list[str]]:
    """In a file whose joints have spaces around them, ``>5 kg`` is a name. In any other, each ``>`` is a joint."""
    if joint is not None:
        return lambda path: _parts(path, joint)
    has_spaced_joints = any(" > " in path for path in paths)
    for path in paths:
        has_only_tight_joints = ">" in path and " > " not in path
        if has_only_tight_joints and not (has_spaced_joints and _GREATER_THAN_NUMBER.search(path)):
            return lambda path: [part.strip() for part in path.split(">")]
    return lambda path: [part.strip() for part in _SPACED_JOINT.split(path)]


def _doubt_joints_in_names(reading: Reading, trails: list[Trail]) -> None:
    for trail in trails:
        for name in trail.names:
            if ">" in name and re.search(r"\w ?> ?[^\W\d]", name):
                reading.doubts.append(
                    f"{reading.at(trail.line)}: {name!r} was read as one name. "
                    "If every > parts two names, pass --separator '>'."
                )
                return


def _doubt_lists_of_paths(reading: Reading, trails: list[Trail]) -> None:
    """Shops export ``A > B, A > C`` for an item in two categories. A name then ends in a root's."""
    roots = {trail.names[0] for trail in trails}
    for trail in trails:
        for name in trail.names[1:-1]:
            *before, last = re.split("[,;|]", name)
            if before and last.strip() in roots:
                reading.doubts.append(
                    f"{reading.at(trail.line)}: {name!r} was read as one name. "
                    f"If another path starts at {last.strip()!r}, give each path a row of its own."
                )
                return


READER = TableReader(read=read, fits=fits)
