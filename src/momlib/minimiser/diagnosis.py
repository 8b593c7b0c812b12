"""Judge the point where the search for a user's minimum ended."""

import numpy as np

from momlib.arrays import BoolArray, FloatArray
from momlib.inputs import name_marked
from momlib.minimiser.expansion import Expansion, curvatures
from momlib.minimiser.lines import natural_units
from momlib.minimiser.minimum import Minimum
from momlib.minimiser.risk import Risk
from momlib.minimiser.sandwich import DOMINANT, Sandwich

_SHORTFALL = 0.75  # the part of the parabola's rise that the risk must reach
_SLIGHT = 1e-4  # a move below this part of the largest is the error of a direction
_AHEAD, _BEHIND = (0.01, 0.1, 1, 10), (-0.5, -1)  # strides, each as long as the estimate


def diagnose(risk: Risk, start: FloatArray, params: FloatArray, local: Expansion) -> Minimum:
    units = natural_units(risk, params)
    suspects = [*local.flat.T, *-local.flat.T]
    if not local.converged:
        suspects.append(params - start)
    if suspects and params.any():
        # Where every row is fitted perfectly, the losses are too small to measure units by.
        _refuse_runaway(risk, params, params, np.where(params == 0, 1, np.abs(params)))
    for direction in suspects:
        _refuse_runaway(risk, params, direction, units)

    if not local.converged:  # no direction has been measured
        nothing = np.empty((len(params), 0))
        local = Expansion(nothing, local.scores[:, :0], np.empty((0, 0)), nothing, local.smooth)
    free, flat = risk.box.interior(params), _involved(local.flat, units)
    measured = free & local.converged
    whitening, coordinates = local.whitening(), _coordinates(local, units)
    bread, Z = local.basis @ whitening, local.scores @ whitening
    hessian = coordinates.T @ local.hessian @ coordinates
    dominated = _dominated(risk, params, local.basis, whitening)
    return Minimum(
        params=params,
        risk=risk(params),
        scores=np.where(measured & ~flat, local.scores @ coordinates, np.nan),
        hessian=np.where(measured & measured[:, None], hessian, np.nan),
        sandwich=Sandwich(bread, Z, np.ones(len(Z)), None, risk.groups, risk.cov_type, dominated),
        converged=local.converged,
        on_bound=~free,
        flat=flat,
        kinked=_kinked(risk, params, bread, Z) & ~flat,
    )


def _dominated(
    risk: Risk, params: FloatArray, basis: FloatArray, whitening: FloatArray
) -> FloatArray:
    """Return as rows the whitened directions in which one cluster has nearly all the curvature.

    That share is its leverage. The fit follows the cluster there, so its gradient shows no noise.
    """
    centre, m = risk.losses(params), len(whitening)
    groups = np.arange(len(centre)) if risk.groups is None else risk.groups
    # The steps are shortened to the range over which the losses are parabolas.
    lengths = np.linalg.norm(whitening, axis=0)
    steps, traces = basis @ whitening / lengths, np.zeros(groups.max() + 1)
    for step, length in zip(steps.T, lengths, strict=True):
        bends = risk.losses(params + step) + risk.losses(params - step) - 2 * centre
        traces += np.bincount(groups, bends) * length**2
    # The leverages add up to m, so only a few clusters need a closer look.
    (suspects,) = np.nonzero(traces > DOMINANT / 2)
    if not len(suspects):
        return np.empty((0, m))
    hessians = curvatures(risk, params, steps, lambda rises: np.bincount(groups, rises)[suspects])
    leverages, directions = np.linalg.eigh(hessians * np.outer(lengths, lengths))
    return directions.mT[np.abs(1 - leverages) < 1 - DOMINANT]


def _kinked(risk: Risk, params: FloatArray, basis: FloatArray, whitened: FloatArray) -> BoolArray:
    """Mark the parameters whose risk rises much less than its parabola over two standard errors.

    The sandwich takes the curvature at the estimate to hold over its whole interval. At a kink
    that is only slightly rounded, that curvature is huge, and the error bar would be tiny.
    """
    kinked = np.zeros(len(params), bool)
    for j, variance in enumerate(np.square(whitened @ basis.T).sum(axis=0)):
        if variance > 0:
            # The other parameters follow along the floor of the valley.
            u = 2 * np.sqrt(variance) * basis[j] / (basis[j] @ basis[j])
            rise = risk(params + basis @ u) + risk(params - basis @ u) - 2 * risk(params)
            kinked[j] = rise + risk.rounding(params) < _SHORTFALL * (u @ u) / len(whitened)
    return kinked


def _coordinates(local: Expansion, units: FloatArray) -> FloatArray:
    """Return the matrix that takes a step in θ to the expansion's u."""
    directions = np.hstack([local.basis, local.flat]) / units[:, None]
    lengths = np.linalg.norm(directions, axis=0)
    inverse = np.linalg.pinv(directions / lengths) / lengths[:, None] / units
    return inverse[: local.basis.shape[1]]


def _involved(directions: FloatArray, units: FloatArray) -> BoolArray:
    """Mark the parameters that move along any of the directions, by more than their error."""
    moves = np.abs(directions) / units[:, None]
    return (moves > _SLIGHT * moves.max(axis=0)).any(axis=1)


def _refuse_runaway(
    risk: Risk, params: FloatArray, direction: FloatArray, units: FloatArray
) -> None:
    """Refuse if the risk has fallen along a direction, and does not rise again however far."""
    moving = _involved(direction[:, None], units)
    bounded = np.isfinite(np.where(direction > 0, risk.box.high, risk.box.low))
    lead = np.argmax(np.abs(direction) / units)
    if not direction[lead] * params[lead] > 0 or bounded[moving].any():
        return
    stride = moving * direction / abs(direction[lead]) * max(abs(params[lead]), units[lead])

    def higher(*strides: float) -> list[bool]:
        """Compare the risk there with that here, but not where the loss overflows."""
        points = (params + t * stride for t in strides)
        return [risk.lower(params, point) for point in points if risk(point) < np.inf]

    ahead = higher(*_AHEAD)
    if ahead and not any(ahead) and any(higher(*_BEHIND)):
        raise ValueError(
            "The risk has no finite minimiser that can be reached from this start: it does not "
            f"rise again along {name_marked('parameter', moving, risk.model.names)}. Look for "
            "separated classes and levels with only zeros, try another start, or pass bounds."
        )
