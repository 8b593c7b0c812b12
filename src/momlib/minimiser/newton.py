"""Minimise a built-in loss by Newton's method, or show that it has no finite minimiser."""

import math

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


def minimise_built_in(
    loss: LinearLoss, X: FloatArray, y: FloatArray, weights: FloatArray, box: Box, labels: Labels
) -> Minimum:
    """Jump to the bottom of the risk's parabola, until the jump leaves that parabola as it was."""
    (n, d), (columns, basis, whitening) = X.shape, independent_columns(X, labels)

    def risk(eta: FloatArray) -> float:
        return float(weights @ loss.value(eta, y)) / n

    def jump(slopes: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the bottom of the present parabola within the box, and the move of η to it."""
        downhill = -(slopes @ columns) @ whitening
        step = whitening @ downhill
        if not box.holds(target := params + basis @ step):
            target = box.least_squares(_inverse(basis @ whitening), downhill, params)
            step = _inverse(basis) @ (target - params)
        return target, columns @ step

    params, size = box.clip(np.zeros(d)), math.inf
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
        whitening = whiten(scaled := columns * roots[:, None])
        previous, size = size, math.inf
        if curved := whitening.shape[1] == d:
            target, move = jump(weights * slopes)
            size = loss.bending(move, eta)
        # Steps shrink quadratically, so small ones that do not are rounding error.
        if converged := size < _TOLERANCE or previous / 2 < size < 1e-7:
            params, eta = target, eta + move
        last = converged or not math.isfinite(size)
        if loss.rate and (last or count % 8 == 0):  # a true parabola always has a bottom
            unbounded = np.isinf(np.where(target > params, box.high, box.low))
            _refuse_separation(
                loss, X, y, slopes, box.interior(params) & (unbounded | last), labels
            )
        if last:
            break

    bread, on_bound, none = basis @ whitening, ~box.interior(params), np.zeros(d, bool)
    root = _inverse(bread) if curved else np.full((d, d), np.nan)
    if on_bound.any():  # keep the directions that leave those parameters where they are
        turn = null_space(bread[on_bound] / np.linalg.norm(bread[on_bound], axis=1)[:, None])
        bread, whitening = bread @ turn, whitening @ turn
    slopes, Z = weights * loss.derivatives(eta, y)[0], scaled @ whitening
    del scaled
    # Newton's step is least squares on the rows times the roots of their curvatures.
    report = params, risk(eta), X * slopes[:, None], root.T @ root / n, converged
    return Minimum(*report, bread, Z, -slopes / roots, on_bound, flat=none, kinked=none)


def _inverse(basis: FloatArray) -> FloatArray:
    # The rows come in the parameters' units, and pivoting is blind only to those of columns.
    return np.asarray(np.linalg.inv(basis.T).T, float)


def _refuse_separation(
    loss: LinearLoss,
    X: FloatArray,
    y: FloatArray,
    slopes: FloatArray,
    free: BoolArray,
    labels: Labels,
) -> None:
    """Refuse if some free parameters depend only on rows that are already fitted perfectly."""
    # Only a y at an end of its range is fitted ever better as η runs to infinity.
    saturated = (np.abs(slopes) < _SATURATED * (y.mean() or 1)) & (
        (y == loss.y_range[0]) | (y == loss.y_range[1])
    )
    runaway = free & saturated.any()
    if runaway.any() and not saturated.all():
        runaway[free] = collinear(X[np.ix_(~saturated, free)])
    if names := name_marked("column", runaway, labels):
        raise ValueError(
            f"The risk has no finite minimiser, to working precision. Through {names} of X, "
            f"{saturated.sum():,} of the {len(X):,} rows are fitted ever better as the "
            "coefficients grow. That is separation: of the classes, or of a level with only zeros. "
            "Drop or merge those columns, or pass bounds."
        )
