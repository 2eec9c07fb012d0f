"""The gradient of the loss, and Adam's step.

With s the score plus a floor, each ancestor a of a query has the crowding x = Σ_negatives (s_a / s_negative)⁴. With
b = log(1 + x), the slope of the loss in log s_a is x / (1 + x) · (1 + persistence b) / (1 + resignation b²): a softmax,
times a factor for ancestors that lie far behind. The order term is a second softmax, in s⁻⁸, of each ancestor against
those that are reached through it.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32

from riemhbp._runtime.kernels import inline, kernel
from riemhbp._runtime.vectors import dot, load, store
from riemhbp.retrieval._fast._layout import Layout
from riemhbp.retrieval._fast._state import BLOCK, NARROWEST, NARROWEST_LEAF, NEGATIVES, WIDEST, State, score

_ONE = float32(1)
_ORDER_DECAY = 0.8  # with each link between the query and the ancestor
_RENEWAL = float32(0.1)  # 1 - beta, for both of Adam's moments
_EPSILON = float32(5e-3)


class Tuning(NamedTuple):
    floor: float  # added to each score, so that a query gains nothing from lying right on a node
    order: float  # the order term's weight
    persistence: float  # how much harder to pull at an ancestor that lies far behind
    resignation: float  # how much less, where there is no room to bring it near
    turn: float  # an inner node's step in direction, in its widths
    leaf_turn: float  # a leaf's, in its parent's widths
    widening: float  # the step in log gap


ROOMY = Tuning(floor=0.1, order=4.0, persistence=3.0, resignation=0.0, turn=0.4, leaf_turn=0.2, widening=0.05)
# In two or three dimensions, small steps keep the starting arcs apart.
CRAMPED = Tuning(floor=0.006, order=0.25, persistence=0.0, resignation=1.0, turn=0.1, leaf_turn=0.01, widening=0.01)


@kernel
def accumulate(
    worker: int, workers: int, tree: Layout, state: State, tuning: Tuning, queries: np.ndarray, weights: np.ndarray
) -> None:
    """Add the queries' weighted gradients to this worker's buffers."""
    points, sharpness, pull, widening = state.points, state.sharpness, state.pull[worker], state.widening[worker]
    size, floor, virtual = np.uint64(NEGATIVES + tree.most_ancestors), float32(tuning.floor), len(tree.parent)
    persistence, resignation = float32(tuning.persistence), float32(tuning.resignation)
    nodes, inverse, slopes = np.empty(size, np.uint32), np.empty(size, float32), np.empty(size, float32)
    scores, up = np.empty(size, float32), np.uint64(NEGATIVES)  # the negatives come first, then the ancestors
    above, mass, order = np.empty(size), np.empty(size), np.empty(size)
    for i in range(size):
        order[i] = tuning.order * _ORDER_DECAY ** float(i)
    for block in range(worker * BLOCK, len(queries), workers * BLOCK):
        for position in range(block, min(block + BLOCK, len(queries))):
            query = queries[position]
            here, first = load(points, query), np.uint64(tree.starts[query])
            end = up + np.uint64(tree.starts[query + 1]) - first
            for i in range(up):
                nodes[i] = state.negatives[query, i]
            for i in range(up, end):
                nodes[i] = tree.ancestors[first + i - up]
            for i in range(end):
                scores[i] = score(points, sharpness, here, nodes[i]) + floor
                inverse[i] = _ONE / scores[i]

            crowd, pressure = float32(1e-30), float32(0)
            for i in range(up):
                slopes[i] = _fourth_power(inverse[i])
                crowd += slopes[i]
            for i in range(up, end):
                x = crowd * _fourth_power(scores[i])
                behind = _rough_log(_ONE + x)
                slopes[i] = x / (_ONE + x) * (_ONE + persistence * behind) / (_ONE + resignation * behind * behind)
                pressure += slopes[i]
            share = -pressure / crowd
            for i in range(up):
                slopes[i] *= share

            for i in range(up, end):
                above[i] = 1e-300
                mass[i] = _fourth_power(np.float64(inverse[i] * inverse[i]))
            for back in range(end - up):
                last = end - np.uint64(1) - back
                if tree.hops[first + last - up]:
                    above[up + tree.below[first + last - up]] += above[last] + mass[last]
            for i in range(up, end):
                hops = tree.hops[first + i - up]
                rate = order[hops] / (above[i] + mass[i])
                inherited = above[up + tree.below[first + i - up]] if hops else 0.0
                slopes[i] += rate * above[i] - inherited * mass[i]
                above[i] = inherited + rate

            own = load(pull, query)
            for i in range(end):
                node, slope = nodes[i], weights[query] * slopes[i] * inverse[i]
                if node == virtual:
                    continue
                force = (load(points, node) - here) * (float32(2) * slope * sharpness[node])
                store(pull, node, load(pull, node) + force)
                widening[node] -= slope * (scores[i] - floor)
                own = own - force
            store(pull, query, own)


@inline
def _fourth_power(x: float32) -> float32:
    return (x * x) * (x * x)


@inline
def _rough_log(x: float32) -> float32:
    """log(x) to within 0.06, read off the float's bits."""
    return float32(np.float32(x).view(np.int32) - 0x3F800000) * float32(np.log(2) / 2**23)


@kernel
def step(
    worker: int,
    workers: int,
    tree: Layout,
    state: State,
    tuning: Tuning,
    nodes: np.ndarray,
    pace: float,
    log_gap: np.ndarray,
) -> None:
    """Move the nodes by their gradients, and clear those. ``log_gap`` is a copy that no worker writes to."""
    moments, leaf_share = state.moments, float32(tuning.leaf_turn / tuning.turn)
    rate, widening_rate = float32(pace * tuning.turn), float32(pace * tuning.widening)
    for position in range(worker * len(nodes) // workers, (worker + 1) * len(nodes) // workers):
        node = nodes[position]
        direction = load(state.directions, node)
        pull, widening = direction * 0, float32(0)
        for source in range(workers):
            pull, widening = pull + load(state.pull[source], node), widening + state.widening[source, node]
            store(state.pull[source], node, direction * 0)
            state.widening[source, node] = 0

        # A useful turn is about one width: the node's own, or for a leaf its parent's. A Riemannian step is far less.
        gap, outward = _ONE / state.sharpness[node], dot(pull, direction)
        norm = np.sqrt(_ONE - gap)
        width = leaf_share * np.exp(log_gap[tree.parent[node]] / float32(2)) if tree.leaf[node] else np.sqrt(gap)
        turn = (pull - direction * outward) * (norm * width)
        momentum = load(state.momentum, node) * (_ONE - _RENEWAL) + turn * _RENEWAL
        store(state.momentum, node, momentum)
        moments[node, 0] += _RENEWAL * (dot(turn, turn) - moments[node, 0])
        direction = direction - momentum * (rate * width / (np.sqrt(moments[node, 0]) + _EPSILON))
        direction = direction * (_ONE / np.sqrt(dot(direction, direction)))
        store(state.directions, node, direction)

        if tree.leaf[node]:
            new = max(log_gap[tree.parent[node]] - state.drop[node], float32(NARROWEST_LEAF))
        else:
            widening -= outward * gap / (float32(2) * norm)
            moments[node, 1] += _RENEWAL * (widening - moments[node, 1])
            moments[node, 2] += _RENEWAL * (widening * widening - moments[node, 2])
            new = log_gap[node] - widening_rate * moments[node, 1] / (np.sqrt(moments[node, 2]) + _EPSILON)
            new = min(max(new, float32(NARROWEST)), float32(WIDEST))
        gap = np.exp(new)
        state.log_gap[node], state.sharpness[node] = new, _ONE / gap
        store(state.points, node, direction * np.sqrt(_ONE - gap))
