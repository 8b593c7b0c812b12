"""The compiled pass behind `median_of_means`: it reads each value once, where it lies."""

from typing import TypeAlias

import numpy as np
from numba import njit
from numpy.typing import NDArray

from momlib.arrays import FloatArray, IntArray

# Indexes are unsigned, which spares the compiled loops a test for negative ones.
_Rows: TypeAlias = tuple[np.uintp, np.uintp, np.uintp, np.uintp]

_TILE = 2**12  # values in use at a time, so that they stay in the processor's cache
_WIDE = 8  # samples in a tile, from which it pays to add a row of the tile at a time


@njit(cache=True)
def median_block_mean(
    x: FloatArray, hands: IntArray, offsets: NDArray[np.uint32], medians: FloatArray
) -> bool:
    """Write the lower median of the block means of each sample `x[i, :, k]` to `medians[i, k]`.

    The blocks are those of a `Deal`. A sample with a block mean that is not finite gets NaN, and
    the result says whether all were finite. The loops follow the layout of memory, but a sample
    is always summed in the same order, so the rest of the batch does not move its last bit.
    """
    n_runs, n_blocks = hands.shape[:2]
    # The cache holds a tile of samples: their block means, or their values if they lie apart.
    room = _TILE // (n_blocks if abs(x.strides[2]) < abs(x.strides[1]) else x.shape[1])
    tile = max(1, min(x.shape[2], room))
    means, anchors = np.empty((n_blocks, tile)), np.empty((n_blocks, tile))
    finite = True
    for i in range(len(x)):
        for left in range(0, x.shape[2], tile):
            first, width = np.uintp(left), np.uintp(min(tile, x.shape[2] - left))
            for j in range(n_blocks):
                origin, start, stop = hands[0, j, 0], hands[0, j, 1], hands[0, j, 2]
                a, b = np.uintp(origin + offsets[start]), np.uintp(origin + offsets[stop - 1])
                for k in range(width):
                    anchors[j, k] = _anchor(x[i, a, first + k], x[i, b, first + k])
                    means[j, k] = 0.0

            for run in range(n_runs):
                for j in range(n_blocks):
                    origin = np.uintp(hands[run, j, 0])
                    start, stop = hands[run, j, 1], hands[run, j, 2]
                    fours = (stop - start) // 4
                    if width >= _WIDE:
                        for q in range(fours):
                            rows = _four_rows(origin, offsets, start + 4 * q)
                            for k in range(width):
                                means[j, k] += _add_four(x, i, rows, first + k) - 4 * anchors[j, k]
                    else:
                        for k in range(width):
                            total = means[j, k]
                            for q in range(fours):
                                rows = _four_rows(origin, offsets, start + 4 * q)
                                total += _add_four(x, i, rows, first + k) - 4 * anchors[j, k]
                            means[j, k] = total
                    for q in range(start + 4 * fours, stop):
                        row = origin + offsets[q]
                        for k in range(width):
                            means[j, k] += x[i, row, first + k] - anchors[j, k]

            for k in range(width):
                medians[i, first + k] = 0.0
            for j in range(n_blocks):
                size = (x.shape[1] + n_blocks - 1 - j) // n_blocks
                for k in range(width):
                    means[j, k] = anchors[j, k] + means[j, k] / size
                    medians[i, first + k] += 0 * means[j, k]  # NaN unless that is finite
            _sort_columns(means, width)
            for k in range(width):
                medians[i, first + k] += means[(n_blocks - 1) // 2, k]
                finite &= not np.isnan(medians[i, first + k])
    return finite


@njit()
def _anchor(first: float, last: float) -> float:
    """Choose what to subtract from a block while it is summed, given two of its values.

    Under a large offset it is a value of the block, which keeps the digits of the rest, and makes
    the mean of a constant exact. It is each block's own, so a wild value spoils no other block.
    """
    return first if abs(first - last) <= 1e-3 * abs(first) else 0.0


@njit()
def _four_rows(origin: np.uintp, offsets: NDArray[np.uint32], at: int) -> _Rows:
    a, b, c, d = np.uintp(at), np.uintp(at + 1), np.uintp(at + 2), np.uintp(at + 3)
    return origin + offsets[a], origin + offsets[b], origin + offsets[c], origin + offsets[d]


@njit()
def _add_four(x: FloatArray, i: int, rows: _Rows, k: np.uintp) -> float:
    a, b, c, d = rows
    return (x[i, a, k] + x[i, b, k]) + (x[i, c, k] + x[i, d, k])


@njit(inline="always")
def _sort_columns(values: FloatArray, width: np.uintp) -> None:
    """Sort by Batcher's merge exchange, whose steps are the same for every column."""
    n, top = len(values), 1
    while 2 * top < n:
        top *= 2
    p = top
    while p:
        q, r, gap = top, 0, p
        while gap:
            for j in range(n - gap):
                if j & p == r:
                    for k in range(width):
                        a, b = values[j, k], values[j + gap, k]
                        values[j, k], values[j + gap, k] = min(a, b), max(a, b)
            q, r, gap = q // 2, p, q - p
        p //= 2
