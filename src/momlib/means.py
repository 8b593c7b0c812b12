"""Estimators of a mean whose confidence is sub-Gaussian, given only a finite variance."""

import math
from typing import Any

import numpy as np
from numba import njit

from momlib.arrays import FloatArray, Seed
from momlib.block_means import median_block_mean
from momlib.dealing import deal_rows
from momlib.inputs import as_count, as_positive
from momlib.samples import Samples

_HUGE = 1e150  # a little below the largest number whose square is finite
_HEADROOM = 2.0**64  # more than any number of rows, and an exact divisor


def median_of_means(
    x: Any,
    *,
    delta: float = 0.01,
    n_blocks: int | None = None,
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
    return samples.wrap(_median_of_means(samples, n_blocks, shuffle, rng))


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
    >>> x = np.random.default_rng(0).normal(5, 1, size=1000)
    >>> x[0] = 1e4
    >>> print(f"{x.mean():.1f} {catoni_mean(x, sigma=1):.1f}")
    14.9 5.1
    """
    samples = Samples(x, axis)
    level = math.log(2) - math.log(as_positive(delta, "delta", below=1))
    samples.require_rows(math.floor(2 * level) + 1, "delta", delta)
    sigmas = samples.one_for_each(sigma, "sigma")
    starts = _median_of_means(samples, math.ceil(level), True, 0)
    rate = math.sqrt(2 * level * (samples.n_rows - 2 * level)) / samples.n_rows
    return samples.wrap(_catoni_roots(samples.contiguous(), starts.ravel(), sigmas, rate))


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
    >>> x = np.random.default_rng(0).normal(5, 1, size=1000)
    >>> x[0] = 1e4
    >>> print(f"{x.mean():.1f} {lee_valiant_mean(x):.1f}")
    14.9 5.0
    """
    samples = Samples(x, axis)
    centres = _median_of_means(samples, _blocks_for(delta, samples), True, rng)
    return samples.wrap(
        _correct_centres(samples.contiguous(), centres.ravel(), -math.log(delta) / 3)
    )


def _blocks_for(delta: float, samples: Samples) -> int:
    """Return the paper's ⌈ln(1/δ)⌉, for a δ in its range [e^(1 − N/2), 1), with N ≥ 4."""
    # Rounding must not turn δ = e⁻ⁿ into n + 1 blocks.
    level = -math.log(as_positive(delta, "delta", below=1)) * (1 - 1e-14)
    samples.require_rows(max(4, math.ceil(2 + 2 * level)), "delta", delta)
    return math.ceil(level)


def _median_of_means(samples: Samples, n_blocks: int, shuffle: bool, rng: Seed) -> FloatArray:
    hands, offsets = deal_rows(samples.n_rows, n_blocks, shuffle, rng)
    medians = np.empty(samples.values.shape[::2])
    if median_block_mean(samples.values, hands, offsets, medians):
        return medians
    samples.require_finite()
    shrunk = np.empty_like(medians)  # the data are finite, so it was a sum that overflowed
    median_block_mean(samples.values / _HEADROOM, hands, offsets, shrunk)
    return np.where(np.isnan(medians), shrunk * _HEADROOM, medians)


@njit(cache=True, error_model="numpy")
def _catoni_roots(
    samples: FloatArray, starts: FloatArray, sigmas: FloatArray, rate: float
) -> FloatArray:
    """Solve Σψ(rate·(xᵢ − m)/σ) = 0 by Newton's method, or by bisection where that is slow."""
    roots = np.empty(len(samples))
    for number, x in enumerate(samples):
        m, low, high = starts[number], x.min(), x.max()
        # ψ is linear to the last bit from this σ on, and a larger one could underflow.
        sigma = min(sigmas[number], 1e20 * (high - low))
        last_step = earlier_step = np.inf
        while low < high:
            total, size, slope = _sum_influences(x, m, sigma, rate)
            low, high = (m, high) if total > 0 else (low, m)
            newton = m + sigma * (total / (slope * rate))
            if abs(total) <= 1e-11 * size:
                m = newton if low <= newton <= high else m
                break
            if newton == m:  # the step is below the precision of m: try the next number
                newton = np.nextafter(m, high if total > 0 else low)
            middle = low / 2 + high / 2
            if not low < middle < high:
                break
            quick = low < newton < high and abs(newton - m) < earlier_step / 2
            target = newton if quick else middle
            m, last_step, earlier_step = target, abs(target - m), last_step
        roots[number] = m
    return roots


@njit(error_model="numpy")
def _sum_influences(
    x: FloatArray, m: float, sigma: float, rate: float
) -> tuple[float, float, float]:
    """Return the sums of ψ, of its size and of its derivative, at t = rate·(xᵢ − m)/σ."""
    total = size = slope = 0.0
    for value in x:
        half_gap = value / 2 - m / 2  # the gap itself may overflow
        t = abs(half_gap) / sigma * (2 * rate)
        if t < _HUGE:
            psi = math.log1p(t + t * t / 2)
            slope += (1 + t) / (1 + t + t * t / 2)
        else:
            psi = 2 * (math.log(abs(half_gap)) - math.log(sigma)) + math.log(2 * rate**2)
        total += math.copysign(psi, half_gap)
        size += psi
    return total, size, slope


@njit(cache=True, error_model="numpy")
def _correct_centres(samples: FloatArray, centres: FloatArray, level: float) -> FloatArray:
    """Add Lee and Valiant's correction to each κ, with Σ min(a(xᵢ − κ)², 1) = level."""
    estimates = centres.copy()
    largest = np.empty(math.ceil(level))
    for number, x in enumerate(samples):
        half_centre = centres[number] / 2  # gaps are halved, since they may overflow
        _find_largest_gaps(x, half_centre, largest)
        # Fewer than `level` gaps are clipped. So in units of the next one, no square that
        # counts can overflow or vanish, however wild the clipped values are.
        unit = largest[-1]
        if unit == 0:
            continue
        squares = 0.0
        for value in x:
            gap = (value / 2 - half_centre) / unit
            squares += gap * gap if abs(gap) <= 1 else 0.0
        # With the k largest gaps clipped the sum is k + a·(the other squares), and the true sum
        # is the least of these. So the root is the largest of their roots.
        a = 0.0
        for k in range(len(largest) - 1, -1, -1):
            squares += (largest[k] / unit) ** 2 if largest[k] > unit else 0.0
            a = max(a, (level - k) / squares)
        correction = 0.0
        for value in x:
            gap = (value / 2 - half_centre) / unit
            correction += gap * (1 - a * gap * gap) if a * gap * gap < 1 else 0.0
        estimates[number] += unit * (2 * correction / len(x))
    return estimates


@njit()
def _find_largest_gaps(x: FloatArray, half_centre: float, largest: FloatArray) -> None:
    """Fill `largest` with the largest values of |xᵢ − κ|/2, in falling order."""
    largest[:] = 0.0
    for value in x:
        gap, k = abs(value / 2 - half_centre), len(largest) - 1
        if gap > largest[k]:
            while k and gap > largest[k - 1]:
                largest[k] = largest[k - 1]
                k -= 1
            largest[k] = gap
