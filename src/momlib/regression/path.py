"""A sequence of ℓ₁ balls, from one that holds little but constants to one that constrains nothing.

The radius doubles at first. But a sparse fit is sensitive to it: a tenth less shrinks every slope,
and a tenth more admits many idle columns. So no step may cut the constraint's *push*, which is the
lasso's penalty, by more than a fixed factor.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from momlib.arrays import FloatArray
from momlib.blocks import lower_median
from momlib.regression.classes import Ball, Linear

_FIRST = 1 / 8  # of a standard error: the most by which the slopes move a fit in the first ball
_RELIEF = 0.5  # the part of the push that a step aims to remove
_LEAST_GROWTH = 1e-6  # of the radius, so that no step is lost in rounding
_NO_GAIN = 1e-7  # of the length of y


class Path(NamedTuple):
    """What a table no longer shows once it has been shortened."""

    intercept: bool
    n_rows: int
    spread: float  # a typical size of y, which wild values do not move

    @classmethod
    def of(cls, table: FloatArray, intercept: bool) -> Self:
        sizes = np.abs(table[:, -1][table[:, -1] != 0])
        return cls(intercept, len(table), float(lower_median(sizes)) if len(sizes) else 1.0)

    def balls(self, table: FloatArray) -> Iterator[Ball]:
        """Yield ever larger balls. The first holds only functions that are all but constant."""
        ball = Ball(table, 1.0, self.intercept)
        longest = ball.lengths[self.intercept :].max() or 1.0
        ball = ball.resized(_FIRST * self.spread / longest, np.zeros(len(ball.scales)))
        previous, previous_push = 0.0, 0.0
        while True:
            yield ball
            t, radius, gains = ball.least_squares, ball.radius, _gains(ball)
            spent = ball.prices @ np.abs(t[self.intercept :])
            if spent < radius / 2 or gains.max() <= _NO_GAIN * np.linalg.norm(ball.y):
                yield ball.resized(2 * radius, t)  # other weights or rows may need more room
                return
            push = float(np.max(gains / ball.prices))
            fall = (previous_push - push) / (radius - previous)
            # The steps grow again once the push is within the noise, or the fit near interpolation.
            faint = gains[t[self.intercept :] != 0].max(initial=0) < self._noise(ball)
            crowded = ball.n_active > self.n_rows / 2
            step = radius if faint or crowded or fall <= 0 else _RELIEF * push / fall
            previous, previous_push = radius, push
            ball = ball.resized(radius + min(max(step, _LEAST_GROWTH * radius), radius), t)

    def plausible_ball(self, table: FloatArray) -> Ball:
        """Return a ball with room for the columns that explain more than chance could.

        It serves where the radius matters little: to judge wild values, and to weigh the blocks.
        """
        for ball in self.balls(table):
            t = ball.least_squares
            if _gains(ball).max() <= self._noise(ball) * math.sqrt(2 * math.log(2 * len(t))):
                break
        if not t.any():
            return ball
        used = Linear(table[:, np.append(t != 0, True)])
        slopes = used.candidate_of(used.least_squares)[np.count_nonzero(t[: self.intercept]) :]
        return ball.resized(max(np.abs(slopes).sum(), ball.radius), t)

    def _noise(self, ball: Ball) -> float:
        """Return the size of a row's residual, which is the standard error of a column's gain."""
        residuals = ball.y - ball.X @ ball.least_squares
        return float(np.linalg.norm(residuals)) / math.sqrt(self.n_rows)


def _gains(ball: Ball) -> FloatArray:
    """Return how much of the residuals of least squares lies along each column but the constant."""
    return np.abs((ball.y - ball.X @ ball.least_squares) @ ball.X)[ball.intercept :]
