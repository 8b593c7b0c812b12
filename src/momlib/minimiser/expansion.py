"""The Taylor expansion of a user's risk, in directions along which it can be found accurately.

Finite differences along the parameters' own axes cannot resolve a narrow valley. So the axes
are turned to the Hessian's eigenvectors, each with a step of its own, until they fit the valley.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.differentiate import derivative

from momlib.arrays import BoolArray, FloatArray
from momlib.minimiser.risk import Risk

_TURNS = 5
_CONDITION = 1e-2  # the smallest eigenvalue, over the largest, at which the axes fit


@dataclass(frozen=True)
class Expansion:
    """The derivatives in u of the losses at params + basis·u. They are parabolas for |u| ≤ 1."""

    basis: FloatArray
    scores: FloatArray
    hessian: FloatArray
    misfit: float  # the relative error of plain second differences
    flat: FloatArray  # as columns, the directions without curvature, which the basis leaves out
    kinked: bool


def expand(risk: Risk, params: FloatArray, directions: FloatArray) -> Expansion:
    """Expand the risk in the span of the columns of `directions`, which are rough steps."""
    size, d = risk.size(params), len(params)
    flat, kinked = [], False
    for turn in range(_TURNS):
        sections = [risk.section(params, risk.reach(params, v, size), size) for v in directions.T]
        # A flat direction is found by turning, and can end as rounding error. A kink shows at once.
        kinked |= turn == 0 and any(not s.parabolic and s.power < 2.5 for s in sections)
        flat += [s.step for s in sections if not s.parabolic]
        sections = [s for s in sections if s.parabolic]
        basis = np.reshape([s.step for s in sections], (-1, d)).T
        hessian = _hessian(risk, params, basis)
        misfit = max((s.misfit for s in sections), default=0.0)
        # Where two parameters act only together, the rows' curvatures can cancel.
        bends = np.array([s.bend for s in sections])
        scaled = np.nan_to_num(hessian / np.sqrt(np.outer(bends, bends)), posinf=0, neginf=0)
        values, vectors = np.linalg.eigh(scaled)
        cancels = (np.abs(scaled) < 1e-6).all(axis=0)
        if cancels.any() and turn < _TURNS - 1:
            flat += list(basis.T[cancels])
            directions = basis[:, ~cancels]
            continue
        if not len(values) or np.abs(values).min() > _CONDITION * np.abs(scaled.diagonal()).min():
            break
        directions = basis / np.sqrt(bends / bends.max()) @ vectors
    scores = _scores(risk, params, basis)
    return Expansion(basis, scores, hessian, misfit, np.reshape(flat, (-1, d)).T, kinked)


def _differentiate(function: Callable[[float], FloatArray], length: int) -> FloatArray:
    """Return the derivative at 0 of a vector function, from its values at ±1/2 and ±1."""

    def on_grid(t: FloatArray) -> FloatArray:
        # The value at 0 has no weight in a central difference.
        points = np.ravel(t[0])
        return np.stack([function(s) if s else np.zeros(length) for s in points], -1).reshape(t.shape)

    options = {"order": 4, "maxiter": 1, "initial_step": 1.0, "preserve_shape": True}
    return derivative(on_grid, np.zeros(length), **options).df if length else np.empty(0)


def _scores(risk: Risk, params: FloatArray, basis: FloatArray) -> FloatArray:
    centre = risk.losses(params)
    if risk.loss.gradient is not None:
        return risk.scores(params) @ basis
    scores = np.empty((len(centre), basis.shape[1]), order="F")
    for j, v in enumerate(basis.T):
        scores[:, j] = _differentiate(lambda t, v=v: risk.losses(params + t * v) - centre, len(centre))
    return scores


def _hessian(risk: Risk, params: FloatArray, basis: FloatArray) -> FloatArray:
    if risk.loss.hessian is not None:
        return basis.T @ risk.hessian(params) @ basis
    centre, m = risk.losses(params), basis.shape[1]
    i, j = np.triu_indices(m)
    lines = (basis.T[i] + basis.T[j]) / 2

    def secants(t: float) -> FloatArray:
        """The slope of a secant has half the curvature for its derivative."""
        return np.array([(risk.losses(params + t * v) - centre).mean() for v in lines]) / t

    along = np.empty((m, m))
    along[i, j] = along[j, i] = 2 * _differentiate(secants, len(lines))
    return 2 * along - (along.diagonal() + along.diagonal()[:, None]) / 2
