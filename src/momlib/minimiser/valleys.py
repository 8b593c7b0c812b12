"""Look for a lower risk where Newton's steps do not go: off a bound, and along a flat direction.

If two columns are nearly alike, a move of one parameter alone climbs the side of a valley at once.
It gains only if the other follows it along the floor.
"""

import numpy as np

from momlib.arrays import EPSILON, FloatArray
from momlib.minimiser.expansion import Expansion, scores_along
from momlib.minimiser.risk import Risk

_NEAR = 1e-3  # natural units from a bound
_FIRST_STRIDE = 1e-6  # in natural units
_STRIDES = 40  # each is four times the last
_CORRECTIONS = 2


def settle_bounds(risk: Risk, params: FloatArray, units: FloatArray) -> FloatArray:
    """Put on its bound a parameter that is all but there, unless that raises the risk."""
    for bounds in risk.box.low, risk.box.high:
        for j in np.flatnonzero(np.abs(params - bounds) < _NEAR * units):
            edge = np.where(np.arange(len(params)) == j, bounds, params)
            params = params if risk.lower(params, edge) else edge
    return params


def lower_in_a_valley(
    risk: Risk, params: FloatArray, local: Expansion, units: FloatArray
) -> FloatArray | None:
    """Return a point whose risk is lower by more than rounding, if one is found."""
    inward = units * ((params == risk.box.low) * 1.0 - (params == risk.box.high))
    directions = [*np.diag(inward)[inward != 0], *local.flat.T, *-local.flat.T]
    if not (directions and local.converged):
        return None
    best = min((_follow(risk, params, local, units, way) for way in directions), key=risk)
    return None if best is params else best


def _follow(
    risk: Risk, origin: FloatArray, local: Expansion, units: FloatArray, direction: FloatArray
) -> FloatArray:
    """Take ever longer strides, and step back to the floor after each, until the risk rises."""
    stride = direction * _FIRST_STRIDE / np.abs(direction / units).max()
    rounding, size = risk.rounding(origin), risk.size(origin)
    best = origin
    for _ in range(_STRIDES):
        point = risk.box.advance(origin, stride)
        for _ in range(_CORRECTIONS):
            there = local._replace(scores=scores_along(risk, point, local.basis))
            step = np.nan_to_num(local.basis @ there.newton_step()[0])
            point = min(point, risk.box.advance(point, step), key=risk)
        # Far along a valley the loss is a difference of huge terms, so its rounding error grows.
        noise = rounding + 10 * EPSILON * size * np.abs(stride / units).max()
        if risk(point) > risk(best) + noise:
            break
        if risk(point) < risk(best) - noise:
            best = point
        if not risk.box.holds(origin + stride):
            break
        stride = 4 * (point - origin)
    return best
