"""The two classes of functions: all linear ones, and those with slopes in an ℓ₁ ball.

A class holds the rows X and y, in coordinates of its own in which the columns have length 1.
It finds the weighted least-squares fit among its functions, which is all that the vote asks.
"""

import copy
import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from momlib.arrays import ROUNDING, FloatArray
from momlib.minimiser.problem import Fit
from momlib.whitening import triangular_root, whiten

_SLIGHT = 1e-10  # of the residuals: a column that promises less is not worth admitting to a ball


class Linear:
    """All linear functions, in coordinates that whiten the design."""

    def __init__(self, table: FloatArray) -> None:
        self.design, self.y = table[:, :-1], table[:, -1]
        self.basis = whiten(self.design)
        self.X = self.design @ self.basis
        self.least_squares: FloatArray = self.y @ self.X
        self.complexity: float = self.X.shape[1]

    def candidate_of(self, t: FloatArray) -> FloatArray:
        return self.basis @ t

    def coordinates_of(self, candidate: FloatArray) -> FloatArray:
        return (self.design @ candidate) @ self.X

    def fit(self, weights: FloatArray, t: FloatArray) -> Fit:
        """Minimise Σ weight·(y − x·t)². One Newton step does it, from any t."""
        basis = whiten(self.X * np.sqrt(weights)[:, None])
        t = t + basis @ ((weights * (self.y - self.X @ t)) @ self.X @ basis)
        return Fit(t, self.X, self.y - self.X @ t, basis)

    def leverage(self, features: FloatArray) -> FloatArray:
        """Return x'(XᵀX)⁻¹x for new rows. It is infinite along a direction that X does not see."""
        whitened = features @ self.basis
        leverage = np.vecdot(whitened, whitened)
        seen = self.X.T @ self.design  # rebuilds a row, if it is a combination of those of X
        rounding = 1e-6 * np.outer(np.sqrt(leverage), np.linalg.norm(seen, axis=0))
        unseen = (np.abs(features - whitened @ seen) > rounding).any(axis=1)
        return np.where(unseen, np.inf, leverage)


class Ball:
    """The linear functions whose slopes have ℓ₁ norm at most `radius`. The intercept is free.

    The columns may outnumber the rows, so they are only centred and rescaled. A coordinate then has
    a *price*, and the ball is Σ price·|t| ≤ radius.
    """

    def __init__(self, table: FloatArray, radius: float, intercept: bool) -> None:
        features, self.y = table[:, :-1], table[:, -1]
        self.radius, self.intercept = radius, int(intercept)
        self.means = np.zeros(features.shape[1])
        if intercept:
            constant = features[:, 0]  # in a condensed or weighted row, it is not 1
            self.means[1:] = constant @ features[:, 1:] / (constant @ constant)
        self.X = features - features[:, :1] * self.means
        self.lengths = np.sqrt(np.einsum("ij,ij->j", self.X, self.X))
        self.scales = 1 / np.where(self.lengths > 0, self.lengths, 1)
        self.X *= self.scales
        self.prices = self.scales[self.intercept :]
        self._near = np.zeros(len(self.scales))

    @cached_property
    def least_squares(self) -> FloatArray:
        return self.fit(np.ones(len(self.y)), self._near).params

    @cached_property
    def n_active(self) -> int:
        """The rank of the columns in use. Rounding may decide how many of two twins those are."""
        used = self.X.compress(self.least_squares != 0, axis=1)
        return whiten(used).shape[1] if used.size else 0

    @property
    def complexity(self) -> float:
        active = max(1, self.n_active)
        return active * math.log(math.e * len(self.scales) / active)

    def resized(self, radius: float, near: FloatArray) -> Ball:
        """Return another ball on these rows, whose least squares is sought from `near`."""
        ball = copy.copy(self)
        ball.radius, ball._near = radius, near
        for name in "least_squares", "n_active":
            vars(ball).pop(name, None)
        return ball

    def candidate_of(self, t: FloatArray) -> FloatArray:
        candidate = t * self.scales
        candidate[0] -= self.means @ candidate
        return candidate

    def coordinates_of(self, candidate: FloatArray) -> FloatArray:
        t = candidate / self.scales
        t[0] += self.means @ candidate / self.scales[0]
        return self.nearest(t[None])[0]

    def fit(self, weights: FloatArray, t: FloatArray) -> Fit:
        """Minimise Σ weight·(y − x·t)² over the ball, from a t inside it.

        Few slopes are not 0. So solve for those and the most promising others, and repeat.
        """
        rounding = ROUNDING * math.sqrt(weights @ self.y**2)
        previous, solved = math.inf, False
        while True:
            residuals = self.y - self.X @ t
            slopes = t[self.intercept :]
            gains = ((weights * residuals) @ self.X)[self.intercept :]
            # A column is worth admitting if it gains more than its price earns at present.
            promise = np.abs(gains) - self.prices * max(float(gains @ slopes), 0) / self.radius
            loss = float(weights @ residuals**2)
            (new,) = np.nonzero((slopes == 0) & (promise > _SLIGHT * math.sqrt(loss) + rounding))
            if solved and not (len(new) and loss < previous):
                return Fit(t, self.X, residuals)
            new = new[np.argsort(-promise[new])[: 20 + np.count_nonzero(slopes) // 2]]
            signs = np.sign(slopes)
            signs[new] = np.sign(gains[new])
            # The first t may be the fit for other weights, with no loss to improve on.
            previous, solved = loss if solved else math.inf, True
            t = self._fit_with_signs(weights, signs)

    def _fit_with_signs(self, weights: FloatArray, signs: FloatArray) -> FloatArray:
        """Find the best mixture of 0 and some corners of the ball, which cannot lie outside it.

        Let the columns of A be the corners' residuals. Up to a factor, the mixture λ with the
        least ‖Aλ‖ minimises ‖Aλ‖² + c²(1 − Σλ)² over λ ≥ 0, for any c, and scipy solves that.
        """
        (chosen,), free = signs.nonzero(), self.intercept
        columns = np.append(np.arange(free), free + chosen)
        table = np.column_stack([self.X.take(columns, axis=1), self.y])
        table *= np.sqrt(weights)[:, None]
        # Below its first row, the root is that of the columns with the intercept taken out.
        root = triangular_root(table)
        corners, target = signs[chosen] * self.radius / self.prices[chosen], root[free:, -1]
        t = np.zeros(len(self.scales))
        if c := np.linalg.norm(target):
            A = target[:, None] - root[free:, free:] * np.append(corners, 0)
            A = np.vstack([A, np.full(len(chosen) + 1, c)]) / c
            sizes = np.abs(A).max(axis=0)
            mixture = nnls(A / sizes, np.eye(len(A))[-1], maxiter=100 * A.shape[1])[0] / sizes
            t[free + chosen] = corners * mixture[:-1] / mixture.sum()
        if free:
            t[0] = (root[0, -1] - root[0, :-1] @ t[columns]) / root[0, 0]
        return t

    def nearest(self, points: FloatArray) -> FloatArray:
        """Return the nearest point of the ball to each row, by shrinking its slopes toward 0."""
        slopes, prices = points[:, self.intercept :], self.prices
        order = np.argsort(-np.abs(slopes) / prices)
        spent = np.cumsum(np.take_along_axis(np.abs(slopes) * prices, order, axis=1), axis=1)
        shrink = ((spent - self.radius) / np.cumsum(prices[order] ** 2, axis=1)).max(1, initial=0)
        sizes = np.maximum(np.abs(slopes) - shrink[:, None] * prices, 0)
        # Far outside, that difference is mostly rounding error, and may miss the ball.
        sizes *= self.radius / np.maximum(sizes @ prices, self.radius)[:, None]
        return np.hstack([points[:, : self.intercept], np.sign(slopes) * sizes])

    def leverage(self, features: FloatArray) -> FloatArray:
        """Return the leverage of new rows, as if the columns were uncorrelated."""
        centred = features - features[:, :1] * self.means
        unseen = centred[:, self.lengths == 0].any(axis=1)
        return np.where(unseen, np.inf, np.sum((centred * self.scales) ** 2, axis=1))


type Functions = Linear | Ball
type Family = Callable[[FloatArray], Functions]  # sets up a class on the rows of a table
