"""The mean estimators, against their definitions written plainly, and on real-life input."""

import math
import statistics
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from momlib import catoni_mean, lee_valiant_mean, median_of_means
from momlib.blocks import deal

LARGEST = np.finfo(float).max
seeds = st.integers(0, 2**32)
each_estimator = pytest.mark.parametrize(
    "estimate",
    [median_of_means, partial(catoni_mean, sigma=2.0), lee_valiant_mean],
    ids=["median of means", "Catoni", "Lee-Valiant"],
)


def heavy(seed, *shape):
    return np.random.default_rng(seed).pareto(2.2, shape)


def plain_median_of_means(x, n_blocks):
    return statistics.median_low(math.fsum(b) / len(b) for b in np.array_split(x, n_blocks))


def plain_catoni(x, sigma, delta):
    level, rows = math.log(2 / delta), len(x)
    a = math.sqrt(2 * level / (rows * sigma**2 * (1 + 2 * level / (rows - 2 * level))))

    def influence(m):
        t = a * (x - m)
        return np.sum(np.sign(t) * np.log1p(np.abs(t) + t**2 / 2))

    return optimize.brentq(influence, x.min(), x.max(), xtol=1e-15, maxiter=1000)


def plain_lee_valiant(x, delta):
    centre = median_of_means(x, delta=delta)

    def clipped(log_a):
        return np.minimum(math.exp(log_a) * (x - centre) ** 2, 1)

    log_a = optimize.brentq(lambda t: clipped(t).sum() + math.log(delta) / 3, -200, 200, xtol=1e-14)
    return centre + np.mean((x - centre) * (1 - clipped(log_a)))


# The definitions


@given(seeds, st.integers(70, 20_000), st.integers(1, 70))
def test_median_of_means_in_consecutive_blocks(seed, n_rows, n_blocks):
    x = heavy(seed, n_rows)
    result = median_of_means(x, n_blocks=n_blocks, shuffle=False)
    assert result == pytest.approx(plain_median_of_means(x, n_blocks), rel=1e-13)


@given(seeds, st.integers(12, 20_000), st.integers(1, 12), st.integers(1, 4))
def test_median_of_means_in_dealt_blocks(seed, n_rows, n_blocks, n_deals):
    x, rng = heavy(seed, n_rows), np.random.default_rng(seed)
    deals = [deal(n_rows, n_blocks, rng) for _ in range(n_deals)]
    expected = statistics.median_low(x[d == j].mean() for d in deals for j in range(n_blocks))
    result = median_of_means(x, n_blocks=n_blocks, n_deals=n_deals, rng=seed)
    assert result == pytest.approx(expected, rel=1e-12)


def test_many_deals_take_the_seed_out_of_the_estimate():
    x = heavy(0, 500)
    one, many = ([median_of_means(x, n_deals=b, rng=s) for s in range(40)] for b in (1, 64))
    assert np.std(many) < np.std(one) / 3  # √64 = 8 is expected
    with pytest.raises(ValueError, match="needs shuffle"):
        median_of_means(x, n_deals=2, shuffle=False)


def test_one_block_for_each_row_gives_the_smallest_median():
    for n_rows in [*range(1, 70), 1000]:
        x = heavy(n_rows, n_rows, 20)
        expected = np.quantile(x, 0.5, axis=0, method="lower")
        np.testing.assert_allclose(median_of_means(x, n_blocks=n_rows), expected, rtol=1e-14)


@pytest.mark.parametrize(
    ("delta", "n_blocks"),
    [(0.999, 1), (0.3, 2), (0.05, 3), (0.01, 5), (1e-12, 28), (5e-324, 745)]
    + [(math.e**-n, n) for n in range(1, 40, 3)],
)
def test_the_blocks_number_the_ceiling_of_the_log(delta, n_blocks):
    x = heavy(0, 2000)
    assert median_of_means(x, delta=delta) == median_of_means(x, n_blocks=n_blocks)


@given(seeds, st.integers(60, 500), st.floats(-12, 6), st.sampled_from([0.9, 0.01, 1e-12]))
def test_catoni_is_the_root_for_any_sigma(seed, n_rows, log_sigma, delta):
    x, sigma = heavy(seed, n_rows), 10**log_sigma
    assert catoni_mean(x, sigma=sigma, delta=delta) == pytest.approx(
        plain_catoni(x, sigma, delta), rel=1e-10
    )


def test_catoni_does_not_stall_on_a_value_that_the_data_repeat():
    x = np.repeat([0.0, 1.0], [99, 101])
    for sigma in [1e-30, 1e-3, 1.0]:
        assert catoni_mean(x, sigma=sigma) == pytest.approx(plain_catoni(x, sigma, 0.01), rel=1e-9)


def test_catoni_finds_its_root_between_the_largest_numbers():
    x = np.r_[LARGEST, -LARGEST, 5 + np.linspace(-1, 1, 98)]
    assert catoni_mean(x, sigma=1) == pytest.approx(5)


def test_catoni_with_a_vast_sigma_is_the_sample_mean():
    x = 1e-300 * heavy(0, 100)
    assert catoni_mean(x, sigma=LARGEST) == pytest.approx(x.mean(), rel=1e-12, abs=0)


@given(
    seeds, st.integers(60, 500), st.sampled_from([0.9, 0.01, math.exp(-6), 1e-12]), st.booleans()
)
def test_lee_valiant_follows_its_definition(seed, n_rows, delta, tied):
    x = np.round(5 * heavy(seed, n_rows)) if tied else heavy(seed, n_rows)
    assert lee_valiant_mean(x, delta=delta) == pytest.approx(plain_lee_valiant(x, delta), rel=1e-11)


def test_lee_valiant_is_the_median_of_means_where_there_is_no_root():
    x = np.append(np.full(99, 2.0), 50)  # one value differs, and ln(1/δ)/3 = 1.5
    assert lee_valiant_mean(x) == 2


# Properties


@given(seeds, st.floats(-1e3, 1e3), st.integers(-300, 300))
def test_a_shift_and_a_scale_carry_over(seed, shift, power):
    x, scale = heavy(seed, 200), 10.0**power
    moved = (x + shift) * scale
    for before, after in [
        (median_of_means(x), median_of_means(moved)),
        (catoni_mean(x, sigma=2), catoni_mean(moved, sigma=2 * scale)),
        (lee_valiant_mean(x), lee_valiant_mean(moved)),
    ]:
        assert after / scale - shift == pytest.approx(before, abs=1e-11)


@each_estimator
def test_no_state_and_no_input_is_changed(estimate):
    x = heavy(0, 300, 4)
    original, state = x.copy(), np.random.get_bit_generator().state["state"]
    np.testing.assert_array_equal(estimate(x), estimate(x))
    np.testing.assert_array_equal(x, original)
    np.testing.assert_equal(np.random.get_bit_generator().state["state"], state)


@each_estimator
def test_rounding_noise_stays_small(estimate):
    x = heavy(0, 500, 50)
    noisy = x * (1 + 1e-14 * np.random.default_rng(1).standard_normal(x.shape))
    np.testing.assert_allclose(estimate(noisy), estimate(x), rtol=1e-12)


def test_the_seed_chooses_the_deal():
    x = heavy(0, 300)
    for estimate in [median_of_means, lee_valiant_mean]:
        assert estimate(x, rng=1) == estimate(x, rng=np.random.default_rng(1)) != estimate(x, rng=2)
        assert estimate(x, rng=np.int64(5)) == estimate(x, rng=np.uint8(5)) == estimate(x, rng=5)


# Batches


@each_estimator
@pytest.mark.parametrize("shape", [(41, 30), (14, 15, 13), (13, 1, 14), (30, 1)])
@pytest.mark.parametrize("layout", ["C", "F", "strided", "permuted"])
def test_a_batch_equals_its_samples_to_the_last_bit(estimate, shape, layout):
    x = heavy(0, *shape)
    x[..., 0] += 1e9
    x = {
        "C": x,
        "F": np.asfortranarray(x),
        "strided": np.repeat(x, 2, axis=-1)[::-1, ..., ::2],
        "permuted": np.moveaxis(x, 0, -1),
    }[layout]
    for axis in [axis for axis in range(-1, x.ndim - 1) if x.shape[axis] > 1]:
        expected = np.apply_along_axis(lambda sample: estimate(sample.copy()), axis, x)
        np.testing.assert_array_equal(estimate(x, axis=axis), expected, strict=True)


@each_estimator
def test_results_are_labelled_as_the_input_is(estimate):
    frame = pd.DataFrame(heavy(0, 15, 13), range(100, 115), [f"c{j}" for j in range(13)])
    for axis in [0, 1, -1]:
        expected = frame.apply(estimate, axis=abs(axis))
        pd.testing.assert_series_equal(estimate(frame, axis=axis), expected, check_exact=True)
    assert type(estimate(frame["c0"])) is float
    assert estimate(np.empty((20, 0))).shape == (0,)


@pytest.mark.parametrize("order", "CF")
def test_catoni_takes_a_sigma_for_each_sample(order):
    x, sigma = np.asarray(heavy(0, 3, 50, 4), order=order), 0.1 + heavy(1, 3, 4)
    expected = [[plain_catoni(x[i, :, k], sigma[i, k], 0.01) for k in range(4)] for i in range(3)]
    np.testing.assert_allclose(catoni_mean(x, sigma=sigma, axis=1), expected, rtol=1e-10)


# Data as users hold it


@pytest.mark.parametrize("delta", [0.01, 1e-12])
@pytest.mark.parametrize("n_rows", [300, 60_000])
def test_periodic_rows_are_as_good_as_shuffled_ones(delta, n_rows):
    rng, time = np.random.default_rng(0), np.arange(n_rows)[:, None]
    periods = np.array([*range(2, 58), 128, 140, 256, 512, 1024, 2560, 5120, 14336])
    periods = periods[periods < n_rows]
    for x in [time % periods, time % periods == 0, time // periods % 2]:
        x = (x - x.mean(axis=0)) / x.std(axis=0)
        shuffled = rng.permuted(x, axis=0)
        ours = [median_of_means(x, delta=delta, rng=seed) for seed in range(10)]
        ideal = [median_of_means(shuffled, delta=delta, rng=seed) for seed in range(10)]
        assert np.mean(np.square(ours)) < 1.5 * np.mean(np.square(ideal))
        assert np.abs(ours[0]).max() < 3 * np.abs(ideal).max()


@each_estimator
def test_sorted_rows_are_as_good_as_shuffled_ones(estimate):
    x = heavy(0, 6000, 400) - 1 / 1.2
    in_order, shuffled = np.abs(estimate(np.sort(x, axis=0))), np.abs(estimate(x))
    assert np.quantile(in_order, 0.9) < 1.2 * np.quantile(shuffled, 0.9)


def test_a_burst_of_wild_rows_shares_blocks_as_in_a_full_shuffle():
    # Three wild rows win only from three different blocks, which has probability 4/5 · 3/5.
    x = np.zeros((8000, 1000))
    x[7 * np.arange(1000) + np.arange(3)[:, None], np.arange(1000)] = 1e9
    assert np.mean(median_of_means(x) > 0) == pytest.approx(0.48, abs=0.065)


@each_estimator
@pytest.mark.parametrize(
    "hold",
    [
        lambda x: x.astype(np.int32),
        lambda x: x.astype(np.float32),
        lambda x: x > 2**29,
        lambda x: x.tolist(),
        lambda x: x.astype(object),
        lambda x: pd.Series(x).astype("Int64"),
        lambda x: np.ma.array(x),
        lambda x: np.broadcast_to(x, x.shape),
    ],
)
def test_any_numeric_type_gives_the_result_of_float64(estimate, hold):
    held = hold(np.random.default_rng(0).integers(2**31, size=100).astype(float))
    assert estimate(held) == estimate(np.array(held, dtype=float))


@each_estimator
@pytest.mark.parametrize("value", [0.0, 0.1, -7.0, 1e-320, 1 / 3, 1.6e18, LARGEST, -LARGEST])
def test_a_constant_is_returned_exactly(estimate, value):
    for n_rows in [13, 10_001]:
        assert estimate(np.full(n_rows, value)) == value


@each_estimator
def test_a_huge_offset_costs_only_the_last_bit(estimate):
    x = np.round(heavy(0, 100_000) * 8) / 8
    assert estimate(x + 1e15) - 1e15 == pytest.approx(estimate(x), abs=np.spacing(1e15))


def test_values_whose_squares_overflow_or_vanish_do_no_harm():
    x = np.random.default_rng(0).uniform(-0.3, 1, (200, 2))
    scales = np.array([1e300, 1e-300])
    for small, large in [
        (median_of_means(x), median_of_means(x * scales)),
        (catoni_mean(x, sigma=0.5), catoni_mean(x * scales, sigma=0.5 * scales)),
        (lee_valiant_mean(x), lee_valiant_mean(x * scales)),
    ]:
        np.testing.assert_allclose(large / scales, small, rtol=1e-12)


@pytest.mark.parametrize("wild", [1e12, -1e200, LARGEST])
def test_a_wild_value_anywhere_does_little_harm(wild):
    x = 5 + np.random.default_rng(0).standard_normal((100, 100))
    np.fill_diagonal(x, wild)
    assert np.abs(median_of_means(x) - 5).max() < 0.6
    assert np.abs(lee_valiant_mean(x) - 5).max() < 0.6
    # Catoni's ψ grows like a logarithm, so it is harmed, but it must still find its root.
    t = (x / 2 - catoni_mean(x, sigma=1) / 2) * (2 * math.sqrt(10.59663473 * 89.40336527) / 100)
    psi = np.sign(t) * np.logaddexp(np.log1p(np.abs(t)), 2 * np.log(np.abs(t)) - math.log(2))
    assert np.abs(psi.sum(axis=0)).max() < 1e-6


# Refusals


@pytest.mark.parametrize(
    ("estimate", "needed"),
    [
        (median_of_means, 12),
        (partial(median_of_means, delta=0.9), 4),
        (partial(median_of_means, delta=math.exp(1 - 30 / 2)), 30),
        (partial(median_of_means, n_blocks=7), 7),
        (partial(catoni_mean, sigma=1), 11),
        (partial(catoni_mean, sigma=1, delta=0.99), 2),
        (lee_valiant_mean, 12),
    ],
)
def test_too_few_rows_are_refused_with_the_number_needed(estimate, needed):
    assert estimate(np.ones(needed)) == 1
    with pytest.raises(ValueError, match=f"at least {needed} rows, but x has {needed - 1}"):
        estimate(np.ones(needed - 1))


@each_estimator
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, None, "old", pd.Timestamp(0)])
def test_a_bad_cell_is_refused_by_its_column(estimate, bad):
    frame = pd.DataFrame({"pay": np.arange(20.0), "age": [*[1.0] * 19, bad]})
    with pytest.raises(ValueError, match="column 'age', at row position 19"):
        estimate(frame)


def test_no_row_escapes_the_check_for_nan():
    for row in range(23):
        x = np.ones(23)
        x[row] = np.nan
        with pytest.raises(ValueError, match=f"NaN .* position {row}"):
            median_of_means(x)


@each_estimator
@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        ([], {}, "no rows"),
        (3.0, {}, "single number"),
        (np.ma.masked_less(np.arange(20), 1), {}, "masked"),
        (np.ones((20, 0)), {"axis": 1}, "x has 0"),
        (np.ones(20), {"axis": 1}, "axis 1"),
        (np.ones(20), {"axis": None}, "axis must be an integer"),
        (np.ones(20), {"delta": 0}, "delta"),
        (np.ones(20), {"delta": 1}, "delta"),
        (np.ones(20), {"delta": np.nan}, "delta"),
    ],
)
def test_other_bad_input_is_refused_by_its_cause(estimate, x, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        estimate(x, **options)


@pytest.mark.parametrize("n_blocks", [0, 2.5, True])
def test_a_bad_number_of_blocks_is_refused(n_blocks):
    with pytest.raises((ValueError, TypeError), match="n_blocks"):
        median_of_means(np.ones(20), n_blocks=n_blocks)


@pytest.mark.parametrize("sigma", [0, -1, np.inf, None, [1, 2, 3], pd.Series({"b": 1, "a": 2})])
def test_a_bad_sigma_is_refused(sigma):
    with pytest.raises(ValueError, match="sigma"):
        catoni_mean(pd.DataFrame(np.ones((20, 2)), columns=["a", "b"]), sigma=sigma)
