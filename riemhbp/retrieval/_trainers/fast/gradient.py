"""The gradient of the loss.

For one query, let s be a node's score plus ``score_floor``. The query's loss is a ranking term plus an order term.

The *ranking term* asks each ancestor a to come before the negatives n:

    x_a = Σ_n (s_a / s_n)⁴,    b_a = log(1 + x_a),    ranking = Σ_a F(b_a) / 4,
    F'(b) = (1 + hard_emphasis b) / (1 + outlier_damping b²).

b_a is the cross-entropy of a softmax in s⁻⁴. F weighs the ancestors that rank far behind.

The *order term* asks each ancestor to come before those that are reached through it, on the shortest ways up:

    m_a = s_a⁻⁸,    M_a = Σ_(u reached through a) m_u,    w_a = order_weight 0.8^hops_a,
    order = Σ_a w_a log(1 + M_a / m_a) / 8.

Below, a node's *slope* is the derivative of the query's loss by the log of its s.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from riemhbp._runtime.kernels import borrowing_kernel, inline
from riemhbp._runtime.vectors import aligned_zeros, load, store
from riemhbp.retrieval._trainers.fast.layout import Layout
from riemhbp.retrieval._trainers.fast.state import BLOCK, NEGATIVES, State, score
from riemhbp.retrieval._trainers.fast.tuning import Tuning

_ORDER_DECAY = 0.8  # with each further link between the query and the ancestor; found by trial

# A plain number would turn float32 arithmetic into float64.
_ONE = float32(1)
_TWO = float32(2)

_LEAST_CROWDING = float32(1e-30)  # keeps a query without negatives from dividing by 0
_LARGEST_ODDS = np.finfo(float32).max  # x_a can overflow float32, and x / (1 + x) would then be NaN
_LEAST_MASS = 1e-300  # keeps M + m above 0

_BITS_OF_ONE = 0x3F800000  # the float32 1, read as an integer
_LOG_PER_BIT = float32(math.log(2) / 2**23)  # a float32 doubles when that integer rises by 2²³

# The steps of the kernel take only the arrays that they use, because numba compiles each field of a tuple slowly.
_Pair = tuple[np.ndarray, np.ndarray]  # an array about the points, and one about the gaps
_Group = tuple[np.ndarray, np.ndarray, np.ndarray]  # a query's negatives or its ancestors: nodes, scores and slopes


class _Scratch(NamedTuple):
    """One worker's values for the query at hand. The ancestors' are in the order of the query's row in the layout."""

    negative_scores: np.ndarray  # s
    negative_slopes: np.ndarray
    ancestor_scores: np.ndarray
    ancestor_slopes: np.ndarray
    mass: np.ndarray  # m, in float64, because an eighth power leaves the range of float32
    mass_above: np.ndarray  # M
    pressure: np.ndarray  # see `_add_order_slopes`


def order_weights(layout: Layout, tuning: Tuning) -> np.ndarray:
    """w for each number of hops."""
    return np.array([tuning.order_weight * _ORDER_DECAY**hops for hops in range(layout.most_ancestors)])


def accumulate(
    worker: int,
    workers: int,
    layout: Layout,
    state: State,
    tuning: Tuning,
    queries: np.ndarray,
    query_weights: np.ndarray,
    hop_weights: np.ndarray,
) -> None:
    """For this worker's share of the queries, add the gradient of Σ_q query_weights_q loss_q to its rows of the state.

    ``hop_weights`` comes from ``order_weights``.
    """
    scratch = _Scratch(
        negative_scores=aligned_zeros(NEGATIVES, float32),
        negative_slopes=aligned_zeros(NEGATIVES, float32),
        ancestor_scores=aligned_zeros(layout.most_ancestors, float32),
        ancestor_slopes=aligned_zeros(layout.most_ancestors, float32),
        mass=aligned_zeros(layout.most_ancestors, np.float64),
        mass_above=aligned_zeros(layout.most_ancestors, np.float64),
        pressure=aligned_zeros(layout.most_ancestors, np.float64),
    )
    _accumulate(worker, workers, layout, state, tuning, queries, query_weights, hop_weights, scratch)


@borrowing_kernel
def _accumulate(
    worker: int,
    workers: int,
    layout: Layout,
    state: State,
    tuning: Tuning,
    queries: np.ndarray,
    query_weights: np.ndarray,
    hop_weights: np.ndarray,
    scratch: _Scratch,
) -> None:
    points_and_gaps = (state.points, state.inverse_gap)
    gradients = (state.point_gradients[worker], state.gap_gradients[worker])
    floor = float32(tuning.score_floor)
    for block in range(worker * BLOCK, len(queries), workers * BLOCK):
        for position in range(block, min(block + BLOCK, len(queries))):
            query = queries[position]
            row = slice(layout.starts[query], layout.starts[query + 1])
            negatives = (state.negatives[query], scratch.negative_scores, scratch.negative_slopes)
            ancestors = (layout.ancestors[row], scratch.ancestor_scores, scratch.ancestor_slopes)
            ancestor_count = len(layout.ancestors[row])
            weight = query_weights[query]

            # The counts are passed so that the loops over the negatives have a constant length, and are unrolled.
            _find_scores(points_and_gaps, query, negatives, NEGATIVES, floor)
            _find_scores(points_and_gaps, query, ancestors, ancestor_count, floor)
            _find_ranking_slopes(negatives, ancestors, tuning)
            _add_order_slopes(scratch, layout.hops[row], layout.below[row], hop_weights)
            _add_gradients(points_and_gaps, query, negatives, NEGATIVES, floor, weight, gradients)
            _add_gradients(points_and_gaps, query, ancestors, ancestor_count, floor, weight, gradients)


@inline
def _find_scores(points_and_gaps: _Pair, query: int, group: _Group, count: int, floor: float32) -> None:
    points, inverse_gap = points_and_gaps
    nodes, scores, _ = group
    query_point = load(points, query)
    for i in range(count):
        scores[i] = score(points, inverse_gap, query_point, nodes[i]) + floor


@inline
def _find_ranking_slopes(negatives: _Group, ancestors: _Group, tuning: Tuning) -> None:
    """The slopes of the ranking term.

    slope_a = F'(b_a) x_a / (1 + x_a),    slope_n = -(Σ_a slope_a) s_n⁻⁴ / crowding,    crowding = Σ_n s_n⁻⁴.
    """
    _, negative_scores, negative_slopes = negatives
    nodes, ancestor_scores, ancestor_slopes = ancestors
    crowding = _LEAST_CROWDING
    for i in range(NEGATIVES):
        negative_slopes[i] = _fourth_power(_ONE / negative_scores[i])
    for i in range(NEGATIVES):  # apart from the divisions, which can then be done many at once
        crowding += negative_slopes[i]

    total = float32(0)
    for i in range(len(nodes)):
        odds = min(crowding * _fourth_power(ancestor_scores[i]), _LARGEST_ODDS)
        entropy = _rough_log(_ONE + odds)
        emphasis = _ONE + float32(tuning.hard_emphasis) * entropy
        damping = _ONE + float32(tuning.outlier_damping) * entropy * entropy
        ancestor_slopes[i] = odds / (_ONE + odds) * emphasis / damping
        total += ancestor_slopes[i]

    share = -total / crowding
    for i in range(NEGATIVES):
        negative_slopes[i] *= share


@inline
def _add_order_slopes(scratch: _Scratch, hops: np.ndarray, below: np.ndarray, hop_weights: np.ndarray) -> None:
    """Add the slopes of the order term. Its own softmax draws an ancestor in, and each one below it pushes it away:

    slope_a = r_a M_a - m_a Σ_(d on the way up to a) r_d,    r_a = w_a / (M_a + m_a).

    ``pressure`` holds that sum with r_a included. A row lists each ancestor before those that are reached through it.
    """
    mass = scratch.mass
    mass_above = scratch.mass_above
    count = len(hops)
    for i in range(count):
        inverse = _ONE / scratch.ancestor_scores[i]
        mass[i] = _fourth_power(np.float64(inverse * inverse))
        mass_above[i] = _LEAST_MASS

    for i in range(count - 1, -1, -1):
        if hops[i] > 0:
            mass_above[below[i]] += mass_above[i] + mass[i]

    for i in range(count):
        own_pressure = hop_weights[hops[i]] / (mass_above[i] + mass[i])
        pressure_from_below = scratch.pressure[below[i]] if hops[i] > 0 else 0.0
        scratch.ancestor_slopes[i] += own_pressure * mass_above[i] - pressure_from_below * mass[i]
        scratch.pressure[i] = pressure_from_below + own_pressure


@inline
def _add_gradients(
    points_and_gaps: _Pair, query: int, group: _Group, count: int, floor: float32, weight: float32, gradients: _Pair
) -> None:
    """The chain rule, from the slopes to the points and the log gaps.

    ∂s/∂p_node = -∂s/∂p_query = 2 (p_node - p_query) / gap_node,    ∂s/∂log gap_node = -(s - floor).
    """
    points, inverse_gap = points_and_gaps
    nodes, scores, slopes = group
    point_gradients, gap_gradients = gradients
    virtual = len(points) - 1
    query_point = load(points, query)
    query_gradient = load(point_gradients, query)
    for i in range(count):
        node = nodes[i]
        if node == virtual:
            continue
        by_score = weight * slopes[i] * (_ONE / scores[i])
        by_point = (load(points, node) - query_point) * (_TWO * by_score * inverse_gap[node])
        store(point_gradients, node, load(point_gradients, node) + by_point)
        gap_gradients[node] -= by_score * (scores[i] - floor)
        query_gradient = query_gradient - by_point
    store(point_gradients, query, query_gradient)


@inline
def _fourth_power(x: Any) -> Any:
    return (x * x) * (x * x)


@inline
def _rough_log(x: float32) -> float32:
    """log(x) to within 0.06, read off the float's bits. It is exact at the powers of two, and linear between them."""
    return float32(float32(x).view(np.int32) - _BITS_OF_ONE) * _LOG_PER_BIT
