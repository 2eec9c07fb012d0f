"""A forest, written in every layout and syntax that can hold it. Nothing here uses riemhbp."""

import csv
import io
import json
import re
from typing import NamedTuple

import openpyxl
from hypothesis import strategies as st

# Words that are titles, markers or numbers elsewhere, and every sign that some layout gives a meaning.
_AWKWARD = [
    *("parent", "name", "category", "children", "level 1", "NA", "null", "None", "0", "007", "1.10", "-5", "1e3"),
    *(
        "Nuts, bolts",
        'a "b"',
        '"Green" teas',
        '12"',
        "x;y",
        "p|q",
        "in/out",
        "a > b",
        "> 5 kg",
        "# 2",
        "#tag",
        "- item",
    ),
    *(
        "Café",
        "Cafe\u0301",
        "犬",
        "😀",
        "=1+1",
        "it's",
        "a\tb",
        "two\nlines",
        "[x]",
        "{y}",
        "(z);",
        "c:\\d",
        "A.B",
        "a  b",
    ),
]
_WORDS = st.sampled_from(_AWKWARD) | st.text("abcXYZ éß", min_size=1, max_size=6).map(str.strip).filter(bool)


class Forest(NamedTuple):
    """Parents come before their children. The labels differ, and the first three nodes form a chain."""

    labels: list[str]
    parents: list[int | None]

    def links(self):
        return sorted((label, self.labels[up]) for label, up in zip(*self, strict=True) if up is not None)

    def children(self, parent):
        return [node for node, up in enumerate(self.parents) if up == parent]

    def walk(self, parent=None, above=()):
        """Each node's ancestors and itself, depth first."""
        for node in self.children(parent):
            yield (*above, node)
            yield from self.walk(node, (*above, node))

    def paths(self):
        return [[self.labels[node] for node in path] for path in self.walk()]


@st.composite
def forests(draw):
    labels = draw(st.lists(_WORDS, min_size=5, max_size=12, unique=True))
    parents = [None, 0, 1, 0] + [draw(st.integers(0, node - 1)) for node in range(4, len(labels))]
    if draw(st.booleans()):
        labels += ["Second root", "Its child"]
        parents += [None, len(parents)]
    return Forest(labels, parents)


def _tables(forest):
    """Each layout's rows, with a pattern for the names that it cannot hold."""
    labels, parents = forest
    depth = max(map(len, forest.paths()))
    ids = [f"n{node}" for node in range(len(labels))]
    codes = {path[-1]: ".".join(str(forest.children(parents[n]).index(n) + 1) for n in path) for path in forest.walk()}
    markers = r"^(NA|null|None)$"
    yield "links", [["child", "parent"], *forest.links()], markers
    rows = [[ids[node], "" if up is None else ids[up], labels[node]] for node, up in enumerate(parents)]
    yield "nodes", [["id", "parent_id", "name"], *rows], None
    rows = [[ids[node], label, "|".join(ids[n] for n in forest.children(node))] for node, label in enumerate(labels)]
    yield "child lists", [["id", "name", "children"], *rows], None
    rows = [path + [""] * (depth - len(path)) for path in forest.paths()]
    yield "levels", [[f"Tier {level}" for level in range(depth)], *rows], markers
    yield "paths", [["id", "path"], *([n, " > ".join(path)] for n, path in enumerate(forest.paths()))], ">"
    yield "codes", [["code", "title"], *([code, labels[node]] for node, code in codes.items())], None
    yield "depths", [["depth", "title"], *([len(path), path[-1]] for path in forest.paths())], None


def _delimited(rows, separator, encoding):
    text = io.StringIO()
    for row in rows:
        is_like_comment = str(row[0]).startswith("# ")
        quoting = csv.QUOTE_ALL if is_like_comment else csv.QUOTE_MINIMAL
        csv.writer(text, delimiter=separator, quoting=quoting).writerow(row)
    return text.getvalue().encode(encoding)


def _workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for row in book.active:
        for cell in row:
            if cell.data_type == "f":  # a name that starts with =
                cell.data_type = "s"
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def _records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


SYNTAXES = {
    "commas": lambda rows: _delimited(rows, ",", "utf-8"),
    "semicolons": lambda rows: _delimited(rows, ";", "utf-8-sig"),
    "tabs": lambda rows: _delimited(rows, "\t", "utf-16"),
    "JSON": lambda rows: json.dumps(_records(rows), indent=1).encode(),
    "JSON Lines": lambda rows: "\n".join(map(json.dumps, _records(rows))).encode(),
    "workbook": _workbook,
}


def _texts(forest):
    """The layouts that are no tables."""

    def record(node):
        return {"name": forest.labels[node], "children": [record(child) for child in forest.children(node)]}

    def keyed(parent):
        return {forest.labels[node]: keyed(node) for node in forest.children(parent)}

    def lines(write):
        return "".join(f"{write(path)}\n" for path in forest.paths())

    yield "nested records", json.dumps([record(root) for root in forest.children(None)]), None
    yield "nested names", json.dumps(keyed(None), ensure_ascii=False), "^children$"
    not_in_a_line = r'[\n\t]|^# |^".*"$'
    yield "lines of paths", lines(" > ".join), f"{not_in_a_line}|>"
    yield "outline", lines(lambda path: "  " * (len(path) - 1) + f"* {path[-1]}"), f"{not_in_a_line}|^- "


def files(forest, syntaxes=SYNTAXES):
    """Each file's description and bytes."""

    def can_hold(pattern):
        return pattern is None or not any(re.search(pattern, label) for label in forest.labels)

    for layout, rows, pattern in _tables(forest):
        if can_hold(pattern):
            yield from ((f"{layout} as {syntax}", SYNTAXES[syntax](rows)) for syntax in syntaxes)
    yield from ((layout, text.encode()) for layout, text, pattern in _texts(forest) if can_hold(pattern))
