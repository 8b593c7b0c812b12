"""Find who eliminates whom in a round, without reading the rows for every pair.

On each block, the distance between two candidates is at most the sum of their *offsets*, their
distances from any common centre. The rows of a block are read only where that bound leaves its
verdict open, so the verdicts are those of playing every match in full. A contender stops at its
first defeat.
"""

import numpy as np
from numba import njit

from momlib.arrays import FloatArray, IntArray
from momlib.tournament.entrants import SUMS

NOBODY = -1
GROUP = 64  # opponents are met in groups, whose rows stay in the cache and whose bounds vectorise
MARGIN = 1e-10  # more than any relative error of rounding


@njit(cache=True)
def play_preliminaries(
    predictions: FloatArray,
    losses: FloatArray,
    centre: FloatArray,
    contenders: IntArray,
    opponents: IntArray,
    edges: IntArray,
    threshold: float,
) -> IntArray:
    """Find each contender the first opponent that defeats it from Φ ≥ `threshold`."""
    n, m = losses.shape[1], len(edges) - 1  # the blocks of a match, and of the oracle
    offsets = np.empty((len(predictions), m))
    for members in contenders, opponents:
        for f in members:
            for j in range(m):
                offsets[f, j] = mean_distance(predictions[f], centre, edges[j], edges[j + 1])

    victors = np.full(len(contenders), NOBODY)
    for start in range(0, len(opponents), GROUP):
        group = opponents[start : start + GROUP]
        their_losses, their_offsets = _by_block(losses, group), _by_block(offsets, group)
        widest = np.zeros(m)
        for h in group:
            for j in range(m):
                widest[j] = max(widest[j], offsets[h, j])
        # For each opponent: the blocks that it wins, and those on which it may be far.
        won, far = np.empty(len(group), np.intp), np.empty(len(group), np.intp)
        for position, f in enumerate(contenders):
            if victors[position] != NOBODY:
                continue
            far_from_any = 0
            for j in range(m):
                far_from_any += offsets[f, j] + widest[j] >= threshold
            if 2 * far_from_any <= m:
                continue

            won[:], far[:], threats = 0, 0, 0
            for j, loss in enumerate(losses[f]):
                for k in range(len(group)):
                    won[k] += their_losses[j, k] < loss
            for j, offset in enumerate(offsets[f]):
                for k in range(len(group)):
                    far[k] += offset + their_offsets[j, k] >= threshold
            for k in range(len(group)):
                threats += (2 * won[k] > n) & (2 * far[k] > m)
            if not threats:
                continue

            for k, h in enumerate(group):
                if (2 * won[k] <= n) | (2 * far[k] <= m):
                    continue
                for j in range(m):
                    if 2 * far[k] > m and offsets[f, j] + offsets[h, j] >= threshold:
                        gap = mean_distance(predictions[f], predictions[h], edges[j], edges[j + 1])
                        far[k] -= gap < threshold
                if 2 * far[k] > m:
                    victors[position] = h
                    break
    return victors


@njit(cache=True)
def play_home_matches(
    predictions: FloatArray,
    y: FloatArray,
    edges: IntArray,
    losses: FloatArray,
    offsets: FloatArray,
    contenders: IntArray,
    opponents: IntArray,
    bar: float,
) -> IntArray:
    """Find each contender the first opponent that holds its median advantage below `bar`."""
    n = losses.shape[1]
    victors = np.full(len(contenders), NOBODY)
    for start in range(0, len(opponents), GROUP):
        group = opponents[start : start + GROUP]
        their_losses, their_offsets = _by_block(losses, group), _by_block(offsets, group)
        won = np.empty(len(group), np.intp)  # against each opponent: the blocks that f is sure of
        for position, f in enumerate(contenders):
            if victors[position] != NOBODY:
                continue

            won[:], threats = 0, 0
            for j in range(n):
                loss, offset = losses[f, j], offsets[f, j]
                for k in range(len(group)):
                    won[k] += _at_least(loss, their_losses[j, k], offset + their_offsets[j, k], bar)
            for k in range(len(group)):
                threats += 2 * won[k] <= n
            if not threats:
                continue

            for k, h in enumerate(group):
                for j in range(n):
                    if 2 * won[k] > n:
                        break
                    reach = offsets[f, j] + offsets[h, j]
                    if not _at_least(losses[f, j], losses[h, j], reach, bar):
                        block = edges[j], edges[j + 1]
                        won[k] += _mean_advantage(predictions[f], predictions[h], y, *block) >= bar
                if 2 * won[k] <= n:
                    victors[position] = h
                    break
    return victors


# No block is empty, and a check for division by zero would cost a fifth of the time.
@njit(cache=True, fastmath=SUMS, error_model="numpy")
def mean_distance(f: FloatArray, h: FloatArray, start: int, end: int) -> float:
    """Return the mean of |f − h| on one block."""
    total = 0.0
    for i in range(np.uintp(start), np.uintp(end)):  # unsigned, or numba checks each i for < 0
        total += abs(f[i] - h[i])
    return total / (end - start)


@njit(cache=True, fastmath=SUMS, error_model="numpy")
def _mean_advantage(f: FloatArray, h: FloatArray, y: FloatArray, start: int, end: int) -> float:
    """Return the mean of 2(h − f)(f − Y) on one block."""
    total = 0.0
    for i in range(np.uintp(start), np.uintp(end)):
        total += (h[i] - f[i]) * (f[i] - y[i])
    return 2 * total / (end - start)


@njit(cache=True)
def _at_least(loss_of_f: float, loss_of_h: float, reach: float, bar: float) -> bool:
    """Tell if the advantage, which equals (h − Y)² − (f − Y)² − (h − f)², surely reaches `bar`."""
    return loss_of_h * (1 - MARGIN) - loss_of_f * (1 + MARGIN) - reach * reach >= bar


@njit(cache=True)
def _by_block(values: FloatArray, group: IntArray) -> FloatArray:
    table = np.empty((values.shape[1], len(group)))
    for k, h in enumerate(group):
        for j in range(len(table)):
            table[j, k] = values[h, j]
    return table
