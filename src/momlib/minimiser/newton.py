"""Minimise a built-in loss by Newton's method, or show that it has no finite minimiser."""

import math
from typing import Any, NamedTuple

import numpy as np

from momlib.arrays import BoolArray, FloatArray
from momlib.inputs import Labels
from momlib.minimiser.box import Box
from momlib.minimiser.design import Design
from momlib.minimiser.losses import LinearLoss
from momlib.minimiser.minimum import named

_MAX_STEPS = 300
_TOLERANCE = 1e-9  # on the change of any row's η
_SATURATED = 1e-11  # of the mean of y: a probability of e⁻²⁵, which is still clear of rounding


class Point(NamedTuple):
    """Where a solver ended. It leaves the design weighed by the curvatures there."""

    params: FloatArray
    risk: float
    slopes: FloatArray  # ℓ′ of each row
    curvatures: Any  # ℓ″ of each row, or one number for all
    converged: bool


def least_squares(design: Design, y: FloatArray, box: Box) -> Point:
    params, eta = _origin(design, box)
    errors = np.subtract(eta, y, out=eta)
    for _ in range(2):  # one step is exact, and a second removes its rounding error
        params, move = _newton_step(design, errors, params, box)
        errors += move
    design.gram, design.inverse = 2.0 * design.gram, 0.5 * design.inverse
    return Point(params, float(errors.dot(errors)) / len(y), 2.0 * errors, 2.0, True)


def descend(loss: LinearLoss, design: Design, y: FloatArray, box: Box, labels: Labels) -> Point:
    """Take damped Newton steps, the first of them toward the loss's rough guess."""
    params, eta = _origin(design, box)
    target, move = _newton_step(design, eta - loss.guess(y), params, box)
    floor = _SATURATED * (y.sum() / len(y) or 1)
    size = previous = math.inf
    for count in range(1, _MAX_STEPS + 1):
        slopes, curvatures = loss.derivatives(reached := eta + move, y)
        while not _descends(loss, eta, move, slopes, y):
            target, move = (params + target) / 2, move / 2
            slopes, curvatures = loss.derivatives(reached := eta + move, y)
        params, eta = target, reached
        # Under bounds, a column may be left with no curvature, and must not stall the others.
        if invertible := design.weigh(curvatures) or design.weigh(curvatures + floor**2):
            target, move = _newton_step(design, slopes, params, box)
            previous, size = size, _size(move, eta)
        # Steps shrink quadratically, so small ones that do not are rounding error.
        converged = size < _TOLERANCE or previous / 2 < size < 1e-7
        last = converged or not invertible or not math.isfinite(size)

        if (last or count % 8 == 0) and curvatures.min() < floor:
            # Only a y at an end of its range is fitted ever better as η runs to infinity.
            saturated = (np.abs(slopes) < floor) & np.isin(y, loss.y_range)
            # The other rows lose rank only if these hold a whole unit of leverage.
            if not invertible or (curvatures * design.variances())[saturated].sum() > 0.5:
                unchecked = np.isinf(np.where(target > params, box.high, box.low))
                free = box.interior(params) & (unchecked | last)
                _refuse_separation(design.X, saturated, free, labels)
        if last:
            break
        # With many columns, steps that keep the Hessian cost far less than a new one.
        for _ in range(min(len(params) // 10, 4) if size < 1 else 0):
            target, extra = _newton_step(design, loss.derivatives(eta + move, y)[0], target, box)
            move += extra
    risk = float(loss.value(eta, y).sum()) / len(y)
    return Point(target if converged else params, risk, slopes, curvatures, converged)


def _origin(design: Design, box: Box) -> tuple[FloatArray, FloatArray]:
    """Return the θ of the box that is nearest to 0, and its η."""
    n, d = design.X.shape
    params = box.clip(np.zeros(d))
    return params, design.X @ params if box.bounded else np.zeros(n)


def _newton_step(
    design: Design, slopes: FloatArray, params: FloatArray, box: Box
) -> tuple[FloatArray, FloatArray]:
    """Minimise the risk's parabola over the box. Return the parameters, and the change in η."""
    step = -design.inverse.dot(slopes.dot(design.Z))
    target = params + design.basis.dot(step)
    if not box.holds(target):
        root = np.linalg.cholesky(design.gram).T
        coordinates = np.linalg.inv(design.basis)
        target = box.least_squares(root @ coordinates, root @ step, params)
        step = coordinates @ (target - params)
    return target, design.Z.dot(step)


def _size(move: FloatArray, eta: FloatArray) -> float:
    """Return the largest change in η, but relative where η is so large that it rounds coarsely."""
    row = np.abs(move).argmax()
    if abs(eta[row]) < 100:
        return abs(float(move[row]))
    return float(np.max(np.abs(move) / np.maximum(1, np.abs(eta) / 100)))


def _descends(
    loss: LinearLoss, eta: FloatArray, move: FloatArray, slopes: FloatArray, y: FloatArray
) -> bool:
    """Say whether a Newton step lowers the risk, given ℓ′ at its end."""
    # Convexity, or |ℓ‴| ≤ ℓ″, usually settles it without the cost of the risk itself.
    return bool(
        -math.inf < slopes.dot(move) <= 0
        or not 1 < np.abs(move).max() < math.inf
        or loss.value(eta + move, y).sum() < loss.value(eta, y).sum()
    )


def _refuse_separation(
    X: FloatArray, saturated: BoolArray, free: BoolArray, labels: Labels
) -> None:
    """Refuse if some free parameters depend only on rows that are already fitted perfectly."""
    runaway = free.copy()
    if free.any() and not saturated.all():
        others = Design(X[np.ix_(~saturated, free)])
        others.form_gram()
        runaway[free] = others.collinear()
    if runaway.any():
        raise ValueError(
            "The risk has no finite minimiser, to working precision. Through "
            f"{named('column', runaway, labels)} of X, {saturated.sum():,} of the {len(X):,} rows "
            "are fitted ever better as the coefficients grow. That is separation: of the classes, "
            "or of a level with only zeros. Drop or merge those columns, or pass bounds."
        )
