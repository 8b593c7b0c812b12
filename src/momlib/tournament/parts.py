"""The candidates' predictions on dealt rows, cut into parts and blocks.

A block is a run of consecutive dealt rows. In a table of block means, the first axis is the block.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from momlib.arrays import ROUNDING, FloatArray
from momlib.blocks import block_edges, deal, lower_median

CELLS = 2**17  # the size of a temporary array, which then stays in the processor's cache
_CEILING = 1e100  # in units of y. Values are capped here, so that no square overflows.


class Part:
    """Some of the rows, in `n_blocks` blocks. `predictions` has a row for each candidate."""

    def __init__(self, predictions: FloatArray, y: FloatArray, n_blocks: int) -> None:
        self.predictions, self.y, self.n_blocks = predictions, y, n_blocks
        self._edges = block_edges(len(y), n_blocks)
        self.sizes = np.diff(self._edges).astype(float)

    def means(self, values: FloatArray) -> FloatArray:
        """Average over each block some values, whose last axis is the rows."""
        return (np.add.reduceat(values, self._edges[:-1], axis=-1) / self.sizes).T

    def tabulate(self, measure: Callable[[FloatArray], FloatArray]) -> FloatArray:
        """Return the block means of `measure(f)` for every candidate f."""
        batches = np.array_split(self.predictions, 1 + self.predictions.size // CELLS)
        return np.ascontiguousarray(np.hstack([self.means(measure(f)) for f in batches]))

    @cached_property
    def losses(self) -> FloatArray:
        """Each candidate's mean squared loss on each block."""
        return self.tabulate(lambda f: (f - self.y) ** 2)

    @cached_property
    def losses_to_beat(self) -> FloatArray:
        """The losses less what rounding could add to them, so that rounding decides no block."""
        errors, size = np.sqrt(self.losses), np.sqrt(self.means(self.y**2))[:, None]
        return np.maximum(errors - ROUNDING * (errors + size), 0) ** 2


def deal_rows(
    predictions: FloatArray, y: FloatArray, n_blocks: int, rng: np.random.Generator | None
) -> tuple[Part, float]:
    """Return all the rows in the order of the deal, and the unit in which they are measured."""
    # The unit is a power of two, so that the change of units rounds nothing.
    sizes = np.abs(y[np.abs(y) > 1e-300])
    unit = 2.0 ** (math.frexp(lower_median(sizes))[1] - 1) if len(sizes) else 1.0
    rows = deal(len(y), len(y), rng)  # with a block for each row, a deal is an order
    dealt, outcome = np.empty(predictions.shape[::-1]), y[rows]
    step = 1 + CELLS // len(dealt)
    for start in range(0, len(y), step):
        dealt[:, start : start + step] = predictions[rows[start : start + step]].T
    for values in dealt, outcome:
        np.clip(values, -_CEILING * unit, _CEILING * unit, out=values)
        values *= 1 / unit
    return Part(dealt, outcome, n_blocks), unit


def three_parts(sample: Part, n_blocks: int, oracle_block_size: int) -> list[Part]:
    """Give each round a third of the rows. The oracle's blocks have a size of their own."""
    tables, ys = (np.array_split(values, 3, axis=-1) for values in (sample.predictions, sample.y))
    counts = len(ys[0]) // oracle_block_size, n_blocks, n_blocks
    return list(map(Part, tables, ys, counts, strict=True))
