"""Offsets, the gamma loss and predictions, and what the docs say of other software."""

from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

from momlib import erm

FAMILIES = {
    "squared": sm.families.Gaussian(),
    "logistic": sm.families.Binomial(),
    "poisson": sm.families.Poisson(),
    "gamma": sm.families.Gamma(sm.families.links.Log()),
}


@pytest.mark.parametrize("loss", FAMILIES)
@pytest.mark.parametrize("weighted", [False, True])
def test_a_fit_with_an_offset_and_its_predictions_equal_statsmodels(draw, loss, weighted):
    (X, y), rng = draw(loss), np.random.default_rng(1)
    offset, weights = rng.normal(size=300), rng.uniform(1, 3, 300) if weighted else None
    ours = erm(loss, X, y, offset=offset, weights=weights, cov_type="HC0")
    model = sm.GLM(y, X, FAMILIES[loss], offset=offset, var_weights=weights)
    theirs = model.fit(method="newton", cov_type="HC0", tol=1e-12)
    assert_allclose(ours.params, theirs.params, rtol=1e-7)
    assert_allclose(ours.bse, theirs.bse, rtol=1e-7)
    assert_allclose(ours.predict(X[:9], -offset[:9]), theirs.predict(X[:9], offset=-offset[:9]))


@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_gamma_fits_the_mean_of_each_level_in_any_unit(unit):
    y, levels = np.random.default_rng(0).lognormal(0, 4, 90), np.arange(90) % 3
    fit = erm("gamma", np.eye(3)[levels], unit * y)
    assert_allclose(fit.predict(np.eye(3)), unit * np.bincount(levels, y) / 30)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_exposure_gives_the_rate_in_any_unit(unit):
    fit = erm("poisson", np.ones((3, 1)), [0, 2, 7], offset=np.log(unit * np.r_[1, 2, 3]))
    assert fit.predict([[1]], offset=0) == pytest.approx(1.5 / unit)


def test_predictions_match_columns_by_name_and_keep_the_index(draw):
    X, y = draw("poisson")
    frame = pd.DataFrame(X, np.arange(300) + 7, list("abc"))
    fit = erm("poisson", frame, y)
    expected = pd.Series(np.exp(X @ fit.params), frame.index)
    pd.testing.assert_series_equal(fit.predict(frame[list("cab")]), expected)
    for other in frame[list("ab")], frame.assign(d=1), frame[list("abcc")], X[:, :2]:
        with pytest.raises(ValueError, match="columns of the fit"):
            fit.predict(other)


def test_refusals_name_their_cause(draw):
    X, y = draw("poisson")
    own = {"loss": lambda b, X, y: (y - b) ** 2, "X": None, "y": y, "start": 0}
    exposed = erm("poisson", X, y, offset=X[:, 1])
    for call, cause in [
        (lambda: erm("gamma", X, y), 'positive.*"poisson"'),
        (lambda: erm("poisson", X, y, offset=np.where(y, 0, -np.inf)), "offset contains infinity"),
        (lambda: erm("poisson", X, y, offset=y[1:]), "offset has 299"),
        (lambda: erm("poisson", X, pd.Series(y), offset=pd.Series(y)[::-1]), "indexes"),
        (lambda: erm("poisson", X, y, offset=np.arange(300)), "np.log"),
        (lambda: erm("poisson", X, y, offset=pd.Series(y), weights=pd.Series(y)[::-1]), "indexes"),
        (lambda: erm(**own, offset=y), "built-in"),
        (lambda: erm(**own).predict(X), "built-in"),
        (lambda: exposed.predict(X), "had an offset"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_stata_clusters_a_poisson_fit_by_hc0_times_a_factor():
    """Stata's p is 0.046, according to the results that statsmodels stores with these data."""
    path = files("statsmodels") / "discrete/tests/results/ships.csv"
    ships = pd.read_csv(path).dropna()
    data = sm.add_constant(ships[["yr_con", "op_75_79"]]), ships.accident
    fit = erm("poisson", *data, groups=ships.ship, cov_type="HC0")
    z = fit.tvalues["op_75_79"] / np.sqrt(5 / 4)
    assert 2 * stats.norm.sf(z) == pytest.approx(0.046, abs=5e-4)
    assert erm("poisson", *data, groups=ships.ship, cov_type="HC1").pvalues["op_75_79"] > 0.1


@pytest.mark.parametrize(("loss", "is_exact"), [("squared", True), ("logistic", False)])
def test_hc3_is_the_jackknife_only_for_the_squared_loss(draw, loss, is_exact):
    X, y = draw(loss, n=60)
    fit = erm(loss, X, y, cov_type="HC3")
    moves = np.array([erm(loss, X, y, weights=row).params for row in 1 - np.eye(60)]) - fit.params
    jackknife = np.sqrt(np.sum(moves**2, axis=0))
    assert np.allclose(fit.bse, jackknife) == is_exact
    assert_allclose(fit.bse, jackknife, rtol=0.25)


def test_scaling_rows_by_the_roots_of_weights_keeps_the_errors_only_without_clusters(draw):
    X, y = draw("squared")
    roots = np.random.default_rng(0).lognormal(size=300)
    for groups in None, np.arange(300) % 6:
        scaled = erm("squared", X * roots[:, None], y * roots, groups=groups)
        weighted = erm("squared", X, y, weights=roots**2, groups=groups)
        assert_allclose(scaled.params, weighted.params)
        assert np.allclose(scaled.bse, weighted.bse) == (groups is None)


def test_predict_refuses_an_exposure_whose_logarithm_was_forgotten(draw):
    (X, y), exposure = draw("poisson"), np.arange(1.0, 301)
    with pytest.raises(ValueError, match=r"np\.log\(exposure\)"):
        erm("poisson", X, y, offset=np.log(exposure)).predict(X, offset=exposure)


def test_a_row_of_weight_zero_may_lie_outside_the_range_and_positions_count_it():
    X, y = np.ones((5, 1)), [0, 1, 3, 0, 2]
    assert erm("gamma", X, y, weights=[0, 1, 1, 0, 1]).predict([[1]]) == pytest.approx(2)
    for loss in "gamma", lambda b, X, y: (np.log(y) - b) ** 2:
        with pytest.raises(ValueError, match="position 3"):
            erm(loss, X, y, start=0, weights=[0, 1, 1, 1, 1])
