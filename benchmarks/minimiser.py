"""`erm` with its standard errors, beside statsmodels with HC0."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.base.model import GenericLikelihoodModel

import momlib
from benchmarks.case import Case

MODELS = {"squared": sm.OLS, "logistic": sm.Logit, "poisson": sm.Poisson}
SHAPES = [
    (100, 4, "C order"),
    (1_000, 4, "C order"),
    (1_000, 4, "DataFrame"),
    (100_000, 20, "C order"),
    (100_000, 20, "F order"),
    (100_000, 20, "DataFrame"),
    (1_000_000, 2, "C order"),
    (3_000, 200, "C order"),
]


def cases() -> Iterator[Case]:
    for loss in MODELS:
        for n, d, kind in SHAPES:
            yield _case(loss, n, d, kind)
    yield _case("squared", 1_000, 4, "timestamps")
    yield _case("squared", 100_000, 20, "timestamps")
    yield _case("squared", 500_000, 50, "C order")

    X, y = _draw("logistic", 10_000, 4)

    def logistic(params: Any, X: Any, y: Any) -> Any:
        return np.logaddexp(0, (1 - 2 * y) * (X @ params))

    class Likelihood(GenericLikelihoodModel):
        def loglikeobs(self, params: Any) -> Any:
            return -logistic(params, self.exog, self.endog)

    start = np.zeros(5)
    yield Case(
        "erm, own loss without derivatives",
        "10,000 × 4",
        lambda: momlib.erm(logistic, X, y, start=start).bse,
        {"statsmodels": lambda: Likelihood(y, X).fit(start, "newton", disp=0, cov_type="HC0").bse},
    )


def _draw(loss: str, n: int, d: int) -> tuple[Any, Any]:
    """Draw a constant and d features, and a y that suits the loss."""
    rng = np.random.default_rng(0)
    X = np.column_stack([np.ones(n), rng.standard_normal((n, d))])
    eta = X.sum(axis=1) / np.sqrt(d + 1)
    if loss == "squared":
        return X, eta + rng.standard_t(3, n)
    return X, 1.0 * (
        rng.binomial(1, expit(eta)) if loss == "logistic" else rng.poisson(np.exp(eta))
    )


def _case(loss: str, n: int, d: int, kind: str) -> Case:
    X, y = _draw(loss, n, d)
    if kind == "DataFrame":
        X, y = pd.DataFrame(X).add_prefix("x"), pd.Series(y)
    elif kind == "F order":
        X = np.asfortranarray(X)
    elif kind == "timestamps":
        X[:, 1] = 1.6e9 + 1e6 * X[:, 1]
    options = {"cov_type": "HC0"} | ({} if loss == "squared" else {"disp": 0})
    return Case(
        f"erm, {loss}",
        f"{n:,} × {d}, {kind}",
        lambda: momlib.erm(loss, X, y).bse,
        {"statsmodels": lambda: MODELS[loss](y, X).fit(**options).bse},
        target=0.5,
    )
