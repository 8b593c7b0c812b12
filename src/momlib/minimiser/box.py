"""Bounds on the parameters."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import Bounds, lsq_linear

from momlib.arrays import BoolArray, FloatArray


@dataclass(frozen=True)
class Box:
    """The parameters with low ≤ θ ≤ high."""

    low: FloatArray
    high: FloatArray
    bounded: bool = True  # if not, comparisons are spared, which would slow a small fit by a third

    def clip(self, params: FloatArray) -> FloatArray:
        return np.minimum(np.maximum(params, self.low), self.high) if self.bounded else params

    def holds(self, params: FloatArray) -> bool:
        return not (self.bounded and ((params < self.low) | (params > self.high)).any())

    def interior(self, params: FloatArray) -> BoolArray:
        """Mark the parameters that are not on a bound."""
        return (self.low < params) & (params < self.high)

    def least_squares(self, A: FloatArray, b: FloatArray, params: FloatArray) -> FloatArray:
        """Return the θ in the box that minimises ‖A(θ − params) − b‖, exactly on any bound."""
        loose = self.low < self.high
        low, high, origin = self.low[loose], self.high[loose], params[loose]
        norms = np.linalg.norm(A[:, loose], axis=0)
        units = np.linalg.norm(b) / norms  # the solver's tolerances are absolute
        found = params.copy()
        if units.any():
            room = (low - origin) / units, (high - origin) / units
            fit = lsq_linear(A[:, loose] / norms, b / np.linalg.norm(b), room, "bvls", tol=1e-15)
            sides = [fit.active_mask < 0, fit.active_mask > 0]
            found[loose] = np.select(sides, [low, high], origin + units * fit.x)
        return self.clip(found)


def as_box(bounds: Any, d: int) -> Box:
    """Read bounds as scipy's optimisers take them."""
    if bounds is None:
        return _everywhere(d)
    try:
        if isinstance(bounds, Bounds):
            bounds = np.broadcast_to(np.column_stack([bounds.lb, bounds.ub]), (d, 2))
        pairs = [(-np.inf if a is None else a, np.inf if b is None else b) for a, b in bounds]
        low, high = np.array(pairs, dtype=float).T.reshape(2, d)
    except (TypeError, ValueError):
        raise ValueError(
            f"bounds must hold one (low, high) pair for each of the {d} parameters, "
            f"with None for no bound, not {bounds!r}."
        ) from None
    for j in np.flatnonzero(~((low <= high) & (low < np.inf) & (high > -np.inf))):
        raise ValueError(f"bounds[{j}] is ({low[j]:g}, {high[j]:g}), which holds no number.")
    return Box(low, high)


@functools.cache
def _everywhere(d: int) -> Box:
    return Box(np.full(d, -np.inf), np.full(d, np.inf), bounded=False)
