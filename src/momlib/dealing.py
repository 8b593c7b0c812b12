"""Deal rows into blocks without moving the data.

A shuffled copy of a long sample costs many times its mean. So the sample is cut into *runs* that
fit in the processor's cache, and each run is dealt at random into one *hand* for each block.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from momlib.arrays import IntArray, Seed
from momlib.blocks import block_edges

# Rows in a hand. With one, the largest values of a sorted sample would each spoil a different
# block. With hundreds they share blocks about as often as in a full shuffle.
_HAND = 512
_PATTERNS = 8  # shuffles of a run that are drawn; later runs reuse them, with the blocks permuted


class Deal(NamedTuple):
    """A partition of the rows into blocks whose sizes are those of `numpy.array_split`.

    With `origin, start, stop = hands[run, block]`, the block gets from that run the rows
    `origin + offsets[start:stop]`.
    """

    hands: IntArray
    offsets: NDArray[np.uint32]


def deal_rows(n_rows: int, n_blocks: int, shuffle: bool, rng: Seed) -> Deal:
    """Partition the rows at random, or into consecutive blocks."""
    if not shuffle:
        return _consecutive_deal(n_rows, n_blocks)
    # A whole-number seed always gives the same deal, which costs more to draw than to use.
    draw = _remembered_deal if isinstance(rng, int | np.integer) else _random_deal
    return draw(n_rows, n_blocks, rng)


def _count_runs(n_rows: int, n_blocks: int) -> tuple[int, int]:
    """Return the number of full runs, and the length of the last one, which takes the rest."""
    full = max(0, n_rows // (_HAND * n_blocks) - 1)
    return full, n_rows - full * _HAND * n_blocks


@functools.lru_cache(maxsize=16)
def _consecutive_deal(n_rows: int, n_blocks: int) -> Deal:
    full, rest = _count_runs(n_rows, n_blocks)
    hands = np.zeros((full + 1, n_blocks, 3), np.intp)
    hands[..., 0] = block_edges(n_rows, n_blocks)[:-1] + _HAND * np.arange(full + 1)[:, None]
    hands[:-1, :, 2] = _HAND
    hands[-1, :, 2] = np.diff(block_edges(rest, n_blocks))
    return Deal(hands, np.arange(2 * _HAND, dtype=np.uint32))


def _random_deal(n_rows: int, n_blocks: int, rng: Seed) -> Deal:
    generator = np.random.default_rng(rng)
    full, rest = _count_runs(n_rows, n_blocks)
    length, patterns = _HAND * n_blocks, min(full, _PATTERNS)
    shuffles = [generator.permutation(size) for size in [length] * patterns + [rest]]
    offsets = np.concatenate(shuffles, dtype=np.uint32, casting="unsafe")
    offsets[: patterns * length].reshape(-1, _HAND).sort()  # so that memory is read forwards

    runs = np.arange(full + 1)[:, None]
    seats = generator.permuted(np.tile(np.arange(n_blocks), (full, 1)), axis=1)
    starts = runs[:-1] % _PATTERNS * length + seats * _HAND
    last = patterns * length + block_edges(rest, n_blocks)
    hands = np.empty((full + 1, n_blocks, 3), np.intp)
    hands[..., 0] = runs * length
    hands[:-1, :, 1], hands[-1, :, 1] = starts, last[:-1]
    hands[:-1, :, 2], hands[-1, :, 2] = starts + _HAND, last[1:]
    return Deal(hands, offsets)


_remembered_deal = functools.lru_cache(maxsize=16)(_random_deal)
