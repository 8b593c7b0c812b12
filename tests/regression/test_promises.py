"""What the regressor promises for any input, on tables with the usual troubles."""

import pickle
import warnings
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from momlib import LeverageWarning, TournamentRegressor, WildValueWarning, erm
from momlib.regression import hands
from tests.regression.helpers import params, seeds, wild_values_allowed

pytestmark = wild_values_allowed

COLUMNS = {
    "plain": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: rng.lognormal(0, 1.5, n),
    "dummy": lambda rng, n: rng.random(n) < 0.1,
    "filled in": lambda rng, n: rng.choice([0, 0.05, 1], n, p=[0.85, 0.1, 0.05]),
    "prices": lambda rng, n: rng.choice([0, 9.99, 999], n, p=[0.85, 0.1, 0.05]),
    "codes": lambda rng, n: np.where(rng.random(n) < 0.03, 999, rng.integers(18, 80, n)),
    "a far group": lambda rng, n: rng.normal(size=n) + 100 * (rng.random(n) < 0.02),
}
kinds = st.sampled_from(list(COLUMNS))


@st.composite
def tables(draw, rows=600):
    """Return X, y, weights and groups. No value lies beyond a thousandfold gap."""
    rng = np.random.default_rng(draw(seeds))
    X = np.column_stack(
        [COLUMNS[k](rng, rows) for k in draw(st.lists(kinds, min_size=1, max_size=3))]
    )
    y = COLUMNS[draw(kinds)](rng, rows) + draw(st.sampled_from([0, 1])) * X[:, 0] / X[:, 0].std()
    weights = rng.lognormal(size=rows) if draw(st.booleans()) else None
    groups = rng.geometric(0.1, rows) if draw(st.booleans()) else None
    return X * 1.0, y, weights, groups


def fit(X, y, weights, groups, **settings):
    return TournamentRegressor(**settings).fit(X, y, weights, groups=groups)


@given(tables(), st.sampled_from([0.05, 0.5]))
def test_the_interval_holds_that_of_least_squares(table, alpha):
    X, y, weights, groups = table
    model = fit(*table)
    plain = erm("squared", np.c_[np.ones(len(y)), X], y, weights=weights, groups=groups)
    (low, high), (plain_low, plain_high) = model.conf_int(alpha).T, plain.conf_int(alpha).T
    slack = 1e-8 * (high - low)
    assert (low <= np.minimum(plain_low, params(model)) + slack).all()
    assert (high >= np.maximum(plain_high, params(model)) - slack).all()


@given(tables(), st.sampled_from([None, 1.0]))
def test_groups_change_no_estimate(table, radius):
    groups = np.arange(600) // 250
    apart, together = (fit(*table[:3], g, l1_radius=radius) for g in (None, groups))
    assert_array_equal(params(apart), params(together))


@given(tables(), st.sampled_from([0, 2]))
def test_no_row_is_lost_in_silence(table, codes):
    table[1][:codes] = 1e9
    with warnings.catch_warnings(record=True, action="always") as caught:
        lost = np.count_nonzero(fit(*table).weights_ == 0)
    said = [str(warning.message).split()[2] for warning in caught if "Set aside" in str(warning)]
    assert said == [str(lost)] * bool(lost)
    with warnings.catch_warnings(action="error", category=WildValueWarning):
        assert fit(*table, keep_wild=True).weights_.all()


@given(tables(rows=4000), st.sampled_from([None, 1.0]))
def test_condensing_a_long_table_changes_no_answer(table, radius):
    fits = []
    for long in 0, np.inf:
        with mock.patch.object(hands, "_LONG", long):
            fits.append(fit(*table, l1_radius=radius))
    short, full = fits
    assert (short.n_blocks_, short.n_moves_) == (full.n_blocks_, full.n_moves_)
    assert_allclose(short.predict(table[0]), full.predict(table[0]), atol=1e-7 * table[1].std())
    assert short.noise_level_ == pytest.approx(full.noise_level_, rel=1e-6)


@pytest.mark.filterwarnings("ignore::momlib.FewRowsWarning")
@given(seeds, st.sampled_from([1, 1e2, 1e4, 1e6, 1e9, 1e14]), st.booleans())
def test_no_error_bar_collapses_under_a_huge_weight(seed, weight, clustered):
    x, y = np.random.default_rng(seed).normal(size=(2, 40))
    groups = np.arange(40) // 4
    model = fit(x[:, None], y, np.where(groups, 1, weight), groups if clustered else None)
    with warnings.catch_warnings(record=True, action="always") as caught:
        widths = np.diff(model.conf_int()).ravel()
    assert not (widths < 0.02).any()
    assert np.isnan(widths).any() == any(w.category is LeverageWarning for w in caught)


@given(tables(), st.sampled_from([None, 1.0]))
def test_a_pickle_holds_no_row_but_still_reports(table, radius):
    X, y, weights, groups = table
    rng = np.random.default_rng(0)
    X, y = X + rng.random(X.shape), y + rng.random(len(y))  # so that a value identifies its row
    model = fit(X, y, weights, groups, l1_radius=radius)
    stored = pickle.loads(pickle.dumps(model))
    per_row = [a for a in arrays_in(stored) if a.size >= len(y) and a.dtype.kind == "f"]
    assert [a is stored.weights_ for a in per_row] == [True]
    assert str(stored.summary()) == str(model.summary())
    assert_array_equal(pickle.loads(pickle.dumps(stored)).downweighted_, model.downweighted_)
    if radius is None:
        assert_array_equal(stored.conf_int(0.2), model.conf_int(0.2))


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(part)
    elif hasattr(value, "__dict__") and not isinstance(value, type):
        yield from arrays_in(vars(value))


@given(st.integers(0, 127), st.sampled_from([np.int8, np.uint16, np.int64, np.uint64]))
def test_any_integer_type_gives_the_same_deal(seed, kind):
    X, y = np.random.default_rng(0).standard_t(3, (2, 200, 1))
    first, second = (fit(X, y[:, 0], None, None, random_state=s) for s in (seed, kind(seed)))
    assert_array_equal(first.block_labels(X), second.block_labels(X))
