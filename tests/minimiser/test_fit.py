"""What `erm` takes, and what its result gives back."""

import pickle
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

import momlib
from momlib import Loss, erm


def by_hand(b, X, y):
    return (y - X @ b) ** 2


either_kind = pytest.mark.parametrize("loss", ["squared", by_hand])
START = [0, 0, 0]


@pytest.fixture
def table(draw):
    X, y = draw("squared")
    index = pd.RangeIndex(1000, 1300)
    return pd.DataFrame(X, index, ["const", "age", "dose"]), pd.Series(y, index)


@either_kind
@pytest.mark.parametrize(
    "hold",
    [
        lambda a: a.astype(np.int32),
        lambda a: a.astype(np.float32),
        lambda a: a.tolist(),
        np.asfortranarray,
        lambda a: np.repeat(a, 2, axis=0)[::2],
        lambda a: np.broadcast_to(a, a.shape),
        lambda a: pd.DataFrame(a).astype("Int64"),
        lambda a: a.reshape(len(a), -1),
    ],
)
def test_data_as_users_hold_it(draw, loss, hold):
    X, y = (np.round(a * 1e5) for a in draw("squared"))
    fit, truth = (
        erm(loss, hold(X), hold(y), start=START, cov_type="HC0"),
        sm.OLS(y, X).fit(cov_type="HC0"),
    )
    assert_allclose([*fit.params, *fit.bse], [*truth.params, *truth.bse], rtol=1e-8)


@either_kind
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X.assign(age=X.age.shift()), y), "NaN .* column 'age'"),
        (lambda X, y: (X.assign(dose=np.inf), y), "infinity in column 'dose'"),
        (lambda X, y: (X.assign(age="old"), y), "column 'age'"),
        (lambda X, y: (X.assign(age=pd.Timestamp("2020")), y), "column 'age'"),
        (lambda X, y: (np.ma.masked_greater(X.to_numpy(), 2), y), "masked"),
        (lambda X, y: (X, y.shift()), "y contains NaN"),
        (lambda X, y: (X[:0], y[:0]), "no rows"),
        (lambda X, y: (X, y[1:]), "300 rows but y has 299"),
        (lambda X, y: (X, y.sort_values()), "different pandas indexes"),
        (lambda X, y: (X, 3.0), "^y "),
    ],
)
def test_bad_data_is_refused_with_its_cause(table, loss, spoil, message):
    with pytest.raises(ValueError, match=message):
        erm(loss, *spoil(*table), start=START)


@pytest.mark.parametrize(
    ("loss", "options", "message"),
    [
        ("logit", {}, "one of .*'logistic'"),
        ("logistic", {}, "from 0 to 1 for the logistic loss, but is -1 at position 1"),
        ("poisson", {}, "from 0 to inf"),
        (by_hand, {}, "needs start"),
        (by_hand, {"start": [0, np.nan]}, "start contains NaN"),
        (by_hand, {"start": np.zeros(201)}, "Too many parameters"),
        ("squared", {"bounds": [(0, 1)]}, "pair for each of the 2 parameters"),
        ("squared", {"bounds": (0, 1)}, "pair for each of the 2 parameters"),
        ("squared", {"bounds": [(0, 1), (1, 0)]}, r"bounds\[1\]"),
        ("squared", {"bounds": [(np.nan, 1), (0, 1)]}, r"bounds\[0\]"),
        ("squared", {"bounds": {"age": (0, 1)}}, "bounds has the name 'age'"),
        ("squared", {"cov_type": "cluster"}, "cov_type must be one of"),
        (by_hand, {"start": [0, 0], "cov_type": "HC2"}, "has no leverages"),
        ("squared", {"weights": [1, -1, 1]}, "weights must not be negative"),
        ("squared", {"weights": [1, np.nan, 1]}, "weights contains NaN"),
        ("squared", {"weights": [1, 1]}, "3 rows but weights has 2"),
        ("squared", {"groups": ["a", None, "b"]}, "groups has a missing label"),
        ("squared", {"groups": [7, 7, 7]}, "one cluster"),
        ("squared", {"groups": [7, 7, 8], "weights": [1, 1, 0]}, "one cluster"),
    ],
)
def test_bad_arguments_are_refused(loss, options, message):
    with pytest.raises(ValueError, match=message):
        erm(loss, [[1, 0], [1, 1], [1, 2]], [1, -1, 1], **options)


def test_a_loss_must_be_callable(table):
    with pytest.raises(TypeError, match=r"erm\(loss, X, y\)"):
        erm(*table, "squared")
    with pytest.raises(TypeError, match="gradient must be a function"):
        Loss(by_hand, "2-point")


def test_a_loss_that_expects_a_dataframe_is_told_what_it_gets(table):
    with pytest.raises(IndexError, match="plain arrays"):
        erm(lambda b, X, y: X["age"], *table, start=0)


def test_too_many_columns_are_refused_before_any_copy():
    with pytest.raises(ValueError, match="limit is 5,000"):
        erm("squared", np.broadcast_to(1.0, (10**6, 10**5)), np.zeros(10**6))


@either_kind
def test_a_dataframe_labels_everything(table, loss):
    X, y = table
    fit, truth = erm(loss, X, y, start=START, cov_type="HC0"), sm.OLS(y, X).fit(cov_type="HC0")
    pd.testing.assert_series_equal(fit.params, truth.params)
    pd.testing.assert_series_equal(fit.bse, truth.bse)
    pd.testing.assert_series_equal(fit.tvalues, truth.tvalues)
    pd.testing.assert_series_equal(fit.pvalues, truth.pvalues)
    pd.testing.assert_frame_equal(fit.cov_params(), truth.cov_params())
    pd.testing.assert_frame_equal(fit.conf_int(), truth.conf_int())
    pd.testing.assert_frame_equal(fit.hessian, 2 * X.T @ X / 300)
    pd.testing.assert_frame_equal(fit.scores, -2 * X.mul(truth.resid, axis=0))


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_start_can_name_the_parameters(table, kind):
    X, y = table
    fit = erm(lambda b, X, y: (y - b) ** 2, X, y, start=kind({"centre": 0}))
    assert fit.params["centre"] == pytest.approx(y.mean())


@pytest.mark.parametrize("loss", ["squared", lambda *a: by_hand(*a)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_a_result_pickles_and_shares_nothing_with_its_input(draw, loss, order):
    X, y = draw("squared")
    X, start = np.array(X, order=order), np.ones(3)
    fit = erm(loss, X, y, start=start)
    for passed, original in zip((X, y, start), (*draw("squared"), np.ones(3)), strict=True):
        assert_array_equal(passed, original)
    copy = pickle.loads(pickle.dumps(fit))
    for array in X, y, start, fit.params, fit.scores, fit.hessian, fit.cov_params(), fit.bse:
        array[:] = 0
    assert_array_equal(fit.scores, copy.scores)
    assert_array_equal(fit.hessian, copy.hessian)
    assert repr(fit) == repr(copy)


def test_the_summary_and_the_frame_have_the_rows_of_statsmodels(table):
    X, y = table
    fit = erm("squared", X, y, cov_type="HC1")
    truth = sm.OLS(y, X).fit(cov_type="HC1", use_t=True)
    expected = np.column_stack(
        [truth.params, truth.bse, truth.tvalues, [297] * 3, truth.pvalues, truth.conf_int(0.1)]
    )
    assert_allclose(fit.to_frame(alpha=0.1), expected, rtol=1e-8)
    lines = [line.split() for line in str(fit.summary(alpha=0.1)).splitlines()]
    assert lines[5] == ["coef", "std", "err", "t", "df", "P>|t|", "[0.05", "0.95]"]
    assert [line[0] for line in lines[6:9]] == list(fit.to_frame().index) == list(X)
    assert_allclose(np.array([line[1:] for line in lines[6:9]], float), expected, atol=6e-4)
    assert f"dose & {truth.params['dose']:.3f} &" in fit.to_frame().to_latex(float_format="%.3f")


@either_kind
@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_bounds_with_names_are_matched_by_name(table, loss, kind):
    bounds = kind({"dose": (None, 0), "const": (-9, 9)})
    with pytest.warns(momlib.BoundaryWarning, match="parameter 'dose',"):
        assert erm(loss, *table, start=START, bounds=bounds).params["dose"] == 0


@pytest.mark.parametrize("name", ["weights", "groups"])
def test_weights_and_groups_must_have_the_index_of_the_rows(table, name):
    X, y = table
    for outcome in y, y.to_numpy():
        with pytest.raises(ValueError, match="different pandas indexes"):
            erm("squared", X, outcome, **{name: X.age.abs().round().sort_values()})


def test_start_may_not_name_the_columns_in_another_order(table):
    with pytest.raises(ValueError, match="another order"):
        erm(by_hand, *table, start={"dose": 0, "age": 0, "const": 0})


def test_a_table_like_pyarrows_gives_its_names_and_not_its_data(table):
    X, y = table

    class Arrow:
        schema = SimpleNamespace(types=["double"] * 3)
        column_names, num_columns, shape, columns = list(X), 3, X.shape, list(X.to_numpy().T)

        def __array__(self, dtype=None, copy=None):
            return X.to_numpy()

    assert list(erm("squared", Arrow(), y).params.index) == list(X)


def test_the_summary_shows_small_numbers_and_repeats_warnings(table):
    X, y = table
    with pytest.warns(momlib.BoundaryWarning):
        fit = erm("squared", X * [1, 1e9, 1], y, bounds=[(None, None)] * 2 + [(None, 0)])
    text = str(fit.summary())
    assert f"{fit.bse['age']:.3e}" in text
    assert "Warning: The minimum is on the bound for parameter 'dose'" in text


def test_names_stay_text(table):
    X, y = table
    X.columns = ["<b>price</b> & $tax$", "two\nlines", ("a", 1)]
    summary = erm("squared", X, y).summary()
    cells = [
        cell.text
        for cell in ElementTree.fromstring(summary._repr_html_()).iterfind(".//tbody/tr/th")
    ]
    assert cells == ["<b>price</b> & $tax$", r"two\nlines", "('a', 1)"]


@pytest.mark.parametrize("alpha", [0, 1, 95])
def test_alpha_is_a_probability(table, alpha):
    with pytest.raises(ValueError, match="alpha"):
        erm("squared", *table).conf_int(alpha)
