"""Empirical risk minimisation, with the sandwich covariance. `fit.py` holds `erm`."""
