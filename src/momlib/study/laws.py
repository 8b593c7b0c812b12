"""Laws: how to draw a sample, and how to score an estimate from it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from momlib.arrays import FloatArray
from momlib.inputs import as_count, as_regression
from momlib.study import noise as scalar
from momlib.study.noise import Noise
from momlib.study.peers import least_squares

SPENDING_FEATURES = ["logc", "idp", "xage", "female", "physlm", "disea", "hlthg", "hlthf", "hlthp"]
_TEST_ROWS = 10_000


@dataclass(frozen=True)
class Law:
    """A data-generating process, and the error of an estimate under it.

    Attributes
    ----------
    sample : callable
        `sample(rng, n)` returns a tuple of arrays, which are the arguments of an estimator.
    error : callable
        `error(estimate)` returns a number.
    """

    sample: Callable[[np.random.Generator, int], tuple[Any, ...]]
    error: Callable[[Any], float]


def mean_law(noise: Noise) -> Law:
    """Draw x from a centred law. The error is the distance of the estimate from 0."""
    return Law(lambda rng, n: (noise(rng, n),), abs)


def linear_law(
    noise: Noise,
    *,
    d: int = 4,
    design: Noise | None = None,
    spread: Callable[[FloatArray], FloatArray] | None = None,
) -> Law:
    """Draw (X, y), with y = 1 + x₁ + … + x_d + spread(X)·noise. The error is the excess risk.

    An estimate is a vector with the intercept first, or a fitted scikit-learn regressor.

    Parameters
    ----------
    noise : callable
        `noise(rng, n)` returns n centred values.
    d : int
        The number of features.
    design : callable, optional
        `design(rng, (n, d))` returns uncorrelated features with mean 0 and variance 1.
        They are Gaussian by default.
    spread : callable, optional
        `spread(X)` returns the scale of the noise on each row.
    """
    d = as_count(d, "d")
    features = design or scalar.gaussian()
    truth = np.ones(d + 1)

    def sample(rng: np.random.Generator, n: int) -> tuple[FloatArray, FloatArray]:
        X, errors = features(rng, (n, d)), noise(rng, n)
        return X, _predict(truth, X) + (errors if spread is None else spread(X) * errors)

    def test_rows() -> FloatArray:
        return features(np.random.default_rng(0), (_TEST_ROWS, d))

    return Law(sample, functools.partial(_excess_risk, truth, np.eye(d + 1), test_rows))


def population_law(X: Any, y: Any) -> Law:
    """Draw rows of a data set with replacement, so that its own least-squares fit is the truth.

    The error is the excess risk over the residual variance. Estimates are as in `linear_law`.
    """
    features, outcome = as_regression(X, y)
    design = np.column_stack([np.ones(len(features)), features])
    truth = least_squares(features, outcome)
    variance = np.mean((outcome - design @ truth) ** 2)
    excess_risk = functools.partial(
        _excess_risk, truth, np.linalg.qr(design, "r") / np.sqrt(len(design)), lambda: features
    )

    def sample(rng: np.random.Generator, n: int) -> tuple[FloatArray, FloatArray]:
        rows = rng.integers(len(outcome), size=n)
        return features[rows], outcome[rows]

    return Law(sample, lambda estimate: excess_risk(estimate) / variance)


def benchmark_laws(spending: pd.DataFrame | None = None) -> dict[str, Law]:
    """Return the regression laws of the accuracy table, by name.

    The law "spending" resamples the RAND extract, and is there if you pass that table.
    """
    clean = linear_law(scalar.gaussian())

    def with_bad_rows(rng: np.random.Generator, n: int) -> tuple[FloatArray, FloatArray]:
        X, y = clean.sample(rng, n)
        rows = rng.choice(n, 3, replace=False)
        X[rows, 0] = 30
        y[rows] = 1 + X[rows].sum(axis=1) - 300
        return X, y

    laws = {
        "gaussian": clean,
        "exponential": linear_law(scalar.exponential()),
        "student-3": linear_law(scalar.student(3)),
        "pareto": linear_law(scalar.pareto(2.2)),
        "lognormal": linear_law(scalar.lognormal(1.5), spread=lambda X: np.exp(X[:, 0] / 2 - 0.25)),
        "spike": linear_law(scalar.spikes(0.02, share=0.5)),
        "heavy-design": linear_law(
            scalar.gaussian(), design=scalar.student(4.5), spread=lambda X: X[:, 0]
        ),
        "bad-rows": Law(with_bad_rows, clean.error),
    }
    if spending is not None:
        laws["spending"] = population_law(spending[SPENDING_FEATURES], spending["meddol"])
    return laws


def _predict(params: FloatArray, X: FloatArray) -> FloatArray:
    return params[0] + X @ params[1:]


def _excess_risk(
    truth: FloatArray, root: FloatArray, test_rows: Callable[[], FloatArray], estimate: Any
) -> float:
    """Return the squared L₂ distance from the truth, where rootᵀroot is the design's Gram matrix.

    It is exact for a linear estimate, and an average over test rows for any other model.
    """
    if hasattr(estimate, "coef_"):
        estimate = np.append(estimate.intercept_, estimate.coef_)
    elif hasattr(estimate, "predict"):
        X = test_rows()
        return float(np.mean((np.ravel(estimate.predict(X)) - _predict(truth, X)) ** 2))
    if np.shape(estimate) != truth.shape:
        raise ValueError(
            f"An estimate must be the intercept and then {len(truth) - 1} slopes, or a fitted "
            f"regressor, but this one has shape {np.shape(estimate)}"
        )
    gap = root @ (np.asarray(estimate) - truth)
    return float(gap @ gap)
