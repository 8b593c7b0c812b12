"""Bounds on the parameters."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import Bounds, lsq_linear

from momlib.arrays import EPSILON, BoolArray, FloatArray
from momlib.inputs import Labels, column_labels


@dataclass(frozen=True)
class Box:
    """The parameters with low ≤ θ ≤ high."""

    low: FloatArray
    high: FloatArray

    def clip(self, params: FloatArray) -> FloatArray:
        return np.minimum(np.maximum(params, self.low), self.high)

    def holds(self, params: FloatArray) -> bool:
        return not ((params < self.low) | (params > self.high)).any()

    def interior(self, params: FloatArray) -> BoolArray:
        """Mark the parameters that are not on a bound."""
        return (self.low < params) & (params < self.high)

    def advance(self, params: FloatArray, step: FloatArray) -> FloatArray:
        """Take a step, or as much of it as the box allows. Clipping would turn it."""
        ends = np.where(step > 0, self.high, self.low)
        shares = np.divide(ends - params, step, out=np.full(len(step), np.inf), where=step != 0)
        share = min(shares.min(), 1)
        return self.clip(np.where(shares == share, ends, params + share * step))

    def least_squares(self, A: FloatArray, b: FloatArray, params: FloatArray) -> FloatArray:
        """Return the θ in the box that minimises ‖A(θ − params) − b‖, exactly on any bound."""
        loose = self.low < self.high
        low, high, origin = self.low[loose], self.high[loose], params[loose]
        norms = np.linalg.norm(A[:, loose], axis=0)
        units = np.linalg.norm(b) / norms  # the solver's tolerances are absolute
        found = params.copy()
        if units.any():
            room = (low - origin) / units, (high - origin) / units
            columns, target = A[:, loose] / norms, b / np.linalg.norm(b)
            fit = lsq_linear(columns, target, room, method="bvls", tol=10 * EPSILON)
            sides = [fit.active_mask < 0, fit.active_mask > 0]
            found[loose] = np.select(sides, [low, high], origin + units * fit.x)
        return self.clip(found)


def as_box(bounds: Any, d: int, labels: Labels) -> Box:
    """Read bounds as scipy's optimisers take them, or by the names of the parameters."""
    if bounds is None:
        return Box(np.full(d, -np.inf), np.full(d, np.inf))
    given = bounds
    if isinstance(bounds, Bounds):
        pairs = np.column_stack([bounds.lb, bounds.ub]).tolist()
        bounds = pairs * d if len(pairs) == 1 else pairs
    elif hasattr(bounds, "keys") or column_labels(bounds):
        bounds = _by_name(bounds, range(d) if labels is None else labels)
    try:
        pairs = [(-np.inf if a is None else a, np.inf if b is None else b) for a, b in bounds]
        low, high = np.array(pairs, dtype=float).T.reshape(2, d)
    except TypeError, ValueError:
        raise ValueError(
            f"bounds must hold one (low, high) pair for each of the {d} parameters, "
            f"with None for no bound, not {bounds!r}."
        ) from None
    if d == 2 and bounds is given:
        _refuse_lows_then_highs(bounds, low, high)
    for j in np.flatnonzero(~((low <= high) & (low < np.inf) & (high > -np.inf))).tolist():
        name = j if labels is None else labels[j]
        raise ValueError(f"bounds[{name!r}] is ({low[j]:g}, {high[j]:g}), which holds no number.")
    return Box(low, high)


def _refuse_lows_then_highs(bounds: Any, low: FloatArray, high: FloatArray) -> None:
    """scipy's `curve_fit` takes (lows, highs). With two parameters, that looks like two pairs."""
    could_be = low[0] < low[1] and high[0] < high[1]
    of_tuples = all(isinstance(pair, tuple) for pair in bounds)
    # A list is the form that we ask for, unless it is one of lists that would fix a parameter.
    plainly_pairs = isinstance(bounds, list) and (of_tuples or (low < high).all())
    if could_be and not plainly_pairs:
        raise ValueError(
            f"bounds={bounds!r} is ambiguous: it may be a pair for each parameter, or the lows and "
            "then the highs. Pass a list of tuples [(low, high), (low, high)], or scipy's "
            "Bounds(lows, highs)."
        )


def _by_name(bounds: Any, names: Sequence[Hashable]) -> list[Any]:
    """Put a dict or a Series of pairs in the parameters' order. Those left out are not bounded."""
    keys = list(column_labels(bounds) or bounds.keys())
    for key in keys:
        if names.count(key) != 1 or keys.count(key) != 1:
            raise ValueError(
                f"bounds has the name {key!r}, which must stand once in it and once among the "
                f"parameters {list(names)}. Pass a dict from names to (low, high), or a list."
            )
    return [bounds[name] if name in keys else (None, None) for name in names]
