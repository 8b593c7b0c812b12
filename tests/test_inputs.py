"""What users hold becomes float64, or is refused with its cause."""

import subprocess
import sys
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from momlib import erm
from momlib.inputs import as_floats, as_matrix, as_regression, as_vector, as_weights_and_groups


@pytest.mark.parametrize(
    "values",
    [
        [1, 0, True],
        np.array([1, 0, 1], dtype=np.uint8),
        np.array([Decimal(1), 0.0, 1], dtype=object),
        np.ma.array([1.0, 0.0, 1.0], mask=False),
        np.array([[1.0], [0.0], [1.0]]),
        pd.Series([True, False, True], dtype="boolean"),
        pl.Series([True, False, True]),
        pd.DataFrame({"y": [1, 0, 1]}, dtype="Int8"),
    ],
)
def test_numbers_in_any_container(values):
    vector = as_vector(values, "y")
    assert type(vector) is np.ndarray
    assert_array_equal(vector, np.array([1.0, 0.0, 1.0]), strict=True)


def test_clean_input_is_not_copied():
    table = pd.DataFrame(np.ones((3, 2)))
    assert np.shares_memory(as_matrix(table, "X"), table.to_numpy())


def test_values_whose_sum_overflows_are_finite():
    assert as_floats([1e308, 1e308], "x")[1] == 1e308


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([1, np.nan], "NaN"),
        ([1, -np.inf], "infinity"),
        (pd.array([1, None], dtype="Int64"), "NaN"),
        (pd.array([1, pd.NA], dtype=object), "NaN"),
        (["1", "2"], "text"),
        (pd.Categorical(["a", "b"]), "text"),
        (pd.Categorical([1, 2]), "category"),
        (pd.to_datetime(["2020-01-01", "2020-01-02"]), "dates"),
        (pd.to_timedelta([1, 2], "s"), "dates"),
    ],
)
def test_a_bad_column_is_named(column, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        as_matrix(pd.DataFrame({"height": [1.0, 2.0], "age": column}), "X")
    assert "column 'age'" in str(refusal.value)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.ma.masked_equal([[1, 9], [2, 3]], 9), "masked entry in column 1"),
        ([[1, 2], np.ma.masked_equal([9, 3], 9)], "masked entry in column 0"),
        ([[1, "a"], [2, 3]], "'a' in column 1"),
        ([[1, None]], "NaN.*column 1"),
        ([[1, 2], [3]], "different lengths"),
        (np.array([[1]], dtype="datetime64[ns]"), "dates"),
        ([[1j]], "Complex"),
        (pd.DataFrame([[1j]]), "complex"),
        (np.empty((0, 2)), "no rows"),
        ([1, 2], "rows and columns"),
        (sparse.coo_array((10**6, 10**4)), "cells in the sparse X"),
        (None, "None"),
    ],
)
def test_other_refusals_name_their_cause(values, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        as_matrix(values, "X")


def modules_loaded_by(code):
    command = [sys.executable, "-c", f"import momlib, sys; {code}; print(*sys.modules)"]
    return set(subprocess.check_output(command, text=True).split())


def test_the_estimators_import_nothing_that_only_experiments_need():
    loaded = modules_loaded_by("momlib.TournamentRegressor()")
    assert not {"matplotlib", "statsmodels", "momlib.study"} & loaded


def test_a_fit_to_arrays_does_not_wait_for_libraries_that_it_never_uses():
    loaded = modules_loaded_by("momlib.erm('squared', [[1], [1], [1]], [1, 2, 4])")
    assert not {"pandas", "sklearn", "scipy.stats"} & loaded


def test_the_numbers_that_a_pipeline_gives_rows_are_no_labels():
    X, y = pd.DataFrame({"x": [1.0, 2.0, 3.0]}), pd.Series([3.0, 2.0, 1.0])
    assert as_regression(X, y.set_axis([7, 2, 9]))[1].tolist() == [3, 2, 1]
    for data in (X, y.sort_values()), (X.set_axis([7, 2, 9]), y):
        with pytest.raises(ValueError, match="different pandas indexes"):
            as_regression(*data)


def test_clusters_are_numbered_whatever_their_labels():
    dates = pd.to_datetime(["2021", "2020", "2021"])
    for labels in ["b", 1, "b"], ["2", "02", "2"], [9.5, 1, 9.5], dates, pd.Categorical([3, 1, 3]):
        assert as_weights_and_groups(None, labels, 3)[2].tolist() == [0, 1, 0]
    assert as_weights_and_groups(None, [("a", 1), ("a", 2), ("a", 1)], 3)[2].tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        (["a", np.nan, "b"], "missing label at position 1"),
        (pd.array([1, 2, None]), "missing label at position 2"),
        (np.ma.masked_equal([1, 9, 2], 9), "missing label at position 1"),
        ([2, "2", 3], "'2' both as text and in another type"),
        (pd.Series(["02", 2.0, "a"]), "'02' both as text"),
        ([date(2020, 1, 1), "2020-01-01", "b"], "both as text"),
        ([1, 2], "3 rows but groups has 2"),
        (np.ones((3, 2)), "one label for each row"),
        ([4, 4, 4], "one cluster"),
        ("school", "one label for each row"),
    ],
)
def test_bad_clusters_are_refused(groups, cause):
    with pytest.raises(ValueError, match=cause):
        erm("squared", np.ones((3, 1)), [1, 2, 4], groups=groups)


@pytest.mark.parametrize("weights", [[1, -1, 1], [0, 0, 0], [1, np.nan, 1], [1, 1]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weights"):
        erm("squared", np.ones((3, 1)), [1, 2, 4], weights=weights)


@pytest.mark.parametrize(
    "column",
    [
        pl.Series([date(2020, 1, 1), date(2021, 1, 1)]),
        pl.Series([date(2020, 1, 1), date(2021, 1, 1)]).cast(pl.Datetime),
        pl.Series([timedelta(1), timedelta(2)]),
        pl.Series(["1", "2"], dtype=pl.Categorical),
        pl.Series(["1", "2"]),
        pl.Series([1, None]),
    ],
)
def test_a_bad_column_of_polars_is_named(column):
    with pytest.raises(ValueError, match="column 'when'"):
        as_matrix(pl.DataFrame({"height": [1.0, 2.0], "when": column}), "X")
    with pytest.raises(ValueError, match="y "):
        as_vector(column, "y")


def test_a_category_is_no_number_even_outside_a_table():
    for values in pd.Categorical([1, 2, 3]), pd.Series([1, 2, 3], dtype="category"):
        with pytest.raises(ValueError, match="dummies"):
            as_vector(values, "y")


def test_a_column_may_have_the_name_of_an_attribute_of_arrow():
    frame = pd.DataFrame({"num_columns": [1, 2], "shape": [3, 4]})
    assert as_matrix(frame, "X").tolist() == [[1, 3], [2, 4]]
