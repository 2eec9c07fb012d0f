"""How far a function stretches distances."""

from typing import Any

from riemhbp._runtime.errors import InputError
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds import Euclidean
from riemhbp.manifolds._internal import CHUNK, as_matrix, resolve


def lipschitz(inputs: Any, outputs: Any, *, manifold: str | geoopt.Manifold = "euclidean") -> float:
    """Song et al.'s estimate: the largest d(output_i, output_j) / |input_i - input_j| over all pairs of rows.

    It is a lower bound on the function's Lipschitz constant. Pairs with equal inputs are left out: a graph network
    can tell them apart by their neighbours. The time grows as the square of the number of rows.

    Args:
        inputs: ``(n, features)``.
        outputs: ``(n, coordinates)``, on ``manifold``.
    """
    x, y, space = as_matrix("inputs", inputs), as_matrix("outputs", outputs), resolve(manifold)._snapshot()
    if len(x) != len(y):
        raise InputError(f"Expected one output for each of {len(x)} inputs, got {len(y)}.")
    if (x == x[0]).all():
        raise InputError("The estimate needs at least two different inputs.")
    largest, rows = 0.0, max(1, CHUNK // len(x))
    for first in range(0, len(x), rows):
        before = Euclidean().pairwise(x[first : first + rows], x[first:])
        after = space.pairwise(y[first : first + rows], y[first:])
        largest = max(largest, (after / before).masked_fill(before == 0, 0).max().item())
    return largest
