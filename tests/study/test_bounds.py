"""The bounds and the exact tails, against enumeration, closed forms and simulation."""

import itertools
import math
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from momlib import median_of_means, study
from momlib.study import ExactLaw

LAWS = {
    "gaussian": ExactLaw.gaussian(),
    "gamma": ExactLaw.gamma(0.3),
    "two-point": ExactLaw.two_point(0.15),
    "three-point": ExactLaw.three_point(0.3),
}
each_law = pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)


def test_the_bounds_at_values_worked_by_hand():
    assert study.median_of_means_bound(32, math.exp(-3)) == pytest.approx(math.e)
    assert study.catoni_bound(40, 2 * math.exp(-4)) == pytest.approx(0.5)
    assert study.chebyshev_bound(400, 0.01) == pytest.approx(0.5)


def test_a_bound_is_infinite_where_its_estimator_refuses():
    assert study.median_of_means_bound(11, 0.01) == math.inf > study.median_of_means_bound(12, 0.01)
    assert study.catoni_bound(10, 0.01) == math.inf > study.catoni_bound(11, 0.01)


@pytest.mark.parametrize(
    ("n_rows", "delta", "expected"),
    [(100, 0.01, 0.010195), (100, 0.001, 0.0010019), (1000, 0.05, 0.05489)],
)
def test_the_known_failure_rates_under_catonis_law(n_rows, delta, expected):
    radius = study.sample_mean_lower_bound(n_rows, delta)
    assert ExactLaw.catoni(n_rows, delta).tail(radius, n_rows) == pytest.approx(expected, rel=1e-4)


@given(st.integers(2, 10**7), st.floats(-12, -0.5))
def test_the_sample_mean_fails_at_least_as_often_as_catoni_says(n_rows, exponent):
    delta = 10**exponent
    law = ExactLaw.catoni(n_rows, delta)
    assert law.tail(study.sample_mean_lower_bound(n_rows, delta), n_rows) >= delta * (1 - 1e-12)
    assert law.tail(1.000001 * study.chebyshev_bound(n_rows, delta), n_rows) <= delta


@pytest.mark.parametrize("n_blocks", [1, 2, 3, 4, 7])
@pytest.mark.parametrize(
    ("law", "atoms"),
    [
        (ExactLaw.two_point(0.2), {-0.5: 0.8, 2.0: 0.2}),
        (ExactLaw.three_point(0.25), {-2.0: 0.125, 0.0: 0.75, 2.0: 0.125}),
    ],
)
def test_tails_and_quantiles_equal_an_enumeration(law, atoms, n_blocks):
    samples = list(itertools.product(atoms, repeat=7))
    chances = np.array([math.prod(atoms[value] for value in x) for x in samples])
    means = [block.mean(axis=1) for block in np.array_split(np.array(samples), n_blocks, axis=1)]
    errors = np.abs([statistics.median_low(row) for row in np.transpose(means)])
    radii = np.unique([*errors, *(errors + 0.01)])
    expected = [chances[errors >= radius].sum() for radius in radii]
    np.testing.assert_allclose(law.tail(radii, 7, n_blocks=n_blocks), expected, rtol=1e-10)
    for delta in [0.9, 0.3, 0.01, 1e-9]:
        least = min(r for r in set(errors) if chances[errors > r].sum() <= delta)
        assert law.quantile(delta, 7, n_blocks=n_blocks) == pytest.approx(least, abs=1e-7)


@each_law
@pytest.mark.parametrize("n_blocks", [1, 4, 7])
def test_tails_agree_with_simulation(law, n_blocks):
    x = law.sample(np.random.default_rng(0), (30, 40_000))
    errors = np.abs(median_of_means(x, n_blocks=n_blocks))
    for radius in [0.11, 0.31, 0.51]:
        chance = law.tail(radius, 30, n_blocks=n_blocks)
        assert stats.binomtest(int((errors >= radius).sum()), len(errors), chance).pvalue > 1e-4


def test_far_tails_keep_their_digits():
    law = ExactLaw.gaussian()
    assert law.quantile(1e-100, 400) == pytest.approx(stats.norm.isf(0.5e-100) / 20, rel=1e-7)
    expected = 2 * stats.binom.sf(12, 25, stats.norm.sf(4))
    assert law.tail(1, 400, n_blocks=25) == pytest.approx(expected, rel=1e-10, abs=0)


def test_a_long_sample_of_a_lattice_law_is_nearly_gaussian():
    for law in [LAWS["two-point"], LAWS["three-point"]]:
        assert law.tail(2e-4, 10**8) == pytest.approx(2 * stats.norm.sf(2), rel=1e-3)


@each_law
@pytest.mark.parametrize("delta", [0.3, 1e-3, 1e-12])
def test_the_bound_of_the_median_of_means_holds(law, delta):
    radius = study.median_of_means_bound(60, delta)
    assert law.tail(radius, 60, n_blocks=math.ceil(-math.log(delta))) <= delta


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: study.chebyshev_bound(10, [0.1, 1]), "delta"),
        (lambda: study.catoni_bound(10.5, 0.1), "n_rows"),
        (lambda: ExactLaw.catoni(100, 0.5), "delta"),
        (lambda: ExactLaw.two_point(1), "p must"),
        (lambda: ExactLaw.gaussian().tail(np.nan, 10), "radius"),
        (lambda: ExactLaw.gaussian().tail(1, 10, n_blocks=11), "blocks"),
        (lambda: ExactLaw.gaussian().quantile(0.1, 10**9, n_blocks=10**8), "blocks"),
    ],
)
def test_bad_settings_are_refused(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()
