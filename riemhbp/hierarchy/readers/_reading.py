"""The two kinds of reader, and the ``Reading`` that each returns."""

import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from riemhbp._io.table import Row
from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy._hierarchy import CycleError, Hierarchy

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
    doubts: list[str] = field(default_factory=list)  # these become warnings

    def at(self, line: int) -> str:
        """The start of a message about a line."""
        if line == NO_LINE:
            return self.where
        return f"{self.where}, line {line}"

    def reverse(self) -> None:
        """Turn every link around."""
        self.links = {(parent, child): line for (child, parent), line in self.links.items()}
        self.lengths = {(parent, child): length for (child, parent), length in self.lengths.items()}
        self.how += ", reversed"

    def hierarchy(self) -> Hierarchy:
        try:
            tree = Hierarchy(self.links, labels=self.labels)
        except CycleError as error:
            closing_line = max(self.links[link] for link in itertools.pairwise(error.path))
            raise InputError(f"{self.at(closing_line)}: {error}") from error
        except InputError as error:
            raise InputError(f"{self.where}, read as {self.how}: {error}") from error
        self._doubt_unlinked(tree)
        return tree

    def doubt_first_row(self, advice: str) -> None:
        """A header that was not recognised shows as a first row that touches no other, while other rows do touch."""
        first_line = next(iter(self.links.values()), NO_LINE)
        first_names: set[str] = set()
        later_uses: Counter[str] = Counter()
        for (child, parent), line in self.links.items():
            if line == first_line:
                first_names.update((child, parent))
            else:
                later_uses[child] += 1
                later_uses[parent] += 1
        later_rows_touch = max(later_uses.values(), default=0) > 1
        if later_rows_touch and first_names.isdisjoint(later_uses):
            self.doubts.append(
                f"{self.at(first_line)}: this row was read as data, but touches no other. If it is a header, {advice}."
            )

    def _doubt_unlinked(self, tree: Hierarchy) -> None:
        unlinked = self.declared.keys() - set(tree.names)
        if not unlinked:
            return
        line, name = min((self.declared[name], name) for name in unlinked)
        doubt = f"{self.at(line)}: {name!r} has no link and is left out"
        if len(unlinked) > 1:
            doubt += f", as are {len(unlinked) - 1:,} more"
        self.doubts.append(f"{doubt}.")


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
    """The reader of one layout of a table, which may come from delimited text or from a data frame.

    Attributes:
        read: Takes the source's name, its rows, and ``merge_names``.
        find_header: Returns ``None`` unless the rows have a header of this layout.
        fits: Whether the rows have this layout. The readers are asked in the order of ``_parts.READERS``.
    """

    read: Callable[[str, list[Row], bool], Reading]
    find_header: Callable[[list[Row]], object]
    fits: Callable[[list[Row]], bool]
