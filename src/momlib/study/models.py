"""Laws beyond least squares: a log link, a curve, the mean of a vector, and a sparse truth."""

from functools import partial
from typing import Any

import numpy as np

from momlib.arrays import FloatArray
from momlib.inputs import as_count, as_regression, require_at_most
from momlib.minimiser.fit import erm
from momlib.minimiser.losses import BUILT_IN
from momlib.study.laws import Law, draw_rows
from momlib.study.noise import Noise


def count_law(frailty: Noise | None = None, *, d: int = 3) -> Law:
    """Draw Poisson counts with mean exp(x'θ), where x is a constant and d Gaussian features.

    `frailty(rng, n)` multiplies each row's mean by a positive factor of mean 1, which can give the
    counts a long tail. The error is the excess risk under the Poisson loss.

    Examples
    --------
    >>> from momlib import study
    >>> law = study.count_law(lambda rng, n: rng.pareto(2, n), d=1)
    >>> law.truth, law.error(law.truth)
    (array([1. , 0.5]), 0.0)
    """
    truth = np.append(1, np.full(as_count(d, "d"), 0.5 / np.sqrt(d)))

    def sample(rng: np.random.Generator, n: int) -> tuple[FloatArray, FloatArray]:
        X = np.column_stack([np.ones(n), rng.standard_normal((n, d))])
        return X, 1.0 * rng.poisson(np.exp(X @ truth) * (1 if frailty is None else frailty(rng, n)))

    def mean_count(params: FloatArray) -> float:
        return float(np.exp(params[0] + params[1:] @ params[1:] / 2))

    def error(params: FloatArray) -> float:
        tilted = np.append(1, truth[1:])  # the mean of x, when rows count by their mean y
        return mean_count(params) - mean_count(truth) * float(1 + tilted @ (params - truth))

    return Law(sample, error, label="excess risk", times_n=True, truth=truth)


def curve_law(noise: Noise) -> Law:
    """Draw (x, y) about the Michaelis–Menten curve 10x/(1 + x), with x uniform from 0 to 5.

    An estimate is the pair (10, 1). The error is the mean squared distance between the curves.

    Examples
    --------
    >>> from momlib import study
    >>> round(study.curve_law(study.noise.gaussian()).error([11, 1]), 2)
    0.45
    """
    grid = np.linspace(0, 5, 2001)[1::2]

    def sample(rng: np.random.Generator, n: int) -> tuple[FloatArray, FloatArray]:
        x = rng.uniform(0, 5, n)
        return x, 10 * x / (1 + x) + noise(rng, n)

    def error(params: FloatArray) -> float:
        return float(np.mean((params[0] * grid / (params[1] + grid) - 10 * grid / (1 + grid)) ** 2))

    return Law(sample, error, label="excess risk", times_n=True, truth=np.array([10.0, 1.0]))


def vector_law(noise: Noise, *, d: int = 3) -> Law:
    """Draw rows of d independent values with mean 0. The error is an estimate's squared length.

    Examples
    --------
    >>> from momlib import study
    >>> study.vector_law(study.noise.student(3), d=2).error([3, 4])
    25.0
    """
    return Law(
        lambda rng, n: (noise(rng, (n, d)),),
        lambda mean: float(np.dot(mean, mean)),
        label="squared error",
        times_n=True,
        truth=np.zeros(as_count(d, "d")),
    )


def sparse_law(noise: Noise, *, d: int, s: int) -> Law:
    """Draw d Gaussian features, and y = x₁ + … + x_s + noise. The error is the excess risk.

    An estimate is the intercept and then the slopes, or a model with `intercept_` and `coef_`.

    Examples
    --------
    >>> from momlib import study
    >>> study.sparse_law(study.noise.gaussian(), d=3, s=1).error([0, 1, 0, 2])
    4.0
    """
    require_at_most(as_count(s, "s"), as_count(d, "d"), "slopes that are not 0")
    truth = np.concatenate([[0], np.ones(s), np.zeros(d - s)])

    def sample(rng: np.random.Generator, n: int) -> tuple[FloatArray, FloatArray]:
        X = rng.standard_normal((n, d))
        return X, X @ truth[1:] + noise(rng, n)

    def error(fit: Any) -> float:
        params = np.append(fit.intercept_, fit.coef_) if hasattr(fit, "coef_") else fit
        return float(np.sum((params - truth) ** 2))

    return Law(sample, error, label="excess risk", times_n=True, truth=truth)


def glm_law(loss: str, X: Any, y: Any) -> Law:
    """Draw rows of a data set with replacement, so that its own fit by `erm` is the truth.

    A constant is put before the columns. The error is the excess risk under that built-in loss.

    Examples
    --------
    >>> from momlib import study
    >>> study.glm_law("poisson", [[0], [0], [1], [1]], [1, 3, 2, 6]).truth.round(3)
    array([0.693, 0.693])
    """
    features, outcome = as_regression(X, y)
    design, outcome = np.column_stack([np.ones(len(outcome)), features]), outcome.copy()
    best = erm(loss, design, outcome)
    least, sample = best.risk, partial(draw_rows, design, outcome)

    def error(params: FloatArray) -> float:
        with np.errstate(over="ignore"):
            return float(BUILT_IN[loss].value(design @ params, outcome).mean()) - least

    return Law(sample, error, label="excess risk", times_n=True, truth=best.params)
