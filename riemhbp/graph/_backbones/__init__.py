"""The backbones, one class to a file. ``riemhbp._parts.BACKBONES`` lists them."""

from riemhbp._moved import moved_class


def __getattr__(name: str) -> type:
    """Pickles from release 0.1.0 look for ``Convolutions`` here."""
    return moved_class(__name__, name)
