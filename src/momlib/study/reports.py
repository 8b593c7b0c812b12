"""Tables from the results of `simulate`: as numbers, as text, and in LaTeX."""

import itertools
import math
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from momlib.arrays import FloatArray
from momlib.exceptions import MomlibWarning
from momlib.inputs import as_positive
from momlib.latex import escape
from momlib.study.simulation import COLUMNS
from momlib.study.summaries import quantile_interval

DRAWS_BEYOND = 5  # with fewer beyond it, a quantile is little more than the largest error seen


class FewDrawsWarning(MomlibWarning):
    """A simulation has too few draws for the quantile that was asked for."""


def scaled_errors(cell: pd.DataFrame, times_n: bool | None) -> tuple[FloatArray, str]:
    """Return the errors under one law and size, on the law's scale, and the name of that scale.

    A failed fit counts as an infinite error, or failing on the hard draws would be rewarded.
    """
    first = cell.iloc[0]
    errors, label = cell["error"].fillna(np.inf).to_numpy(), first.get("label", "error")
    if first.get("times_n", False) if times_n is None else times_n:
        return errors * first["n"], f"N × {label}"
    return errors, label


def accuracy_table(
    results: pd.DataFrame, quantiles: Sequence[float] = (0.5, 0.99), *, times_n: bool | None = None
) -> pd.DataFrame:
    """Tabulate quantiles of the error from `simulate`: a row for a law, a column for an estimator.

    The columns are grouped by quantile, so `table[0.99]` compares the estimators at 99%.
    Each law's errors are on its own scale, which the header names; `times_n` overrules it.
    A quantile with fewer than five draws beyond it is NaN, with a `FewDrawsWarning`.

    Examples
    --------
    >>> from momlib import study
    >>> laws = {"normal": study.linear_law(study.noise.gaussian())}
    >>> results = study.simulate({"OLS": study.least_squares}, laws, n=100, reps=200, n_jobs=1)
    >>> table = study.accuracy_table(results, [0.5])
    >>> table.columns.names[0], table[0.5].shape
    ('quantile of N × excess risk', (1, 1))
    """
    rows, labels = {}, {}
    for key, cell in _cells(results):
        errors, labels[key[0]] = scaled_errors(cell, times_n)
        rows[key] = [_quantile(errors, q)[0] for q in quantiles]
    table = _by_estimator(results, pd.DataFrame(rows, index=quantiles).T)
    usual = max(labels.values(), key=list(labels.values()).count)
    others = [f"{law}: {label}" for law, label in labels.items() if label != usual]
    return table.rename_axis(columns=["; ".join([f"quantile of {usual}", *others]), "estimator"])


def summarise(
    results: pd.DataFrame, quantiles: Sequence[float] = (0.5, 0.99), *, times_n: bool | None = None
) -> pd.DataFrame:
    """Compute the statistics of a simulation, each with its Monte Carlo standard error.

    They are the quantiles of `accuracy_table`, the mean of each measure over the fits that gave
    it, and the share of fits that failed, if `simulate` recorded failures.

    Returns
    -------
    pandas.DataFrame
        The columns `statistic`, `law`, `n`, `estimator`, `value` and `mc_error`.

    Examples
    --------
    >>> from momlib import study
    >>> laws = {"normal": study.mean_law(study.noise.gaussian())}
    >>> results = study.simulate({"first": lambda x: x[0]}, laws, n=1, reps=2000, n_jobs=1)
    >>> study.summarise(results, [0.5]).value.round(1).item()
    0.7
    """
    measures = [name for name in results.select_dtypes(["number", "bool"]) if name not in COLUMNS]
    of_errors, of_measures = [], []
    for key, cell in _cells(results):
        errors, label = scaled_errors(cell, times_n)
        for q in quantiles:
            of_errors.append((f"{100 * q:g}% quantile of {label}", *key, *_quantile(errors, q)))
        averaged = {f"mean of {name}": cell[name] for name in measures}
        if "failure" in cell:
            averaged["share of fits that failed"] = cell["failure"].notna()
        of_measures += [(name, *key, x.mean(), x.sem()) for name, x in averaged.items()]
    rows = of_errors + of_measures
    return pd.DataFrame(rows, columns=["statistic", "law", "n", "estimator", "value", "mc_error"])


def summary_table(
    results: pd.DataFrame, quantiles: Sequence[float] = (0.5, 0.99), *, times_n: bool | None = None
) -> pd.DataFrame:
    """Write the statistics of `summarise` as text, with a column for each estimator.

    A cell such as "15.4 (0.3)" is a value and its Monte Carlo standard error, rounded to the first
    digit of that error.

    Examples
    --------
    >>> import numpy as np
    >>> from momlib import study
    >>> laws = {"normal": study.mean_law(study.noise.gaussian())}
    >>> results = study.simulate({"mean": np.mean}, laws, n=4, reps=1000, n_jobs=1)
    >>> study.summary_table(results, [0.9]).loc["90% quantile of absolute error", "mean"].item()
    '0.80 (0.02)'
    """
    summary = summarise(results, quantiles, times_n=times_n)
    summary["text"] = list(map(_with_error, summary.value, summary.mc_error, strict=True))
    tables = {
        name: _by_estimator(results, part.set_index(["law", "n", "estimator"])["text"])
        for name, part in summary.groupby("statistic", sort=False)
    }
    return pd.concat(tables, names=["statistic"]).fillna("–")


def to_latex(table: pd.DataFrame) -> str:
    r"""Set a `summary_table` in LaTeX, for the package booktabs. Names stay plain text.

    Examples
    --------
    >>> import numpy as np
    >>> from momlib import study
    >>> laws = {"t_3": study.mean_law(study.noise.student(3))}
    >>> results = study.simulate({"mean": np.mean}, laws, n=4, reps=1000, n_jobs=1)
    >>> print(study.to_latex(study.summary_table(results, [0.9])))
    \begin{tabular}{lr}
    \toprule
    law & mean \\
    \midrule
    \multicolumn{2}{l}{\itshape 90\% quantile of absolute error} \\
    t\_3 & 0.83 (0.04) \\
    \bottomrule
    \end{tabular}
    """
    if table.index.names[0] != "statistic":
        raise ValueError("to_latex takes the table of summary_table(results), or a part of it.")

    def line(*cells: Any) -> str:
        return " & ".join(map(escape, cells)) + r" \\"

    keys = ["N" if name == "n" else name for name in table.index.names[1:]]
    columns = "l" * len(keys) + "r" * table.shape[1]
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(*keys, *table.columns)]
    for statistic, rows in itertools.groupby(table.iterrows(), lambda row: row[0][0]):
        heading = rf"\multicolumn{{{len(columns)}}}{{l}}{{\itshape {escape(statistic)}}}"
        lines += [r"\midrule", heading + r" \\", *(line(*key[1:], *row) for key, row in rows)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _cells(results: pd.DataFrame) -> Iterator[tuple[Any, pd.DataFrame]]:
    if results.empty:
        raise ValueError("results has no rows. Pass a table of simulate.")
    return iter(results.groupby(["law", "n", "estimator"], observed=True, sort=False))


def _by_estimator(results: pd.DataFrame, values: Any) -> pd.DataFrame:
    """Turn values by (law, n, estimator) into a column for each estimator, in the user's order."""
    keys = values.index.to_frame(index=False, name=["law", "n", "estimator"])
    for name in ("law", "estimator"):
        keys[name] = pd.Categorical(keys[name], list(dict.fromkeys(results[name].unique())))
    table = values.set_axis(pd.MultiIndex.from_frame(keys)).unstack("estimator")
    return table if results["n"].nunique() > 1 else table.droplevel("n")


def _quantile(errors: FloatArray, q: float) -> tuple[float, float]:
    """Return a quantile and its standard error, which is read from its 95% interval."""
    needed = math.ceil(round(DRAWS_BEYOND / min(as_positive(q, "A quantile", below=1), 1 - q), 3))
    if len(errors) < needed:
        message = f"The {100 * q:g}% quantile is left out: it needs reps of {needed:,} or more."
        warnings.warn(message, FewDrawsWarning, stacklevel=4)
        return math.nan, math.nan
    above = np.quantile(errors, q, method="higher")
    if above == math.inf:
        return math.inf, 0.0
    low, high = quantile_interval(errors, q)
    return float(np.quantile(np.minimum(errors, above), q)), float(high - low) / (2 * 1.96)


def _with_error(value: float, error: float) -> str:
    if math.isnan(value):
        return "–"
    text = f"{value:,.3g}" + (" (∞)" if error == math.inf else "")
    if 0 < error < math.inf:
        digits = -int(f"{error:.0e}".split("e")[1])
        value, error = round(value, digits) + 0.0, round(error, digits)
        text = f"{value:,.{max(digits, 0)}f} ({error:,.{max(digits, 0)}f})"
    return text.replace("inf", "∞").replace("-", "−")
