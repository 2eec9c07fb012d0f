"""Song et al.'s figures: what bilinear pooling does to classes and to distances."""

import math

import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor

import riemhbp as rh

CLASS_COLOURS = ("tab:blue", "tab:cyan", "tab:red", "tab:orange")


def scatter_classes(panel: Axes, classes: Tensor, title: str) -> None:
    """Draw points of shape (classes, members, 2)."""
    for index, members in enumerate(classes):
        panel.scatter(*members.T, s=6, color=CLASS_COLOURS[index], label=f"class {index + 1}")
    panel.set(title=title, aspect=1)


def pooling_hierarchy(figure: Figure) -> None:
    figure.suptitle("Song et al., Figure 2: classes with no groups among the features form two once they are pooled")
    angles = torch.tensor([10.0, 170, 100, 260]).deg2rad()  # two pairs of nearly opposite directions
    centres = 2 * torch.stack([angles.cos(), angles.sin()], 1)
    noise = 0.07 * torch.randn(4, 40, 2, generator=torch.Generator().manual_seed(0))
    features = centres[:, None] + noise

    head = rh.nn.BilinearHead(2, constant=None, rescale=False, max_radius=None)
    x1_x1, x1_x2, _, x2_x2 = head.manifold.to_tangent(head(features)).unbind(-1)
    pooled = torch.stack([(x1_x1 - x2_x2) / math.sqrt(2), math.sqrt(2) * x1_x2], -1)

    left, right = figure.subplots(1, 2)
    scatter_classes(left, features, "features x")
    scatter_classes(right, pooled, "pooled: (x₁² - x₂²) / √2 and √2 x₁x₂")
    right.legend(loc="center")


def orthogonal_error(figure: Figure) -> None:
    """The left panel has atanh √q - atanh q, where q = 2k² / (1 + k⁴) and k = tanh(√c a / 2)."""
    figure.suptitle(
        "Song et al., Figure 6: for orthogonal vectors of equal length, the error tends to ln 2 / 2, not to 0"
    )
    lengths = torch.linspace(0.01, 8, 300, dtype=torch.float64)
    along_first_axis = lengths[:, None] * torch.tensor([1, 0])
    along_second_axis = lengths[:, None] * torch.tensor([0, 1])
    left, right = figure.subplots(1, 2)
    for c in (0.5, 1, 4):
        k = (math.sqrt(c) * lengths / 2).tanh()
        q = 2 * k**2 / (1 + k**4)
        left.plot(lengths, q.sqrt().atanh() - q.atanh(), label=f"c = {c}")

        ball = rh.PoincareBall(c)
        distances = ball.dist(ball.from_tangent(along_first_axis), ball.from_tangent(along_second_axis))
        right.plot(lengths, 2 * lengths - distances)
        right.axhline(math.log(2) / math.sqrt(c), color="grey", linestyle=":")
    left.set(xlabel="length a = b", ylabel="atanh √q - atanh q")
    right.set(xlabel="length a = b", ylabel="a + b - d, and its limit ln 2 / √c")
    left.legend()


def pooled_distance(figure: Figure) -> None:
    figure.suptitle("Song et al., Figure 7: pooling stretches distance along a ray, but folds x onto -x")
    head = rh.nn.BilinearHead(2, manifold="euclidean", constant=None, rescale=False)
    x = torch.tensor([1.0, 0])
    steps = torch.linspace(0, 3, 200)[:, None]
    directions = {"outward": [1, 0], "sideways": [0, 1], "towards -x": [-1, 0]}
    panel = figure.subplots()
    for name, direction in directions.items():
        y = x + steps * torch.tensor(direction)
        panel.plot(steps, (head(y) - head(x)).norm(dim=1), label=f"y moves {name}")
    panel.plot(steps, steps, "k:", label="no pooling")
    panel.set(xlabel="|x - y|, with x = (1, 0)", ylabel="|x xᵀ - y yᵀ|")
    panel.legend()
