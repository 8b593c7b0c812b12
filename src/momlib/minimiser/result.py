"""The result of `erm`: estimates, errors and intervals, labelled as the user's columns were."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import stdtr

from momlib.minimiser.minimum import Minimum
from momlib.minimiser.model import Estimate, Model
from momlib.minimiser.sandwich import Reading
from momlib.tables import Table, labelled


class ERMResult(Estimate):
    """A fit by `erm`. Arrays come as Series and DataFrames where the parameters have names.

    It shares no array with the data and hands out only copies. It pickles, whatever the loss.

    Attributes
    ----------
    converged : bool
        Whether the solver met its stopping rule. If not, every standard error is NaN.
    risk : float
        The empirical risk: the mean loss at the estimate, weighted if the rows are.
    nobs : int
        The number of rows, n, not counting those of weight 0.
    cov_type : str
        The form of the sandwich.

    Examples
    --------
    >>> from momlib import erm
    >>> erm("squared", [[1], [1], [1], [1]], [1, 2, 3, 6]).to_frame().round(2)
       coef  std err     t   df     p  lower  upper
    0   3.0     1.08  2.78  3.0  0.07  -0.44   6.44
    """

    def __init__(self, minimum: Minimum, model: Model) -> None:
        self._minimum, self._params, self._model = minimum, minimum.params, model
        self._sandwich = sandwich = minimum.sandwich
        self.converged = bool(minimum.converged)
        self.risk = minimum.risk
        self.nobs = len(minimum.scores)
        self.cov_type = sandwich.cov_type
        self._irregular = minimum.flat | minimum.kinked | (not minimum.converged)
        # HC0 is the lecture's formula as it stands, so that its faults can be shown.
        withheld = self._irregular | minimum.on_bound | sandwich.alone & (self.cov_type != "HC0")
        self._covariance = np.where(withheld | withheld[:, None], np.nan, sandwich.covariance)
        if np.isinf(self.risk) or np.isinf(self._covariance).any():
            raise ValueError("The risk or the covariance overflows. Rescale y, or X's columns.")
        self._errors = np.sqrt(self._covariance.diagonal())
        self._ratios = minimum.params / self._errors

    @property
    def bse(self) -> Any:
        """The standard errors, from the sandwich. They are NaN where it does not hold."""
        return self._model.by_parameter(self._errors)

    @property
    def tvalues(self) -> Any:
        """Each estimate over its standard error."""
        return self._model.by_parameter(self._ratios)

    @property
    def pvalues(self) -> Any:
        """The two-sided p value for each parameter being 0, from the same law as `conf_int`."""
        return self._model.by_parameter(2 * stdtr(self._reading.df, -np.abs(self._ratios)))

    @property
    def optimism(self) -> float:
        """tr(k⁻¹j)/n, by which the true risk of the estimate exceeds `risk` on average."""
        return np.nan if self._irregular.any() else self._sandwich.optimism

    @property
    def hessian(self) -> Any:
        """k, the Hessian of the empirical risk at the estimate."""
        return self._model.by_parameter(self._minimum.hessian, square=True)

    @property
    def scores(self) -> Any:
        """The gradient of each row's weighted loss. Their mean outer product is j."""
        return self._model.by_row(self._minimum.scores)

    def cov_params(self) -> Any:
        """Return the sandwich covariance of the estimate, in the form `cov_type`."""
        return self._model.by_parameter(self._covariance, square=True)

    def conf_int(self, alpha: float = 0.05) -> Any:
        """Return each parameter's interval at level 1 − `alpha`, as (low, high)."""
        return self._model.by_parameter(self._reading.interval(alpha))

    def to_frame(self, alpha: float = 0.05) -> Any:
        """Return the numbers of `summary` as a DataFrame, with a row for each parameter."""
        columns = [self.params, self.bse, self.tvalues, self._reading.df, self.pvalues]
        header = ["coef", "std err", "t", "df", "p", "lower", "upper"]
        numbers = np.column_stack([*columns, self.conf_int(alpha)])
        return labelled(numbers, self._model.labels, header)

    def summary(self, alpha: float = 0.05) -> Table:
        """Return a table of the fit, for a terminal or Jupyter, and with a method `to_latex`."""
        frame = self.to_frame(alpha)
        cells = self._cells(frame, alpha).rename(columns={"p": "P>|t|"})
        cells["df"] = [f"{df:.1f}" for df in frame["df"]]
        cells["P>|t|"] = [f"{p:.3f}" for p in frame["p"]]
        clusters = f", {self._sandwich.n_clusters} clusters" * (self._sandwich.groups is not None)
        facts = [
            f"Loss: {self._model.loss}. No. Observations: {self.nobs}. "
            f"Converged: {self.converged}.",
            f"Empirical risk: {self.risk:.5g}. Optimism: {self.optimism:.5g}.",
            f"Covariance Type: sandwich ({self.cov_type}{clusters}).",
        ]
        notes = [f"Warning: {doubt}" for doubt in self._minimum.doubts(self._model.names)]
        return Table("Empirical Risk Minimisation Results", facts, cells, notes)

    @cached_property
    def _reading(self) -> Reading:
        df = np.where(np.isnan(self._errors), np.nan, self._sandwich.df)
        return Reading(self._params, self._errors, df)
