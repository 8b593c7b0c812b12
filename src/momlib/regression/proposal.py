"""Choose the blocks for some of the rows, and hold the vote on them."""

import math
from typing import NamedTuple

import numpy as np

from momlib.arrays import FloatArray, IntArray
from momlib.blocks import count_rare, deal, lower_median, regroup, sample_of
from momlib.regression.classes import Ball, Functions, Linear
from momlib.regression.matches import Blocks
from momlib.regression.rows import Rows
from momlib.regression.vote import CAP, N_DEALS, Vote, vote

MAX_BLOCKS = 2_001


class Settings(NamedTuple):
    delta: float
    n_blocks: int | None
    l1_radius: float | None
    seed: int

    def functions(self, table: FloatArray, intercept: bool) -> Functions:
        return Linear(table) if self.l1_radius is None else Ball(table, self.l1_radius, intercept)

    def count_blocks(self, complexity: float, n_units: int, y: FloatArray) -> int:
        """Return about d + 2·ln(1/δ), as far as the rows, or the clusters, can fill the blocks."""
        wanted = self.n_blocks or math.ceil(complexity - 2 * math.log(self.delta)) | 1
        most = min(n_units // (2 if self.n_blocks else 4), MAX_BLOCKS)
        # If only 20 of 1,000 people spend anything, blocks with no spender must not be a majority.
        if others := count_rare(y):
            most = min(most, others // 4)
        return wanted if wanted <= most else max(most - 1, 0) | 1


class Proposal(NamedTuple):
    """The vote on the rows at `positions`, and the blocks of its first deal, for the matches."""

    positions: IntArray
    vote: Vote
    candidate: FloatArray
    blocks: Blocks
    labels: IntArray  # each row's block
    weights: FloatArray  # each row's weight in the vote
    sigma: float
    n_units: int  # the rows, or the clusters


def propose(rows: Rows, positions: IntArray, settings: Settings) -> Proposal:
    """Deal the rows at `positions` into hands, deal the hands into blocks, and vote."""
    n_rows, width = len(positions), rows.table.shape[1]
    # Condensing pays once a hand has many more rows than columns. A sample then tells how large
    # the class is.
    long = n_rows / (N_DEALS * (width + 10)) > 100 + 3 * width
    first = positions[sample_of(n_rows, 20 * width)] if long else positions
    functions = settings.functions(rows.select(first), rows.intercept)

    # A cluster is dealt whole.
    units = None if rows.groups is None else np.unique_inverse(rows.groups[positions])[1]
    n_units = n_rows if units is None else int(units.max()) + 1
    n_blocks = settings.count_blocks(functions.complexity, n_units, rows.y[positions])
    n_hands = n_blocks * min(N_DEALS, n_units // n_blocks)
    rng = np.random.default_rng(settings.seed)
    hands = deal(n_units, n_hands, rng)
    hands = voters = hands if units is None else hands[units]
    deals = regroup(n_hands, n_blocks, N_DEALS, rng)
    if long:
        table, voters = rows.condense(positions, hands)
        functions = settings.functions(table, rows.intercept)

    result = vote(functions, voters, deals, CAP)
    labels = deals[:, 0].take(hands)
    blocks = Blocks(functions, deals[voters, 0], rows.block_sizes(positions, labels))
    candidate, weights = functions.candidate_of(result.t), result.weights.take(hands)
    sigma = _noise(blocks, result.t, n_rows)
    return Proposal(positions, result, candidate, blocks, labels, weights, sigma, n_units)


def _noise(blocks: Blocks, t: FloatArray, n_rows: int) -> float:
    """Estimate σ on the median block, or from the gradients if the noise grows with x."""
    residuals = blocks.functions.y - blocks.functions.X @ t
    variance = float(lower_median(blocks.sums @ residuals**2 / blocks.sizes))
    variance *= n_rows / max(n_rows - int(np.count_nonzero(t)), 1)
    gradients = blocks.gradients(residuals)
    gradients -= lower_median(gradients)  # what they share is the push of a constraint
    pulls = np.sqrt(np.vecdot(gradients, gradients))
    # Each squared pull counts with the weight that the vote would give it.
    implied = float(pulls @ np.minimum(pulls, CAP * lower_median(pulls))) / max(len(t), 1)
    return math.sqrt(max(variance, implied))
