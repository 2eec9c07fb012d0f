"""A hierarchy in the Poincaré disk."""

from typing import Any

import numpy as np

from riemhbp._runtime.errors import check_count
from riemhbp.embedding import Embedding
from riemhbp.embedding._internal import lookup_of
from riemhbp.plot._figure import axes, shortened
from riemhbp.plot._layout import COLOURS, GREY, Layout, geodesics, lay_out, recentred

DISK_SIZE = (8, 8)  # inches
_TRIES_PER_LABEL = 6  # many labels collide, so this many nodes are tried for each one that is wanted
_LABEL_BOX = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.75}


def disk(
    embedding: Embedding,
    *,
    center: str | None = None,
    projection: str = "pca",
    shrink: float | None = None,
    labels: int = 40,
    ax: Any = None,
) -> Any:
    """A hierarchy with geodesic edges, coloured by branch. The caption names whatever was done to the points.

    Args:
        embedding: A hyperbolic embedding.
        center: The node to move to the middle.
        projection: For more than two dimensions. With ``"pca"``, each point keeps its radius, and takes its angle from
            the principal plane of the directions. ``"refit"`` embeds the edges again in two dimensions: branches then
            do not overlap, but the picture says nothing about the saved points.
        shrink: Multiplies every radius, since beyond radius 4 all points lie on the rim. By default it fits the
            picture. 1 shows true distances.
        labels: At most this many, for the largest subtrees. One that would touch another is left out.
        ax: matplotlib axes to draw on.
    """
    check_count("labels", labels, 0)
    center_node = None if center is None else lookup_of(embedding)(center)
    layout = lay_out(embedding, projection, shrink, browsing=center is not None)
    z = layout.z
    caption = layout.caption
    if center_node is not None:
        z = recentred(z, z[center_node])
        caption += f"; centred on {shortened(embedding.labels[center_node])}"

    ax = axes(ax, DISK_SIZE)
    _draw_hierarchy(ax, z, embedding.edges, layout)
    draw_frame(ax, caption)
    nodes = _label_order(layout, z, center_node, _TRIES_PER_LABEL * labels)
    _draw_labels(ax, [(z[node], embedding.labels[node]) for node in nodes], labels)
    return ax.figure


def draw_frame(ax: Any, caption: str) -> None:
    """The rim of the disk, and the caption under it."""
    rim = np.exp(1j * np.linspace(0, 2 * np.pi, 400))
    ax.plot(rim.real, rim.imag, color="#c4c8ce", linewidth=1)
    ax.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.1), aspect=1)
    ax.set_axis_off()
    ax.text(0, -1.07, caption, ha="center", va="center", fontsize=8, color="#555555", parse_math=False)


def _draw_hierarchy(ax: Any, z: np.ndarray, edges: np.ndarray, layout: Layout) -> None:
    """The edges and the nodes. Both are heavier for a larger subtree, by amounts that were chosen by eye."""
    from matplotlib.collections import LineCollection

    colours = np.array([*COLOURS, GREY])[layout.branch]  # -1, for no branch, picks the grey
    weight = np.log1p(layout.size) / np.log1p(layout.size.max())
    children, parents = edges.T
    curves = geodesics(z[parents], z[children])
    lines = LineCollection(
        list(np.stack([curves.real, curves.imag], axis=-1)),
        colors=colours[children],
        linewidths=0.15 + 2 * weight[children] ** 1.5,
        alpha=0.7,
    )
    ax.add_collection(lines)
    ax.scatter(z.real, z.imag, s=2 + 50 * weight**2, c=colours, linewidths=0, zorder=3)


def _label_order(layout: Layout, z: np.ndarray, center_node: int | None, count: int) -> list[int]:
    """The nodes to try labelling: the branches' tops or the centre, then the ``count`` most prominent."""
    if center_node is None:
        first = layout.tops
        prominence = layout.size
    else:
        first = [center_node]
        scale = 1 - np.abs(z) ** 2  # how large things look at z
        prominence = np.sqrt(layout.size) * scale
    prominent = np.argsort(-prominence, kind="stable")[:count].tolist()
    return first + [node for node in prominent if node not in first]


def _draw_labels(ax: Any, candidates: list[tuple[complex, str]], most: int) -> None:
    """Draw up to ``most`` of the labels, in order. One that would touch another text or the side is left out."""
    ax.figure.draw_without_rendering()  # settles the layout, so that boxes can be measured
    taken = [text.get_window_extent() for text in ax.texts]
    drawn = 0
    for z, label in candidates:
        if drawn == most:
            break
        text = ax.annotate(
            shortened(label),
            xy=(z.real, z.imag),
            xytext=(0, 4),
            textcoords="offset points",
            ha="center",
            va="bottom",
            fontsize=8.5,
            parse_math=False,
            bbox=_LABEL_BOX,
            zorder=4,
            in_layout=False,
        )
        box = text.get_window_extent().padded(2)
        sticks_out = box.x0 < ax.bbox.x0 or box.x1 > ax.bbox.x1
        if sticks_out or box.count_overlaps(taken) > 0:
            text.remove()
        else:
            taken.append(box)
            drawn += 1
