"""The points while they train.

They lie in the unit Poincaré ball, where D(q, v) = 4 |p_q - p_v|² / (gap_q gap_v) with gap = 1 - |p|². A query q
therefore ranks each node v by the *score* |p_q - p_v|² / gap_v: v acts as a cap of width √gap_v, which should hold
just its descendants. Direction and log gap are the parameters. Keeping the gap apart lets float32 reach radius 20.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from riemhbp._runtime.kernels import inline
from riemhbp._runtime.vectors import dot, load, zero_rows

NEGATIVES = 16
BLOCK = 128  # consecutive queries that one worker takes

# Bounds on the log gap. A point's radius is about log 4 less its log gap.
NARROWEST_LEAF = math.log(4) - 19.9
NARROWEST = NARROWEST_LEAF + 2
WIDEST = math.log(0.9)


class State(NamedTuple):
    """``points`` and ``sharpness`` have one more row, for the virtual node, which is far from every query."""

    directions: np.ndarray
    log_gap: np.ndarray
    drop: np.ndarray  # how far a leaf's log gap lies below its parent's
    points: np.ndarray
    sharpness: np.ndarray  # 1 / gap
    negatives: np.ndarray  # each query's nearest known non-ancestors, padded with the virtual node
    pull: np.ndarray  # for each worker, the gradient by `points`
    widening: np.ndarray  # for each worker, the gradient by `log_gap` with the points held still
    momentum: np.ndarray  # Adam's first moment of the direction
    moments: np.ndarray  # its second moment, then both moments of the log gap


def make_state(directions: np.ndarray, log_gap: np.ndarray, drop: np.ndarray, workers: int) -> State:
    count, dim = directions.shape
    state = State(
        directions=zero_rows((count,), dim),
        log_gap=log_gap.astype(np.float32),
        drop=drop.astype(np.float32),
        points=zero_rows((count + 1,), dim),
        sharpness=np.append(np.exp(-log_gap), 1e20).astype(np.float32),
        negatives=np.full((count, NEGATIVES), count, np.uint32),
        pull=zero_rows((workers, count + 1), dim),
        widening=np.zeros((workers, count + 1), np.float32),
        momentum=zero_rows((count,), dim),
        moments=np.zeros((count, 3), np.float32),
    )
    state.directions["x"][:, :dim] = directions
    state.points["x"][:-1, :dim] = directions * np.sqrt(-np.expm1(log_gap))[:, None]
    return state


def spatial_coordinates(state: State, dim: int) -> np.ndarray:
    """The points on the unit hyperboloid, in float64."""
    directions, sharpness = state.directions["x"][:, :dim].astype(float), state.sharpness[:-1, None].astype(float)
    return directions / np.linalg.norm(directions, axis=1, keepdims=True) * 2 * np.sqrt(sharpness * (sharpness - 1))


@inline
def score(points: np.ndarray, sharpness: np.ndarray, query: Any, node: int) -> np.float32:
    """The score of ``node`` for the loaded point ``query``."""
    step = load(points, node) - query
    return dot(step, step) * sharpness[node]
