"""`erm`: check the input, choose the solver, and wrap its report."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from momlib.arrays import FloatArray
from momlib.exceptions import BoundaryWarning, ConvergenceWarning
from momlib.inputs import (
    Labels,
    as_floats,
    as_matrix,
    as_vector,
    column_labels,
    require_aligned,
    require_at_most,
)
from momlib.minimiser.box import Box, as_box
from momlib.minimiser.custom import minimise_custom
from momlib.minimiser.linear import minimise_linear
from momlib.minimiser.losses import BUILT_IN, Loss, LossFunction
from momlib.minimiser.minimum import Minimum, named
from momlib.minimiser.result import ERMResult
from momlib.minimiser.risk import Risk

MAX_COLUMNS = 5_000
MAX_PARAMETERS = 200


def erm(
    loss: str | Loss | LossFunction, X: Any, y: Any, *, start: Any = None, bounds: Any = None
) -> ERMResult:
    """Minimise the mean loss over the rows, and estimate the errors by the sandwich.

    Parameters
    ----------
    loss : str, Loss or callable
        With η = x'θ, ``"squared"`` is (y − η)², ``"logistic"`` is ln(1 + exp η) − yη for y from
        0 to 1, and ``"poisson"`` is exp η − yη for y from 0. Your own is a `Loss`, or a function
        ``loss(params, X, y)`` of float64 arrays that returns one loss for each row.
    X : array or DataFrame
        One row for each observation, and at most 5,000 columns for a built-in loss. No intercept
        is added. For your own loss it may have any shape, or be None.
    y : array or Series
        One value for each row. For your own loss it may have several columns.
    start : array, Series or dict, optional
        Where the search starts, with at most 200 parameters. Your own loss needs it, and the
        built-in ones, being convex, ignore it. A Series or a dict also names the parameters.
    bounds : list of pairs, optional
        A pair (low, high) for each parameter, with None for no bound, or scipy's ``Bounds``.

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
        The solver stopped short, or the loss has a kink at the minimum. All errors are NaN.
    LeverageWarning
        Some rows are fitted whatever their y is, so some errors are too small.

    Examples
    --------
    >>> X = np.column_stack([np.ones(6), [0, 1, 2, 3, 4, 5]])
    >>> fit = erm("poisson", X, [1, 1, 4, 3, 9, 12])
    >>> fit.params.round(3), fit.bse.round(3)
    (array([-0.034,  0.514]), array([0.279, 0.057]))

    A loss of your own needs no derivatives:

    >>> def growth(params, x, y):
    ...     return (y - params[0] * np.exp(params[1] * x)) ** 2
    >>> erm(growth, X[:, 1], [1, 1, 4, 3, 9, 12], start=[1, 0]).params.round(3)
    array([1.06 , 0.492])
    """
    # Solvers try points where a loss overflows or is undefined, and step back from them.
    with np.errstate(all="ignore"):
        if isinstance(loss, str):
            name, (minimum, box, labels) = loss, _fit_built_in(loss, X, y, bounds)
        elif isinstance(loss, Loss) or callable(loss):
            loss = loss if isinstance(loss, Loss) else Loss(loss)
            name = getattr(loss.value, "__name__", "<lambda>").replace("<lambda>", "custom")
            minimum, box, labels = _fit_custom(loss, X, y, start, bounds)
        else:
            raise TypeError(
                f"loss must be a name, a Loss or a function, not a {type(loss).__name__}. "
                "The order is erm(loss, X, y)."
            )
    if bounds is not None and (on_bound := ~box.interior(minimum.params)).any():
        warning = BoundaryWarning(
            f"The minimum is on the bound for {named('parameter', on_bound, labels)}, where an "
            "estimate is not Gaussian. Errors there are NaN, and the others treat it as known."
        )
        minimum.withhold(on_bound, warning)
    if not minimum.converged:
        stopped = ConvergenceWarning(
            "The solver found no smooth minimum, so the estimate may be inexact and the errors "
            "are NaN. The sandwich does not hold at a kink, as of the absolute error, or at the "
            "end of a loss's domain. If the loss is smooth, try another start, or pass bounds."
        )
        minimum.withhold(np.ones(len(minimum.params), bool), stopped)
        minimum.optimism = np.nan
    for reason in minimum.warnings:
        warnings.warn(str(reason), type(reason), stacklevel=2)
    return ERMResult(minimum, name, labels, X.axes if hasattr(X, "iloc") else [None])


def _fit_built_in(name: str, X: Any, y: Any, bounds: Any) -> tuple[Minimum, Box, Labels]:
    if name not in BUILT_IN:
        raise ValueError(f"loss must be one of {list(BUILT_IN)}, or your own, not {name!r}.")
    design, outcome = as_matrix(X, "X", finite=False), as_vector(y, "y")
    require_aligned(X, y, "X")
    n, d = design.shape
    require_at_most(d, MAX_COLUMNS, "columns in X")
    if n < d:
        raise ValueError(
            f"X has more columns ({d}) than rows ({n}), so they are all collinear and the "
            "minimiser is not unique. Pass more rows or fewer columns."
        )
    if loss := BUILT_IN[name]:
        low, high = loss.y_range
        if (outside := (outcome < low) | (outcome > high)).any():
            raise ValueError(
                f"y must be from {low:g} to {high:g} for the {name} loss, but is "
                f"{outcome[outside][0]:g} at position {outside.argmax()}. Recode y."
            )
    box, labels = as_box(bounds, d), column_labels(X)
    return minimise_linear(loss, design, outcome, box, labels), box, labels


def _fit_custom(loss: Loss, X: Any, y: Any, start: Any, bounds: Any) -> tuple[Minimum, Box, Labels]:
    features, outcome = None if X is None else _as_rows(X, "X"), _as_rows(y, "y")
    if outcome.shape[1:] == (1,):
        outcome = outcome[:, 0]
    if X is not None:
        require_aligned(X, y, "X")
    if start is None:
        raise ValueError("A loss of your own needs start: one rough value for each parameter.")
    labels: Labels = list(start.keys()) if hasattr(start, "keys") else column_labels(X)
    values = list(start.values()) if isinstance(start, Mapping) else start
    params = as_vector(np.atleast_1d(as_floats(values, "start")), "start")
    require_at_most(len(params), MAX_PARAMETERS, "parameters in start")
    if labels is not None and len(labels) != len(params):
        labels = None
    box = as_box(bounds, len(params))
    risk = Risk(loss, features, outcome, box)
    return minimise_custom(risk, box.clip(params), labels), box, labels


def _as_rows(values: Any, name: str) -> FloatArray:
    """Convert an argument of a user's loss, which must not be able to change the data."""
    array = as_floats(values, name).view()
    if not array.ndim:
        raise ValueError(f"{name} is one number. Pass one entry for each row.")
    array.flags.writeable = False
    return array
