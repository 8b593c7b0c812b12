"""What experiments need: laws, simulation, peers, bounds, radii and plots."""

from momlib.study import noise
from momlib.study.laws import Law, benchmark_laws, linear_law, mean_law, population_law
from momlib.study.notebook import Notebook
from momlib.study.peers import adaptive_huber, least_squares
from momlib.study.plots import COLOURS, plot_curve, plot_tradeoff
from momlib.study.simulation import SimulationError, redraw, simulate
from momlib.study.summaries import accuracy_table, quantile_interval, rate_interval

__all__ = [
    "COLOURS",
    "Law",
    "Notebook",
    "SimulationError",
    "accuracy_table",
    "adaptive_huber",
    "benchmark_laws",
    "least_squares",
    "linear_law",
    "mean_law",
    "noise",
    "plot_curve",
    "plot_tradeoff",
    "population_law",
    "quantile_interval",
    "rate_interval",
    "redraw",
    "simulate",
]
