"""The laws, and the peers that are scored on them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from momlib import study
from momlib.study import noise


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (noise.gaussian(), stats.norm()),
        (noise.exponential(), stats.expon()),
        (noise.student(3), stats.t(3)),
        (noise.pareto(2.2), stats.pareto(2.2)),
        (noise.lognormal(1.5), stats.lognorm(1.5)),
    ],
)
def test_noise_is_scipys_law_standardised(draw, law):
    values = draw(np.random.default_rng(0), 100_000) * law.std() + law.mean()
    assert stats.kstest(values, law.cdf).pvalue > 1e-4


@pytest.mark.parametrize("share", [0.5, 1])
def test_spikes_are_centred_with_variance_one(share):
    values = noise.spikes(40_000, share)(np.random.default_rng(0), 1_000_000)
    assert_allclose([values.mean(), values.var()], [0, 1], atol=0.02)


def test_a_law_without_a_variance_is_refused():
    with pytest.raises(ValueError, match="df must exceed 2"):
        noise.student(2)


def test_the_error_is_the_excess_risk():
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(300, 2))
    y = X[:, 0] ** 2 + rng.normal(size=300)
    law, guess = study.population_law(X, y), np.array([1.0, 2.0, 3.0])
    least = np.mean((y - LinearRegression().fit(X, y).predict(X)) ** 2)
    assert law.error(guess) == pytest.approx(np.mean((y - 1 - X @ guess[1:]) ** 2) / least - 1)
    with pytest.raises(ValueError, match="intercept and then 2 slopes"):
        law.error(guess[1:])


def test_a_model_without_coefficients_is_scored_by_its_predictions():
    law = study.linear_law(noise.gaussian())
    X, y = law.sample(np.random.default_rng(0), 50)
    hidden = make_pipeline(LinearRegression()).fit(X, y)
    assert law.error(hidden) == pytest.approx(law.error(study.least_squares(X, y)), rel=0.06)


def test_adaptive_huber_solves_its_two_equations():
    X, y = study.linear_law(noise.lognormal(1.5)).sample(np.random.default_rng(0), 500)
    design = np.column_stack([np.ones(500), X])
    residuals = y - design @ study.adaptive_huber(X, y)
    tau = optimize.brentq(
        lambda tau: np.minimum(residuals**2 / tau**2, 1).sum() - 4 - np.log(500), 0.01, 100
    )
    assert np.abs(residuals).max() > tau
    assert_allclose(residuals.clip(-tau, tau) @ design / 500, 0, atol=1e-6)
