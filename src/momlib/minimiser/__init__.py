"""Empirical risk minimisation, with the sandwich covariance."""

from momlib.minimiser.fit import erm
from momlib.minimiser.losses import Loss
from momlib.minimiser.result import ERMResult

__all__ = ["ERMResult", "Loss", "erm"]
