"""Scalar laws with mean 0 and variance 1, as functions of a generator and a size.

Each serves as the data of a mean estimator, the noise of a regression, or its design.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from momlib.arrays import FloatArray
from momlib.inputs import as_positive

Noise: TypeAlias = Callable[[np.random.Generator, int | tuple[int, int]], FloatArray]


def gaussian() -> Noise:
    """The standard Gaussian."""
    return lambda rng, size: rng.standard_normal(size)


def exponential() -> Noise:
    """The centred exponential: skewed, with light tails."""
    return lambda rng, size: rng.standard_exponential(size) - 1


def student(df: float) -> Noise:
    """Student's t: symmetric, with moments of order below `df`."""
    _require_variance(df, "df")
    return lambda rng, size: rng.standard_t(df, size) * math.sqrt(1 - 2 / df)


def pareto(index: float) -> Noise:
    """Pareto's law: skewed, with moments of order below `index`."""
    _require_variance(index, "index")
    mean = 1 / (index - 1)
    sd = mean * math.sqrt(index / (index - 2))
    return lambda rng, size: (rng.pareto(index, size) - mean) / sd


def lognormal(shape: float) -> Noise:
    """The lognormal law, whose logarithm has standard deviation `shape`."""
    mean = math.exp(as_positive(shape, "shape") ** 2 / 2)
    sd = mean * math.sqrt(math.expm1(shape**2))
    return lambda rng, size: (rng.lognormal(0, shape, size) - mean) / sd


def spikes(per_sample: float, share: float = 1.0) -> Noise:
    """Rare ± spikes, `per_sample` of them in an average sample of any size.

    The spikes carry `share` of the variance, and Gaussian noise carries the rest.
    """
    as_positive(per_sample, "per_sample")
    if not 0 <= share <= 1:
        raise ValueError(f"share must be from 0 to 1, not {share!r}.")

    def draw(rng: np.random.Generator, size: int | tuple[int, int]) -> FloatArray:
        uniform = rng.random(size)
        probability = min(1.0, per_sample / len(uniform))
        signs = 2.0 * (uniform < probability / 2) - (uniform < probability)
        values = signs * math.sqrt(share / probability)
        return values if share == 1 else values + rng.normal(0, math.sqrt(1 - share), size)

    return draw


def _require_variance(tail_index: float, name: str) -> None:
    if not tail_index > 2:
        raise ValueError(f"{name} must exceed 2 for the variance to be finite, not {tail_index!r}.")
