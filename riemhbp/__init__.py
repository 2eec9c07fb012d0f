"""Hyperbolic representation learning. The names are listed in ``__init__.pyi`` and load on first use."""

import lazy_loader as _lazy_loader

from riemhbp import _moved

__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
_moved.add_aliases()
