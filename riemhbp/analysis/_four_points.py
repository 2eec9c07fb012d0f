"""The compiled search behind Gromov's delta. It is a module of its own so that nothing else here loads numba."""

import numpy as np

from riemhbp._runtime.kernels import kernel


@kernel
def widest(distances: np.ndarray, first: np.ndarray, second: np.ndarray, delta: float) -> float:
    """The largest delta of any four points, or the given ``delta`` if that is larger.

    For two pairs (a, b) and (c, d), the value

        (d(a, b) + d(c, d) - max(d(a, c) + d(b, d), d(a, d) + d(b, c))) / 2

    is the four points' delta if this pairing has the largest of the three sums, and is at most 0 otherwise. It is
    never above half of the shorter pair's length (Cohen, Coudert and Lancin 2015), which ends the search early.

    Args:
        distances: A symmetric matrix, with infinity between components.
        first: One end of each pair at a finite distance. The longest pair comes first.
        second: The other end.
        delta: The best value so far.
    """
    lengths = np.empty(len(first))
    for pair in range(len(first)):
        from_a = distances[first[pair]]
        from_b = distances[second[pair]]
        lengths[pair] = from_a[second[pair]]
        if lengths[pair] <= 2 * delta:
            break
        for longer in range(pair):
            c = first[longer]
            d = second[longer]
            other_sum = max(from_a[c] + from_b[d], from_a[d] + from_b[c])
            delta = max(delta, (lengths[pair] + lengths[longer] - other_sum) / 2)
    return delta
