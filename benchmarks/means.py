"""The three mean estimators, beside `numpy.mean`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import momlib
from benchmarks.case import Case

TARGET = 4


def cases() -> Iterator[Case]:
    rng = np.random.default_rng(0)

    def draw(*shape: int) -> Any:
        return rng.standard_t(3, shape)

    for rows in [100, 10_000, 1_000_000, 10_000_000]:
        yield _case("median_of_means", draw(rows), f"{rows:,}", TARGET)
    for rows, samples in [(20, 100_000), (1_000, 2_000), (200_000, 10)]:
        for order in "CF":
            x = np.asarray(draw(rows, samples), order=order)
            shape = f"{samples:,} samples of {rows:,}, {order} order"
            yield _case("median_of_means", x, shape, TARGET)
    yield _case("median_of_means", draw(2_000, 1_000), "2,000 rows of 1,000", TARGET, axis=1)
    yield _case("median_of_means", draw(40, 1_000, 50), "40 × 1,000 × 50", TARGET, axis=1)
    yield _case("median_of_means", draw(500_000, 4)[:, 0], "a strided column of 500,000", TARGET)
    yield _case("median_of_means", pd.Series(draw(1_000)), "Series of 1,000", TARGET)
    for rows in [1_000, 100_000]:
        frame = pd.DataFrame(draw(rows, 20))
        yield _case("median_of_means", frame, f"DataFrame {rows:,} × 20", TARGET)

    long = draw(1_000_000)
    yield _case("median_of_means", long, "1,000,000", delta=1e-12)
    yield _case("median_of_means", long, "1,000,000", shuffle=False)
    yield _case("median_of_means", long, "1,000,000", rng=None)
    yield _case("median_of_means", long.astype(np.float32), "1,000,000 float32")
    for name, options in [("catoni_mean", {"sigma": 3**0.5}), ("lee_valiant_mean", {})]:
        yield _case(name, long[:100], "100", **options)
        yield _case(name, long[:100_000], "100,000", **options)
        yield _case(name, long, "1,000,000", **options)
        yield _case(name, long.reshape(100, -1), "10,000 samples of 100", **options)


def _case(name: str, x: Any, shape: str, target: float | None = None, **options: Any) -> Case:
    shown = [f"{key}={value}" for key, value in options.items() if key != "sigma"]
    ours = partial(getattr(momlib, name), x, **options)
    peers = {"numpy.mean": partial(np.mean, x, axis=options.get("axis", 0))}
    return Case(", ".join([f"`{name}`", *shown]), shape, ours, peers, target)
