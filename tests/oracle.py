"""The textbook formulas in 150 digits, on the coordinates exactly as they are stored. Nothing here calls riemhbp."""

import mpmath
import torch

mp = mpmath.mp.clone()
mp.dps = 150


def sheet(model, point, c):
    """A stored point as an exact point of the hyperboloid, with the time coordinate recomputed."""
    c, values = mp.mpf(c), [mp.mpf(value) for value in point.tolist()]
    if model == "lorentz":
        spatial = values[1:]
    else:
        gap = 1 - c * mp.fdot(values, values)
        spatial = [2 * value / gap for value in values]
    return [mp.sqrt(1 / c + mp.fdot(spatial, spatial)), *spatial]


def minkowski(a, b):
    return mp.fdot(a[1:], b[1:]) - a[0] * b[0]


def squared_lorentzian(model, x, y, c):
    if torch.equal(x, y):
        return mp.zero
    return -2 / mp.mpf(c) - 2 * minkowski(sheet(model, x, c), sheet(model, y, c))


def dist(model, x, y, c):
    return mp.acosh(1 + c * squared_lorentzian(model, x, y, c) / 2) / mp.sqrt(c)


def centroid(model, points, weights, c):
    """The centroid's stored coordinates, in float64."""
    rows = [sheet(model, point, c) for point in points]
    total = [mp.fdot(weights.tolist(), column) for column in zip(*rows, strict=True)]
    point = [value / mp.sqrt(-c * minkowski(total, total)) for value in total]
    if model == "poincare":
        point = [value / (1 + mp.sqrt(c) * point[0]) for value in point[1:]]
    return torch.tensor([float(value) for value in point], dtype=torch.float64)


def relative_error(found, exact):
    """The largest relative error of a tensor against a flat list of exact values."""
    pairs = zip(found.flatten().tolist(), exact, strict=True)
    return max(float(abs(value - truth) / truth) if truth else abs(value) for value, truth in pairs)


def tangents(count, dim, length, dtype=torch.float64):
    """Vectors of one length in random directions."""
    return (length * torch.nn.functional.normalize(torch.randn(count, dim, dtype=torch.float64))).to(dtype)


def rounding_distance(model, point, tangent):
    """How far a stored point lies from the exact image of a tangent vector, at c = 1."""
    values = [mp.mpf(value) for value in tangent.tolist()]
    length = mp.norm(values)
    exact = [mp.cosh(length), *(mp.sinh(length) * value / length for value in values)]
    return float(mp.acosh(-minkowski(sheet(model, point, 1), exact)))
