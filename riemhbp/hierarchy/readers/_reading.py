"""The kinds of reader, and the ``Reading`` that each returns."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy._hierarchy import CycleError, Hierarchy
from riemhbp.hierarchy.readers._options import Options
from riemhbp.hierarchy.readers._table import Table

NO_LINE = 0  # lines count from 1, and this stands in where a format has none


@dataclass
class Reading:
    """What was found in a source, with the lines that messages point to."""

    where: str  # the file, for messages
    how: str  # for `riemhbp info`
    links: dict[tuple[str, str], int] = field(default_factory=dict)  # each (child, parent), and its line
    labels: dict[str, str] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)
    lengths: dict[tuple[str, str], float] = field(default_factory=dict)  # of every link, or of none
    declared: dict[str, int] = field(default_factory=dict)  # each node that is named without a link, and its line
    nodes: set[str] = field(default_factory=set)  # the names that stay, as roots, even if they have no link
    unused: list[str] = field(default_factory=list)  # the columns or keys that were not read, for `riemhbp info`
    doubts: list[str] = field(default_factory=list)  # these become warnings
    unit: str = "line"  # what the lines' numbers count: a sheet has rows, and JSON has records

    def at(self, line: int) -> str:
        """The start of a message about a line."""
        if line == NO_LINE:
            return self.where
        return f"{self.where}, {self.unit} {line}"

    def keep(self, name: str, line: int) -> None:
        """Note a listed node, which stays even if it has no link."""
        self.declared.setdefault(name, line)
        self.nodes.add(name)

    def reverse(self) -> None:
        """Turn every link around."""
        self.links = {(parent, child): line for (child, parent), line in self.links.items()}
        self.lengths = {(parent, child): length for (child, parent), length in self.lengths.items()}
        self.how += ", reversed"

    def hierarchy(self) -> Hierarchy:
        try:
            return Hierarchy(
                self.links, labels=self.labels, definitions=self.definitions, lengths=self.lengths, nodes=self.nodes
            )
        except CycleError as error:
            closing_line = max(self.links[link] for link in itertools.pairwise(error.path))
            raise InputError(f"{self.at(closing_line)}: {error}") from error
        except InputError as error:
            raise InputError(f"{self.where}, read as {self.how}: {error}") from error


@dataclass(frozen=True, kw_only=True)
class TextReader:
    """The reader of a format that has a syntax of its own, and gives each node an id.

    Attributes:
        read: Takes the file's name and its text.
        suffixes: Those of the format's files, in lower case. They count only if no reader knows the text's beginning.
        beginning: A regular expression for the start of the text, after any white space.
    """

    read: Callable[[str, str], Reading]
    suffixes: tuple[str, ...]
    beginning: str


@dataclass(frozen=True, kw_only=True)
class TableReader:
    """The reader of one layout of a table, which may come from text, a workbook, JSON or a data frame.

    Attributes:
        read: Reads the table in this layout, even without evidence for it. It refuses the options that it cannot use.
        fits: Whether known words or the rows themselves show this layout. ``layouts/_choice.py`` asks in turn.
    """

    read: Callable[[Table, Options], Reading]
    fits: Callable[[Table, Options], bool]


@dataclass(frozen=True, kw_only=True)
class DocumentReader:
    """The reader of parsed JSON, or of Python's dictionaries and lists, that is no table.

    Attributes:
        read: Takes the source's name, the document and the options.
    """

    read: Callable[[str, Any, Options], Reading]
