"""The points while they train.

They lie in the unit Poincaré ball, where the squared Lorentzian distance is

    D(q, v) = 4 |p_q - p_v|² / (gap_q gap_v),    gap = 1 - |p|².

A query q therefore ranks each node v by its *score*, |p_q - p_v|² / gap_v. So v acts as a cap of *width* √gap_v, which
should hold just its descendants. The parameters are each node's direction and the log of its gap. Keeping the gap apart
from the point lets float32 reach radius 20.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from riemhbp._runtime.kernels import inline
from riemhbp._runtime.vectors import dot, load, zero_rows

NEGATIVES = 16  # for each query; found by trial
BLOCK = 128  # a worker takes this many consecutive queries, which share ancestors that then stay in its cache

# Bounds on the log gap. Far from the origin, a point's radius is log 4 minus its log gap.
_LARGEST_RADIUS = 19.9
NARROWEST_LEAF = math.log(4) - _LARGEST_RADIUS
NARROWEST = NARROWEST_LEAF + 2  # an inner node leaves room for its leaves further out
WIDEST = math.log(0.9)  # this keeps a point off the origin, where it would have no direction

_VIRTUAL_INVERSE_GAP = 1e20  # the virtual node's score is then far above any real one

# The columns of `State.moments`.
TURN_SQUARED, WIDENING, WIDENING_SQUARED = range(3)


class State(NamedTuple):
    """Arrays with a row for each node, in the order of the ``Layout``.

    ``points``, ``inverse_gap`` and the gradients have one more row, for the virtual node. Directions, points and their
    gradients come from ``zero_rows``.
    """

    directions: np.ndarray  # of length 1
    log_gap: np.ndarray
    leaf_drop: np.ndarray  # how far a leaf's log gap lies below its parent's
    points: np.ndarray  # direction · √(1 - gap)
    inverse_gap: np.ndarray
    negatives: np.ndarray  # each query's nearest known non-ancestors, padded with the virtual node
    point_gradients: np.ndarray  # (workers, nodes + 1): each worker's gradient by `points`
    gap_gradients: np.ndarray  # (workers, nodes + 1): each worker's gradient by `log_gap`, with the points held still
    momentum: np.ndarray  # Adam's first moment of the direction
    moments: np.ndarray  # (nodes, 3): its second moment, then both moments of the log gap


def make_state(directions: np.ndarray, log_gap: np.ndarray, leaf_drop: np.ndarray, workers: int) -> State:
    """The state before the first epoch, in which no negative is known."""
    count, dim = directions.shape
    state = State(
        directions=zero_rows((count,), dim),
        log_gap=log_gap.astype(np.float32),
        leaf_drop=leaf_drop.astype(np.float32),
        points=zero_rows((count + 1,), dim),
        inverse_gap=np.append(np.exp(-log_gap), _VIRTUAL_INVERSE_GAP).astype(np.float32),
        negatives=np.full((count, NEGATIVES), count, np.uint32),
        point_gradients=zero_rows((workers, count + 1), dim),
        gap_gradients=np.zeros((workers, count + 1), np.float32),
        momentum=zero_rows((count,), dim),
        moments=np.zeros((count, 3), np.float32),
    )
    norms = np.sqrt(-np.expm1(log_gap))
    state.directions["x"][:, :dim] = directions
    state.points["x"][:-1, :dim] = directions * norms[:, None]
    return state


def spatial_coordinates(state: State, dim: int) -> np.ndarray:
    """The points on the unit hyperboloid, in float64: 2 p / gap = 2 direction √(1/gap (1/gap - 1))."""
    directions = state.directions["x"][:, :dim].astype(np.float64)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    inverse_gap = state.inverse_gap[:-1, None].astype(np.float64)
    return directions * (2 * np.sqrt(inverse_gap * (inverse_gap - 1)))


@inline
def score(points: np.ndarray, inverse_gap: np.ndarray, query_point: Any, node: int) -> np.float32:
    """|p_query - p_node|² / gap_node, for a query whose point has been loaded."""
    difference = load(points, node) - query_point
    return dot(difference, difference) * inverse_gap[node]
