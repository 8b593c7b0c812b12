"""Hold the vote on the rows that were kept, and let its fit play the matches."""

import math
from typing import NamedTuple

import numpy as np

from momlib.arrays import ROUNDING, FloatArray, IntArray
from momlib.blocks import block_sums
from momlib.exceptions import ConvergenceWarning, FewRowsWarning
from momlib.minimiser.problem import Fit
from momlib.regression.classes import Family, Functions, Linear
from momlib.regression.hands import deal_table
from momlib.regression.matches import Blocks, noise_level, play
from momlib.voting.deals import BlockRule, Deals
from momlib.voting.pulls import CAP, Vote, hold_vote


class Contest(NamedTuple):
    """The candidate that won, and how. The arrays after it have an entry for each row."""

    candidate: FloatArray
    labels: IntArray  # the block in the matches
    weights: FloatArray  # in the vote
    limits: FloatArray  # on the length of the gradient of the row's blocks
    n_blocks: int
    noise_level: float
    defeat_radius: float
    n_moves: int
    doubts: list[Warning]


def hold_contest(
    table: FloatArray,
    weights: FloatArray | None,
    family: Family,
    rule: BlockRule,
    tolerated: float,
    start: FloatArray | None,
) -> Contest:
    """Deal, vote and play, until no challenger wins from over `tolerated` noise levels away.

    A `start` plays in place of the vote's fit, which then only gives the noise level.
    """
    functions, deals, of_rows = deal_table(table, weights, family, rule)
    voted = vote_among(functions, deals)

    first_deal = deals.blocks[:, 0]
    blocks = Blocks(functions, first_deal[deals.hands], block_sums(deals.sizes, first_deal))
    level = noise_level(blocks, voted.params, block_sums(deals.squares, first_deal))
    entrant = voted.params if start is None else functions.coordinates_of(start)
    t, verdict, n_moves = play(blocks, entrant, tolerated * level if level else 0.0)

    doubts = [*rule.doubts(deals), *voted.doubts()]
    if isinstance(functions, Linear) and functions.complexity >= len(table):
        doubts.append(
            FewRowsWarning(
                f"{len(table)} rows are too few for so many parameters: the fit passes through "
                "every row, and has no guarantee. Set l1_radius, or use fewer columns."
            )
        )
    if verdict.move is not None:
        doubts.append(
            ConvergenceWarning("No candidate qualified in the matches. The fit came closest.")
        )
    return Contest(
        candidate=functions.candidate_of(t),
        labels=first_deal.take(of_rows),
        weights=voted.weights.take(of_rows) if start is None else np.ones(len(table)),
        limits=voted.limits.take(of_rows),
        n_blocks=deals.n_blocks,
        noise_level=level,
        defeat_radius=verdict.radius,
        n_moves=n_moves,
        doubts=doubts,
    )


def vote_among(functions: Functions, deals: Deals, cap: float = CAP) -> Vote:
    X, y, t = functions.X, functions.y, functions.least_squares
    noiseless = ROUNDING * math.sqrt(y @ y)
    return hold_vote(functions.fit, Fit(t, X, y - X @ t), deals, noiseless, cap)
