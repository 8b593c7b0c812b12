"""Rows and parameters are paired by position. Refuse input whose labels say otherwise.

A pipeline, or `reset_index`, numbers the rows of X 0, 1, 2, …, and that is no label. If y's index
is then out of order, either both were shuffled before, or y alone was. Only the data can say which.
"""

import itertools
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import norm, rankdata

from momlib.arrays import FloatArray

_CHANCE = 1e-3  # of refusing a y that has no relation to X in either order
_SORTABLE = "iufM"  # the kinds of index whose order was likely that of the rows: numbers and dates


def count_rows(values: Any) -> int | None:
    """Return None for a single value, such as one weight for all the rows."""
    if isinstance(values, list | tuple):
        return len(values)
    shape = values.shape if hasattr(values, "shape") else np.asarray(values).shape
    return shape[0] if shape else None


def require_aligned(arguments: Mapping[str, Any]) -> None:
    """Refuse arguments, as the user passed them, whose lengths or pandas indexes differ."""
    counts = {name: count_rows(values) for name, values in arguments.items() if values is not None}
    tables = [(name, count) for name, count in counts.items() if count is not None]
    for (name, rows), (other, others) in itertools.combinations(tables, 2):
        if rows != others:
            raise ValueError(f"{name} has {rows} rows but {other} has {others}. Pass the same.")
        first, second = arguments[name], arguments[other]
        # The same numbers in another order are labels after all.
        if _differ(first, second) and (
            not _numbered(first) or set(second.index) == set(first.index)
        ):
            raise _misaligned(name, other)


def is_piped(X: Any, y: Any, outcome: FloatArray) -> bool:
    """Say whether a pipeline may have numbered X afresh, and y has not plainly been sorted."""
    if not (_differ(X, y) and _numbered(X) and y.index.dtype.kind in _SORTABLE):
        return False
    steps = np.diff(outcome)
    return bool((steps > 0).any() and (steps < 0).any())


def refuse_reordered(X: Any, y: Any, features: FloatArray, outcome: FloatArray, name: str) -> None:
    """Refuse a y that goes better with X in the order of its labels, by more than chance."""
    if _differ(X, y) and y.index.dtype.kind in _SORTABLE:
        centred = features - features.mean(axis=0)
        by_label = _association(centred, outcome[y.index.argsort(kind="stable")])
        by_chance = norm.isf(_CHANCE / 2 / features.shape[1])
        if by_label**2 > _association(centred, outcome) ** 2 + by_chance**2:
            raise _misaligned(name, "y")


def require_order(given: Sequence[Hashable], known: Sequence[Hashable], name: str) -> None:
    """Refuse values for the parameters whose labels stand in another order than is `known`."""
    shared = set(given) & set(known)
    if [key for key in given if key in shared] != [key for key in known if key in shared]:
        raise ValueError(
            f"{name} names the columns of X in another order. Pass them in the order {known}."
        )


def _differ(first: Any, second: Any) -> bool:
    both_labelled = hasattr(first, "iloc") and hasattr(second, "iloc")
    return both_labelled and not first.index.equals(second.index)


def _numbered(table: Any) -> bool:
    return np.array_equal(table.index, np.arange(len(table)))


def _association(centred: FloatArray, outcome: FloatArray) -> float:
    """Return the largest z score of the correlation between a column and the ranks of y."""
    ranks = rankdata(outcome) - (len(outcome) + 1) / 2
    errors = np.linalg.norm(centred, axis=0) * ranks.std()
    return float(np.max(np.abs(ranks @ centred) / np.where(errors > 0, errors, np.inf)))


def _misaligned(name: str, other: str) -> ValueError:
    return ValueError(
        f"{name} and {other} have different pandas indexes, so their rows may not pair up. "
        f"Align them, as in {other}.loc[{name}.index], or pair by position with to_numpy()."
    )
