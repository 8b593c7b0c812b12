"""Summaries and figures show the numbers that they are given."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from momlib import study
from momlib.study.figure_data import figure_data


@pytest.fixture(autouse=True)
def _no_window():
    with plt.rc_context():
        plt.switch_backend("agg")
        yield
        plt.close("all")


def results(name="mean", law="normal"):
    laws = {law: study.mean_law(study.noise.gaussian())}
    return study.simulate({name: np.mean}, laws, n=25, reps=4000, n_jobs=1)


def test_the_rate_interval_is_scipys():
    assert study.rate_interval(3, 50) == pytest.approx(stats.binomtest(3, 50).proportion_ci())


def test_the_quantile_interval_is_scipys():
    values = np.random.default_rng(0).normal(size=400)
    expected = stats.quantile_test(values, p=0.9).confidence_interval()
    assert study.quantile_interval(values, 0.9) == pytest.approx(expected)


def test_the_accuracy_table_holds_quantiles_times_n():
    table = results()
    expected = 25 * np.quantile(table["error"], 0.99)
    assert study.accuracy_table(table)[0.99].loc["normal", "mean"] == pytest.approx(expected)


def test_the_tradeoff_curve_is_the_quantile_function():
    curve = figure_data(study.plot_tradeoff(results())).query("series == 'mean'")
    np.testing.assert_allclose(curve["y"], stats.norm.isf(curve["x"] / 2) / 5, rtol=0.12)


def test_names_stay_text():
    name = r"_costs $5 \oops$"
    figure = study.plot_tradeoff(results(name, name))
    figure.canvas.draw()
    assert figure.legends[0].get_texts()[0].get_text() == name


def test_every_kind_of_mark_reaches_the_table():
    figure, ax = plt.subplots()
    ax.plot([1], [11])
    ax.scatter([2], [12], c=[22])
    ax.bar([3], [13])
    ax.fill_between([4, 5], [14, 14], [15, 15])
    ax.pcolormesh([[23]])
    ax.imshow([[24]])
    table = figure_data(figure)
    assert {11, 12, 13, 14, 15} <= set(table["y"])
    assert set(table["value"].dropna()) == {22, 23, 24}


def test_a_notebook_writes_the_same_bytes_twice(tmp_path, monkeypatch):
    for folder in ("first", "second"):
        monkeypatch.setenv("MOMLIB_OUTPUT", str(tmp_path / folder))
        monkeypatch.setenv("MOMLIB_SCALE", "20")
        run = study.Notebook("demo")
        figure, ax = plt.subplots()
        ax.plot(run.rng("X1").random(run.reps(2)))
        run.save(figure, "X1_demo")
    files = list((tmp_path / "first").glob("*/*"))
    assert {path.suffix for path in files} == {".pdf", ".png", ".csv", ".json"}
    for path in files:
        assert (
            path.read_bytes() == (tmp_path / "second" / path.parent.name / path.name).read_bytes()
        )
    assert len(pd.read_csv(tmp_path / "first/tables/X1_demo.csv")) == 40
