"""Link prediction."""

from riemhbp._moved import moved_class


def __getattr__(name: str) -> type:
    """Pickles from release 0.1.0 look for ``LinkPrediction`` here."""
    return moved_class(__name__, name)
