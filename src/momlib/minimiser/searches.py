"""scipy's searches for a user's minimum, posed as scipy likes them: every number is about 1."""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import Bounds, differential_evolution, least_squares, minimize

from momlib.arrays import FloatArray
from momlib.minimiser.risk import Risk

type Losses = Callable[[FloatArray], FloatArray]
type Method = Callable[[Losses, FloatArray, Bounds], FloatArray]

_FIXED = 1e-9  # a parameter whose bounds leave it fewer natural units than this cannot move
_TOLERANCE = 1e-12  # tighter than scipy's own, since a narrow valley has a gentle floor
_WALL = 10.0  # outside the loss's domain, the risk is taken to rise by this many times its size
_LARGEST_ROOT = 1e10  # stands for the root of a loss that is not finite
_GENERATIONS = 3000  # of the cloud, shared among the parameters


def search(risk: Risk, origin: FloatArray, units: FloatArray, method: Method) -> FloatArray:
    """Run a method from u = 0, where u counts natural units from the origin."""
    box, size = risk.box, risk.size(origin)
    loose = box.high - box.low > _FIXED * units
    if not loose.any():
        return origin
    axes = np.diag(units)[:, loose]
    room = Bounds(((box.low - origin) / units)[loose], ((box.high - origin) / units)[loose])

    def losses(u: FloatArray) -> FloatArray:
        return risk.losses(box.clip(origin + axes @ u)) / size

    u = method(losses, np.zeros(loose.sum()), room)
    return min(origin, box.clip(origin + axes @ u), key=risk)


def gauss_newton(losses: Losses, zero: FloatArray, room: Bounds) -> FloatArray:
    """Treat losses that are not negative as squares, which follows a curved valley best."""
    if losses(zero).min() < 0:
        return zero
    shift = zero + 1 / math.sqrt(len(zero))  # the first step of this method is as long as its start

    def roots(u: FloatArray) -> FloatArray:
        return np.fmin(np.sqrt(losses(u - shift)), _LARGEST_ROOT)

    ends = room.lb + shift, room.ub + shift
    found = least_squares(roots, shift, bounds=ends, x_scale=1.0, gtol=_TOLERANCE, max_nfev=300)
    return found.x - shift


def quasi_newton(losses: Losses, zero: FloatArray, room: Bounds) -> FloatArray:
    """Run SLSQP, which takes losses of any sign."""
    found = minimize(
        _rise,
        zero,
        args=(losses, losses(zero)),
        method="SLSQP",
        jac="3-point",
        bounds=room,
        options={"ftol": _TOLERANCE, "maxiter": 200},
    )
    return found.x


def evolution(losses: Losses, zero: FloatArray, room: Bounds) -> FloatArray:
    """Breed a cloud of points. It is slow, but needs no derivative, so kinks do not stall it."""
    found = differential_evolution(
        _rise,
        Bounds(room.lb.clip(-1), room.ub.clip(None, 1)),
        args=(losses, losses(zero)),
        maxiter=_GENERATIONS // len(zero),
        popsize=10,
        recombination=0.95,  # so that the parameters move together, as a valley needs
        tol=0,
        atol=_TOLERANCE / 100,
        polish=False,
        rng=0,
    )
    return found.x


def _rise(u: FloatArray, losses: Losses, centre: FloatArray) -> float:
    rise = (losses(u) - centre).mean()
    return rise if -math.inf < rise < _WALL else _WALL
