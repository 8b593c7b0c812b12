"""The Taylor expansion of a user's risk, in directions along which it can be found accurately.

Finite differences along the parameters' own axes cannot resolve a narrow valley. So the axes
are turned to the Hessian's eigenvectors, each with a step of its own, until they fit the valley.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from momlib.arrays import FloatArray
from momlib.minimiser.lines import section
from momlib.minimiser.risk import Risk

_TURNS = 6
_FITTING = 0.5  # the least eigenvalue of the Hessian, with unit diagonal, when the axes fit
_CANCELLED = 1e-6  # of the rows' own curvatures
_SLIP = 1e-2  # a user's derivative that is off by this part is wrong


class Expansion(NamedTuple):
    """The derivatives in u of the losses at params + basis·u. They are parabolas for |u| ≤ 1."""

    basis: FloatArray
    scores: FloatArray
    hessian: FloatArray
    flat: FloatArray  # as columns, the directions without curvature, which the basis leaves out
    smooth: bool  # if not, there is a kink, or the domain ends here
    converged: bool = False

    def newton_step(self) -> tuple[FloatArray, bool]:
        """Return a step in u that goes downhill, and whether the Hessian is positive definite."""
        values, vectors = spectrum(self.hessian)
        step = -vectors @ (self.scores.mean(axis=0) @ vectors / np.abs(values))
        return step, bool((values > 0).all())

    def whitening(self) -> FloatArray:
        """Return as columns the steps in u along which the sum of the losses has the Hessian I."""
        values, vectors = spectrum(self.hessian)
        return vectors / np.sqrt(len(self.scores) * values)


def expand(risk: Risk, params: FloatArray, directions: FloatArray) -> Expansion:
    """Expand the risk in the span of the columns of `directions`, which are rough steps."""
    size, d = risk.size(params), len(params)
    flat, smooth = [], True
    for turn in range(_TURNS):
        sections = [section(risk, params, v, size) for v in directions.T]
        # Turning can leave a flat direction as rough as rounding error. A kink shows before that.
        smooth &= turn > 0 or not any(s.kinked for s in sections)
        flat += [s.step for s in sections if not s.parabolic]
        sections = [s for s in sections if s.parabolic]
        basis = np.reshape([s.step for s in sections], (-1, d)).T
        hessian = _hessian(risk, params, basis)
        smooth &= bool(np.isfinite(hessian).all())
        if not smooth:
            break
        # Where two parameters act only together, the rows' curvatures cancel.
        roots = np.sqrt([s.bend for s in sections])
        cancelled = (np.abs(hessian) < _CANCELLED * np.outer(roots, roots)).all(axis=0)
        flat += list(basis.T[cancelled])
        basis, hessian = basis[:, ~cancelled], hessian[~cancelled][:, ~cancelled]
        values, vectors = spectrum(hessian)
        if (np.abs(values) > _FITTING).all():
            break
        directions = basis @ (vectors / np.abs(vectors).max(axis=0))
    else:
        smooth = False
    scores = scores_along(risk, params, basis)
    return Expansion(basis, scores, hessian, np.reshape(flat, (-1, d)).T, smooth)


def spectrum(hessian: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return λ, in rising order, and V with Vᵀ·hessian·V = diag(λ), whatever the axes' units."""
    roots = np.sqrt(np.abs(hessian.diagonal()))
    roots[roots == 0] = np.sqrt(np.abs(hessian).max(initial=0))
    values, vectors = np.linalg.eigh(hessian / np.outer(roots, roots))
    return values, vectors / roots[:, None]


def scores_along(risk: Risk, params: FloatArray, basis: FloatArray) -> FloatArray:
    """Return each row's derivative along each column of the basis."""
    centre = risk.losses(params)
    columns = [_derivative(lambda v: risk.losses(params + v) - centre, step) for step in basis.T]
    scores = np.reshape(columns, (-1, len(centre))).T
    if risk.loss.gradient is None:
        return scores
    given = risk.scores(params) @ basis
    rises = [np.abs(risk.losses(params + step) - centre).mean() for step in basis.T]
    _require_agreement("gradient", np.abs(given - scores).mean(axis=0), np.array(rises))
    return given


def curvatures(
    risk: Risk, params: FloatArray, basis: FloatArray, total: Callable[[FloatArray], Any]
) -> FloatArray:
    """Return the Hessians, along the basis, of one or several `total`s of the rows' losses."""
    centre, m = risk.losses(params), basis.shape[1]
    i, j = np.triu_indices(m)
    lines = (basis.T[i] + basis.T[j]) / 2

    def secants(t: FloatArray) -> FloatArray:
        """The slope of a secant has half the curvature for its derivative."""
        return np.array([total(risk.losses(params + t * v) - centre) for v in lines]) / t

    halves = _derivative(secants, np.ones(1)).T
    along = np.empty((*halves.shape[:-1], m, m))
    along[..., i, j] = along[..., j, i] = 2 * halves
    diagonal = along.diagonal(axis1=-2, axis2=-1)
    return 2 * along - (diagonal[..., None] + diagonal[..., None, :]) / 2


def _hessian(risk: Risk, params: FloatArray, basis: FloatArray) -> FloatArray:
    hessian = curvatures(risk, params, basis, np.mean)
    if risk.loss.hessian is None:
        return hessian
    given = basis.T @ risk.hessian(params) @ basis
    _require_agreement("hessian", np.abs(given - hessian), np.abs(hessian).max(initial=0))
    return given


def _derivative(f: Callable[[FloatArray], FloatArray], step: FloatArray) -> FloatArray:
    """Differentiate f(t·step) at t = 0, by the central difference of fourth order."""
    return (8 * (f(step / 2) - f(-step / 2)) - (f(step) - f(-step))) / 6


def _require_agreement(name: str, gaps: FloatArray, sizes: FloatArray) -> None:
    """A slip in a user's derivative would go straight into the error bars."""
    if (gaps > _SLIP * sizes).any():
        raise ValueError(
            f"The loss's {name} disagrees with finite differences of its value. Check its signs "
            "and factors, or leave it out. A gradient is that of each row's loss, and a Hessian "
            "that of each row's or of their mean, not of their sum."
        )
