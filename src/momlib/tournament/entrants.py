"""Deal the rows into three parts, and tabulate what the rounds need to know of each candidate."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from momlib.arrays import FloatArray, IntArray
from momlib.blocks import block_edges, lower_median

SUMS = {"reassoc", "contract"}  # the licence that a compiler needs to vectorise a sum
RESOLUTION = 3e-14  # an error below this fraction of y is rounding noise
_CEILING = 1e100  # in units of y. Values are capped here, so that no square overflows.
_LOSS_BITS = 36  # about 11 digits. Losses that agree this far are tied.


@dataclass(frozen=True)
class Entrants:
    """The candidates on the dealt rows, in multiples of `unit`."""

    predictions: FloatArray  # a row for each candidate
    y: FloatArray
    unit: float
    edges: IntArray  # a row for each of the three parts: where its blocks start and end
    losses: FloatArray  # the mean squared loss, by part, candidate and block
    risks: FloatArray  # each candidate's median loss over the blocks of all parts
    seeding: IntArray  # the candidates from the most promising, whatever the order of columns


def enter(predictions: FloatArray, y: FloatArray, rows: IntArray, n_blocks: int) -> Entrants:
    """Split `rows`, in their order, into three parts of `n_blocks` blocks each."""
    parts = block_edges(len(y), 3)
    edges = np.array([parts[k] + block_edges(parts[k + 1] - parts[k], n_blocks) for k in range(3)])
    starts = edges[:, :-1].ravel()

    # A power of two, so that the change of units rounds nothing.
    sizes = np.abs(y[np.abs(y) > 1e-300])
    unit = 2.0 ** (math.frexp(lower_median(sizes))[1] - 1) if len(sizes) else 1.0
    outcome = np.clip(y[rows], -_CEILING * unit, _CEILING * unit) / unit
    dealt = np.empty(predictions.shape[::-1])
    _deal(predictions, rows, 1 / unit, dealt)

    all_edges = np.append(starts, len(y))
    # Rounding noise must decide no block: all exact fits get one loss, and last bits are dropped.
    exact = RESOLUTION**2 * np.add.reduceat(outcome**2, starts) / np.diff(all_edges)
    mantissas, exponents = np.frexp(np.maximum(block_squares(dealt, outcome, all_edges), exact))
    losses = np.ldexp(np.rint(mantissas * 2.0**_LOSS_BITS), exponents - _LOSS_BITS)

    risks = lower_median(losses, axis=1)
    seeding = np.lexsort((losses.sum(axis=1), risks))
    by_part = losses.reshape(-1, 3, n_blocks).swapaxes(0, 1).copy()
    return Entrants(dealt, outcome, unit, edges, by_part, risks, seeding)


@njit(cache=True, fastmath=SUMS)
def block_squares(predictions: FloatArray, target: FloatArray, edges: IntArray) -> FloatArray:
    """Return the mean of (f − target)² for each candidate f on each block."""
    means = np.empty((len(predictions), len(edges) - 1))
    for f in range(len(predictions)):
        for j in range(len(edges) - 1):
            ours, theirs = predictions[f, edges[j] : edges[j + 1]], target[edges[j] : edges[j + 1]]
            total = 0.0
            for i in range(len(ours)):
                total += (ours[i] - theirs[i]) ** 2
            means[f, j] = total / len(ours)
    return means


@njit(cache=True)
def _deal(predictions: FloatArray, rows: IntArray, scale: float, dealt: FloatArray) -> None:
    """Reorder, rescale and transpose in one pass, by tiles that stay in the cache."""
    for first in range(0, len(dealt), 64):
        for start in range(0, len(rows), 64):
            tile = rows[start : start + 64]
            for f in range(first, min(first + 64, len(dealt))):
                out = dealt[f, start : start + 64]
                for i in range(len(tile)):
                    out[i] = min(max(predictions[tile[i], f] * scale, -_CEILING), _CEILING)
