"""Play the three rounds at one accuracy r, or choose r by Lepski's rule."""

import math
from dataclasses import dataclass

import numpy as np

from momlib.arrays import IntArray
from momlib.tournament import rounds
from momlib.tournament.entrants import RESOLUTION, Entrants
from momlib.tournament.fixtures import NOBODY

_FINEST = 2.5  # in noise levels. From here up, f* qualifies with probability about 1 − δ.
_DEEPEST = 100  # the grid never goes this many times finer than that


@dataclass(frozen=True)
class Rules:
    """The constants of a tournament, apart from r and the blocks of the matches."""

    oracle_block_size: int
    alpha: float
    beta: float

    def oracle(self, entrants: Entrants, r: float) -> rounds.Oracle:
        n_rows = int(entrants.edges[0, -1])
        return rounds.distance_oracle(n_rows, self.oracle_block_size, self.beta * r)

    def handicap(self, r: float) -> float:
        return rounds.home_handicap(r, self.alpha, self.beta)


@dataclass(frozen=True)
class Level:
    """The outcome at one r. Both lists of candidates are in the order of their seeding."""

    r: float
    qualifiers: IntArray
    winners: IntArray
    eliminated_by: IntArray  # for each candidate


def play_level(entrants: Entrants, rules: Rules, r: float) -> Level:
    """Play the paper's tournament."""
    everyone = entrants.seeding
    victors = np.empty_like(everyone)
    victors[everyone] = rounds.preliminary_round(entrants, everyone, rules.oracle(entrants, r))
    qualifiers = everyone[victors[everyone] == NOBODY]
    if len(qualifiers):
        handicap = rules.handicap(r)
        victors[qualifiers] = rounds.champions_league(entrants, qualifiers, qualifiers, handicap)
    return Level(r, qualifiers, everyone[victors[everyone] == NOBODY], victors)


def choose_level(entrants: Entrants, rules: Rules, delta: float) -> Level:
    """Intersect the winners over a doubling grid of r, and skip a level that would leave none.

    The finer levels have the first say: in a class that is not convex, f* can fail at a coarse one.
    """
    finest = _finest_level(entrants, rules, delta)
    r = finest.r
    everyone, victors = entrants.seeding, finest.eliminated_by.copy()
    qualified = np.zeros(len(everyone), bool)
    qualified[finest.qualifiers] = True
    standing = at_risk = finest.winners
    while len(standing) > 1 and len(at_risk):
        r *= 2
        handicap = rules.handicap(r)
        # Whoever wins at home against everyone, qualified or not, does so at all coarser levels.
        at_risk = at_risk[rounds.champions_league(entrants, at_risk, everyone, handicap) != NOBODY]
        if not len(at_risk):
            break
        hopefuls = everyone[~qualified[everyone]]
        oracle = rules.oracle(entrants, r)
        qualified[hopefuls] = rounds.preliminary_round(entrants, hopefuls, oracle) == NOBODY
        qualifiers = everyone[qualified[everyone]]
        defeats = rounds.champions_league(entrants, at_risk, qualifiers, handicap)
        if np.count_nonzero(defeats != NOBODY) < len(standing):
            victors[at_risk] = defeats
            standing, at_risk = standing[victors[standing] == NOBODY], at_risk[defeats == NOBODY]
    return Level(finest.r, finest.qualifiers, standing, victors)


def _finest_level(entrants: Entrants, rules: Rules, delta: float) -> Level:
    """Start the grid just above the noise level, below which f* itself would lose by chance."""
    n_rows, n_blocks = entrants.edges[0, -1], entrants.edges.shape[1] - 1
    noise_level = math.sqrt(entrants.risks.min() * max(n_blocks, -math.log(delta)) / n_rows)
    level = finer = play_level(entrants, rules, max(_FINEST * noise_level, 4 * RESOLUTION))

    # Where the oracle sees only a fraction of the distances, distant candidates qualify together,
    # and even the best of them fails at home. A finer level makes them meet.
    if len(level.winners) < len(level.qualifiers):
        favourite = rounds.play_off(entrants, level.qualifiers)
        while favourite in finer.qualifiers and finer.r > level.r / _DEEPEST:
            if favourite in finer.winners:
                return finer
            finer = play_level(entrants, rules, finer.r / 2)

    while not len(level.winners) and level.r < math.inf:
        level = play_level(entrants, rules, 2 * level.r)
    return level
