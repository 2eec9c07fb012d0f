"""Finding a node by its name or its label."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from riemhbp._runtime.errors import InputError, suggestion
from riemhbp.hierarchy._names import as_name

_MOST_NAMES_OFFERED = 10  # in the message about an ambiguous label


class UnknownName(InputError, KeyError):
    """It is a ``KeyError`` too, because ``embedding[name]`` raises it."""

    __str__ = InputError.__str__  # KeyError's would put the message in quotation marks


class Lookup:
    """Call it with a node's name or label to get the node's position. ``positions`` holds them by name alone."""

    def __init__(self, names: Sequence[str], labels: Sequence[str]) -> None:
        self.names = names
        self.labels = labels
        self.positions = {name: position for position, name in enumerate(names)}

    @cached_property
    def _labelled(self) -> dict[str, list[int]]:
        """For each label, the positions of the nodes that have it."""
        positions = defaultdict(list)
        for position, label in enumerate(self.labels):
            positions[label].append(position)
        return dict(positions)

    def __contains__(self, name: str) -> bool:
        return name in self.positions or name in self._labelled

    def __call__(self, name: object, what: str = "No node is called {!r}.") -> int:
        """A name comes before a label, which must be unique. ``what`` is the message for an unknown name."""
        name = as_name(name)
        if name in self.positions:
            return self.positions[name]
        if name not in self._labelled:
            raise UnknownName(what.format(name) + suggestion(name, {*self.names, *self.labels}))
        matches = self._labelled[name]
        if len(matches) > 1:
            choices = ", ".join(repr(self.names[position]) for position in matches[:_MOST_NAMES_OFFERED])
            raise UnknownName(f"{len(matches)} nodes have the label {name!r}. Ask by name: {choices}.")
        return matches[0]
