"""What the user says about how a source is to be read."""

import csv
import numbers
from collections.abc import Iterable
from dataclasses import dataclass, fields

from riemhbp._runtime.errors import InputError, refuse

Column = str | int  # its title, or its number from 1

_FOR_EVERY_SOURCE = ("reverse", "drop_unlinked", "is_addition")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of ``read_hierarchy``. Whoever acts on one passes the others on, and the last refuses the rest."""

    format: str | None = None
    child: Column | None = None
    parent: Column | None = None
    label: Column | None = None
    definition: Column | None = None
    levels: str | Iterable[Column] | None = None
    separator: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    merge_names: bool = False
    reverse: bool = False
    drop_unlinked: bool = False
    keep_na: bool = False
    is_addition: bool = False  # for `riemhbp add`: the links hang on another hierarchy, and so need not touch

    def __post_init__(self) -> None:
        if self.levels is not None:
            object.__setattr__(self, "levels", _as_list(self.levels))
        for column in self.columns():
            is_number = isinstance(column, numbers.Integral) and not isinstance(column, bool)
            if not is_number and not (isinstance(column, str) and column.strip()):
                raise InputError(f"A column is given by its title, or by its number from 1, got {column!r}.")

    def level_columns(self) -> list[Column]:
        return list(self.levels or ())

    def columns(self) -> list[Column]:
        """Every column that is named."""
        single = (self.child, self.parent, self.label, self.definition)
        return [column for column in single if column is not None] + self.level_columns()

    def allow_only(self, *allowed: str, reason: str, or_format: bool = True) -> None:
        """Refuse the options that would otherwise be ignored."""
        if or_format:
            allowed = (*allowed, "format")
        given = [option.name for option in fields(self) if getattr(self, option.name) != option.default]
        refuse([name for name in given if name not in (*allowed, *_FOR_EVERY_SOURCE)], reason)


def _as_list(levels: object) -> list[Column]:
    """One text holds titles with commas between them, as a row of CSV does."""
    if isinstance(levels, str) and levels.isprintable():
        levels = next(csv.reader([levels], skipinitialspace=True))
    columns = list(levels) if isinstance(levels, Iterable) and not isinstance(levels, str) else []
    if not columns:
        raise InputError(f"levels must list columns from the top level down, got {levels!r}.")
    return columns
