"""Name one winner. The paper accepts any, so this play-off is our own.

A verdict on one deal depends on the luck of that deal. So the play-off deals all the rows many
times, and pools the blocks. The *margin* of a match is the median difference in loss over them.
"""

import numpy as np
from scipy.special import ndtr

from momlib.arrays import FloatArray, IntArray
from momlib.blocks import membership, regroup
from momlib.tournament.parts import Part

DEALS = 32
_HANDS = 16  # in a block


class Pool:
    """The candidates' mean squared losses on the blocks of all the deals, and on all the rows."""

    def __init__(self, sample: Part, rng: np.random.Generator | None) -> None:
        n_hands, n_deals = (1, 1) if rng is None else (_HANDS, DEALS)
        hands = Part(sample.predictions, sample.y, min(n_hands * sample.n_blocks, len(sample.y)))
        held = membership(regroup(hands.n_blocks, sample.n_blocks, n_deals, rng), hands.sizes)
        shares = (held / held.sum(axis=1)[:, None]).tocsr()  # of each block's rows, in each hand
        self.losses, self.losses_to_beat = shares @ hands.losses, shares @ hands.losses_to_beat
        self.mean_losses = hands.sizes @ hands.losses / len(sample.y)
        self.n_blocks = sample.n_blocks  # in one deal

    def leads(self, f: int, rivals: IntArray) -> FloatArray:
        """Return each rival's loss less that of f on each block, or NaN where the two are tied."""
        ours, theirs = self.losses[:, [f]], self.losses[:, rivals]
        decided = (ours < self.losses_to_beat[:, rivals]) | (theirs < self.losses_to_beat[:, [f]])
        return np.where(decided, theirs - ours, np.nan)

    def margins(self, f: int, rivals: IntArray) -> FloatArray:
        """Return the median lead of f over each rival, or 0 if no block tells them apart.

        Tied blocks are left out, so candidates that differ on a few rows are judged on those rows.
        """
        leads = np.sort(self.leads(f, rivals), axis=0)  # NaN goes last
        decided, columns = (~np.isnan(leads)).sum(axis=0), np.arange(len(rivals))
        middle = (leads[(decided - 1) // 2, columns] + leads[decided // 2, columns]) / 2
        return np.where(decided > 0, middle, 0.0)


def play_off(pool: Pool, entrants: IntArray) -> int:
    """Choose the entrant whose worst defeat is mildest. An exact tie goes to the first.

    So an entrant that beats all the others is chosen.
    """
    worst = np.zeros(len(entrants))  # each one's worst defeat, in the matches played so far
    played, k = set[int](), int(pool.mean_losses[entrants].argmin())
    # More matches can only worsen a record, so a leader that has played all of its own has won.
    while (leader := int(worst.argmin())) not in played:
        k = leader if k in played else k
        margins = pool.margins(entrants[k], entrants)
        worst = np.maximum(worst, margins)
        worst[k] = -margins.min()
        played.add(k)
        k = int(margins.argmin())  # whoever beat it most clearly may dispose of many others
    return int(entrants[leader])


def close_rivals(pool: Pool, winner: int, entrants: IntArray) -> IntArray:
    """Return those over whom the winner's lead is within two standard errors, closest first."""
    rivals = entrants[entrants != winner]
    leads = pool.leads(winner, rivals)
    shares = (leads > 0).sum(axis=0) / np.maximum((~np.isnan(leads)).sum(axis=0), 1)
    # A lead of z standard errors on all the rows is one of z/√n on each of n blocks.
    close = np.flatnonzero(shares < ndtr(2 / np.sqrt(pool.n_blocks)))
    return rivals[close[np.argsort(shares[close], kind="stable")]]
