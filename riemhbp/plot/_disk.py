"""The Poincaré disk."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError, check_count
from riemhbp.embedding import Embedding
from riemhbp.estimators import HyperbolicClassifier
from riemhbp.estimators._internal import class_numbers, class_points
from riemhbp.nn import Proxies
from riemhbp.nn._internal import check_labels
from riemhbp.plot._figure import axes, legend, shortened
from riemhbp.plot._layout import COLOURS, GREY, geodesics, in_disk, lay_out, plane, recentred

_SIZE = (8, 8)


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
    middle = None if center is None else embedding._position(center)
    layout, ax = lay_out(embedding, projection, shrink, center is not None), axes(ax, _SIZE)
    from matplotlib.collections import LineCollection

    z = layout.z if middle is None else recentred(layout.z, layout.z[middle])
    colours, (children, parents) = np.array([*COLOURS, GREY])[layout.branch], embedding.edges.T
    weight = np.log1p(layout.size) / np.log1p(layout.size.max())
    curves = geodesics(z[parents], z[children])
    ax.add_collection(
        LineCollection(
            list(np.stack([curves.real, curves.imag], -1)),
            colors=colours[children],
            linewidths=0.15 + 2 * weight[children] ** 1.5,
            alpha=0.7,
        )
    )
    ax.scatter(z.real, z.imag, 2 + 50 * weight**2, colours, linewidths=0, zorder=3)
    _frame(ax, layout.caption + ("" if middle is None else f"; centred on {shortened(embedding.labels[middle])}"))
    priority = layout.size if middle is None else np.sqrt(layout.size) * (1 - np.abs(z) ** 2)
    first = dict.fromkeys(
        [*(layout.tops if middle is None else [middle]), *np.argsort(-priority, kind="stable")[: 6 * labels]]
    )
    _label(ax, [(z[node], embedding.labels[node]) for node in first], labels)
    return ax.figure


def samples(
    points: Tensor, labels: Tensor, proxies: Proxies, *, class_names: Sequence[str] | None = None, ax: Any = None
) -> Any:
    """Samples as dots and their classes' proxies as stars. More than two dimensions are projected as by ``"pca"``.

    Args:
        points: ``(n, coordinates)``, from a head.
        labels: Their classes, ``(n,)``.
        proxies: A ``ProxyClassifier``'s ``proxies``.
        class_names: For the legend, which is drawn for up to ten classes.
        ax: matplotlib axes to draw on.
    """
    proxies.manifold._check(points, proxies.weight, axes=2)
    check_labels(labels, points.shape[:-1], count := proxies.num_classes)
    if class_names is not None and len(class_names) < count:
        raise InputError(f"Expected a name for each of {count} classes, got {len(class_names)}.")
    return _samples(proxies.manifold, points, labels, proxies.weight, class_names, ax)


def classes(classifier: HyperbolicClassifier, X: Any, y: Any, *, ax: Any = None) -> Any:
    """``samples`` for a fitted ``HyperbolicClassifier``, the rows ``X`` and their labels ``y``."""
    tangents, space = torch.tensor(np.asarray(classifier.transform(X))), classifier.model_.manifold
    check_labels(labels := class_numbers(classifier, y), tangents.shape[:1], len(classifier.classes_))
    return _samples(
        space, space.from_tangent(tangents), labels, class_points(classifier), classifier.classes_.tolist(), ax
    )


def _samples(
    space: Any, points: Tensor, labels: Tensor, proxies: Tensor, class_names: Sequence[str] | None, ax: Any
) -> Any:
    (tangents, named), count = plane(space, torch.cat([proxies, points])), len(proxies)
    z, ax, colours = in_disk(tangents), axes(ax, _SIZE), np.resize(COLOURS, count)
    ax.scatter(z[count:].real, z[count:].imag, 8, colours[labels.cpu().numpy()], alpha=0.5, linewidths=0)
    ax.scatter(z[:count].real, z[:count].imag, 200, colours, marker="*", edgecolors="black", linewidths=0.6)
    if count <= len(COLOURS):
        legend(
            ax,
            [ax.scatter([], [], 30, colour) for colour in colours],
            list(class_names or range(count))[:count],
            loc="upper right",
            fontsize=8,
        )
    _frame(ax, "; ".join(["Poincaré disk", *named, "stars are proxies"]))
    return ax.figure


def _frame(ax: Any, caption: str) -> None:
    rim = np.exp(1j * np.linspace(0, 2 * np.pi, 400))
    ax.plot(rim.real, rim.imag, color="#c4c8ce", linewidth=1)
    ax.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.1), aspect=1)
    ax.set_axis_off()
    ax.text(0, -1.07, caption, ha="center", va="center", fontsize=8, color="#555555", parse_math=False)


def _label(ax: Any, candidates: list[tuple[complex, str]], most: int) -> None:
    ax.figure.draw_without_rendering()  # settles the layout, so that boxes can be measured
    taken, backing = (
        [text.get_window_extent() for text in ax.texts],
        {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.75},
    )
    for z, name in candidates:
        if len(taken) > most:
            break
        text = ax.annotate(
            shortened(name),
            (z.real, z.imag),
            (0, 4),
            textcoords="offset points",
            ha="center",
            va="bottom",
            fontsize=8.5,
            parse_math=False,
            bbox=backing,
            zorder=4,
            in_layout=False,
        )
        box = text.get_window_extent().padded(2)
        if box.count_overlaps(taken) or box.x0 < ax.bbox.x0 or box.x1 > ax.bbox.x1:
            text.remove()
        else:
            taken.append(box)
