"""Minimise a built-in loss by Newton's method, or show that it has no finite minimiser."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from momlib.arrays import EPSILON, BoolArray, FloatArray
from momlib.inputs import name_marked
from momlib.minimiser.columns import Columns, collinear
from momlib.minimiser.losses import LinearLoss
from momlib.minimiser.minimum import Minimum
from momlib.minimiser.problem import NO_MINIMUM, Fit, Problem
from momlib.minimiser.sandwich import Sandwich
from momlib.whitening import whiten

_MAX_STEPS = 300
_TOLERANCE = 1e-9  # on the relative change of any row's curvature
_STALLED = 1e-7  # steps shrink quadratically, so those this small that do not are rounding error
_SATURATED = 1e-11  # of the mean of y: a probability of e⁻²⁵, which is still clear of rounding
_PATIENCE = 8  # steps between the checks for separation
_LEAST_CURVATURE = 1e-200  # its root, and one over that, are far inside floating point


@dataclass(frozen=True)
class Regression(Problem):
    """A built-in loss with its data, in which η = X·θ + offset."""

    loss: LinearLoss
    offset: FloatArray | float
    columns: Columns

    def minimise(self) -> Minimum:
        """Minimise the risk, and report Newton's last step as the least-squares fit that it is."""
        X, y, basis = self.X, self.y, self.columns.basis
        weights = 1.0 if self.weights is None else self.weights
        params, eta, roots, whitening, converged = _descend(self, weights, None)
        root = _inverse(basis @ whitening) if whitening.shape == basis.shape else basis * np.nan
        if (on_bound := ~self.box.interior(params)).any():
            # Keep only the directions that leave those parameters where they are.
            moves = basis[on_bound] @ whitening
            whitening = whitening @ null_space(moves / np.linalg.norm(moves, axis=1)[:, None])
        slopes = weights * self.loss.derivatives(eta, y)[0]
        Z = whitening.T @ self.columns.values.T
        Z *= roots
        bread, residuals = basis @ whitening, -slopes / roots
        return Minimum(
            params=params,
            risk=float(np.mean(weights * self.loss.value(eta, y))),
            scores=X * slopes[:, None],
            hessian=root.T @ root / len(y),
            sandwich=Sandwich(bread, Z.T, residuals, self.weights, self.groups, self.cov_type),
            converged=converged,
            on_bound=on_bound,
        )

    def refit(self, votes: FloatArray, near: FloatArray) -> Fit | str:
        weights = 1.0 if self.weights is None else self.weights
        params, eta, _, whitening, converged = _descend(self, weights * votes, near)
        if self.loss.mean is np.exp and _runs_away(self, eta, near):
            return (
                "the vote's would predict over twice the largest y. A few rows far out in X decide "
                "this model, so consider taking the logarithm of skewed columns"
            )
        slopes = weights * self.loss.derivatives(eta, self.y)[0]
        return Fit(params, self.columns.values, slopes, whitening) if converged else NO_MINIMUM

    def predictions(self, params: FloatArray) -> FloatArray:
        return self.loss.mean(self.X @ params + self.offset)[:, None]


class _Point(NamedTuple):
    """Where the descent ended. `whitening` is that of the columns, each row times its `roots`."""

    params: FloatArray
    eta: FloatArray
    roots: FloatArray
    whitening: FloatArray
    converged: bool


def _descend(problem: Regression, weights: FloatArray | float, near: FloatArray | None) -> _Point:
    """Jump to the bottom of the risk's parabola, until a jump leaves that parabola as it was."""
    loss, y, box = problem.loss, problem.y, problem.box
    columns, basis, whitening = design = problem.columns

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

    params = box.clip(np.zeros(len(basis))) if near is None else near
    eta = problem.X @ params + problem.offset
    target, move = jump(eta - loss.guess(y)) if near is None else (params, 0 * eta)
    size = loss.bending(move, eta)
    previous = math.inf
    for count in range(1, _MAX_STEPS + 1):
        # A step that changes no curvature by a factor of e is sure to lower the risk.
        while 1 < size < math.inf and not risk(eta + move) < risk(eta):
            target = (params + target) / 2
            move, size = move / 2, size / 2
        params, eta = target, eta + move
        slopes, curvatures = loss.derivatives(eta, y)
        roots = np.sqrt(weights * _floored(curvatures, slopes))
        uniform = roots.min() == roots.max()  # as for the squared loss, unless it has weights
        whitening = design.whitening / roots[0] if uniform else whiten(columns * roots[:, None])
        size = math.inf
        if whitening.shape == basis.shape:
            target, move = jump(weights * slopes)
            size = loss.bending(move, eta)
        converged = size < _TOLERANCE or previous / 2 < size < _STALLED
        last = converged or not math.isfinite(size)
        # A true parabola always has a bottom, and so has a risk that had one with other weights.
        if loss.rate and near is None and (last or count % _PATIENCE == 0):
            unbounded = np.isinf(np.where(target > params, box.high, box.low))
            _refuse_separation(problem, slopes, box.interior(params) & (unbounded | last))
        if last:
            break
        previous = size
    if converged:
        params, eta = target, eta + move
    return _Point(params, eta, roots, whitening, converged)


def _runs_away(problem: Regression, eta: FloatArray, before: FloatArray) -> bool:
    """Say whether a log link's largest mean has risen, to beyond y's range by that range's width.

    Outvoting a row that is predicted too high raises its mean exponentially. It then pulls harder,
    and is outvoted further. Means and y are compared for one unit of exposure.
    """
    highest = np.max(np.log(2 * problem.y) - problem.offset)
    return bool(np.max(eta - problem.offset) > max(highest, np.max(problem.X @ before)))


def _floored(curvatures: FloatArray, slopes: FloatArray) -> FloatArray:
    """A row with a slope but no curvature would have a residual that drowns its whole cluster."""
    floor = EPSILON * np.minimum(np.abs(slopes), curvatures.max())
    return np.maximum(curvatures, floor + _LEAST_CURVATURE)


def _inverse(basis: FloatArray) -> FloatArray:
    # The rows come in the parameters' units, and pivoting is blind only to those of columns.
    return np.asarray(np.linalg.inv(basis.T).T, float)


def _refuse_separation(problem: Regression, slopes: FloatArray, free: BoolArray) -> None:
    """Refuse if some free parameters depend only on rows that are already fitted perfectly."""
    X, y = problem.X, problem.y
    low, high = problem.loss.y_range
    # Only a y at an end of its range is fitted ever better as η runs to infinity.
    saturated = (np.abs(slopes) < _SATURATED * (y.mean() or 1)) & ((y == low) | (y == high))
    runaway = free & saturated.any()
    if runaway.any() and not saturated.all():
        runaway[free] = collinear(X[np.ix_(~saturated, free)])
    if names := name_marked("column", runaway, problem.model.names):
        raise ValueError(
            f"The risk has no finite minimiser, to working precision. Through {names} of X, "
            f"{saturated.sum():,} of the {len(X):,} rows are fitted ever better as the "
            "coefficients grow. That is separation: of the classes, or of a level with only zeros. "
            "Drop or merge those columns, or pass bounds."
        )
