"""Minimise a user's loss: scipy's searches come close, and Newton's steps finish."""

import math
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
from scipy.optimize import Bounds, differential_evolution, least_squares, minimize

from momlib.arrays import FloatArray
from momlib.inputs import Labels
from momlib.minimiser.diagnosis import diagnose
from momlib.minimiser.expansion import Expansion, expand, scores_along
from momlib.minimiser.lines import natural_units
from momlib.minimiser.minimum import Minimum
from momlib.minimiser.risk import Risk

Losses: TypeAlias = Callable[[FloatArray], FloatArray]
Method: TypeAlias = Callable[[Losses, FloatArray, Bounds], FloatArray]

_ROUNDS, _NEWTON_STEPS = 20, 6
_TOLERANCE = 1e-7  # of the range over which the losses are parabolas
_NUDGES = 1, 1e-2, 1e-4, 1e-6  # in natural units, or relative to the start


def minimise_custom(risk: Risk, start: FloatArray, labels: Labels) -> Minimum:
    risk.require_defined(start)
    params, local = _descend(risk, start)
    # An irregular end may be the fault of the start: a product of zeros, or a plateau.
    others = _other_starts(risk, start)
    while (local.flat.size or not local.converged) and (point := next(others, None)) is not None:
        end, there = _descend(risk, point)
        settles = there.converged and not local.converged and not risk.lower(params, end)
        if settles or risk.lower(end, params):
            params, local = end, there
    if not local.smooth:
        units = natural_units(risk, params)
        params = _settle_bounds(risk, _search(risk, params, units, _evolution), units)
    return diagnose(risk, start, params, local, labels)


def _other_starts(risk: Risk, start: FloatArray) -> Iterator[FloatArray]:
    rng, units = np.random.default_rng(0), np.maximum(natural_units(risk, start), np.abs(start))
    nearby = [start + scale * units * rng.standard_normal(len(start)) for scale in _NUDGES]
    yield from (p for p in map(risk.box.clip, [*nearby, 0 * start]) if risk(p) < math.inf)


def _descend(risk: Risk, start: FloatArray) -> tuple[FloatArray, Expansion]:
    params, units = start, None
    for _ in range(_ROUNDS):
        before = risk(params)
        for method in _gauss_newton, _quasi_newton:
            units = natural_units(risk, params, units)  # they change as the parameters move
            params = _search(risk, params, units, method)
        # A loss such as θ⁴ looks the same at every scale, so no search would ever reach its 0.
        params = min(np.where(np.abs(params) < 1e-16 * np.abs(start), 0, params), params, key=risk)
        units = natural_units(risk, params, units)
        params, local = _polish(risk, _settle_bounds(risk, params, units), units)
        if risk.lower(_settle_bounds(risk, params, units), params):
            local = local._replace(converged=False)
        if local.converged or not risk(params) < before - 1e-9 * risk.size(params):
            break
    return params, local


def _search(risk: Risk, origin: FloatArray, units: FloatArray, method: Method) -> FloatArray:
    """Pose the problem as scipy likes it: it starts at u = 0, and u and the losses are about 1."""
    box, size = risk.box, risk.size(origin)
    if not (loose := box.high - box.low > 1e-9 * units).any():
        return origin
    axes = np.diag(units)[:, loose]
    room = Bounds(((box.low - origin) / units)[loose], ((box.high - origin) / units)[loose])

    def losses(u: FloatArray) -> FloatArray:
        return risk.losses(box.clip(origin + axes @ u)) / size

    u = method(losses, np.zeros(loose.sum()), room)
    return min(origin, box.clip(origin + axes @ u), key=risk)


def _settle_bounds(risk: Risk, params: FloatArray, units: FloatArray) -> FloatArray:
    """Put on its bound a parameter that is all but there, unless it gains by moving inward."""
    for j, axis in enumerate(np.diag(units)):
        for bound, inward in (risk.box.low[j], axis), (risk.box.high[j], -axis):
            if abs(params[j] - bound) < 1e-3 * units[j]:
                edge = np.where(axis, bound, params)
                best = min([params, *(edge + inward / 4**k for k in range(10))], key=risk)
                params = best if risk.lower(best, edge) else edge
    return params


def _gauss_newton(losses: Losses, zero: FloatArray, room: Bounds) -> FloatArray:
    """Treat losses that are not negative as squares, which follows a curved valley best."""
    if losses(zero).min() < 0:
        return zero
    shift = zero + 1 / math.sqrt(len(zero))  # the first step of this method is as long as its start

    def roots(u: FloatArray) -> FloatArray:
        return np.fmin(np.sqrt(losses(u - shift)), 1e10)

    ends = room.lb + shift, room.ub + shift
    return least_squares(roots, shift, bounds=ends, x_scale=1.0, gtol=1e-12, max_nfev=300).x - shift


def _quasi_newton(losses: Losses, zero: FloatArray, room: Bounds) -> FloatArray:
    """Run SLSQP, which takes losses of any sign."""
    options = {"ftol": 1e-12, "maxiter": 200}
    return minimize(
        _rise, zero, (losses, losses(zero)), "SLSQP", "3-point", bounds=room, options=options
    ).x


def _evolution(losses: Losses, zero: FloatArray, room: Bounds) -> FloatArray:
    """Breed a cloud of points. It is slow, but needs no derivative, so kinks do not stall it."""
    cloud = {"popsize": 10, "recombination": 0.95, "maxiter": 3000 // len(zero), "rng": 0}
    ends, args = Bounds(room.lb.clip(-1), room.ub.clip(None, 1)), (losses, losses(zero))
    return differential_evolution(_rise, ends, args, tol=0, atol=1e-14, polish=False, **cloud).x


def _rise(u: FloatArray, losses: Losses, centre: FloatArray) -> float:
    """Return the change in the risk, which outside the domain is a wall of ten times its size."""
    rise = (losses(u) - centre).mean()
    return rise if -math.inf < rise < 10 else 10.0


def _polish(risk: Risk, params: FloatArray, units: FloatArray) -> tuple[FloatArray, Expansion]:
    """Take Newton's steps in the parameters that are off their bounds."""
    free, previous = risk.box.interior(params), math.inf
    directions = axes = np.diag(units)[:, free]
    for _ in range(_NEWTON_STEPS):
        local = expand(risk, params, directions)
        if not local.smooth:
            break
        step, convex = local.newton_step()
        length = np.abs(step).max(initial=0)
        trials = (risk.box.clip(params + local.basis @ step / 2**k) for k in range(40))
        # Within the parabola's range a step is safe, even if rounding hides its gain.
        level = math.inf if length < 1 else risk(params)
        params = next((t for t in trials if risk(t) < level), params)
        # Steps shrink quadratically, so small ones that do not are rounding error.
        if convex and (length < _TOLERANCE or previous / 2 < length < 1e-2):
            scores = scores_along(risk, params, local.basis)
            return params, local._replace(scores=scores, converged=bool(np.isfinite(scores).all()))
        if (risk.box.interior(params) != free).any():
            break
        directions, previous = axes if local.flat.size else local.basis, length
    return params, local
