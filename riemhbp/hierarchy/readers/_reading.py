"""What every reader returns."""

from collections import Counter
from dataclasses import dataclass, field

from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy._hierarchy import CycleError, Hierarchy


@dataclass
class Reading:
    """Lines count from 1, and are 0 where a format has none."""

    where: str  # the file, for messages
    how: str  # for `riemhbp info`
    links: dict[tuple[str, str], int] = field(default_factory=dict)  # (child, parent), and its line
    labels: dict[str, str] = field(default_factory=dict)
    declared: dict[str, int] = field(default_factory=dict)  # nodes that are named without a link
    doubts: list[str] = field(default_factory=list)

    def at(self, line: int) -> str:
        return f"{self.where}, line {line}" if line else self.where

    def hierarchy(self) -> Hierarchy:
        try:
            tree = Hierarchy(self.links, labels=self.labels)
        except CycleError as error:
            line = max(self.links[pair] for pair in zip(error.path, error.path[1:], strict=False))
            raise InputError(f"{self.at(line)}: {error}") from error
        except InputError as error:
            raise InputError(f"{self.where}, read as {self.how}: {error}") from error
        if unlinked := self.declared.keys() - set(tree.names):
            first = min(unlinked, key=lambda name: (self.declared[name], name))
            more = f", as are {len(unlinked) - 1:,} more" if len(unlinked) > 1 else ""
            self.doubts.append(f"{self.at(self.declared[first])}: {first!r} has no link and is left out{more}.")
        return tree

    def doubt_first_row(self, line: int, advice: str) -> None:
        """A header that was not recognised shows as a first row that touches no other."""
        first = {name for link, at in self.links.items() if at == line for name in link}
        uses = Counter(name for link, at in self.links.items() if at != line for name in link)
        if first and first.isdisjoint(uses) and max(uses.values(), default=0) > 1:
            self.doubts.append(
                f"{self.at(line)}: this row was read as data, but touches no other. If it is a header, {advice}."
            )
