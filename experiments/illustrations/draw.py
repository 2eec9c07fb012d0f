"""The geometric figures of both papers and the README's picture, drawn from the library's own functions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import riemhbp as rh
from experiments.shared.study import Study

BETAS = (10, 1, 0.1, 0.01)


def on_sheet(beta: float, spatial: Any) -> tuple[rh.Lorentz, torch.Tensor]:
    space = rh.Lorentz.from_beta(beta)
    return space, space.projx(torch.nn.functional.pad(torch.as_tensor(spatial, dtype=torch.float64), (1, 0)))


def distance_against_beta(figure: Figure) -> None:
    figure.suptitle("Squared Lorentzian distance from the marked point, over spatial coordinates")
    axis, panels = torch.linspace(-3, 3, 201), figure.subplots(1, len(BETAS), sharey=True)
    grid = torch.stack(torch.meshgrid(axis, axis, indexing="xy"), -1)
    for panel, beta in zip(panels, BETAS, strict=True):
        space, points = on_sheet(beta, grid)
        far = space.squared_lorentzian(on_sheet(beta, [1, 1])[1], points)
        bands = panel.contourf(axis, axis, far, [0, 0.25, 0.5, 1, 2, 4, 8, 16, 32], norm="symlog", cmap="viridis_r")
        panel.plot(1, 1, "r+")
        panel.set(title=f"beta = {beta}", aspect=1)
    figure.colorbar(bands, ax=panels, shrink=0.8, format="%g")


def centroid_against_beta(figure: Figure) -> None:
    figure.suptitle("With the points' spatial coordinates fixed, the centroid moves inward as beta falls")
    spatial, betas = torch.tensor([[3, 0.5], [2, 2.5], [0.5, 3], [2.8, 1.6]]), torch.logspace(-4, 3, 60)
    path = torch.stack([space.centroid(x)[1:] for space, x in (on_sheet(beta, spatial) for beta in betas.tolist())])
    left, right = figure.subplots(1, 2)
    left.plot(*spatial.T, "ko", label="points")
    figure.colorbar(left.scatter(*path.T, c=betas, norm="log", s=12, label="centroids"), label="beta")
    left.set(xlim=(-0.2, 3.5), ylim=(-0.2, 3.5), aspect=1)
    left.legend(loc="lower right")
    right.semilogx(betas, path.norm(dim=1))
    right.set(xlabel="beta", ylabel="the centroid's spatial norm")


def pooling_hierarchy(figure: Figure) -> None:
    figure.suptitle("Song et al., Figure 2: classes with no groups among the features form two once they are pooled")
    angles = torch.tensor([10.0, 170, 100, 260]).deg2rad()
    centres = torch.stack([angles.cos(), angles.sin()], 1)
    x = 2 * centres[:, None] + 0.07 * torch.randn(4, 40, 2, generator=torch.Generator().manual_seed(0))
    head = rh.nn.BilinearHead(2, constant=None, rescale=False, max_radius=None)
    pooled = head.manifold.to_tangent(head(x))
    views = {
        "features x": x,
        "pooled: (x₁² - x₂²) / √2 and √2 x₁x₂": torch.stack(
            [(pooled[..., 0] - pooled[..., 3]) / 2**0.5, 2**0.5 * pooled[..., 1]], -1
        ),
    }
    for panel, (title, points) in zip(figure.subplots(1, 2), views.items(), strict=True):
        for index, (members, colour) in enumerate(
            zip(points, ["tab:blue", "tab:cyan", "tab:red", "tab:orange"], strict=True)
        ):
            panel.scatter(*members.T, s=6, color=colour, label=f"class {index + 1}")
        panel.set(title=title, aspect=1)
    panel.legend(loc="center")


def orthogonal_error(figure: Figure) -> None:
    figure.suptitle(
        "Song et al., Figure 6: for orthogonal vectors of equal length, the error tends to ln 2 / 2, not to 0"
    )
    length, (left, right) = torch.linspace(0.01, 8, 300, dtype=torch.float64), figure.subplots(1, 2)
    for c in (0.5, 1, 4):
        space, k = rh.PoincareBall(c), (c**0.5 * length / 2).tanh()
        q = 2 * k**2 / (1 + k**4)
        left.plot(length, q.sqrt().atanh() - q.atanh(), label=f"c = {c}")
        right.plot(length, 2 * length - space.dist(*space.from_tangent(length[:, None] * torch.eye(2)[:, None])))
        right.axhline(0.6931 / c**0.5, color="grey", linestyle=":")
    left.set(xlabel="length a = b", ylabel="atanh √q - atanh q")
    right.set(xlabel="length a = b", ylabel="a + b - d, and its limit ln 2 / √c")
    left.legend()


def pooled_distance(figure: Figure) -> None:
    figure.suptitle("Song et al., Figure 7: pooling stretches distance along a ray, but folds x onto -x")
    head = rh.nn.BilinearHead(2, manifold="euclidean", constant=None, rescale=False)
    x, step, panel = torch.tensor([1.0, 0]), torch.linspace(0, 3, 200)[:, None], figure.subplots()
    for name, direction in {"outward": [1, 0], "sideways": [0, 1], "towards -x": [-1, 0]}.items():
        panel.plot(step, (head(x + step * torch.tensor(direction)) - head(x)).norm(dim=1), label=f"y moves {name}")
    panel.plot(step, step, "k:", label="no pooling")
    panel.set(xlabel="|x - y|, with x = (1, 0)", ylabel="|x xᵀ - y yᵀ|")
    panel.legend()


def mammals(figure: Figure) -> None:
    tree = rh.datasets.load_hierarchy("wordnet-mammals")
    words = {name: name.partition(".")[0].replace("_", " ") for name in tree.names}
    labelled = rh.Hierarchy([(tree.names[child], tree.names[parent]) for child, parent in tree.edges], labels=words)
    figure.set_size_inches(9.5, 9.5)
    rh.plot.disk(rh.embed(labelled, dim=2), shrink=0.24, labels=60, ax=figure.subplots())


def save(study: Study, draw: Callable[[Figure], None]) -> dict[str, Any]:
    draw(figure := FigureCanvasAgg(Figure((10, 3.6), layout="constrained")).figure)
    return {"figure": study.save_figure(draw.__name__, figure)}


def main() -> None:
    study = Study("illustrations", __doc__)
    for draw in (
        distance_against_beta,
        centroid_against_beta,
        pooling_hierarchy,
        orthogonal_error,
        pooled_distance,
        mammals,
    ):
        study.run(draw.__name__, partial(save, study, draw))


if __name__ == "__main__":
    main()
