"""Minimise a user's loss: scipy's searches come close, and Newton's steps finish."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from momlib.arrays import FloatArray
from momlib.minimiser.diagnosis import diagnose
from momlib.minimiser.expansion import Expansion, expand, scores_along
from momlib.minimiser.lines import natural_units
from momlib.minimiser.minimum import Minimum
from momlib.minimiser.problem import NO_MINIMUM, Fit
from momlib.minimiser.risk import Risk
from momlib.minimiser.searches import evolution, gauss_newton, quasi_newton, search
from momlib.minimiser.valleys import lower_in_a_valley, settle_bounds

_ROUNDS, _NEWTON_STEPS, _HALVINGS = 20, 6, 40
_PROGRESS = 1e-9  # of the losses' size: a round that gains less is the last
# The lengths of Newton's steps are parts of the range over which the losses are parabolas.
_TOLERANCE = 1e-7
_STALLED = 1e-2  # steps shrink quadratically, so those this small that do not are rounding error
_NUDGES = 1, 1e-2, 1e-4, 1e-6  # in natural units, or relative to the start


@dataclass(frozen=True)
class Custom(Risk):
    start: FloatArray

    def minimise(self) -> Minimum:
        self.require_defined(self.start)
        params, local = _descend(self, self.start)
        # An irregular end may be the fault of the start: a product of zeros, or a plateau.
        others = _other_starts(self, self.start)
        while local.flat.size or not local.converged:
            if (point := next(others, None)) is None:
                break
            end, there = _descend(self, point)
            settles = there.converged and not local.converged and not self.lower(params, end)
            if settles or self.lower(end, params):
                params, local = end, there
        if not local.smooth:
            units = natural_units(self, params)
            params = settle_bounds(self, search(self, params, units, evolution), units)
        return diagnose(self, self.start, params, local)

    def refit(self, votes: FloatArray, near: FloatArray) -> Fit | str:
        weights = votes if self.weights is None else votes * self.weights
        # The user's Hessian, if it is that of the mean, cannot allow for the votes.
        voted = replace(self, loss=replace(self.loss, hessian=None), weights=weights)
        params, local = _descend(voted, near)
        if not local.converged:
            return NO_MINIMUM
        return Fit(params, local.scores, 1 / votes, local.whitening())

    def predictions(self, params: FloatArray) -> FloatArray:
        return np.empty((len(self.y), 0))


def _other_starts(risk: Risk, start: FloatArray) -> Iterator[FloatArray]:
    rng = np.random.default_rng(0)
    units = np.maximum(natural_units(risk, start), np.abs(start))
    nearby = [start + scale * units * rng.standard_normal(len(start)) for scale in _NUDGES]
    for point in map(risk.box.clip, [*nearby, 0 * start]):
        if risk(point) < math.inf:
            yield point


def _descend(risk: Risk, start: FloatArray) -> tuple[FloatArray, Expansion]:
    params, units = start, None
    for _ in range(_ROUNDS):
        before = risk(params)
        for method in gauss_newton, quasi_newton:
            units = natural_units(risk, params, units)  # they change as the parameters move
            params = search(risk, params, units, method)
        units = natural_units(risk, params, units)
        params, local = _polish(risk, settle_bounds(risk, params, units), units)
        if (lower := lower_in_a_valley(risk, params, local, units)) is not None:
            params, local = lower, local._replace(converged=False)
        if local.converged or not risk(params) < before - _PROGRESS * risk.size(params):
            break
    return params, local


def _polish(risk: Risk, params: FloatArray, units: FloatArray) -> tuple[FloatArray, Expansion]:
    """Take Newton's steps in the parameters that are off their bounds."""
    free = risk.box.interior(params)
    directions = axes = np.diag(units)[:, free]
    previous = math.inf
    for _ in range(_NEWTON_STEPS):
        local = expand(risk, params, directions)
        if not local.smooth:
            break
        step, convex = local.newton_step()
        length = np.abs(step).max(initial=0)
        trials = (risk.box.advance(params, local.basis @ step / 2**k) for k in range(_HALVINGS))
        # Within the parabola's range a step is safe, even if rounding hides its gain.
        level = math.inf if length < 1 else risk(params)
        params = next((trial for trial in trials if risk(trial) < level), params)
        if convex and (length < _TOLERANCE or previous / 2 < length < _STALLED):
            scores = scores_along(risk, params, local.basis)
            return params, local._replace(scores=scores, converged=bool(np.isfinite(scores).all()))
        if (risk.box.interior(params) != free).any():
            break
        directions = axes if local.flat.size else local.basis
        previous = length
    return params, local
