"""Laws: how to draw a sample, and how to score an estimate from it."""

import functools
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from momlib.arrays import FloatArray
from momlib.inputs import as_count, as_matrix, as_regression, column_labels, require_at_most
from momlib.study import noise as scalar
from momlib.study.distance import SquaredDistance
from momlib.study.noise import Centred, Noise, require_variance
from momlib.study.peers import least_squares

SPENDING_FEATURES = ["logc", "idp", "xage", "female", "physlm", "disea", "hlthg", "hlthf", "hlthp"]
MAX_FEATURES = 5_000
_TEST_ROWS = 10_000  # on which a model that is not linear is scored
_MOMENT_CELLS = 4_000_000  # from which the moments of a user's design are estimated


@dataclass(frozen=True)
class Law:
    """A data-generating process, and the error of an estimate under it.

    Attributes
    ----------
    sample : callable
        `sample(rng, n)` returns a tuple of arrays, which are the arguments of an estimator.
    error : callable
        `error(estimate)` returns a number.
    label : str
        What the error measures, as tables and figures name it.
    times_n : bool
        Whether tables and figures multiply the error by the sample size N. That suits an error
        that falls like 1/N, such as an excess risk.
    truth : object
        What is being estimated. `simulate` hands it to its `measures`.

    Examples
    --------
    >>> from momlib import study
    >>> law = study.Law(lambda rng, n: (rng.uniform(0, 3, n),), lambda top: abs(top - 3), truth=3)
    >>> law.error(2.5)
    0.5
    """

    sample: Callable[[np.random.Generator, int], tuple[Any, ...]]
    error: Callable[[Any], float]
    _: KW_ONLY
    label: str = "error"
    times_n: bool = False
    truth: Any = field(default=None, compare=False)


def mean_law(noise: Noise) -> Law:
    """Draw x from a centred law. The error is the distance of the estimate from 0.

    Examples
    --------
    >>> from momlib import study
    >>> study.mean_law(study.noise.student(3)).error(-0.25)
    0.25
    """
    return Law(lambda rng, n: (noise(rng, n),), abs, label="absolute error", truth=0.0)


def linear_law(
    noise: Noise,
    *,
    d: int = 4,
    design: Noise | None = None,
    spread: Callable[[FloatArray], FloatArray] | None = None,
) -> Law:
    """Draw (X, y), with y = 1 + x₁ + … + x_d + spread(X)·noise. The error is the excess risk.

    The excess risk is the mean squared distance of the estimate's predictions from the true ones.
    An estimate is a vector with the intercept first, or a fitted model with `predict`.

    Parameters
    ----------
    noise : callable
        `noise(rng, n)` returns n centred values.
    d : int
        The number of features, at most 5,000.
    design : callable, optional
        `design(rng, (n, d))` returns the features, which are Gaussian by default. With a law of
        `study.noise`, the error of a linear estimate is exact. With your own, whose features may
        be correlated or scaled, it is an average over 4,000,000/d rows, and 10,000 at the least.
    spread : callable, optional
        `spread(X)` returns the scale of the noise on each row.

    Examples
    --------
    >>> from momlib import study
    >>> law = study.linear_law(study.noise.pareto(2.5), d=2)
    >>> law.error([1, 1, 3])  # the last slope is off by 2
    4.0
    """
    require_at_most(d := as_count(d, "d"), MAX_FEATURES, "features")
    require_variance(design, "design")
    features = design or scalar.gaussian()
    standard, truth = isinstance(features, Centred), np.ones(d + 1)

    def sample(rng: np.random.Generator, n: int) -> tuple[FloatArray, FloatArray]:
        X, errors = features(rng, (n, d)), noise(rng, n)
        return X, 1 + X @ truth[1:] + (errors if spread is None else spread(X) * errors)

    def test_rows() -> FloatArray:
        shape = _TEST_ROWS if standard else max(_TEST_ROWS, _MOMENT_CELLS // d), d
        X = as_matrix(features(np.random.default_rng(0), shape), "A draw of design")
        if X.shape[1] != d:
            raise ValueError(f"design returned {X.shape[1]} columns, but d is {d}.")
        return X

    distance = SquaredDistance(truth, test_rows, standard=standard)
    return Law(sample, distance, label="excess risk", times_n=True, truth=truth)


def population_law(X: Any, y: Any) -> Law:
    """Draw rows of a data set with replacement, so that its own least-squares fit is the truth.

    The error is the mean squared distance from that fit's predictions, over the residual variance
    σ². For a linear estimate, this distance is the excess risk. Estimates are as in `linear_law`.

    Examples
    --------
    >>> from momlib import study
    >>> law = study.population_law([[0], [0], [1], [1]], [0, 2, 3, 5])
    >>> law.truth.round(6), round(law.error([3, 3]), 6)
    (array([1., 3.]), 4.0)
    """
    features, outcome = (array.copy() for array in as_regression(X, y))
    truth = least_squares(features, outcome)
    variance = np.mean((outcome - truth[0] - features @ truth[1:]) ** 2).item()
    if variance <= np.finfo(float).eps * np.var(outcome):
        raise ValueError("X fits y exactly, so there is no residual variance to measure errors by.")
    distance = SquaredDistance(truth, lambda: features, labels=column_labels(X))

    def error(estimate: Any) -> float:
        return distance(estimate) / variance

    sample = functools.partial(draw_rows, features, outcome)
    return Law(sample, error, label="excess risk / σ²", times_n=True, truth=truth)


def draw_rows(X: FloatArray, y: FloatArray, rng: np.random.Generator, n: int) -> tuple[Any, ...]:
    rows = rng.integers(len(y), size=n)
    return X[rows], y[rows]


def benchmark_laws(spending: pd.DataFrame | None = None, *, d: int = 4) -> dict[str, Law]:
    """Return eight regression laws with `d` features, by name, from light tails to corrupt rows.

    A ninth, "spending", resamples the table of `spending_survey`, and is there if you pass it.

    Examples
    --------
    >>> from momlib import study
    >>> print(*study.benchmark_laws(study.spending_survey()))
    gaussian exponential student-3 pareto lognormal spike heavy-design bad-rows spending
    """
    linear = functools.partial(linear_law, d=d)
    clean = linear(scalar.gaussian())

    def with_bad_rows(rng: np.random.Generator, n: int) -> tuple[FloatArray, FloatArray]:
        X, y = clean.sample(rng, n)
        rows = rng.choice(n, 3, replace=False)
        X[rows, 0] = 30
        y[rows] = 1 + X[rows].sum(axis=1) - 300
        return X, y

    laws = {
        "gaussian": clean,
        "exponential": linear(scalar.exponential()),
        "student-3": linear(scalar.student(3)),
        "pareto": linear(scalar.pareto(2.2)),
        "lognormal": linear(scalar.lognormal(1.5), spread=lambda X: np.exp(X[:, 0] / 2 - 0.25)),
        "spike": linear(scalar.spikes(0.02, share=0.5)),
        "heavy-design": linear(
            scalar.gaussian(), design=scalar.student(4.5), spread=lambda X: X[:, 0]
        ),
        "bad-rows": replace(clean, sample=with_bad_rows),
    }
    if spending is not None:
        laws["spending"] = population_law(spending[SPENDING_FEATURES], spending["meddol"])
    return laws
