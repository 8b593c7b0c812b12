"""`TournamentRegressor.fit` beside Huber's estimators, and beside LARS in the ℓ₁ ball."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.linear_model import HuberRegressor, lars_path

from benchmarks.case import Case
from momlib import TournamentRegressor, study

SHAPES = [
    (100, 2),
    (1_000, 4),
    (1_000, 20),
    (1_000, 100),
    (10_000, 10),
    (10_000, 300),
    (100_000, 20),
    (1_000_000, 4),
    (1_000_000, 50),
]


def unconstrained(shape: str, X: object, y: object, target: float | None) -> Case:
    peers = {"Huber": partial(HuberRegressor(alpha=0).fit, X, y)}
    if find_spec("quantes"):  # it needs torch, so the project does not depend on it
        from quantes.linear import low_dim

        peers["adaptive Huber"] = lambda: low_dim(np.asarray(X), np.asarray(y)).adaHuber()
    return Case("`fit`", shape, partial(TournamentRegressor().fit, X, y), peers, target)


def cases() -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for rows, d in SHAPES:
        X, y = study.linear_law(study.noise.student(3), d=d).sample(rng, rows)
        target = None if rows < 1_000 else 0.25 if (rows, d) == SHAPES[-1] else 0.5
        yield unconstrained(f"{rows:,} × {d}", X, y, target)
        if (rows, d) in [(1_000, 4), (100_000, 20)]:
            frame = pd.DataFrame(X).add_prefix("x")
            yield unconstrained(f"{rows:,} × {d}, DataFrame", frame, pd.Series(y), target)

    X, y = study.linear_law(study.noise.pareto(2.2), d=20).sample(rng, 100_000)
    yield unconstrained("100,000 × 20, Pareto noise", X, y, 0.5)
    levels = np.eye(20)[rng.integers(20, size=len(y))]
    yield unconstrained("100,000 × 20, collinear dummies", levels, y, 0.5)

    for rows, d, sparsity in [(400, 500, 5), (400, 500, 50), (400, 5_000, 5), (4_000, 500, 5)]:
        X = rng.normal(size=(rows, d))
        y = X[:, :sparsity].mean(axis=1) * 5 + study.noise.student(3)(rng, rows)
        norms = np.abs(lars_path(X, y, method="lasso", max_iter=400)[2]).sum(axis=0)
        steps = int(np.argmax(norms >= 5))
        yield Case(
            "`fit`, ℓ₁ ball",
            f"{rows:,} × {d:,}, {sparsity}-sparse",
            partial(TournamentRegressor(l1_radius=5).fit, X, y),
            {"`lars_path`": partial(lars_path, X, y, method="lasso", max_iter=steps)},
            target=1 if (rows, d) == (400, 500) else None,
        )
