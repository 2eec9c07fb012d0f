"""Lets ``dataclasses.replace`` work on a dataclass whose defaults depend on its other fields.

``replace`` reads every field and hands it to the constructor. So a default that was filled in would come back as a
choice of the user's: ``replace(Recipe(), backbone="gcn")`` would ask for a GCN with GCNII's ``alpha``.

``replace`` has no hook, so the fields themselves look at who reads them. The alternative is to mark each default by a
subclass of int or float. But such a number would leak into what users save, and a user who passed it on to another
recipe would silently get that recipe's default instead.
"""

import dataclasses
import sys
from types import FrameType
from typing import Any


class DependentField:
    """A field with the default ``None``, which ``fill`` may complete. ``replace`` alone still sees what was given."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, instance: object, value: Any) -> None:
        vars(instance)[self.name] = value

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is None:  # This is how `dataclass` asks for the default.
            return None
        as_given = vars(instance).get("_as_given", {})
        if self.name in as_given and _is_replace(sys._getframe(1)):
            return as_given[self.name]
        return vars(instance)[self.name]


def fill(instance: object, name: str, value: Any, *, as_given: Any = None) -> None:
    """Set a ``DependentField`` of a frozen dataclass to ``value``, and remember what the caller gave."""
    attributes = vars(instance)
    attributes[name] = value
    attributes.setdefault("_as_given", {})[name] = as_given


def _is_replace(caller: FrameType) -> bool:
    """From Python 3.13 on, the work is done by ``_replace``, which serves ``copy.replace`` too."""
    return caller.f_globals is vars(dataclasses) and caller.f_code.co_name in ("replace", "_replace")
