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
    "riemhbp.nn._bilinear": {"BilinearHead": "riemhbp.nn:BilinearHead"},
    "riemhbp.nn._head": {"Head": "riemhbp.nn._heads._base:Head", "LinearHead": "riemhbp.nn:LinearHead"},
    "riemhbp.nn._low_rank": {"KRHead": "riemhbp.nn:KRHead", "MaclaurinHead": "riemhbp.nn:MaclaurinHead"},
    "riemhbp.graph._backbones": {"Convolutions": "riemhbp.graph._backbones._released:Convolutions"},
    "riemhbp.graph._classify": {"Classification": "riemhbp.graph:Classification"},
    "riemhbp.graph._features": {"Preparation": "riemhbp.graph._data._preparation:Preparation"},
    "riemhbp.graph._gcnii": {"GCNII": "riemhbp.graph._backbones._gcnii:GCNII"},
    "riemhbp.graph._link_model": {
        "DotProduct": "riemhbp.nn._internal:DotProduct",
        "LinkPredictor": "riemhbp.graph:LinkPredictor",
        "Nearness": "riemhbp.nn._internal:Nearness",
    },
    "riemhbp.graph._links": {"LinkPrediction": "riemhbp.graph:LinkPrediction"},
    "riemhbp.graph._model": {
        "NodeClassifier": "riemhbp.graph:NodeClassifier",
        "Softmax": "riemhbp.nn._internal:Softmax",
    },
}

# Old modules whose name a package now has. They get no stand-in: the package's `__getattr__` calls `moved_class`.
_NOW_PACKAGES = ("riemhbp.graph._backbones", "riemhbp.graph._links")


def moved_class(module: str, name: str) -> type:
    """The class that was once ``name`` in ``module``."""
    classes = MOVED[module]
    if name not in classes:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return pkgutil.resolve_name(classes[name])


class _Alias(ModuleType):
    """Stands in for an old module, and imports a class only when a pickle asks for it."""

    def __getattr__(self, name: str) -> Any:
        return moved_class(self.__name__, name)


def add_aliases() -> None:
    for module in MOVED:
        if module not in _NOW_PACKAGES:
            sys.modules.setdefault(module, _Alias(module))
