"""Aliases for the modules that have moved since a release.

A pickle, such as a model that ``torch.save`` wrote whole, names each class by the module in which it was defined. A
module that held such a class either keeps it, or goes altogether and is listed here.
"""

import pkgutil
import sys
from types import ModuleType
from typing import Any

# For each old module, where each of its classes is now.
MOVED = {
    "riemhbp._errors": {
        "DivergenceError": "riemhbp._runtime.errors:DivergenceError",
        "InputError": "riemhbp._runtime.errors:InputError",
    },
    # nn
    # graph
    # others
}


class _Alias(ModuleType):
    """Stands in for an old module, and imports a class only when a pickle asks for it."""

    def __getattr__(self, name: str) -> Any:
        classes = MOVED[self.__name__]
        if name not in classes:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return pkgutil.resolve_name(classes[name])


def add_aliases() -> None:
    for module in MOVED:
        sys.modules.setdefault(module, _Alias(module))
