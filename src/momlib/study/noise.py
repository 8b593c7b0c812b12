"""Scalar laws, centred at 0, as functions of a generator and a size.

Each serves as the data of a mean estimator, the noise of a regression, or its design.
A law that has a variance is scaled so that the variance is 1.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from momlib.arrays import FloatArray
from momlib.inputs import as_positive

type Noise = Callable[[np.random.Generator, int | tuple[int, int]], FloatArray]


@dataclass(frozen=True)
class Centred:
    """A law whose values are independent, centred at 0 and of a known variance."""

    draw: Noise
    variance: float = 1.0

    def __call__(self, rng: np.random.Generator, size: int | tuple[int, int]) -> FloatArray:
        return self.draw(rng, size)


def gaussian() -> Noise:
    """The standard Gaussian."""
    return Centred(lambda rng, size: rng.standard_normal(size))


def exponential() -> Noise:
    """The centred exponential: skewed, with light tails."""
    return Centred(lambda rng, size: rng.standard_exponential(size) - 1)


def student(df: float) -> Noise:
    """Student's t: symmetric, with moments of order below `df`.

    Up to `df=2` the variance is infinite, and the law is not rescaled. `df=1` is Cauchy's law.

    Examples
    --------
    >>> from momlib import study
    >>> laws = {"Cauchy noise": study.linear_law(study.noise.student(1))}
    """
    if as_positive(df, "df") <= 2:
        return Centred(lambda rng, size: rng.standard_t(df, size), math.inf)
    return Centred(lambda rng, size: rng.standard_t(df, size) * math.sqrt(1 - 2 / df))


def pareto(index: float) -> Noise:
    """Pareto's law: skewed, with moments of order below `index`, which must exceed 1.

    Up to `index=2` the variance is infinite, and the law is centred but not rescaled.
    """
    if as_positive(index, "index") <= 1:
        raise ValueError(f"index must exceed 1 for the law to have a mean, not {index!r}.")
    mean = 1 / (index - 1)
    if index <= 2:
        return Centred(lambda rng, size: rng.pareto(index, size) - mean, math.inf)
    sd = mean * math.sqrt(index / (index - 2))
    return Centred(lambda rng, size: (rng.pareto(index, size) - mean) / sd)


def lognormal(shape: float) -> Noise:
    """The lognormal law, whose logarithm has standard deviation `shape`."""
    mean = math.exp(as_positive(shape, "shape") ** 2 / 2)
    sd = mean * math.sqrt(math.expm1(shape**2))
    return Centred(lambda rng, size: (rng.lognormal(0, shape, size) - mean) / sd)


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

    return Centred(draw)


def require_variance(law: Noise | None, name: str) -> None:
    """Refuse a law that is known to have no variance."""
    if isinstance(law, Centred) and law.variance == math.inf:
        raise ValueError(f"{name} has infinite variance, so L₂ distances are too. Pass another.")
