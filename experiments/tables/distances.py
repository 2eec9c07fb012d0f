"""The tables of embedded distances."""

from experiments.distances import distortion, new_points, scale
from experiments.shared.study import results
from experiments.tables.sources import Rows


def _figure(value: float) -> str:
    return f"{value:.4f}" if value < 0.1 else f"{value:.3f}"


def _timed(value: float, seconds: float) -> str:
    return f"{_figure(value)} ({seconds:.2f} s)" if seconds < 10 else f"{_figure(value)} ({seconds:.0f} s)"


def distances() -> Rows:
    runs = results("distances")
    methods = ["Hyperbolic", "Our flat baseline", "scikit-learn's MDS"]
    yield ["", "Points", "Dimensions", *methods, "Span", "Worst pair", "MAP"]
    for source in distortion.INPUTS:
        for dim in distortion.DIMENSIONS:
            run = runs[f"{source}/{dim}"]
            yield [
                source,
                f"{run['points']:,}",
                str(dim),
                _timed(run["distortion"], run["seconds"]),
                _timed(run["flat"], run["flat_seconds"]),
                _timed(run["scikit_learn"], run["scikit_learn_seconds"]),
                f"{run['span']:.0f}",
                f"{run['worst']:.2f}",
                "" if run.get("map") is None else f"{run['map']:.3f}",
            ]


def distances_scale() -> Rows:
    runs = results("distances_scale")
    yield ["Leaves", "Points", "Hyperbolic", "Our flat baseline", "Times as long as the first", "Peak memory"]
    first = runs[f"{scale.LEAVES[0]}/lorentz"]
    for leaves in scale.LEAVES:
        run, flat = (runs[f"{leaves}/{manifold}"] for manifold in scale.MANIFOLDS)
        yield [
            f"{leaves:,}",
            f"{run['points']:,}",
            _timed(run["distortion"], run["seconds"]),
            _timed(flat["distortion"], flat["seconds"]),
            f"{run['seconds'] / first['seconds']:.1f}",
            f"{run['gigabytes']:.1f} GB",
        ]


def distances_new_points() -> Rows:
    runs = results("distances_new_points")
    yield ["The old points", "Dimensions", "Among the old", "From new to old", "Ratio", "Worst split's ratio"]
    for old in new_points.OLD_POINTS:
        for dim in new_points.DIMENSIONS:
            run = runs[f"{old}/{dim}"]
            ratios = [f"{run[key]:.2f}" for key in ("ratio", "worst_ratio")]
            yield [old, str(dim), _figure(run["old"]), _figure(run["placed"]), *ratios]


TABLES = {table.__name__: table for table in (distances, distances_scale, distances_new_points)}
