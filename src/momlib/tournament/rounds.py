"""The three rounds of the tournament over a finite class, and the play-off among its winners.

A round reports, for each contender, the opponent that eliminated it, or `NOBODY`.

Few matches need the rows. On each block, the distance between two candidates is at most the sum
of their *offsets*, their distances from any common centre. The rows of a block are read only where
that bound leaves its verdict open, so the verdicts are those of playing every match in full.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from momlib.arrays import FloatArray, IntArray
from momlib.blocks import block_edges
from momlib.tournament.entrants import SUMS, Entrants, block_squares

NOBODY = -1
_GROUP = 64  # opponents are met in groups, whose rows stay in the cache
_MARGIN = 1e-10  # a value on a threshold reaches it, whatever the rounding


class Oracle(NamedTuple):
    """Φ(f, h) is the median over these blocks of the mean of |f − h|."""

    edges: IntArray
    threshold: float  # a match is played only if Φ reaches this


def distance_oracle(n_rows: int, block_size: int, threshold: float) -> Oracle:
    """Round one: cut the first part into as many blocks of `block_size` rows as it holds."""
    return Oracle(block_edges(n_rows, n_rows // block_size), threshold * (1 - _MARGIN))


def preliminary_round(entrants: Entrants, contenders: IntArray, oracle: Oracle) -> IntArray:
    """Round two: find each contender the best seed that defeats it in a match that is played.

    h defeats f if its mean squared loss is smaller on more than half the blocks.
    """
    predictions, losses = entrants.predictions, entrants.losses[1]
    victors = np.full(len(contenders), NOBODY)
    # The best seeds thin the field, and a centre amid those who are left gives tighter bounds.
    for opponents in entrants.seeding[:_GROUP], entrants.seeding[_GROUP:]:
        left = victors == NOBODY
        if len(opponents) and left.any():
            centre = _centre(predictions, contenders[left])
            victors[left] = _play_away(
                predictions, losses, centre, contenders[left], opponents, *oracle
            )
    return victors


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
    bar = -handicap * (1 + _MARGIN)
    return _play_at_home(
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
    sample = members[:: 1 + len(members) // 32]
    return predictions[sample].sum(axis=0) / len(sample)


@njit(cache=True)
def _play_away(
    predictions: FloatArray,
    losses: FloatArray,
    centre: FloatArray,
    contenders: IntArray,
    opponents: IntArray,
    edges: IntArray,
    threshold: float,
) -> IntArray:
    n, oracle_blocks = losses.shape[1], len(edges) - 1
    offsets = np.empty((len(predictions), oracle_blocks))
    for members in contenders, opponents:
        for f in members:
            for j in range(oracle_blocks):
                offsets[f, j] = mean_distance(predictions[f], centre, edges[j], edges[j + 1])

    victors = np.full(len(contenders), NOBODY)
    for start in range(0, len(opponents), _GROUP):
        group = opponents[start : start + _GROUP]
        their_losses, their_offsets = _by_block(losses, group), _by_block(offsets, group)
        widest = np.zeros(oracle_blocks)
        for h in group:
            for j in range(oracle_blocks):
                widest[j] = max(widest[j], offsets[h, j])
        won, far = np.empty(len(group), np.intp), np.empty(len(group), np.intp)
        for position, f in enumerate(contenders):
            if victors[position] != NOBODY:
                continue
            far_from_any = 0
            for j in range(oracle_blocks):
                far_from_any += widest[j] >= threshold - offsets[f, j]
            if 2 * far_from_any <= oracle_blocks:
                continue
            won[:], far[:] = 0, 0  # for each opponent: blocks won, and blocks that may be far
            for j in range(n):
                loss = losses[f, j]
                for k in range(len(group)):
                    won[k] += their_losses[j, k] < loss
            for j in range(oracle_blocks):
                needed = threshold - offsets[f, j]
                for k in range(len(group)):
                    far[k] += their_offsets[j, k] >= needed
            for k, h in enumerate(group):
                if (2 * won[k] <= n) | (2 * far[k] <= oracle_blocks):
                    continue
                for j in range(oracle_blocks):
                    if offsets[h, j] >= threshold - offsets[f, j]:
                        gap = mean_distance(predictions[f], predictions[h], edges[j], edges[j + 1])
                        far[k] -= gap < threshold
                        if 2 * far[k] <= oracle_blocks:
                            break
                else:
                    victors[position] = h
                    break
    return victors


@njit(cache=True)
def _play_at_home(
    predictions: FloatArray,
    y: FloatArray,
    edges: IntArray,
    losses: FloatArray,
    offsets: FloatArray,
    contenders: IntArray,
    opponents: IntArray,
    bar: float,
) -> IntArray:
    n = losses.shape[1]
    victors = np.full(len(contenders), NOBODY)
    for start in range(0, len(opponents), _GROUP):
        group = opponents[start : start + _GROUP]
        their_losses, their_offsets = _by_block(losses, group), _by_block(offsets, group)
        won = np.empty(len(group), np.intp)
        for position, f in enumerate(contenders):
            if victors[position] != NOBODY:
                continue
            won[:] = 0  # against each opponent: the blocks that f is sure to win
            for j in range(n):
                loss, offset = losses[f, j], offsets[f, j]
                for k in range(len(group)):
                    won[k] += (
                        _least_advantage(loss, their_losses[j, k], offset + their_offsets[j, k])
                        >= bar
                    )
            for k, h in enumerate(group):
                if 2 * won[k] > n:
                    continue
                for j in range(n):
                    if (
                        _least_advantage(losses[f, j], losses[h, j], offsets[f, j] + offsets[h, j])
                        < bar
                    ):
                        won[k] += (
                            _mean_advantage(
                                predictions[f], predictions[h], y, edges[j], edges[j + 1]
                            )
                            >= bar
                        )
                        if 2 * won[k] > n:
                            break
                else:
                    victors[position] = h
                    break
    return victors


@njit(cache=True, fastmath=SUMS)
def mean_distance(f: FloatArray, h: FloatArray, start: int, end: int) -> float:
    """Return the mean of |f − h| on one block."""
    total = 0.0
    for i in range(np.uintp(start), np.uintp(end)):  # unsigned, or numba checks each i for < 0
        total += abs(f[i] - h[i])
    return total / (end - start)


@njit(cache=True, fastmath=SUMS)
def _mean_advantage(f: FloatArray, h: FloatArray, y: FloatArray, start: int, end: int) -> float:
    total = 0.0
    for i in range(np.uintp(start), np.uintp(end)):
        total += (h[i] - f[i]) * (f[i] - y[i])
    return 2 * total / (end - start)


@njit(cache=True)
def _least_advantage(loss_of_f: float, loss_of_h: float, reach: float) -> float:
    """Bound the advantage from below: 2(h − f)(f − Y) = (h − Y)² − (f − Y)² − (h − f)²."""
    return loss_of_h * (1 - _MARGIN) - loss_of_f * (1 + _MARGIN) - reach * reach


@njit(cache=True)
def _by_block(values: FloatArray, group: IntArray) -> FloatArray:
    """Lay out a group's values with a row for each block, so that its matches vectorise."""
    table = np.empty((values.shape[1], len(group)))
    for k, h in enumerate(group):
        for j in range(len(table)):
            table[j, k] = values[h, j]
    return table
