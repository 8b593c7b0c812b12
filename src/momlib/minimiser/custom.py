"""Minimise a user's loss: a search by scipy, then Newton's steps, which also judge the minimum."""

import math

import numpy as np
from scipy.optimize import Bounds, minimize

from momlib.arrays import BoolArray, FloatArray
from momlib.exceptions import FlatMinimumWarning, LeverageWarning
from momlib.inputs import Labels
from momlib.minimiser.expansion import Expansion, expand
from momlib.minimiser.risk import ROUNDING, Risk
from momlib.minimiser.sandwich import Minimum, name_parameters, sandwich

_ROUNDS = 20
_NEWTON_STEPS = 4
_TOLERANCE = 1e-6


def minimise_custom(risk: Risk, start: FloatArray, labels: Labels) -> Minimum:
    undefined = ~np.isfinite(risk.losses(start))
    if undefined.any():
        raise ValueError(
            f"The loss is not finite at start={start.tolist()}, first at row position "
            f"{undefined.argmax()}. Start inside the loss's domain, and check the range of y."
        )
    params, units = start, np.where(start == 0, 1, np.abs(start))
    for _ in range(_ROUNDS):
        before = risk(params)
        units = _units(risk, params, units)
        params = _search(risk, params, units)
        units = _units(risk, params, units)
        params, local, converged = _polish(risk, params, units)
        if converged or not risk(params) < before:
            break
    return _report(risk, params, local, units, converged, labels)


def _units(risk, params, guess):
    size = risk.size(params)
    return np.sum([risk.reach(params, axis, size) for axis in np.diag(guess)], axis=0)


def _search(risk: Risk, origin: FloatArray, units: FloatArray) -> FloatArray:
    box, size, level = risk.box, risk.size(origin), risk(origin)

    def point(u: FloatArray) -> FloatArray:
        return box.clip(origin + units * u)

    def objective(u):
        return min((risk(point(u)) - level) / size, 10)

    import os
    method=os.environ.get("M","SLSQP")
    found = minimize(
        objective,
        np.zeros(len(origin)),
        method=method,
        jac="3-point",
        bounds=Bounds((box.low - origin) / units, (box.high - origin) / units),
        options={"ftol": 1e-12, "maxiter": 300},
    )
    return min(origin, point(found.x), key=risk)


def _polish(risk, params, units):
    directions = np.diag(units)[:, risk.box.interior(params)]
    for _ in range(_NEWTON_STEPS):
        local = expand(risk, params, directions)
        if local.kinked or not np.isfinite(local.hessian).all():
            break
        roots = np.sqrt(np.abs(local.hessian.diagonal()))
        values, vectors = np.linalg.eigh(local.hessian / np.outer(roots, roots))
        vectors /= roots[:, None]
        step = -vectors @ (local.scores.mean(axis=0) @ vectors / np.abs(values))
        if (values > 0).all() and (np.abs(step) < max(_TOLERANCE, local.misfit)).all():
            return params + local.basis @ step, local, True
        level = risk(params) + ROUNDING * risk.size(params)
        for k in range(40):
            trial = risk.box.clip(params + local.basis @ step / 2**k)
            if risk(trial) <= level:
                params = trial
                break
        directions = np.hstack([local.basis, local.flat])
    return params, local, False


def _report(risk, params, local, units, converged, labels):
    inverse = np.linalg.pinv(local.hessian) if not converged else np.linalg.inv(local.hessian)
    cov = sandwich(local.scores, inverse, local.basis)
    co = np.linalg.pinv(local.basis)
    n = len(risk.y)
    m = Minimum(params, risk(params), local.scores @ co, co.T @ local.hessian @ co, cov, float(np.sum(local.scores @ inverse * local.scores)) / n**2, converged)
    if local.flat.size:
        m.withhold(np.ones(len(params), bool), FlatMinimumWarning("flat"))
    return m
