"""A user's losses along a line: how far it is to a large change, and to a good parabola."""

import math
from typing import NamedTuple

import numpy as np

from momlib.arrays import ROUNDING, FloatArray
from momlib.minimiser.risk import Risk

_EXACT = 1e-5  # a misfit at which fourth-order differences keep about ten digits
_PASSABLE = 1e-3  # the most that is put down to noise in the loss


class Section(NamedTuple):
    """The losses along one line, at the step over which they are closest to parabolas."""

    step: FloatArray
    bend: float  # the mean size of the rows' second differences
    parabolic: bool
    kinked: bool  # as |θ| is, and θ⁴ is not


def natural_units(risk: Risk, params: FloatArray, guess: FloatArray | None = None) -> FloatArray:
    """Return the `reach` of each parameter."""
    guess = np.where(params == 0, 1, np.abs(params)) if guess is None else guess
    size = risk.size(params)
    return np.sum([reach(risk, params, axis, size) for axis in np.diag(guess)], axis=0)


def reach(risk: Risk, params: FloatArray, direction: FloatArray, size: float) -> FloatArray:
    """Scale a direction by a power of 4, to the step that changes the losses by about `size`.

    Such steps are natural units: they do not depend on those of the parameters.
    """
    centre = risk.losses(params)

    def change(step: FloatArray) -> float:
        points = (risk.box.clip(params + s) for s in (step, -step))
        return float(np.max([np.abs(risk.losses(point) - centre).mean() for point in points]))

    shorter = (direction / 4.0**k for k in range(100))
    step, now = next(((s, c) for s in shorter if (c := change(s)) <= size), (direction, size))
    # A parameter can have a bounded effect, or none: growth stops when it gains nothing.
    trial = step
    for _ in range(40):
        trial = 4 * trial
        further = change(trial)
        if not further <= size or ROUNDING * size < further < 1.5 * now:
            break
        if further > ROUNDING * size:
            step, now = trial, further
    return step


def section(risk: Risk, params: FloatArray, direction: FloatArray, size: float) -> Section:
    """Shorten a step until each row's loss is a parabola over it, or only rounding is left.

    The rows are judged one by one, since many kinks can average to a parabola.
    """
    centre = risk.losses(params)

    def second_differences(step: FloatArray) -> FloatArray:
        return (risk.losses(params + step) - centre) + (risk.losses(params - step) - centre)

    longest = reach(risk, params, direction, size)
    step, misfit, bend, powers = longest, math.inf, 0.0, []
    for halvings in range(0, 80, 2):
        # With this rounding, params plus eighths of the step are exact despite a huge offset.
        trial = 8 * ((params + longest / 2 ** (halvings + 3)) - params)
        if not (risk.box.holds(params + trial) and risk.box.holds(params - trial)):
            continue
        full, half = second_differences(trial), second_differences(trial / 2)
        now = np.abs(full).mean()
        if now <= ROUNDING * size:
            break
        error = np.abs(full - 4 * half).mean() / now  # a parabola has none
        # The end of the domain counts as the sharpest of kinks.
        powers.append(np.log2(now / np.abs(half).mean()) if math.isfinite(error) else 0)
        if error < misfit:
            step, misfit, bend = trial, error, now
        if misfit < _EXACT:
            break
    if not powers:  # a line, unless the domain's end is what kept the step so short
        ends = (risk(risk.box.clip(params + side * longest)) for side in (-4, 4))
        powers = [0 if math.inf in ends else math.inf]
    # At a kink, second differences fall like the step. Many kinks mimic its square, but fit badly.
    kinked = misfit >= _PASSABLE and np.median(powers) < (2.5 if misfit > 0.1 else 1.5)
    return Section(step, bend, misfit < _PASSABLE, bool(kinked))
