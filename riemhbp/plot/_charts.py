"""Plain charts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from riemhbp._runtime.errors import InputError
from riemhbp.embedding import Embedding
from riemhbp.embedding._internal import lookup_of
from riemhbp.manifolds._internal import radius
from riemhbp.plot._figure import axes
from riemhbp.plot._layout import COLOURS

_SIZE = (7, 4.5)  # inches


def radius_by_depth(embedding: Embedding, *, ax: Any = None) -> Any:
    """The median radius at each depth and the band from 10% to 90%, for inner nodes and for leaves."""
    tree = embedding.hierarchy()
    positions = lookup_of(embedding).positions
    order = [positions[name] for name in tree.names]
    radii = radius(embedding.manifold, embedding.points).numpy()[order]
    is_inner = np.isin(np.arange(len(tree)), tree.edges[:, 1])

    ax = axes(ax, _SIZE)
    _draw_band(ax, tree.depth[is_inner], radii[is_inner], "inner nodes", COLOURS[0])
    _draw_band(ax, tree.depth[~is_inner], radii[~is_inner], "leaves", COLOURS[1])
    ax.set(xlabel="depth", ylabel="radius (median, and 10% to 90%)", ylim=(0, None))
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.legend()
    return ax.figure


def training(history: Sequence[tuple[int, float, float]], *, ax: Any = None) -> Any:
    """A run's ``history``: the training loss and the validation score by epoch."""
    if len(history) == 0:
        raise InputError("The history is empty.")
    epochs, losses, scores = np.transpose(history)
    ax = axes(ax, _SIZE)
    _draw_curve(ax, epochs, losses, "training loss", COLOURS[0])
    _draw_curve(ax.twinx(), epochs, scores, "validation score", COLOURS[1])
    ax.set_xlabel("epoch")
    return ax.figure


def _draw_band(ax: Any, depths: np.ndarray, radii: np.ndarray, name: str, colour: str) -> None:
    levels = np.unique(depths)
    quantiles = [np.quantile(radii[depths == level], [0.1, 0.5, 0.9]) for level in levels]
    low, median, high = np.transpose(quantiles)
    ax.plot(levels, median, "o-", color=colour, label=name)
    ax.fill_between(levels, low, high, color=colour, alpha=0.2, linewidth=0)


def _draw_curve(ax: Any, epochs: np.ndarray, values: np.ndarray, name: str, colour: str) -> None:
    ax.plot(epochs, values, ".-", color=colour)
    ax.set_ylabel(name, color=colour)
