"""Skip the matches that cannot eliminate anyone. Nothing here changes a verdict.

To play every pair on the rows would cost candidates² × rows. But a candidate stops playing at its
first defeat. And on each block, two candidates are no farther apart than the sum of their *offsets*
from a common centre. If an opponent cannot win even at that distance, the rows need not be read.
"""

import math
from collections.abc import Callable

import numpy as np

from momlib.arrays import BoolArray, FloatArray, IntArray
from momlib.blocks import lower_median
from momlib.tournament.parts import CELLS, Part

NOBODY = -1
SLACK = 1 + 1e-9  # widens each bound by more than any error of rounding


def find_victors(
    players: IntArray,
    losses: FloatArray,
    part: Part,
    knocks_out: Callable[[IntArray, IntArray], BoolArray],
    may_knock_out: Callable[[FloatArray, IntArray, FloatArray], BoolArray],
    norm: int,
) -> IntArray:
    """Name for each player f another player h for which `knocks_out(h, f)`, or `NOBODY`.

    `may_knock_out` is that rule given only a lower bound on the block losses of h, and an upper
    bound on its distance from f on each block of `part`, in the L₁ or L₂ `norm`.
    """
    victors, step = np.full(losses.shape[1], NOBODY), max(CELLS // len(part.y), 1)

    def play(h: IntArray, f: IntArray) -> None:
        while len(f):
            (lost,) = knocks_out(h[:step], f[:step]).nonzero()
            victors[f[lost[::-1]]] = h[lost[::-1]]  # the first victor is the one that is kept
            due = step + np.flatnonzero(victors[f[step:]] == NOBODY)
            h, f = h[due], f[due]

    # The strongest plays first and thins the field, whose mean is then a good centre.
    order = players[np.lexsort((losses[:, players].sum(axis=0), lower_median(losses[:, players])))]
    play(np.full(len(order), order[0]), order)
    left = order[victors[order] == NOBODY]
    centre = np.bincount(left, minlength=len(victors)) @ part.predictions / len(left)
    offsets = SLACK * part.tabulate(lambda f: np.abs(f - centre) ** norm) ** (1 / norm)

    # A thin spread of the field plays next, and then everyone.
    fixtures = [(order, left), (left[:: math.isqrt(len(left))], left)]
    while fixtures:
        group, f = fixtures.pop()
        f = f[victors[f] == NOBODY]
        # Whoever is safe from the best of a group on every block is safe from all of it.
        reach = offsets[:, f] + offsets[:, group].max(axis=1, keepdims=True)
        f = f[may_knock_out(losses[:, group].min(axis=1, keepdims=True), f, reach)]
        if len(group) > 1 and len(group) * len(f) * len(offsets) > CELLS:
            fixtures += [(half, f) for half in np.array_split(group, 2)[::-1]]
        else:
            reach = offsets[:, None, f] + offsets[:, group, None]
            theirs, ours = may_knock_out(losses[:, group, None], f[None], reach).nonzero()
            play(group[theirs], f[ours])
    return victors[players]
