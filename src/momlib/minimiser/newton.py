"""Minimise a built-in loss by Newton's method, or show that it has no finite minimiser."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from momlib.arrays import BoolArray, FloatArray
from momlib.inputs import Labels, name_marked
from momlib.minimiser.box import Box
from momlib.minimiser.columns import collinear, independent_columns
from momlib.minimiser.losses import LinearLoss
from momlib.minimiser.minimum import Minimum
from momlib.whitening import whiten

_MAX_STEPS = 300
_TOLERANCE = 1e-9  # on the relative change of any row's curvature
_SATURATED = 1e-11  # of the mean of y: a probability of e⁻²⁵, which is still clear of rounding


class Regression(NamedTuple):
    """A built-in loss with its data. The weights are positive, and have mean 1."""

    loss: LinearLoss
    X: FloatArray
    y: FloatArray
    weights: FloatArray | float
    box: Box
    labels: Labels


def minimise_built_in(problem: Regression) -> Minimum:
    """Minimise the risk, and report Newton's last step as the least-squares fit that it is."""
    loss, X, y, weights, box, labels = problem
    columns, basis, whitening = independent_columns(X, labels)
    params, eta, whitening, roots, converged = _descend(problem, columns, basis, whitening)
    root = _inverse(basis @ whitening) if whitening.shape == basis.shape else basis * np.nan
    if (on_bound := ~box.interior(params)).any():
        # Keep only the directions that leave those parameters where they are.
        moves = basis[on_bound] @ whitening
        whitening = whitening @ null_space(moves / np.linalg.norm(moves, axis=1)[:, None])
    slopes, Z = weights * loss.derivatives(eta, y)[0], whitening.T @ columns.T
    Z *= roots
    risk, hessian = float(np.mean(weights * loss.value(eta, y))), root.T @ root / len(y)
    fit = basis @ whitening, Z.T, -slopes / roots
    return Minimum(params, risk, X * slopes[:, None], hessian, converged, *fit, on_bound)


def _descend(
    problem: Regression, columns: FloatArray, basis: FloatArray, whitening: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray, bool]:
    """Jump to the bottom of the risk's parabola, until a jump leaves that parabola as it was."""
    loss, X, y, weights, box, _ = problem

    def risk(eta: FloatArray) -> float:
        return float(np.sum(weights * loss.value(eta, y)))

    def jump(slopes: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the bottom of the present parabola within the box, and the move of η to it."""
        downhill = -(slopes @ columns) @ whitening
        step = whitening @ downhill
        if not box.holds(target := params + basis @ step):
            target = box.least_squares(_inverse(basis @ whitening), downhill, params)
            step = _inverse(basis) @ (target - params)
        return target, columns @ step

    params, size = box.clip(np.zeros(len(basis))), math.inf
    eta = X @ params
    target, move = jump(eta - loss.guess(y))
    for count in range(1, _MAX_STEPS + 1):
        # A step that changes no curvature by a factor of e is sure to lower the risk.
        while 1 < loss.bending(move, eta) < math.inf and not risk(eta + move) < risk(eta):
            target, move = (params + target) / 2, move / 2
        params, eta = target, eta + move
        slopes, curvatures = loss.derivatives(eta, y)
        # A row with a slope but no curvature would have a residual that drowns its whole cluster.
        floor = 1e-16 * np.minimum(np.abs(slopes), curvatures.max()) + 1e-200
        roots = np.sqrt(weights * np.maximum(curvatures, floor))
        whitening, previous, size = whiten(columns * roots[:, None]), size, math.inf
        if whitening.shape == basis.shape:
            target, move = jump(weights * slopes)
            size = loss.bending(move, eta)
        # Steps shrink quadratically, so small ones that do not are rounding error.
        converged = size < _TOLERANCE or previous / 2 < size < 1e-7
        last = converged or not math.isfinite(size)
        if loss.rate and (last or count % 8 == 0):  # a true parabola always has a bottom
            unbounded = np.isinf(np.where(target > params, box.high, box.low))
            _refuse_separation(problem, slopes, box.interior(params) & (unbounded | last))
        if last:
            break
    params, eta = (target, eta + move) if converged else (params, eta)
    return params, eta, whitening, roots, converged


def _inverse(basis: FloatArray) -> FloatArray:
    # The rows come in the parameters' units, and pivoting is blind only to those of columns.
    return np.asarray(np.linalg.inv(basis.T).T, float)


def _refuse_separation(problem: Regression, slopes: FloatArray, free: BoolArray) -> None:
    """Refuse if some free parameters depend only on rows that are already fitted perfectly."""
    X, y, (low, high) = problem.X, problem.y, problem.loss.y_range
    # Only a y at an end of its range is fitted ever better as η runs to infinity.
    saturated = (np.abs(slopes) < _SATURATED * (y.mean() or 1)) & ((y == low) | (y == high))
    runaway = free & saturated.any()
    if runaway.any() and not saturated.all():
        runaway[free] = collinear(X[np.ix_(~saturated, free)])
    if names := name_marked("column", runaway, problem.labels):
        raise ValueError(
            f"The risk has no finite minimiser, to working precision. Through {names} of X, "
            f"{saturated.sum():,} of the {len(X):,} rows are fitted ever better as the "
            "coefficients grow. That is separation: of the classes, or of a level with only zeros. "
            "Drop or merge those columns, or pass bounds."
        )
