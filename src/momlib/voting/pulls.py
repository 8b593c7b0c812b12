"""The vote: no block may pull the fit more than 1.5 times as hard as the median block.

ERM's error is k⁻¹ times a mean of the rows' gradients, so one huge gradient can carry it away. The
*pull* of a block is √(gᵀk⁻¹g), where g sums its rows' gradients. That is the steepest margin by
which the block prefers any challenger. It is divided by the root of the block's size, or heavy rows
would be outvoted for being heavy.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from momlib.arrays import FloatArray
from momlib.blocks import lower_median, membership, weighted_sums
from momlib.exceptions import ConvergenceWarning
from momlib.minimiser.problem import Fit
from momlib.voting.deals import Deals

CAP = 1.5
_STILL = 0.01  # the vote ends when no weight would change by this part of itself
_MAX_STEPS = 200


# All that the vote asks of a problem: given a weight for each row and the last parameters, the
# minimum of the weighted risk, or the reason why there is none to go on with.
type Refit = Callable[[FloatArray, FloatArray], Fit | str]


class Vote(NamedTuple):
    params: FloatArray
    weights: FloatArray  # of each hand
    limits: FloatArray  # on the length of a gradient, in the blocks of each hand
    halt: str  # how the vote ended, if its weights were not still

    def doubts(self) -> Iterator[Warning]:
        if self.halt:
            yield ConvergenceWarning(f"The vote ended before its weights were still. {self.halt}")


def hold_vote(refit: Refit, erm: Fit, deals: Deals, noiseless: float, cap: float = CAP) -> Vote:
    """From ERM's fit, cap the blocks' pulls, refit, and repeat until the weights are still.

    After an exact fit, pulls are rounding error. So all those below `noiseless` count as equal.
    """
    sum_hands, sum_blocks = membership(deals.hands), membership(deals.blocks)
    scales = np.sqrt(sum_blocks @ deals.squares)

    fit, weights = erm, np.ones(len(deals.blocks))
    halt = "They kept moving, and the fit is the last one."
    for _ in range(_MAX_STEPS):
        gradients = sum_blocks @ weighted_sums(sum_hands, fit.residuals, fit.Z)
        if fit.whitening is not None:
            gradients = gradients @ fit.whitening
        pulls = np.maximum(np.sqrt(np.vecdot(gradients, gradients)) / scales, noiseless or 1.0)
        limit = cap * float(lower_median(pulls))
        new_weights = np.minimum(1, limit / pulls)[deals.blocks].mean(axis=1)
        if np.abs(new_weights / weights - 1).max() < _STILL:
            halt = ""
            break
        if isinstance(new_fit := refit(new_weights[deals.hands], fit.params), str):
            # The steps so far were already on the way there, so none of them stands.
            fit, weights, halt = erm, np.ones(len(weights)), f"The fit is ERM's, since {new_fit}."
            break
        weights, fit = new_weights, new_fit
    return Vote(fit.params, weights, limit * scales[deals.blocks].mean(axis=1), halt)
