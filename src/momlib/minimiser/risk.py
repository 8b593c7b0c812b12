"""The empirical risk of a user's loss, and how it behaves along a line."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from momlib.arrays import FloatArray
from momlib.minimiser.box import Box
from momlib.minimiser.losses import Loss, LossFunction

_EXACT = 1e-5  # a misfit at which fourth-order differences keep about ten digits
_PASSABLE = 1e-3  # the most that is put down to noise in the loss
_ROUNDING = 1e-14  # of the size of the losses


@dataclass(frozen=True)
class Section:
    """The losses along one line, at the step over which they are closest to parabolas."""

    step: FloatArray
    misfit: float  # the relative change in the rows' curvatures when the step is halved
    bend: float  # the mean size of the rows' second differences
    power: float  # second differences fall like this power of the step

    @property
    def parabolic(self) -> bool:
        return self.misfit < _PASSABLE

    @property
    def kinked(self) -> bool:
        """Tell |θ|, whose power is 1, from θ⁴. Many kinks can have power 2, but fit badly."""
        return not self.parabolic and self.power < (2.5 if self.misfit > 0.1 else 1.5)


@dataclass(frozen=True)
class Risk:
    """A loss with its data. The loss is never called outside the box."""

    loss: Loss
    X: FloatArray | None
    y: FloatArray
    box: Box

    def __call__(self, params: FloatArray) -> float:
        risk = float(self.losses(params).sum()) / len(self.y)
        return risk if math.isfinite(risk) else math.inf

    def losses(self, params: FloatArray) -> FloatArray:
        n = len(self.y)
        if not self.box.holds(params):
            return np.full(n, np.nan)
        return self._call(self.loss.value, "loss", params, [(n,), (n, 1)]).ravel()

    def scores(self, params: FloatArray) -> FloatArray:
        shape = len(self.y), len(params)
        shapes = [shape, shape[:1]] if len(params) == 1 else [shape]
        return self._call(self.loss.gradient, "gradient", params, shapes).reshape(shape)

    def hessian(self, params: FloatArray) -> FloatArray:
        d = len(params)
        hessians = self._call(self.loss.hessian, "hessian", params, [(len(self.y), d, d), (d, d)])
        return hessians.reshape(-1, d, d).mean(axis=0)

    def size(self, params: FloatArray) -> float:
        """Return the size of a row's loss. For an exact fit, return one clear of rounding error."""
        nearby = self.losses(self.box.clip(params * (1 - 1e-8)))
        size = np.fmax(np.abs(self.losses(params)), np.abs(nearby)).mean()
        return float(size) if 0 < size < math.inf else 1.0

    def lower(self, params: FloatArray, other: FloatArray) -> bool:
        """Say whether the risk at `params` is below that at `other` by more than rounding."""
        return self(params) < self(other) - 100 * _ROUNDING * self.size(params)

    def units(self, params: FloatArray, guess: FloatArray | None = None) -> FloatArray:
        """Return the `reach` of each parameter."""
        guess = np.where(params == 0, 1, np.abs(params)) if guess is None else guess
        size = self.size(params)
        return np.sum([self.reach(params, axis, size) for axis in np.diag(guess)], axis=0)

    def reach(self, params: FloatArray, direction: FloatArray, size: float) -> FloatArray:
        """Scale a direction by a power of 4, to the step that changes the losses by about `size`.

        Such steps are natural units: they do not depend on those of the parameters.
        """
        centre = self.losses(params)

        def one_side(step: FloatArray) -> float:
            # Units may overshoot the end of the domain, but not so far that derivatives do.
            points = (self.box.clip(params + s) for s in (step, step / 1024))
            changes = (np.abs(self.losses(point) - centre).mean() for point in points)
            return next((change for change in changes if not math.isnan(change)), math.inf)

        def change(step: FloatArray) -> float:
            return max(one_side(step), one_side(-step))

        shorter = (direction / 4.0**k for k in range(100))
        step, now = next(((s, c) for s in shorter if (c := change(s)) <= size), (direction, size))
        # A parameter can have a bounded effect, or none: growth stops when it gains nothing.
        trial = step
        for _ in range(40):
            trial = 4 * trial
            further = change(trial)
            if not further <= size or _ROUNDING * size < further < 1.5 * now:
                break
            if further > _ROUNDING * size:
                step, now = trial, further
        return step

    def section(self, params: FloatArray, reach: FloatArray, size: float) -> Section:
        """Shorten a step until each row's loss is a parabola over it, or only rounding is left.

        The rows are judged one by one, since many kinks can average to a parabola.
        """
        centre = self.losses(params)

        def second_differences(step: FloatArray) -> FloatArray:
            return (self.losses(params + step) - centre) + (self.losses(params - step) - centre)

        step, misfit, bend, powers = reach, math.inf, 0.0, []
        for halvings in range(0, 80, 2):
            # With this rounding, params plus eighths of the step are exact despite a huge offset.
            trial = 8 * ((params + reach / 2 ** (halvings + 3)) - params)
            if not (self.box.holds(params + trial) and self.box.holds(params - trial)):
                continue
            full, half = second_differences(trial), second_differences(trial / 2)
            now = np.abs(full).mean()
            if now <= _ROUNDING * np.abs(centre).mean() or now <= 1e-30 * size:
                break
            error = np.abs(full - 4 * half).mean() / now
            # The end of the domain counts as the sharpest of kinks.
            powers.append(np.log2(now / np.abs(half).mean()) if math.isfinite(error) else 0)
            if error < misfit:
                step, misfit, bend = trial, error, now
            if misfit < _EXACT:
                break
        if not powers:  # a line, unless the domain's end is what kept the step so short
            ends = (self(self.box.clip(params + side * reach)) for side in (-4, 4))
            powers = [0 if math.inf in ends else math.inf]
        return Section(step, misfit, bend, float(np.median(powers)))

    def _call(
        self, function: LossFunction | None, name: str, params: FloatArray, shapes: list[Any]
    ) -> FloatArray:
        assert function is not None
        values = function(params.copy(), self.X, self.y)
        if np.shape(values) not in shapes:
            raise ValueError(
                f"The {name} must return one entry for each row, with shape {shapes[0]}, but "
                f"returned shape {np.shape(values)}. Do not sum or average over the rows, and "
                "take a single column of X as X[:, 0]."
            )
        if np.iscomplexobj(values):
            raise ValueError(f"The {name} must return real numbers, not complex ones.")
        return np.ma.filled(values, np.nan).astype(np.float64)
