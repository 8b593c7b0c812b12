"""Score estimators on common draws from laws, on one core or on a cluster."""

import copy
import functools
import hashlib
import math
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import clone
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from momlib.arrays import FloatArray, Seed
from momlib.inputs import as_count, require_at_most
from momlib.study.laws import Law

MAX_ROWS = 500_000_000
_BATCHES = 64  # at least this many, where the draws allow, so that workers finish together
_MAX_BATCH = 2_000  # draws
_LOCK = threading.RLock()  # warning filters belong to the process, so threads take turns
_threadpools = functools.cache(ThreadpoolController)


class SimulationError(RuntimeError):
    """An estimator or a law failed. The message gives the call that redraws the sample."""


def simulate(
    estimators: Mapping[str, Any],
    laws: Mapping[str, Law],
    *,
    n: int | Sequence[int],
    reps: int,
    rng: Seed = 0,
    n_jobs: int = -1,
) -> pd.DataFrame:
    """Score every estimator on `reps` samples of each size from each law.

    A sample depends only on the seed, the law's name, its size and its number. So all estimators
    see the same draws, and the table is the same for any `n_jobs` and any joblib backend.

    Parameters
    ----------
    estimators : dict
        By name, a function of the sample's arrays, or a scikit-learn estimator. The latter is
        cloned and fitted on each sample, and the law scores the fitted model.
    laws : dict
        By name, a `Law`.
    n : int or list of int
        The sample sizes.
    reps : int
        The number of samples for each law and size.
    rng : int or numpy.random.Generator
        The seed.
    n_jobs : int
        The number of workers, as in joblib. The default uses all cores.

    Returns
    -------
    pandas.DataFrame
        One row for each fit, with the columns `law`, `n`, `draw`, `estimator`, `error`, and
        `warnings`, the number of warnings that the fit gave. At most 500 million rows.

    Examples
    --------
    >>> from momlib.study import mean_law, noise
    >>> table = simulate({"mean": np.mean}, {"normal": mean_law(noise.gaussian())},
    ...                  n=100, reps=2000, n_jobs=1)
    >>> print(f"{(table.error**2).mean():.2f}")
    0.01
    """
    _require_named(estimators, "estimators", lambda e: callable(e) or hasattr(e, "fit"))
    _require_named(laws, "laws", lambda law: isinstance(law, Law))
    sizes = list(dict.fromkeys(as_count(size, "n") for size in np.atleast_1d(n).tolist()))
    if not sizes:
        raise ValueError("n is empty. Pass at least one sample size.")
    reps = as_count(reps, "reps")
    shape = (len(laws), len(sizes), reps, len(estimators))
    require_at_most(math.prod(shape), MAX_ROWS, "fits (laws × sizes × reps × estimators)")
    seed = int(
        rng if isinstance(rng, int | np.integer) else np.random.default_rng(rng).integers(2**63)
    )

    total = math.prod(shape[:3])
    step = min(_MAX_BATCH, math.ceil(total / _BATCHES))
    batches = (
        _Batch(estimators, name, law, size, seed, range(start, min(start + step, reps)))
        for name, law in laws.items()
        for size in sizes
        for start in range(0, reps, step)
    )
    errors = np.empty((total, len(estimators)))
    warned = np.empty(errors.shape, np.int32)
    parallel = Parallel(n_jobs=n_jobs, return_as="generator")
    with tqdm(total=total, unit="draw", delay=1, leave=False) as progress:
        done = 0
        for scores, counts in parallel(delayed(_score)(batch) for batch in batches):
            rows = slice(done, done := done + len(scores))
            errors[rows], warned[rows] = scores, counts
            progress.update(len(scores))

    def column(values: Any, axis: int) -> NDArray[Any]:
        others = [other for other in range(4) if other != axis]
        return np.broadcast_to(np.expand_dims(values, others), shape).flatten()

    def names(named: Mapping[str, Any], axis: int) -> pd.Categorical:
        codes = np.arange(len(named), dtype=np.min_scalar_type(-len(named)))
        return pd.Categorical.from_codes(column(codes, axis), list(named))

    table = {
        "law": names(laws, 0),
        "n": column(sizes, 1),
        "draw": column(np.arange(reps), 2),
        "estimator": names(estimators, 3),
        "error": errors.ravel(),
        "warnings": warned.ravel(),
    }
    return pd.DataFrame(table, copy=False)


def redraw(laws: Mapping[str, Law], law: str, *, n: int, draw: int, rng: int = 0) -> Any:
    """Return the sample behind one row of the table of `simulate`."""
    return laws[law].sample(next(_generators(rng, law, n, range(draw, draw + 1))), n)


@dataclass(frozen=True)
class _Batch:
    """Consecutive draws of one size from one law: a worker's unit of work."""

    estimators: Mapping[str, Any]
    name: str
    law: Law
    n: int
    seed: int
    draws: range


class _Spawner(np.random.SeedSequence):
    """Seeds the children of a reused generator from its stream, so that they follow the draw."""

    bits: np.random.BitGenerator

    def spawn(self, n_children: int) -> list[Any]:
        return np.random.SeedSequence(self.bits.random_raw(4)).spawn(n_children)


def _generators(seed: int, law: str, n: int, draws: range) -> Iterator[np.random.Generator]:
    """Give each draw a stream of its own, wherever its batch starts."""
    key = hashlib.sha256(f"{seed} {law} {n}".encode()).digest()[:16]
    # Seeding a new generator costs more than a small draw. So one is reused, and its state is
    # read from Philox, which can start at any draw.
    philox = np.random.Philox(key=int.from_bytes(key), counter=draws.start)
    seeds = _Spawner(0)
    seeds.bits = bits = np.random.SFC64(seeds)
    generator, state = np.random.Generator(bits), bits.state
    for words in philox.random_raw((len(draws), 4)):
        state["state"]["state"] = words
        bits.state = state
        yield generator


def _score(batch: _Batch) -> tuple[FloatArray, NDArray[np.int32]]:
    fits = [(name, _as_function(estimator)) for name, estimator in batch.estimators.items()]
    generators = _generators(batch.seed, batch.name, batch.n, batch.draws)
    errors, counts = [], []
    # One BLAS thread everywhere, since the order of a sum moves its last bit.
    with _LOCK, _threadpools().limit(limits=1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for draw, generator in zip(batch.draws, generators, strict=True):
            name = None
            try:
                sample = batch.law.sample(generator, batch.n)
                if not isinstance(sample, tuple):
                    raise TypeError("sample(rng, n) must return a tuple of arrays, such as (x,)")
                for name, fit in fits:
                    caught.clear()
                    # Copies, so that an estimator that works in place spoils no other's draw.
                    arrays = sample if name == fits[-1][0] else map(copy.copy, sample)
                    errors.append(error := float(batch.law.error(fit(*arrays))))
                    counts.append(len(caught))
                    if math.isnan(error):
                        raise ValueError("its error is NaN")
            except Exception as cause:
                culprit = "Sampling" if name is None else f"Estimator {name!r}"
                raise SimulationError(
                    f"{culprit} failed on law {batch.name!r}, draw {draw}: {cause!r}. The sample "
                    f"is redraw(laws, {batch.name!r}, n={batch.n}, draw={draw}, rng={batch.seed})."
                ) from cause
    return np.reshape(errors, (-1, len(fits))), np.array(counts, np.int32).reshape(-1, len(fits))


def _as_function(estimator: Any) -> Callable[..., Any]:
    if hasattr(estimator, "fit"):
        return lambda *sample: clone(estimator).fit(*sample)
    return estimator


def _require_named(named: Any, what: str, is_valid: Callable[[Any], bool]) -> None:
    if not isinstance(named, Mapping):
        raise TypeError(f"{what} must be a dict by name, not a {type(named).__name__}.")
    if not named:
        raise ValueError(f"{what} is empty. Pass at least one.")
    for name, value in named.items():
        if not is_valid(value):
            raise TypeError(f"{what}[{name!r}] is {value!r}. See help(simulate) for what it takes.")
