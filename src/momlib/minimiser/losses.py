"""The losses: a user's own, and the built-in ones, which depend on θ only through η = x'θ."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from momlib.arrays import FloatArray

type LossFunction = Callable[[FloatArray, Any, FloatArray], Any]

_HUGE_ETA = 100


@dataclass(frozen=True)
class Loss:
    """A loss for `erm`, with any derivatives that you know. The others are found numerically.

    Each is a function of ``(params, X, y)``, which it receives as float64 arrays. Derivatives
    are checked against finite differences of the value, and refused if they disagree.

    Parameters
    ----------
    value : callable
        Returns one loss for each row. It may be NaN or infinite outside its domain.
    gradient : callable, optional
        Returns one gradient for each row, with shape (rows, parameters).
    hessian : callable, optional
        Returns the Hessian of the mean loss, with shape (parameters, parameters), or one Hessian
        for each row.

    Examples
    --------
    The rate of an exponential law, by maximum likelihood:

    >>> import numpy as np
    >>> from momlib import Loss, erm
    >>> exponential = Loss(
    ...     value=lambda rate, X, y: rate * y - np.log(rate),
    ...     gradient=lambda rate, X, y: y[:, None] - 1 / rate,
    ... )
    >>> erm(exponential, None, [0.1, 0.2, 0.3, 0.4], start=[1.0]).params.round(6)
    array([4.])
    """

    value: LossFunction
    gradient: LossFunction | None = None
    hessian: LossFunction | None = None

    def __post_init__(self) -> None:
        for name, function in vars(self).items():
            if not callable(function) and (name == "value" or function is not None):
                raise TypeError(f"{name} must be a function of (params, X, y), not {function!r}.")


@dataclass(frozen=True)
class LinearLoss:
    """A convex loss ℓ(η, y), whose curvature ℓ″ changes with η at a bounded relative rate."""

    value: Callable[[FloatArray, FloatArray], FloatArray]
    derivatives: Callable[[FloatArray, FloatArray], tuple[FloatArray, FloatArray]]  # ℓ′ and ℓ″
    guess: Callable[[FloatArray], FloatArray]  # a rough η for each y
    mean: Callable[[FloatArray], FloatArray]  # of y, given η
    y_range: tuple[float, float]
    rate: float = 1.0  # the bound on |ℓ‴|/ℓ″

    def bending(self, move: FloatArray, eta: FloatArray) -> float:
        """Bound the relative change of any curvature. A huge η rounds coarsely, so counts less."""
        if not self.rate:
            return 0.0
        return self.rate * float(np.max(np.abs(move) / (1 + np.abs(eta) / _HUGE_ETA)))


def _logistic(eta: FloatArray, y: FloatArray) -> FloatArray:
    return np.log1p(np.exp(-np.abs(eta))) + (np.maximum(eta, 0) - y * eta)


def _logistic_derivatives(eta: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    # The smaller of p and 1 − p keeps its digits where the larger rounds to 1.
    smaller = 1 / (1 + np.exp(np.abs(eta)))
    return (~np.signbit(eta) - y) - np.copysign(smaller, eta), smaller * (1 - smaller)


def _poisson(eta: FloatArray, y: FloatArray) -> FloatArray:
    return np.exp(eta) - y * eta


def _poisson_derivatives(eta: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    mean = np.exp(eta)
    return mean - y, mean


def _guess_log(y: FloatArray) -> FloatArray:
    """Add a part of the mean to each y, so that no logarithm is that of 0."""
    return np.log(y + (y.mean() or 1) / 4)


def _gamma(eta: FloatArray, y: FloatArray) -> FloatArray:
    return y * np.exp(-eta) + eta


def _gamma_derivatives(eta: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    ratio = y * np.exp(-eta)
    return 1 - ratio, ratio


BUILT_IN = {
    "squared": LinearLoss(
        value=lambda eta, y: (y - eta) ** 2,
        derivatives=lambda eta, y: (2 * (eta - y), np.full(len(y), 2.0)),
        guess=lambda y: y,
        mean=lambda eta: eta,
        y_range=(-math.inf, math.inf),
        rate=0.0,
    ),
    "logistic": LinearLoss(_logistic, _logistic_derivatives, lambda y: 5 * y - 2.5, expit, (0, 1)),
    "poisson": LinearLoss(_poisson, _poisson_derivatives, _guess_log, np.exp, (0, math.inf)),
    "gamma": LinearLoss(_gamma, _gamma_derivatives, _guess_log, np.exp, (math.ulp(0), math.inf)),
}
