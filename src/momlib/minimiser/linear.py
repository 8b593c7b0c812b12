"""Minimise a built-in loss by Newton's method, or show that it has no finite minimiser."""

import math

import numpy as np

from momlib.arrays import BoolArray, FloatArray
from momlib.exceptions import LeverageWarning
from momlib.inputs import Labels, name_columns, require_finite
from momlib.minimiser.box import Box
from momlib.minimiser.design import Design
from momlib.minimiser.losses import SQUARED, LinearLoss
from momlib.minimiser.sandwich import Minimum, sandwich

_MAX_STEPS = 200
_TOLERANCE = 1e-10  # on the change of any row's η
_SATURATED = 1e-11  # of the usual curvature: a probability of e⁻²⁵, still clear of rounding
_FULL_LEVERAGE = 0.99


def minimise_linear(
    loss: LinearLoss, X: FloatArray, y: FloatArray, box: Box, labels: Labels
) -> Minimum:
    """Fit η = Xθ. The check that X is finite is made here, where it costs nothing."""
    design = _full_rank_design(X, labels)
    params = box.clip(np.zeros(X.shape[1]))
    if loss is SQUARED:
        eta = X @ params
        for _ in range(2):  # one step is exact, and a second removes its rounding error
            params, move = _newton_step(design, eta - y, params, box)
            eta += move
        design.gram, design.inverse = 2 * design.gram, design.inverse / 2
        slopes, curvatures = loss.derivatives(eta, y)
        converged = True
    else:
        params, eta, slopes, curvatures, converged = _descend(loss, design, y, params, box, labels)

    n, d = X.shape
    free = box.interior(params)
    risk = float(loss.value(eta, y).sum()) / n
    minimum = Minimum(params, risk, design.Z, design.gram / n, np.zeros((d, d)), 0.0, converged)
    if free.all():
        _add_errors(minimum, design, slopes, curvatures, free, labels)
    elif free.any():
        face = Design(X[:, free])
        minimum.converged &= face.weigh(curvatures)
        _add_errors(minimum, face, slopes, curvatures, free, labels)
    if design.turned or not free.all():
        design.rebase(None)
        minimum.hessian = design.form_gram(curvatures) / n
        design.Z *= slopes[:, None]
    if converged and not math.isfinite(risk + minimum.covariance.trace()):
        raise ValueError("The risk or the covariance overflows. Rescale y, or the columns of X.")
    return minimum


def _full_rank_design(X: FloatArray, labels: Labels) -> Design:
    design = Design(X)
    squares = design.form_gram().diagonal()
    if not (squares.min() > 1e-280 and squares.max() < 1e280):
        require_finite(X, "X", labels)
        extreme = ((squares <= 1e-280) & X.any(axis=0)) | (squares >= 1e280)
        if extreme.any():
            raise ValueError(
                f"The squares of {_name(extreme, labels)} of X are beyond floating point. "
                "Change the units, so that the values lie between 1e-130 and 1e130."
            )
    collinear = design.collinear()
    if collinear.any():
        cause = "is all zero" if collinear.sum() == 1 else "are collinear"
        raise ValueError(
            f"In X, {_name(collinear, labels)} {cause}, so the minimiser is not unique. "
            "Drop the redundant columns, such as one dummy of a full set beside a constant."
        )
    return design


def _newton_step(
    design: Design, slopes: FloatArray, params: FloatArray, box: Box
) -> tuple[FloatArray, FloatArray]:
    """Minimise the risk's parabola over the box. Return the parameters, and the change in η."""
    step = design.inverse @ -(slopes @ design.Z)
    target = params + design.basis @ step
    if not box.holds(target):
        root = np.linalg.cholesky(design.gram).T
        coordinates = np.linalg.inv(design.basis)
        target = box.least_squares(root @ coordinates, root @ step, params)
        step = coordinates @ (target - params)
    return target, design.Z @ step


def _descend(
    loss: LinearLoss, design: Design, y: FloatArray, params: FloatArray, box: Box, labels: Labels
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray, bool]:
    """Return the parameters, η, ℓ′ and ℓ″ at the minimum, and whether the steps converged."""
    eta = design.X @ params
    target, move = _newton_step(design, eta - loss.guess(y), params, box)
    floor = _SATURATED * (y.mean() or 1)
    size = previous = math.inf
    for count in range(1, _MAX_STEPS + 1):
        slopes, curvatures = loss.derivatives(eta + move, y)
        while not _descends(loss, eta, move, slopes, y):
            target, move = (params + target) / 2, move / 2
            slopes, curvatures = loss.derivatives(eta + move, y)
        params, eta = target, eta + move
        if invertible := design.weigh(curvatures):
            target, move = _newton_step(design, slopes, params, box)
            previous, size = size, float(np.max(np.abs(move) / (1 + np.abs(eta))))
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
    return target if converged else params, eta, slopes, curvatures, converged


def _descends(
    loss: LinearLoss, eta: FloatArray, move: FloatArray, slopes: FloatArray, y: FloatArray
) -> bool:
    """Say whether a Newton step lowers the risk, given ℓ′ at its end."""
    # Convexity, or |ℓ‴| ≤ ℓ″, usually settles it without the cost of the risk itself.
    return bool(
        -math.inf < slopes @ move <= 0
        or not np.abs(move).max() > 1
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
            f"The risk has no finite minimiser. Through {_name(runaway, labels)} of X, "
            f"{saturated.sum():,} of the {len(X):,} rows are fitted ever better as the "
            "coefficients grow: the classes are separated, or a level has only zeros. "
            "Drop or merge those columns, or pass bounds."
        )


def _add_errors(
    minimum: Minimum,
    design: Design,
    slopes: FloatArray,
    curvatures: FloatArray,
    free: BoolArray,
    labels: Labels,
) -> None:
    """Fill in the covariance and the optimism. This turns the design's Z into the scores."""
    n = len(slopes)
    variances = design.variances()
    minimum.optimism = float((slopes * variances) @ slopes) / n
    leverages = curvatures * variances
    if leverages.max() > _FULL_LEVERAGE:
        rows = np.flatnonzero(leverages > _FULL_LEVERAGE)
        bread = design.basis @ design.inverse
        shares = curvatures[rows] @ (design.Z[rows] @ bread.T) ** 2
        shares /= np.sum(bread * design.basis, axis=1)
        affected = free.copy()
        affected[free] = shares > 0.1 * shares.max()
        warning = LeverageWarning(
            f"{len(rows)} of the rows, the first at position {rows[0]}, can be fitted whatever y "
            f"is (leverage 1). So the standard errors of {_name(affected, labels)} miss that "
            "noise, and are too small. Merge rare levels, and check for wild values in X."
        )
        minimum.warnings.append(warning)
    design.Z *= slopes[:, None]
    covariance = sandwich(design.Z, n * design.inverse, design.basis)
    minimum.covariance[free & free[:, None]] = covariance.ravel()


def _name(columns: BoolArray, labels: Labels) -> str:
    return name_columns(np.flatnonzero(columns).tolist(), labels)
