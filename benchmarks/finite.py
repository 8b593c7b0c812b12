"""`play_tournament` beside one numpy pass over the losses."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.case import Case
from momlib import play_tournament
from momlib.arrays import FloatArray


def cases() -> Iterator[Case]:
    generator = np.random.default_rng(0)
    X, noise = generator.normal(size=(3000, 20)), generator.standard_t(3, 3000)
    x = X[:, 0]

    def slopes(low: float, high: float) -> FloatArray:
        return np.outer(x, generator.permutation(np.linspace(low, high, 10_000)))

    def linear(d: int) -> FloatArray:
        return X[:, :d] @ generator.normal(0, d**-0.5, (d, 10_000))

    def scattered() -> FloatArray:
        return x[:, None] + generator.normal(0, 0.1, (3000, 10_000))

    grid = slopes(0, 2)
    yield from _cases("slopes", grid, x + noise, [0.1, 1, None], 20)
    yield from _cases("slopes, DataFrame", pd.DataFrame(grid), x + noise, [0.1], 20)
    yield from _cases("slopes short of the truth", grid, 3 * x + noise, [0.5, None], 20)
    del grid
    yield from _cases("all near", slopes(1, 1.001), x + noise, [0.1, None], 20)
    yield from _cases("all far", slopes(-1e4, 1e4), x + noise, [0.1], 20)
    yield from _cases("linear, d = 5", linear(5), noise, [0.1, 1.5, None], 20)
    # The hardest r is about the width of a class of high dimension: no bound settles its matches.
    yield from _cases("linear, d = 20", linear(20), noise, [0.1, 1.6], 20)
    yield from _cases("independent errors", scattered(), x + noise, [0.05, None], 20)
    unrelated = generator.normal(size=(3000, 10_000))  # the chosen r is the hardest one
    yield from _cases("pure noise", unrelated, noise, [None], 20)
    for rows, size in (300, 5), (4500, 61), (1_000_000, 10):
        z = generator.normal(size=rows)
        y = z + generator.standard_t(3, rows)
        yield from _cases("slopes", np.outer(z, np.linspace(0, 2, size)), y, [None], None)


def _cases(
    kind: str, predictions: Any, y: FloatArray, radii: list[float | None], target: float | None
) -> Iterator[Case]:
    table = np.asarray(predictions)
    peers = {"numpy pass over the losses": lambda: ((table - y[:, None]) ** 2).mean(axis=0)}
    for r in radii:
        yield Case(
            f"play_tournament, r {'chosen' if r is None else f'= {r:g}'}",
            f"{table.shape[0]:,} × {table.shape[1]:,}, {kind}",
            partial(play_tournament, predictions, y, r=r),
            peers,
            target and target * (5 if r is None else 1),
        )
