"""Figures in which users' text stays text."""

from typing import Any

from riemhbp._runtime.extras import needs

_LONGEST = 32


def axes(ax: Any, size: tuple[float, float]) -> Any:
    """``ax``, or new axes on a figure that pyplot does not know, so that no display is needed."""
    with needs("plot"):
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

    return FigureCanvasAgg(Figure(size, layout="constrained")).figure.subplots() if ax is None else ax


def shortened(text: object) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= _LONGEST else line[: _LONGEST - 1] + "…"


def legend(ax: Any, handles: list[Any], names: list[Any], **options: Any) -> None:
    """matplotlib would read ``$`` as a formula, and could hide a name that starts with ``_``."""
    for text, name in zip(ax.legend(handles, ["-"] * len(handles), **options).get_texts(), names, strict=True):
        text.set(text=shortened(name), parse_math=False)
