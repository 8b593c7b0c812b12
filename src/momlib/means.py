"""Estimators of a mean whose confidence is sub-Gaussian, given only a finite variance."""

import math
from typing import Any

import numpy as np
from scipy.optimize import brentq

from momlib.arrays import FloatArray, Seed
from momlib.blocks import block_edges, block_sums, deal, lower_median
from momlib.inputs import as_count, as_generator, as_positive
from momlib.samples import Samples

_LARGEST = np.finfo(float).max


def median_of_means(
    x: Any,
    *,
    delta: float = 0.01,
    n_blocks: int | None = None,
    n_deals: int = 1,
    axis: int = 0,
    shuffle: bool = True,
    rng: Seed = 0,
) -> Any:
    """Estimate a mean by the median of the means of blocks.

    The N rows are split into n = ⌈ln(1/δ)⌉ blocks, whose sizes differ by one at most. Of two
    middle block means, the smaller is taken. If the rows are independent with variance σ², the
    error exceeds 2e·σ·√(2(1 + ln(1/δ))/N) with probability at most δ.

    Parameters
    ----------
    x : array, list, Series or DataFrame
        One sample, or a batch of them. All samples of a batch get the same blocks.
    delta : float
        The failure probability δ, for both sides together. It takes 2 + 2·ln(1/δ) rows, and at
        least 4.
    n_blocks : int, optional
        The number of blocks, in place of the rule from `delta`. At most the number of rows.
    n_deals : int
        Deal the rows this many times, and take the median of the block means of all the deals.
        The estimate then depends less on the seed, and varies less. It needs `shuffle`.
    axis : int
        The axis along which a sample lies.
    shuffle : bool
        Deal the rows into blocks at random, which is right for sorted, grouped or periodic
        data too. If False, the blocks are those of `numpy.array_split`.
    rng : int or numpy.random.Generator
        The seed of the deal.

    Returns
    -------
    float, numpy.ndarray or pandas.Series
        A float for one sample, a labelled Series for a DataFrame, and otherwise an array with
        the shape of `x` without `axis`.

    Examples
    --------
    >>> from momlib import median_of_means
    >>> x = [3, 5, 4, 2, 6, 4, 1e9, 3, 5, 4, 4, 6]
    >>> median_of_means(x, n_blocks=3, shuffle=False)
    4.75
    >>> median_of_means([x, x[::-1]], n_blocks=3, shuffle=False, axis=1)
    array([4.75, 4.75])
    """
    samples = Samples(x, axis)
    if n_blocks is None:
        n_blocks = _blocks_for(delta, samples)
    else:
        as_positive(delta, "delta", below=1)
        n_blocks = as_count(n_blocks, "n_blocks")
        samples.require_rows(n_blocks, "n_blocks", n_blocks)
    if as_count(n_deals, "n_deals") > 1 and not shuffle:
        raise ValueError("n_deals above 1 needs shuffle=True, or every deal would be the same.")
    generator = as_generator(rng) if shuffle else None
    return samples.wrap(_median_of_means(samples.columns, n_blocks, n_deals, generator))


def catoni_mean(x: Any, *, sigma: Any, delta: float = 0.01, axis: int = 0) -> Any:
    """Estimate a mean by Catoni's M-estimator, given a bound on the standard deviation.

    The estimate is the root in m of Σψ(a(xᵢ − m)), where ψ(t) = sign(t)·ln(1 + \\|t\\| + t²/2) and
    a = √(2Λ(N − 2Λ))/(Nσ), with Λ = ln(2/δ). If the rows are independent, its error exceeds
    σ·√(2Λ/(N − 2Λ)) with probability at most δ.

    Parameters
    ----------
    x : array, list, Series or DataFrame
        One sample, or a batch of them.
    sigma : float, array or Series
        The standard deviation of a row, or a bound on it: one number, or one for each sample.
    delta : float
        The failure probability δ, for both sides together. It takes more than 2·ln(2/δ) rows.
    axis : int
        The axis along which a sample lies.

    Returns
    -------
    float, numpy.ndarray or pandas.Series
        As for `median_of_means`.

    Examples
    --------
    >>> import numpy as np
    >>> from momlib import catoni_mean
    >>> x = np.random.default_rng(0).normal(5, 1, size=1000)
    >>> x[0] = 1e4
    >>> print(f"{x.mean():.1f} {catoni_mean(x, sigma=1):.1f}")
    14.9 5.1
    """
    samples = Samples(x, axis)
    level = math.log(2) - math.log(as_positive(delta, "delta", below=1))
    samples.require_rows(math.floor(2 * level) + 1, "delta", delta)
    sigmas = samples.one_for_each(sigma, "sigma")
    rate = math.sqrt(2 * level * (samples.n_rows - 2 * level)) / samples.n_rows
    roots = [_catoni_root(x, s, rate) for x, s in zip(samples.columns.T, sigmas, strict=True)]
    return samples.wrap(np.array(roots))


def lee_valiant_mean(x: Any, *, delta: float = 0.01, axis: int = 0, rng: Seed = 0) -> Any:
    """Estimate a mean by Lee and Valiant's correction of the median of means.

    With κ the median of means, a solves Σ min(a(xᵢ − κ)², 1) = ln(1/δ)/3, and the estimate is
    κ + mean((xᵢ − κ)(1 − min(a(xᵢ − κ)², 1))). If too few values differ from κ for a root, it is κ.
    It needs no σ, and its error bound tends to the Gaussian σ·√(2·ln(1/δ)/N).

    Parameters
    ----------
    x : array, list, Series or DataFrame
        One sample, or a batch of them.
    delta : float
        The failure probability δ, for both sides together. It takes the rows of `median_of_means`.
    axis : int
        The axis along which a sample lies.
    rng : int or numpy.random.Generator
        The seed of the deal behind κ.

    Returns
    -------
    float, numpy.ndarray or pandas.Series
        As for `median_of_means`.

    Examples
    --------
    >>> import numpy as np
    >>> from momlib import lee_valiant_mean
    >>> x = np.random.default_rng(0).normal(5, 1, size=1000)
    >>> x[0] = 1e4
    >>> print(f"{x.mean():.1f} {lee_valiant_mean(x):.1f}")
    14.9 5.0
    """
    samples = Samples(x, axis)
    kappa = _median_of_means(samples.columns, _blocks_for(delta, samples), 1, as_generator(rng))
    gaps = np.subtract(samples.columns.T, kappa[:, None], order="C")
    return samples.wrap(kappa + _correction(gaps, -math.log(delta) / 3))


def clipping_threshold(values: FloatArray, level: float) -> FloatArray:
    """Solve Σ min(value²/τ², 1) = level for τ, along the last axis. With no root, return 0.

    >>> import numpy as np
    >>> from momlib.means import clipping_threshold
    >>> float(clipping_threshold(np.array([3.0, -4.0, 1e9]), level=2))
    5.0
    """
    sizes, count = np.sort(np.abs(values)), min(math.ceil(level), values.shape[-1])
    # Fewer than `level` values are clipped. In units of the next, no square that counts overflows.
    unit = sizes[..., -count, None]
    with np.errstate(over="ignore"):
        kept = np.cumsum((sizes / np.where(unit > 0, unit, 1)) ** 2, axis=-1)[
            ..., : -count - 1 : -1
        ]
    # With the k largest clipped, the sum is k + (the other squares)/τ². The true sum is the least
    # of these, so its root is the least of their roots.
    return unit[..., 0] * np.sqrt((kept / (level - np.arange(count))).min(axis=-1))


def _blocks_for(delta: float, samples: Samples) -> int:
    """Return the paper's ⌈ln(1/δ)⌉, for a δ in its range [e^(1 − N/2), 1), with N ≥ 4."""
    # Rounding must not turn δ = e⁻ⁿ into n + 1 blocks.
    level = -math.log(as_positive(delta, "delta", below=1)) * (1 - 1e-14)
    samples.require_rows(max(4, math.ceil(2 + 2 * level)), "delta", delta)
    return math.ceil(level)


def _median_of_means(
    columns: FloatArray, n_blocks: int, n_deals: int, rng: np.random.Generator | None
) -> FloatArray:
    # Summing gaps keeps the digits that a huge offset would cost. They are taken from the
    # smallest of a few values, which will not be a wild one.
    few = columns[:: len(columns) // 4 + 1]
    typical = np.take_along_axis(few, np.abs(few).argmin(axis=0, keepdims=True), axis=0)[0]
    gaps = np.subtract(columns, typical, order="C")
    sizes = np.diff(block_edges(len(gaps), n_blocks))[:, None]
    deals = (deal(len(gaps), n_blocks, rng) for _ in range(n_deals))
    means = [block_sums(gaps, blocks) / sizes for blocks in deals]
    return typical + lower_median(np.vstack(means))


def _catoni_root(x: FloatArray, sigma: float, rate: float) -> float:
    """Solve Σψ(rate·(xᵢ − m)/σ) = 0 for m."""
    median = float(lower_median(x))
    gaps = x - median
    # ψ is linear to the last bit from this σ on, and with a larger one its argument may underflow.
    sigma = min(float(sigma), 1e20 * float(np.abs(gaps).max()))
    if sigma == 0:
        return median

    def influence(shift: float) -> float:
        t = np.minimum(np.abs(gaps - shift) / sigma * rate, _LARGEST)
        psi = np.log1p(t) + np.log1p(t / (1 + t) * t / 2)  # ln(1 + t + t²/2), with no square
        return float(np.copysign(psi, gaps - shift).sum())

    with np.errstate(over="ignore"):
        # A wild value makes the range of x a poor bracket, so widen one from the median.
        side = math.copysign(1, influence(0))
        reach = min(sigma, float(np.abs(gaps).max()))
        while side * influence(side * reach) > 0:
            reach *= 4
        return median + brentq(influence, 0, side * reach, xtol=1e-15 * reach, maxiter=500)


def _correction(gaps: FloatArray, level: float) -> FloatArray:
    """Return mean(gap·(1 − min(a·gap², 1))) for each row of gaps, where a = 1/τ²."""
    tau = clipping_threshold(gaps, level)[:, None]
    clipped = gaps.clip(-tau, tau)  # a gap of τ or more counts for nothing
    return np.sum(
        clipped / gaps.shape[1] * (1 - (clipped / np.where(tau > 0, tau, 1)) ** 2), axis=1
    )
