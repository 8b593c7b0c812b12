"""The result of `vote`: its estimate beside ERM's, and intervals that hold both."""

from typing import Any

from momlib.minimiser.model import Estimate
from momlib.minimiser.result import ERMResult
from momlib.tables import Table
from momlib.voting.deals import Deals
from momlib.voting.intervals import robust_intervals, tabulate
from momlib.voting.pulls import Vote


class VoteResult(Estimate):
    """A fit by `vote`. Arrays come as Series and DataFrames where the parameters have names.

    Attributes
    ----------
    erm : ERMResult
        The fit with which the vote began, in which no row had lost weight.
    n_blocks : int
        The number of blocks. It is smaller than asked for if the rows cannot fill them.
    converged : bool
        Whether the weights settled.

    Examples
    --------
    >>> import numpy as np
    >>> from momlib import vote
    >>> y = np.random.default_rng(0).pareto(2, size=500)  # its mean is 1
    >>> vote("squared", np.ones((500, 1)), y).to_frame().round(1)
       coef  ERM  std err  lower  upper
    0   1.1  1.2      0.1    0.8    1.5
    """

    def __init__(self, vote: Vote, deals: Deals, erm: ERMResult, doubts: list[Warning]) -> None:
        self.erm = erm
        self.n_blocks = deals.n_blocks
        self.converged = not vote.halt
        self._params, self._weights = vote.params, vote.weights[deals.hands]
        self._model, self._doubts = erm._model, doubts

    @property
    def weights(self) -> Any:
        """Each row's weight in the vote, at most 1. It multiplies the `weights` that you gave."""
        return self._model.by_row(self._weights)

    def conf_int(self, alpha: float = 0.05) -> Any:
        """Return each parameter's interval at level 1 − `alpha`, as (low, high).

        It is the shortest that holds ERM's own, and the same interval centred on the vote.
        """
        return self._model.by_parameter(robust_intervals(self._params, [self.erm._reading], alpha))

    def to_frame(self, alpha: float = 0.05) -> Any:
        """Return the numbers of `summary` as a DataFrame. The standard error is ERM's."""
        plain = self.erm._reading
        estimates = {"coef": self._params, "ERM": plain.params}
        return tabulate(estimates, [plain], self._model.labels, alpha)

    def summary(self, alpha: float = 0.05) -> Table:
        """Return a table that sets each estimate beside ERM's, and has a method `to_latex`."""
        facts = [
            f"Loss: {self._model.loss}. Rows: {self.erm.nobs:,}. Blocks: {self.n_blocks:,}. "
            f"Least weight: {self._weights.min():.2g}.",
            self.erm.summary().facts[-1],
        ]
        notes = ["The standard errors are ERM's, and each interval holds ERM's own."]
        notes += [f"Warning: {doubt}" for doubt in self._doubts]
        return Table("Vote of the blocks", facts, self._cells(self.to_frame(alpha), alpha), notes)
