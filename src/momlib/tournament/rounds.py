"""The three rounds of the tournament over a finite class, and the play-off among its winners.

A round reports, for each contender, the opponent that eliminated it, or `NOBODY`.
"""

from typing import NamedTuple

import numpy as np

from momlib.arrays import FloatArray, IntArray
from momlib.blocks import block_edges
from momlib.tournament.entrants import Entrants, block_squares
from momlib.tournament.fixtures import GROUP, MARGIN, NOBODY, play_home_matches, play_preliminaries


class Oracle(NamedTuple):
    """Φ(f, h) is the median over these blocks of the mean of |f − h|."""

    edges: IntArray
    threshold: float  # a match is played only if Φ reaches this


def distance_oracle(n_rows: int, block_size: int, threshold: float) -> Oracle:
    """Round one: cut the first part into as many blocks of `block_size` rows as it holds."""
    # The margin lets a value on the threshold reach it, whatever the rounding.
    return Oracle(block_edges(n_rows, n_rows // block_size), threshold * (1 - MARGIN))


def preliminary_round(entrants: Entrants, contenders: IntArray, oracle: Oracle) -> IntArray:
    """Round two: find each contender an opponent that defeats it in a match that is played.

    h defeats f if its mean squared loss is smaller on more than half the blocks.
    """
    predictions, losses = entrants.predictions, entrants.losses[1]
    victors = np.full(len(contenders), NOBODY)
    # The best seeds thin the field, and then a sample of the rest. Each time, a centre amid those
    # who are left gives tighter bounds.
    best, rest = entrants.seeding[:GROUP], entrants.seeding[GROUP:]
    for opponents in best, rest[GROUP::32].copy(), rest:
        left = victors == NOBODY
        if len(opponents) and left.any():
            centre = _centre(predictions, contenders[left])
            victors[left] = play_preliminaries(
                predictions, losses, centre, contenders[left], opponents, *oracle
            )
    return victors


def home_handicap(r: float, alpha: float = 0.5, beta: float = 1.0) -> float:
    """Return r₁²/10, the deficit that a home match allows, where r₁ = 2(β/α)r."""
    r1 = 2 * (beta / alpha) * r
    return r1 * r1 / 10


def champions_league(
    entrants: Entrants, contenders: IntArray, opponents: IntArray, handicap: float
) -> IntArray:
    """Round three: find each contender an opponent against which it fails at home.

    f wins at home against h if the mean of 2(h − f)(f − Y) is at least −`handicap` on more than
    half the blocks.
    """
    predictions, y, edges = entrants.predictions, entrants.y, entrants.edges[2]
    offsets = np.sqrt(block_squares(predictions, _centre(predictions, contenders), edges))
    # The remotest opponents are the likeliest to win, so they come first.
    opponents = opponents[np.argsort(-offsets[opponents].sum(axis=1), kind="stable")]
    bar = -handicap * (1 + MARGIN)
    return play_home_matches(
        predictions, y, edges, entrants.losses[2], offsets, contenders, opponents, bar
    )


def play_off(entrants: Entrants, winners: IntArray) -> int:
    """Choose the winner whose worst defeat by another, on the blocks of all parts, is mildest.

    A winner that defeats all the others is therefore chosen. An exact tie goes to the first.
    """
    losses = np.hstack([part[winners] for part in entrants.losses])
    worst = np.zeros(len(winners))  # in the matches played so far
    finished = set()
    while (leader := int(worst.argmin())) not in finished:
        finished.add(leader)
        defeats = _margins(losses[leader] - losses)
        worst[leader] = defeats.max()
        if worst[leader] > 0:
            # Whoever beat the leader most clearly is likely to dispose of many others.
            worst = np.maximum(worst, _margins(losses - losses[defeats.argmax()]))
            worst = np.maximum(worst, -defeats)
    return int(winners[leader])


def _margins(gaps: FloatArray) -> FloatArray:
    """Return each row's median over the blocks that are not tied, or 0 if all are.

    So candidates that differ on only a few rows are judged on those rows.
    """
    decided = np.count_nonzero(gaps, axis=1)
    ordered = np.sort(np.where(gaps == 0, np.inf, gaps), axis=1)
    matches = np.arange(len(gaps))
    middle = (ordered[matches, (decided - 1) // 2] + ordered[matches, decided // 2]) / 2
    return np.where(decided > 0, middle, 0.0)


def _centre(predictions: FloatArray, members: IntArray) -> FloatArray:
    sample = members[:: 1 + len(members) // 256]
    return predictions[sample].sum(axis=0) / len(sample)
