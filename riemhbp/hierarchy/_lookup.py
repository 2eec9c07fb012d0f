"""Finding a node by its name or its label."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from riemhbp._runtime.errors import InputError, suggestion
from riemhbp.hierarchy._hierarchy import as_name


class UnknownName(InputError, KeyError):
    __str__ = InputError.__str__  # KeyError's would put the message in quotation marks


class Lookup:
    def __init__(self, names: Sequence[str], labels: Sequence[str]) -> None:
        self.names, self.labels = names, labels
        self.positions = {name: position for position, name in enumerate(names)}

    @cached_property
    def _labelled(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, label in enumerate(self.labels):
            positions[label].append(position)
        return dict(positions)

    def __contains__(self, name: str) -> bool:
        return name in self.positions or name in self._labelled

    def __call__(self, name: object, what: str = "No node is called {!r}.") -> int:
        """A name comes before a label, which must be unique."""
        if (name := as_name(name)) in self.positions:
            return self.positions[name]
        if name not in self._labelled:
            raise UnknownName(what.format(name) + suggestion(name, {*self.names, *self.labels}))
        if len(labelled := self._labelled[name]) > 1:
            choices = ", ".join(repr(self.names[position]) for position in labelled[:10])
            raise UnknownName(f"{len(labelled)} nodes have the label {name!r}. Ask by name: {choices}.")
        return labelled[0]
