"""The result of `erm`: estimates, errors and intervals, labelled as the user's columns were."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from momlib.arrays import FloatArray
from momlib.inputs import Labels, as_positive
from momlib.minimiser.minimum import Minimum
from momlib.minimiser.summary import Summary, summarise


class ERMResult:
    """A fit by `erm`. Arrays come as Series and DataFrames where the parameters have names.

    It holds no reference to the data or the loss, so it pickles, and later changes to X do not
    reach it.

    Attributes
    ----------
    converged : bool
        Whether the solver met its stopping rule. If not, every standard error is NaN.
    risk : float
        The empirical risk: the mean loss at the estimate.
    optimism : float
        tr(k⁻¹j)/n, by which the true risk of the estimate exceeds `risk` on average.
    nobs : int
        The number of rows, n.

    Examples
    --------
    >>> from momlib import erm
    >>> fit = erm("squared", np.ones((4, 1)), [1, 2, 3, 6])
    >>> fit.params, fit.risk, fit.optimism
    (array([3.]), 3.5, 1.75)
    >>> fit.conf_int(alpha=0.1).round(2)
    array([[1.46, 4.54]])
    """

    def __init__(self, minimum: Minimum, loss: str, labels: Labels, axes: list[Any]) -> None:
        self._minimum, self._loss, self._index = minimum, loss, axes[0]
        # A DataFrame's own columns keep their levels and their name, which a list has lost.
        self._labels = axes[1] if len(axes) > 1 and axes[1].tolist() == labels else labels
        self.converged = bool(minimum.converged)
        self.risk = minimum.risk
        self.optimism = minimum.optimism
        self.nobs = len(minimum.scores)

    @property
    def params(self) -> Any:
        """The estimate θ̂."""
        return self._label(self._minimum.params.copy(), self._labels)

    @property
    def bse(self) -> Any:
        """The standard errors, from the sandwich. They are NaN where it does not hold."""
        return self._label(np.sqrt(self._minimum.covariance.diagonal()), self._labels)

    @property
    def hessian(self) -> Any:
        """k, the Hessian of the empirical risk at the estimate."""
        return self._label(self._minimum.hessian.copy(), self._labels, self._labels)

    @property
    def scores(self) -> Any:
        """The gradient of each row's loss at the estimate. Their mean outer product is j."""
        return self._label(self._minimum.scores, self._index, self._labels)

    def cov_params(self) -> Any:
        """Return the sandwich covariance k⁻¹jk⁻¹/n, which statsmodels calls HC0."""
        return self._label(self._minimum.covariance.copy(), self._labels, self._labels)

    def conf_int(self, alpha: float = 0.05) -> Any:
        """Return each parameter's Gaussian interval at level 1 − `alpha`, as (low, high)."""
        half = -ndtri(as_positive(alpha, "alpha", below=1) / 2) * np.asarray(self.bse)
        return self._label(self._minimum.params[:, None] + np.outer(half, [-1, 1]), self._labels)

    def summary(self, alpha: float = 0.05) -> Summary:
        """Return a table of the fit, which prints in a terminal and renders in Jupyter."""
        intervals = np.asarray(self.conf_int(alpha))
        return summarise(self._minimum, self._loss, self._labels, intervals, alpha)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _label(self, values: FloatArray, index: Any, columns: Labels = None) -> Any:
        if self._labels is None:
            return values
        import pandas as pd  # only those who passed labels pay for the import

        if values.ndim == 1:
            return pd.Series(values, index, copy=False)
        return pd.DataFrame(values, index, columns, copy=False)
