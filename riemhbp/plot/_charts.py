"""Plain charts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from riemhbp._runtime.errors import InputError
from riemhbp.embedding import Embedding
from riemhbp.plot._figure import axes
from riemhbp.plot._layout import COLOURS

_SIZE = (7, 4.5)


def radius_by_depth(embedding: Embedding, *, ax: Any = None) -> Any:
    """The median radius at each depth and the band from 10% to 90%, for inner nodes and for leaves."""
    tree, ax = embedding.hierarchy(), axes(ax, _SIZE)
    radii = embedding._radii()[[embedding._positions[name] for name in tree.names]]
    inner = np.isin(np.arange(len(tree)), tree.edges[:, 1])
    for name, members, colour in [("inner nodes", inner, COLOURS[0]), ("leaves", ~inner, COLOURS[1])]:
        depths = np.unique(tree.depth[members])
        low, middle, high = np.transpose(
            [np.quantile(radii[members & (tree.depth == d)], [0.1, 0.5, 0.9]) for d in depths]
        )
        ax.plot(depths, middle, "o-", color=colour, label=name)
        ax.fill_between(depths, low, high, color=colour, alpha=0.2, linewidth=0)
    ax.set(xlabel="depth", ylabel="radius (median, and 10% to 90%)", ylim=(0, None))
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.legend()
    return ax.figure


def training(history: Sequence[tuple[int, float, float]], *, ax: Any = None) -> Any:
    """A run's ``history``: the training loss and the validation score by epoch."""
    if not len(history):
        raise InputError("The history is empty.")
    (epochs, losses, scores), ax = np.transpose(history), axes(ax, _SIZE)
    for panel, values, name, colour in [
        (ax, losses, "training loss", COLOURS[0]),
        (ax.twinx(), scores, "validation score", COLOURS[1]),
    ]:
        panel.plot(epochs, values, ".-", color=colour)
        panel.set_ylabel(name, color=colour)
    ax.set_xlabel("epoch")
    return ax.figure
