"""Median-of-means estimators and tournaments, and empirical risk minimisation."""

from momlib.exceptions import (
    BoundaryWarning,
    ConvergenceWarning,
    FewRowsWarning,
    FlatMinimumWarning,
    LeverageWarning,
    MomlibWarning,
)

__all__ = [
    "BoundaryWarning",
    "ConvergenceWarning",
    "FewRowsWarning",
    "FlatMinimumWarning",
    "LeverageWarning",
    "MomlibWarning",
]
