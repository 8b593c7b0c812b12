"""`erm`: pose the problem, solve it, and wrap the solver's report."""

import warnings
from typing import Any

import numpy as np

from momlib.minimiser.losses import Loss, LossFunction
from momlib.minimiser.posing import pose
from momlib.minimiser.result import ERMResult


def erm(
    loss: str | Loss | LossFunction,
    X: Any,
    y: Any,
    *,
    start: Any = None,
    bounds: Any = None,
    offset: Any = None,
    weights: Any = None,
    groups: Any = None,
    cov_type: str | None = None,
) -> ERMResult:
    """Minimise the mean loss over the rows, and estimate the errors by the sandwich.

    Parameters
    ----------
    loss : str, Loss or callable
        With η = x'θ + offset, ``"squared"`` is (y − η)², ``"logistic"`` is ln(1 + exp η) − yη for
        y from 0 to 1, ``"poisson"`` is exp η − yη for y from 0, and ``"gamma"`` is y·exp(−η) + η
        for positive y. Your own is a `Loss`, or a function ``loss(params, X, y)`` of float64 arrays
        that returns one loss for each row.
    X : array or DataFrame
        One row for each observation, and at most 5,000 columns for a built-in loss. No intercept
        is added. For your own loss it may have any shape, or be None.
    y : array or Series
        One value for each row. For your own loss it may have several columns.
    start : array, Series or dict, optional
        Where the search starts, with at most 200 parameters. Your own loss needs it, and the
        built-in ones, being convex, ignore it. A Series or a dict also names the parameters.
    bounds : list of pairs, dict or Series, optional
        A pair (low, high) for each parameter, with None for no bound, or scipy's ``Bounds``. A
        dict or a Series gives pairs by name, and may leave parameters out.
    offset : array or Series, optional
        A known part of each row's η, for a built-in loss. For counts over unequal exposures, pass
        ``np.log(exposure)``.
    weights : array or Series, optional
        What each row's loss is multiplied by. Only their ratios matter, and 0 drops a row.
    groups : array or Series, optional
        A label of any kind for each row's cluster. Rows of one cluster may be dependent.
    cov_type : {"HC0", "HC1", "HC2", "HC3"}, optional
        The form of the sandwich, clustered if there are `groups`. The default, "HC2", corrects for
        leverage and has Bell and McCaffrey's degrees of freedom. "HC0" is the lecture's, with
        Gaussian intervals. "HC1" corrects only for the number of parameters, and "HC3" corrects
        twice for leverage. Your own loss takes only "HC0" and its default, "HC1".

    Returns
    -------
    ERMResult
        The estimate, which for a loss that is not convex may be only a local minimum.

    Raises
    ------
    ValueError
        If the columns are collinear, or the risk has no finite minimiser, as under separation.

    Warns
    -----
    BoundaryWarning
        A parameter is on its bound. Its error is NaN, and the other errors treat it as known.
    FlatMinimumWarning
        The risk has no curvature in some parameters. Their errors are NaN.
    ConvergenceWarning
        The solver stopped short, or the loss has a kink at or near the minimum. Errors are NaN.
    LeverageWarning
        One row or cluster alone decides some parameters. Their errors are NaN, or with "HC0" too
        small.

    Examples
    --------
    >>> import numpy as np
    >>> from momlib import erm
    >>> X = np.column_stack([np.ones(6), [0, 1, 2, 3, 4, 5]])
    >>> fit = erm("poisson", X, [1, 1, 4, 3, 9, 12])
    >>> fit.params.round(3), fit.bse.round(3)
    (array([-0.034,  0.514]), array([0.324, 0.07 ]))

    A loss of your own needs no derivatives:

    >>> def growth(params, x, y):
    ...     return (y - params[0] * np.exp(params[1] * x)) ** 2
    >>> erm(growth, X[:, 1], [1, 1, 4, 3, 9, 12], start=[1, 0]).params.round(3)
    array([1.06 , 0.492])
    """
    # Solvers try points where a loss overflows or is undefined, and step back from them.
    with np.errstate(all="ignore"):
        problem = pose(loss, X, y, start, offset, weights, groups, bounds, cov_type)
        minimum, model = problem.minimise(), problem.model
        del problem  # it may hold a copy of X, whose room the sandwich needs
        result = ERMResult(minimum, model)
    for doubt in minimum.doubts(model.names):
        warnings.warn(doubt, stacklevel=2)
    return result
