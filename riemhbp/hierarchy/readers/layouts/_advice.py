"""The refusal of a table that shows no layout: what was found, and the flags for the readings that its rows allow."""

import itertools
import shlex

from riemhbp.hierarchy.readers._options import Options
from riemhbp.hierarchy.readers._table import LIST_JOINT, NO_TITLES, Header, Table, is_id_like, is_text, share
from riemhbp.hierarchy.readers.layouts import _evidence, _pairs
from riemhbp.hierarchy.readers.layouts._evidence import as_flag
from riemhbp.hierarchy.readers.layouts.codes._code_parents import code_parents
from riemhbp.hierarchy.readers.layouts.trails import _levels, _path_list

_MOST_SUGGESTIONS = 3
_WEAK_JOINTS = (".", ":")  # names hold these too often for them to be suggested first


def refusal(table: Table, options: Options) -> str:
    if not table.rows:
        return f"{table.where} holds nothing but comments."
    header = _header(table, options)
    strong_joints = [joint for joint in (*_path_list.OTHER_JOINTS, ">") if joint not in (LIST_JOINT, *_WEAK_JOINTS)]
    advice = (
        _on_parents(header)
        or _on_joints(header, strong_joints)
        or _on_levels(header)
        or _on_codes(header)
        or _on_joints(header, list(_WEAK_JOINTS))
        or _in_general(header)
    )
    return f"{table.where} shows no hierarchy in any known layout. {header.listed()}. {advice}"


def _header(table: Table, options: Options) -> Header:
    """Advice names columns by their titles if the first row is likely to be a header, and otherwise by number."""
    if _pairs.is_list_of_names(table):
        return Header(NO_TITLES, table.lines)
    header = table.named_header(options)
    likely = table.likely_header
    if header.titles.cells:
        return header
    if likely is None or _is_like_the_rest(likely):
        title_rows = itertools.takewhile(
            lambda row: len(row.cells) == 1 == row.width, table.rows[: table.first_full_row]
        )
        return Header(NO_TITLES, table.rows[len(list(title_rows)) :])
    return likely


def _is_like_the_rest(header: Header) -> bool:
    """Whether nothing sets the first row apart: it has an id, or no column below it has numbers or repeats."""
    titles = header.titles.cells
    if len(titles) == 1 or is_id_like(titles[0]):
        return True
    columns = [header.values(column) for column in range(len(titles))]
    has_numbers = any(share(map(is_text, cells)) < 1 / 2 for cells in columns)
    has_repeats = any(len(set(cells)) < len(cells) for cells in columns)
    return not has_numbers and not has_repeats


def _on_parents(header: Header) -> str:
    found = _evidence.parent_columns(header) or [
        columns for columns in _evidence.parent_columns(header, least_share=1 / 3) if not columns.has_plain_numbers
    ]
    sentences = []
    for ids, parents, _ in found[:_MOST_SUGGESTIONS]:
        flags = f"--child {as_flag(header, ids)} --parent {as_flag(header, parents)}"
        label = _evidence.label_beside(header, taken=(ids, parents))
        if label is not None and share(map(is_id_like, header.values(ids))) > 1 / 2:
            flags += f" --label {as_flag(header, label)}"
        sentences.append(f"If {header.title(parents)} holds each row's parent, pass {flags}.")
    return " ".join(sentences)


def _on_joints(header: Header, joints: list[str]) -> str:
    sample = header.sample()
    for column in range(min(header.width(), _evidence.MOST_COLUMNS)):
        cells = [cell for cell in sample.values(column) if is_text(cell) and "://" not in cell]
        for joint in joints:
            roots = [cell.partition(joint)[0].strip() for cell in set(cells) if joint in cell.strip(joint)]
            is_common = len(roots) > len(set(cells)) / 2 and len(set(roots)) <= len(roots) / 2
            if is_common or (joint == ">" and any(" > " in cell for cell in cells)):
                flags = f"--separator {shlex.quote(joint)}"
                if header.width() > 1:
                    flags = f"--levels {as_flag(header, column)} {flags}"
                return f"If {header.title(column)} holds paths, pass {flags}."
    return ""


def _on_levels(header: Header) -> str:
    has_gaps = any("" in row.cells for row in header.body)
    if not header.titles.cells and header.width() > 2 and not has_gaps and _levels.widen_from_left(header.body):
        return "If each column is a level, from the top down, pass --format levels."
    levels = _evidence.level_columns(header)
    names = [set(header.values(column)) for column in levels]
    if len(levels) < 2 or len(names[0]) == len(header.body):
        return ""
    if any(share(name in lower for name in upper) > 1 / 2 for upper, lower in itertools.pairwise(names)):
        return ""  # levels hold different names
    return f"If these columns are levels from the top down, pass --levels {as_flag(header, *levels)}."


def _on_codes(header: Header) -> str:
    if [share(map(is_id_like, header.values(column))) > 1 / 2 for column in (0, 1)] != [True, False]:
        return ""
    parents = code_parents(list(dict.fromkeys(header.values(0))))
    if parents.of and not parents.are_counted_off:
        return "If each id lies under the longest other id that begins it, pass --format codes."
    return (
        "No column is seen to name parents, and the ids do not imply any. "
        "If a column does, name it with --parent, and that of the ids with --child."
    )


def _in_general(header: Header) -> str:
    if header.width() == 1:
        return "If the lines are paths, name what stands between their parts with --separator."
    if header.width() == 2 and _pairs.touching_share(header.body) < 1 / 2:
        flags = f"--child {as_flag(header, 0)} --parent {as_flag(header, 1)}"
        return f"The rows share no names. If they are children and their parents even so, pass {flags}."
    return "Name the columns with --child and --parent, or with --levels."
