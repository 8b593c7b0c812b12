"""Figures in one style, with one colour for each method throughout."""

import itertools
import math
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from momlib.study.reports import DRAWS_BEYOND, scaled_errors
from momlib.study.summaries import mean_and_error, quantile_interval

STYLE = Path(__file__).with_name("momlib.mplstyle")

# The palette of Okabe and Ito, with a grey and a wine: colour-blind readers can tell them apart.
COLOURS = {
    **dict.fromkeys(["sample mean", "ERM", "OLS", "constrained ERM", "LassoCV"], "#D55E00"),
    **dict.fromkeys(
        ["median of means", "tournament", "our regressor", "play-off", "vote"], "#0072B2"
    ),
    **dict.fromkeys(["three-round tournament", "matches alone"], "#56B4E9"),
    **dict.fromkeys(["Catoni", "Huber", "Huber lasso"], "#E69F00"),
    **dict.fromkeys(["Lee–Valiant", "adaptive Huber"], "#009E73"),
    **dict.fromkeys(["median of risks", "RLM", "median of fits"], "#CC79A7"),
    "minmax MOM": "#882255",
    "MM": "#777777",
}
# The style of a line that theory predicts.
THEORY = {"color": "black", "linestyle": "--", "linewidth": 1.1}


def plot_curve(ax: Axes, x: Any, y: Any, band: Any = None, *, label: str, **style: Any) -> Line2D:
    """Draw a curve, in its method's colour if `label` names one, over a band (low, high).

    Examples
    --------
    >>> from momlib import study
    >>> from matplotlib.figure import Figure
    >>> line = study.plot_curve(Figure().subplots(), [1, 2], [3, 4], ([2, 3], [4, 5]), label="OLS")
    """
    if label in COLOURS:
        style.setdefault("color", COLOURS[label])
    (line,) = ax.plot(x, y, label=label, **style)
    if band is not None:
        low, high = band
        shade: dict[str, Any] = {"color": line.get_color(), "alpha": 0.2, "linewidth": 0}
        ax.fill_between(x, low, high, label=f"_{label}, band", **shade)
    return line


def plot_mean(ax: Axes, x: Any, values: Any, *, label: str, **style: Any) -> Line2D:
    """Draw the mean over repetitions, which are the last axis, with its 95% Monte Carlo band.

    Examples
    --------
    >>> from momlib import study
    >>> from matplotlib.figure import Figure
    >>> study.plot_mean(Figure().subplots(), [1, 2], [[1, 3], [5, 9]], label="OLS").get_ydata()
    array([2., 7.])
    """
    mean, error = mean_and_error(values)
    band = mean - 1.96 * error, mean + 1.96 * error
    return plot_curve(ax, x, mean, band, label=label, marker="o", **style)


def plot_ratios(ax: Axes, ratios: dict[str, pd.DataFrame]) -> None:
    """Draw a row for each law, and on it a dot with a 95% interval for each method.

    By method, `ratios` has a table with a column for each law, and the rows of `resampled`.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> from momlib import study
    >>> study.plot_ratios(Figure().subplots(), {"Huber": pd.DataFrame({"skewed": [2, 1.8, 2.3]})})
    """
    shifts = np.linspace(-0.4, 0.4, len(ratios) + 2)[1:-1]
    for (name, table), shift in zip(ratios.items(), shifts, strict=True):
        heights = np.arange(table.shape[1]) + shift
        marker = "D" if COLOURS.get(name) == COLOURS["tournament"] else "o"
        (dots,) = ax.plot(table.loc[0], heights, marker, color=COLOURS.get(name), label=name)
        low, high = table.quantile([0.025, 0.975]).to_numpy()
        ax.hlines(heights, low, high, color=dots.get_color(), alpha=0.5, label=f"_{name}, band")
    for row in range(0, table.shape[1], 2):
        ax.axhspan(row - 0.5, row + 0.5, color="0.96", zorder=0, label="_stripe")
    ax.set(xscale="log", ylim=(table.shape[1] - 0.5, -0.5))
    ax.set_yticks(range(table.shape[1]), table.columns, parse_math=False)
    ax.grid(False, axis="y")
    _label_plainly(ax.xaxis)


def plot_tradeoff(
    results: pd.DataFrame, *, ax: Any = None, ylabel: str | None = None, times_n: bool | None = None
) -> Figure:
    """Draw accuracy against confidence from `simulate`, with a panel for each law and size.

    A curve shows the error that an estimator exceeds with probability δ, with a 95% Monte Carlo
    band. It ends where five draws are left beyond it, or where only failed fits are.

    Parameters
    ----------
    results : pandas.DataFrame
        The table of `simulate`.
    ax : matplotlib.axes.Axes or array of them, optional
        Your own axes, one for each panel. By default a new figure is made.
    ylabel, times_n : optional
        These overrule the law's name for its error, and whether it is multiplied by N.

    Examples
    --------
    >>> import numpy as np
    >>> from matplotlib.figure import Figure
    >>> from momlib import study
    >>> laws = {"normal": study.mean_law(study.noise.gaussian())}
    >>> results = study.simulate({"mean": np.mean}, laws, n=100, reps=200, n_jobs=1)
    >>> left, right = Figure().subplots(1, 2)
    >>> figure = study.plot_tradeoff(results, ax=left)
    >>> left.get_ylabel()
    'absolute error'
    """
    panels = results.groupby(["law", "n"], observed=True)
    if results.empty:
        raise ValueError("results has no rows. Pass a table of simulate.")
    if ax is not None and np.size(ax) != len(panels):
        raise ValueError(f"ax has {np.size(ax)} axes, but results has {len(panels)} laws × sizes.")
    with plt.style.context(STYLE if ax is None else {}):
        axes = _new_panels(len(panels)) if ax is None else list(np.ravel(ax))
        styles = _styles(list(results["estimator"].drop_duplicates().sort_values()))
        lines, last_label = {}, None
        for axis, ((law, n), panel) in zip(axes, panels, strict=True):
            for name, cell in panel.groupby("estimator", observed=True):
                errors, label = scaled_errors(cell, times_n)
                lines[str(name)] = _plot_quantiles(axis, errors, str(name), styles[name])
            axis.set_title(f"{law}, N = {n:,}", parse_math=False)
            axis.set(xscale="log", xlabel="failure probability δ")
            _label_plainly(axis.xaxis)
            if (panel["error"] > 0).any():
                axis.set_yscale("log")
                _label_plainly(axis.yaxis)
            axis.xaxis.set_inverted(True)
            if ax is not None or axis.get_subplotspec().is_first_col() or label != last_label:
                axis.set_ylabel(ylabel or label, parse_math=ylabel is not None)
            last_label = label
        # Names are set afterwards, since matplotlib hides those that start with an underscore.
        figure, entries = axes[0].figure, (list(lines.values()), [" "] * len(lines))
        above = {"loc": "outside upper center", "ncols": min(len(lines), 4)}
        legend = figure.legend(*entries, **above) if ax is None else axes[0].legend(*entries)
        for text, name in zip(legend.get_texts(), lines, strict=True):
            text.set(text=name, parse_math=False)
    return figure


def _new_panels(count: int) -> list[Any]:
    columns = 2 if count == 4 else min(3, count)
    rows = math.ceil(count / columns)
    figure = plt.figure(figsize=(max(6.0, 2.0 + 2.4 * columns), 2.7 * rows + 0.7))
    return [figure.add_subplot(rows, columns, position + 1) for position in range(count)]


def _styles(names: list[Any]) -> dict[Any, dict[str, Any]]:
    """Give each method its own colour if that is free, and the others the style's spare ones.

    Each curve is thinner than the one before it, so that curves that coincide can all be seen.
    """
    widths = np.linspace(min(0.6 + 0.8 * len(names), 4), 1.2, len(names))
    owners = {COLOURS[name]: name for name in reversed(names) if name in COLOURS}
    cycle = plt.rcParams["axes.prop_cycle"].by_key().get("color", ["black"])
    spare = itertools.cycle([colour for colour in cycle if colour not in owners] or cycle)
    own = {name: colour for colour, name in owners.items()}
    return {
        name: {"color": own.get(name) or next(spare), "linewidth": width}
        for name, width in zip(names, widths, strict=True)
    }


def _label_plainly(axis: Axis) -> None:
    """Label a logarithmic axis with numbers such as 0.01 and 20, and enough of them."""
    low, high = np.log10(axis.get_view_interval())
    multiples = [1, 2, 5] if high - low < 1.5 else [1, 3] if high - low < 2.5 else [1]
    axis.set_major_locator(LogLocator(subs=multiples))
    axis.set_major_formatter("{x:,g}")
    axis.set_minor_formatter(NullFormatter())


def _plot_quantiles(ax: Axes, errors: Any, label: str, style: dict[str, Any]) -> Line2D:
    deltas = np.geomspace(0.5, min(0.5, DRAWS_BEYOND / len(errors)), 40)
    quantiles = np.quantile(errors, 1 - deltas, method="inverted_cdf")
    band = quantile_interval(errors, 1 - deltas)
    return plot_curve(ax, deltas, quantiles, band, label=label, **style)
