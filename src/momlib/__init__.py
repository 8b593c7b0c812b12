"""Median-of-means estimators and tournaments, and empirical risk minimisation."""

from momlib.exceptions import (
    BoundaryWarning,
    ConvergenceWarning,
    FewRowsWarning,
    FlatMinimumWarning,
    LeverageWarning,
    MomlibWarning,
)
from momlib.means import catoni_mean, lee_valiant_mean, median_of_means
from momlib.minimiser import ERMResult, Loss, erm

__all__ = [
    "BoundaryWarning",
    "ConvergenceWarning",
    "ERMResult",
    "FewRowsWarning",
    "FlatMinimumWarning",
    "LeverageWarning",
    "Loss",
    "MomlibWarning",
    "catoni_mean",
    "erm",
    "lee_valiant_mean",
    "median_of_means",
]
