"""Figures in which users' text stays text."""

from collections.abc import Sequence
from typing import Any

from riemhbp._runtime.extras import needs

_LONGEST_TEXT = 32  # characters; a longer label would crowd out its neighbours


def axes(ax: Any, size: tuple[float, float]) -> Any:
    """``ax``, or new axes on a figure that pyplot does not know, so that no display is needed."""
    with needs("plot"):
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

    if ax is not None:
        return ax
    canvas = FigureCanvasAgg(Figure(size, layout="constrained"))
    return canvas.figure.subplots()


def shortened(text: object) -> str:
    """The text on one line, and cut off with an ellipsis if it is long."""
    line = " ".join(str(text).split())
    if len(line) <= _LONGEST_TEXT:
        return line
    return line[: _LONGEST_TEXT - 1] + "…"


def legend(ax: Any, handles: Sequence[Any], names: Sequence[object]) -> None:
    """A legend that shows the names as they are.

    matplotlib would read ``$`` as a formula, and could hide a name that starts with ``_``. So it is given
    placeholders, and the names are put in afterwards.
    """
    placeholders = ["-"] * len(handles)
    box = ax.legend(handles, placeholders, loc="upper right", fontsize=8)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=shortened(name), parse_math=False)
