"""`vote`: pose the problem, find ERM's fit, hold the vote, and wrap the result."""

import math
import warnings
from typing import Any

import numpy as np

from momlib.arrays import ROUNDING, Seed
from momlib.inputs import column_labels
from momlib.minimiser.losses import Loss, LossFunction
from momlib.minimiser.minimum import Minimum
from momlib.minimiser.posing import pose
from momlib.minimiser.problem import Fit
from momlib.minimiser.result import ERMResult
from momlib.voting.codes import suspect_codes
from momlib.voting.deals import as_block_rule, deal_hands
from momlib.voting.pulls import hold_vote
from momlib.voting.result import VoteResult

_DIFFERENCES = 1e-11  # the precision of a gradient that comes from finite differences


def vote(
    loss: str | Loss | LossFunction,
    X: Any,
    y: Any,
    *,
    start: Any = None,
    offset: Any = None,
    weights: Any = None,
    groups: Any = None,
    delta: float = 0.01,
    n_blocks: int | None = None,
    rng: Seed = 0,
) -> VoteResult:
    """Estimate what `erm` estimates, without letting a few rows with huge gradients decide it.

    The rows are dealt into blocks. A block that pulls the fit over 1.5 times as hard as the median
    block loses weight, the loss is minimised again, and so on until the weights are still. No row
    is set aside. It gains nothing where the gradients are bounded, as for the logistic loss.

    Parameters
    ----------
    loss, X, y, start, offset, weights
        As for `erm`. The loss must be smooth.
    groups : array or Series, optional
        Each row's cluster. It changes the intervals, and never the estimate.
    delta : float
        The failure probability to aim for. With d parameters, it gives about d + 2·ln(1/δ) blocks.
    n_blocks : int, optional
        The number of blocks, at most 2,001, in place of that rule. With one, the vote is ERM.
    rng : int or numpy.random.Generator
        The seed of the deals.

    Returns
    -------
    VoteResult
        The estimate, the rows' weights, and intervals that hold ERM's.

    Raises
    ------
    ValueError
        Where `erm` does, and if it finds no smooth minimum, as for the absolute error.

    Warns
    -----
    WildValueWarning
        Some values look like codes for missing ones.
    ConvergenceWarning
        The weights did not settle. Or the fit is ERM's, because a refit failed, or under a log link
        predicted over twice the largest y. The warnings of `erm` are passed on too.

    Examples
    --------
    Counts whose mean is exp(1 + x/2), and three rows that are far too high:

    >>> import numpy as np
    >>> from momlib import vote
    >>> generator = np.random.default_rng(0)
    >>> X = np.column_stack([np.ones(2000), generator.normal(size=2000)])
    >>> y = generator.poisson(np.exp(X @ [1, 0.5]))
    >>> y[X[:, 1].argsort()[:3]] = 60, 150, 500
    >>> fit = vote("poisson", X, y)
    >>> fit.params.round(1), fit.erm.params.round(1)
    (array([1. , 0.5]), array([1.2, 0.1]))
    """
    rule = as_block_rule(delta, n_blocks, rng)
    # Solvers try points where a loss overflows or is undefined, and step back from them.
    with np.errstate(all="ignore"):
        problem = pose(loss, X, y, start, offset, weights, groups)
        minimum = problem.minimise()
        if not minimum.converged:
            raise ValueError(
                "The vote needs a smooth minimum, and the solver found none. A loss with a kink, "
                "such as the absolute error, has no gradient there: fit it with erm. If the loss "
                "is smooth, try another start."
            )
        deals = deal_hands(problem.y, problem.weights, len(minimum.params), rule)
        first = Fit(minimum.params, minimum.sandwich.Z, minimum.sandwich.residuals)
        voted = hold_vote(problem.refit, first, deals, _noiseless_pull(minimum))
        doubts = [
            *minimum.doubts(problem.model.names),
            *rule.doubts(deals),
            *voted.doubts(),
            *suspect_codes(problem, voted.params, column_labels(X)),
        ]
        result = VoteResult(voted, deals, ERMResult(minimum, problem.model), doubts)
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return result


def _noiseless_pull(minimum: Minimum) -> float:
    """Return the pull that rounding could explain. Its square is in the units of a row's loss."""
    of_params = ROUNDING * math.sqrt(np.abs(minimum.hessian.diagonal()) @ minimum.params**2)
    of_losses = _DIFFERENCES * math.sqrt(abs(minimum.risk))
    return (of_params + of_losses) / math.sqrt(len(minimum.scores))
