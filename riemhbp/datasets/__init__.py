"""Named graphs with their presets, and named hierarchies.

The names are listed in ``__init__.pyi`` and load on first use, so that loading a hierarchy does not import torch.
"""

import lazy_loader as _lazy_loader

__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
