"""The empirical risk of a user's loss."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from momlib.arrays import ROUNDING, FloatArray
from momlib.minimiser.losses import Loss, LossFunction
from momlib.minimiser.problem import Problem

_NUDGE = 1e-8  # of the parameters: after it, the losses of an exact fit are clear of rounding
_SAFETY = 10  # rounding is taken to be this many times what is expected,
_SPREADS = 4  # and this many times what is seen


@dataclass(frozen=True)
class Risk(Problem):
    """A user's loss, which is never called outside the box."""

    loss: Loss
    data: tuple[FloatArray | None, FloatArray]  # it sees all the rows, also those of weight 0

    def __call__(self, params: FloatArray) -> float:
        losses = self.losses(params)
        risk = float(losses.sum()) / len(losses)
        return risk if math.isfinite(risk) else math.inf

    def losses(self, params: FloatArray) -> FloatArray:
        if not self.box.holds(params):
            return np.full(len(self.y), np.nan)
        return self._by_row(self.loss.value, "loss", params, [(), (1,)]).ravel()

    def scores(self, params: FloatArray) -> FloatArray:
        shapes = [(1,), ()] if len(params) == 1 else [params.shape]
        return self._by_row(self.loss.gradient, "gradient", params, shapes).reshape(-1, len(params))

    def hessian(self, params: FloatArray) -> FloatArray:
        assert self.loss.hessian is not None
        shape = len(params), len(params)
        given = self.loss.hessian(params.copy(), *self.data)
        if np.shape(given) == shape and self.weights is None:
            return np.asarray(given, float)
        # The Hessian of the plain mean says nothing about that of a weighted one.
        name = "hessian" if self.weights is None else "weighted fit's hessian"
        return self._by_row(lambda *_: given, name, params, [shape]).mean(axis=0)

    def require_defined(self, start: FloatArray) -> None:
        try:
            undefined = ~np.isfinite(self.losses(start))
        except (IndexError, AttributeError) as error:
            error.add_note("A loss receives params, X and y as plain arrays. Index by position.")
            raise
        if undefined.any():
            first = np.arange(len(self.data[1]))[self.model.kept][undefined.argmax()]
            raise ValueError(
                f"The loss is not finite at start={start.tolist()}, first at row position "
                f"{first}. Start inside the loss's domain, and check the range of y."
            )

    def size(self, params: FloatArray) -> float:
        """Return the size of a row's loss. For an exact fit, return one clear of rounding error."""
        nearby = self.losses(self.box.clip(params * (1 - _NUDGE)))
        size = np.fmax(np.abs(self.losses(params)), np.abs(nearby)).mean()
        return float(size) if 0 < size < math.inf else 1.0

    def rounding(self, params: FloatArray) -> float:
        """Return a change in the risk that its rounding error could explain.

        A loss may be a small difference of huge terms, so this is measured: the parameters move in
        their last digits, and what the risk does then is noise.
        """
        nearby = [self(self.box.clip(params * (1 + k * ROUNDING))) for k in range(-3, 4)]
        finite = [risk for risk in nearby if risk < math.inf] or [0]
        return _SAFETY * ROUNDING * self.size(params) + _SPREADS * (max(finite) - min(finite))

    def lower(self, params: FloatArray, other: FloatArray) -> bool:
        """Say whether the risk at `params` is below that at `other` by more than rounding."""
        return self(params) < self(other) - self.rounding(params)

    def _by_row(
        self, function: LossFunction | None, name: str, params: FloatArray, shapes: list[Any]
    ) -> FloatArray:
        """Call a function that gives each row one of the `shapes`, and apply the weights."""
        assert function is not None
        values = function(params.copy(), *self.data)
        shapes = [(len(self.data[1]), *shape) for shape in shapes]
        if np.shape(values) not in shapes:
            raise ValueError(
                f"The {name} must return one entry for each row, with shape {shapes[0]}, but "
                f"returned shape {np.shape(values)}. Do not sum or average over the rows, and "
                "take a single column of X as X[:, 0]."
            )
        if np.iscomplexobj(values):
            raise ValueError(f"The {name} must return real numbers, not complex ones.")
        values = np.ma.filled(values, np.nan).astype(np.float64)
        return values if self.weights is None else (values[self.model.kept].T * self.weights).T
