"""The table of the page's speed."""

from experiments.shared.study import results
from experiments.tables.sources import Rows

_TITLES = {
    "drag": "Dragging",
    "zoom": "Zooming",
    "glide": "Going from node to node",
    "every link": "For comparison: every link as a plain line",
}


def page_frames() -> Rows:
    moves = results("benchmark_page")["frames"]["moves"]
    yield ["", "Median frame, ms", "Longest frame, ms", "CPU time in a frame, ms"]
    for name, title in _TITLES.items():
        yield [title, *(f"{moves[name][figure]:.0f}" for figure in ("median", "longest", "busy"))]


TABLES = {"page_frames": page_frames}
