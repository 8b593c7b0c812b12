"""Choose the number of blocks. Then deal the rows into *hands*, and the hands into blocks.

The vote sees only sums over hands, so one pass over the rows serves all its deals.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from momlib import inputs
from momlib.arrays import FloatArray, IntArray
from momlib.blocks import block_sums, count_blocks, deal, regroup, room_for_blocks
from momlib.exceptions import FewRowsWarning

MAX_BLOCKS = 2_001
N_DEALS = 8  # so that the luck of one deal hardly moves the fit


class BlockRule(NamedTuple):
    """The user's settings for the blocks, and the seed of the deals."""

    delta: float
    n_blocks: int | None
    seed: int

    @property
    def rows_in_a_block(self) -> int:
        """A block of one or two rows is mostly chance, so only the user may ask for two."""
        return 2 if self.n_blocks else 4

    def wanted(self, complexity: float) -> float:
        return self.n_blocks or complexity - 2 * math.log(self.delta)

    def choose(self, complexity: float, y: FloatArray, weights: FloatArray | None) -> int:
        """Return about d + 2·ln(1/δ), as far as the rows can fill the blocks.

        Unequal weights count as (Σw)²/Σw² rows, so that blocks hold their share of the heavy ones.
        """
        n_rows = len(y) if weights is None else round(weights.sum() ** 2 / np.sum(weights**2))
        outcomes = y.reshape(len(y), -1).T
        room = min(n_rows / self.rows_in_a_block, *map(room_for_blocks, outcomes), MAX_BLOCKS)
        if self.n_blocks and self.n_blocks <= room:
            return self.n_blocks
        return count_blocks(self.wanted(complexity), room)

    def doubts(self, deals: Deals) -> Iterator[Warning]:
        needed = self.rows_in_a_block * math.floor(self.wanted(complexity=0))
        if deals.n_rows < needed:
            weighted = ", allowing for their weights" if any(deals.sizes != deals.squares) else ""
            yield FewRowsWarning(
                f"The blocks need {needed} rows, and there are {deals.n_rows}{weighted}. Playing "
                f"on {deals.n_blocks}, which gives less confidence."
            )


def as_block_rule(delta: Any, n_blocks: Any, seed: Any, seed_name: str = "rng") -> BlockRule:
    count = None if n_blocks is None else inputs.as_count(n_blocks, "n_blocks")
    inputs.require_at_most(count or 0, MAX_BLOCKS, "blocks (n_blocks)")
    generator = inputs.as_generator(seed, seed_name)
    delta = inputs.as_positive(delta, "delta", below=1)
    return BlockRule(delta, count, int(generator.integers(2**63)))


class Deals(NamedTuple):
    """Row i lies in hand `hands[i]`, and deal k puts hand h in block `blocks[h, k]`."""

    hands: IntArray
    blocks: IntArray
    n_blocks: int  # in one deal
    sizes: FloatArray  # each hand's sum of the user's weights, which without weights counts rows
    squares: FloatArray  # and of their squares

    @property
    def n_rows(self) -> int:
        return round(self.sizes.sum() ** 2 / self.squares.sum())


def deal_hands(
    y: FloatArray, weights: FloatArray | None, complexity: float, rule: BlockRule
) -> Deals:
    """Deal rows, and never whole clusters: a large cluster would be capped for its size."""
    n_blocks = rule.choose(complexity, y, weights)
    n_hands = n_blocks * min(N_DEALS, len(y) // n_blocks)
    rng = np.random.default_rng(rule.seed)
    hands = deal(len(y), n_hands, rng)
    blocks = regroup(n_hands, n_blocks, N_DEALS, rng)
    sizes = np.bincount(hands, weights).astype(float)
    squares = sizes if weights is None else block_sums(weights**2, hands)
    return Deals(hands, blocks, n_blocks, sizes, squares)
