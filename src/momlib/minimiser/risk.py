"""The empirical risk of a user's loss."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from momlib.arrays import FloatArray
from momlib.minimiser.box import Box
from momlib.minimiser.losses import Loss, LossFunction

ROUNDING = 1e-14  # of the size of the losses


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
        return self(params) < self(other) - 100 * ROUNDING * self.size(params)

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
