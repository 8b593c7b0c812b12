"""A worker's part of a simulation: draw some samples, and score each estimator on them."""

import contextlib
import copy
import functools
import hashlib
import inspect
import math
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn import clone, config_context
from threadpoolctl import ThreadpoolController

from momlib.arrays import FloatArray
from momlib.study.laws import Law

type Measure = Callable[[Any, Any], float]
type _Fit = Callable[[Any, int], Any]  # of the sample's arrays and a seed

_LOCK = threading.RLock()  # warning filters belong to the process, so threads take turns
_threadpools = functools.cache(ThreadpoolController)


class SimulationError(RuntimeError):
    """An estimator or a law failed. The message gives the call that redraws the sample."""


class Scores(NamedTuple):
    """For each fit: its error, measures and time; its count of warnings; and why it failed."""

    numbers: FloatArray
    warnings: list[int]
    failures: dict[int, str]


@dataclass(frozen=True)
class Batch:
    """Consecutive draws of one size from one law."""

    estimators: Mapping[str, Any]
    name: str
    law: Law
    n: int
    seed: int
    draws: range
    measures: Mapping[str, Measure]
    timed: bool
    record_failures: bool

    def score(self, settings: dict[str, Any]) -> Scores:
        """Score the draws under the caller's `settings` of scikit-learn, which a worker lacks."""
        # One BLAS thread everywhere, since the order of a sum moves its last bit.
        with _LOCK, _threadpools().limit(limits=1), config_context(**settings):
            return self._score()

    def _score(self) -> Scores:
        fits = [(name, _as_fit(estimator)) for name, estimator in self.estimators.items()]
        streams = generators(self.seed, self.name, self.n, self.draws)
        missing = [math.nan] * (1 + len(self.measures) + self.timed)
        numbers: list[list[float]] = []
        counts: list[int] = []
        failures: dict[int, str] = {}
        with warnings.catch_warnings(record=True, action="always") as caught:
            for draw, (generator, seed) in zip(self.draws, streams, strict=True):
                try:
                    sample = self.law.sample(generator, self.n)
                    if not isinstance(sample, tuple):
                        raise TypeError("sample(rng, n) must return a tuple, such as (x,)")
                except Exception as cause:
                    failure = self._report("Sampling", draw, cause)
                    failures |= {len(numbers) + k: failure for k in range(len(fits))}
                    numbers += [missing] * len(fits)
                    counts += [0] * len(fits)
                    continue
                for name, fit in fits:
                    caught.clear()
                    # Copies, so that an estimator that works in place spoils no other's draw.
                    arrays = sample if name == fits[-1][0] else [*map(copy.copy, sample)]
                    try:
                        numbers.append(self._measure(fit, arrays, seed))
                    except Exception as cause:
                        failures[len(numbers)] = self._report(f"Estimator {name!r}", draw, cause)
                        numbers.append(missing)
                    counts.append(len(caught))
        return Scores(np.array(numbers), counts, failures)

    def _measure(self, fit: _Fit, arrays: Any, seed: int) -> list[float]:
        start = time.perf_counter()
        estimate = fit(arrays, seed)
        seconds = time.perf_counter() - start
        numbers = [float(self.law.error(estimate))]
        if math.isnan(numbers[0]):
            raise ValueError("its error is NaN")
        for measure in self.measures.values():
            numbers.append(float(measure(estimate, self.law.truth)))
        return [*numbers, seconds] if self.timed else numbers

    def _report(self, culprit: str, draw: int, cause: Exception) -> str:
        if self.record_failures:
            return f"{culprit} failed: {cause!r}"
        raise SimulationError(
            f"{culprit} failed on law {self.name!r}, draw {draw}: {cause!r}. The sample is "
            f"redraw(laws, {self.name!r}, n={self.n}, draw={draw}, rng={self.seed})."
        ) from cause


class _Spawner(np.random.SeedSequence):
    """Seeds the children of a reused generator from its stream, so that they follow the draw."""

    bits: np.random.BitGenerator

    def spawn(self, n_children: int) -> list[Any]:
        return np.random.SeedSequence(self.bits.random_raw(4)).spawn(n_children)


def generators(
    seed: int, law: str, n: int, draws: range
) -> Iterator[tuple[np.random.Generator, int]]:
    """Give each draw a stream of its own, and a seed for its fits, wherever its batch starts."""
    key = hashlib.sha256(f"{seed} {law} {n}".encode()).digest()[:16]
    # Seeding a new generator costs more than a small draw. So one is reused, and its state is
    # read from Philox, which can start at any draw.
    philox = np.random.Philox(key=int.from_bytes(key), counter=draws.start)
    seeds = _Spawner(0)
    seeds.bits = bits = np.random.SFC64(seeds)
    generator, state = np.random.Generator(bits), bits.state
    starts = philox.random_raw((len(draws), 4))
    for words, digest in zip(starts.tolist(), (starts.sum(axis=1) >> 33).tolist(), strict=True):
        state["state"]["state"] = words
        bits.state = state
        yield generator, digest


def _as_fit(estimator: Any) -> _Fit:
    """Give a model or a function one form, which seeds whatever its user left unseeded."""
    if hasattr(estimator, "fit"):
        return lambda arrays, seed: _seeded_clone(estimator, seed).fit(*arrays)
    unset = []
    with contextlib.suppress(ValueError):  # some built-in functions have no signature
        parameters = inspect.signature(estimator).parameters.values()
        unset = [parameter.name for parameter in parameters if parameter.default is None]
    if "rng" in unset:
        return lambda arrays, seed: estimator(*arrays, rng=np.random.default_rng(seed))
    if "random_state" in unset:
        return lambda arrays, seed: estimator(*arrays, random_state=seed)
    return lambda arrays, _: estimator(*arrays)


def _seeded_clone(estimator: Any, seed: int) -> Any:
    model = clone(estimator)
    # The parameters hold the steps of a pipeline, and the splitter of a search.
    for number, part in enumerate([model, *model.get_params().values()]):
        if getattr(part, "random_state", 0) is None:
            part.random_state = seed + number
    return model
