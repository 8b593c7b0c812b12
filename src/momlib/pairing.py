"""Rows and parameters are paired by position. Refuse input whose labels say otherwise.

A pipeline, or `reset_index`, numbers the rows of X 0, 1, 2, …, and that is no label. If y's index
is then out of order, either both were shuffled before, or y alone was. Only the data can say which.
"""

import itertools
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
lazy from scipy.stats import chi2, rankdata

from momlib.arrays import FloatArray

_CHANCE = 1e-3  # of refusing a y that has no relation to X in either order
_SORTABLE = ("integer", "floating", "datetime64", "date", "period")  # likely once the rows' order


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
        if _differ(first, second):
            # An X that has kept its labels was not renumbered, so nothing else should have been.
            renumbered = _numbered(first) or (name != tables[0][0] and _numbered(second))
            # The same numbers in another order are labels after all.
            if not renumbered or set(first.index) == set(second.index):
                raise _misaligned(name, other)


def is_piped(X: Any, y: Any, outcome: FloatArray) -> bool:
    """Say whether a pipeline may have numbered X afresh, and y has not plainly been sorted."""
    if not (_sortable(X, y) and _numbered(X)):
        return False
    steps = np.diff(outcome)
    return bool((steps > 0).any() and (steps < 0).any())


def refuse_reordered(X: Any, y: Any, features: FloatArray, outcome: FloatArray, name: str) -> None:
    """Refuse a y that goes with X when sorted by its labels, and no better as it stands."""
    if not _sortable(X, y) or y.index.is_monotonic_increasing:
        return
    centred = features - features.mean(axis=0)
    by_label = _association(centred, outcome[y.index.argsort(kind="stable")])
    by_chance = chi2.isf(_CHANCE / features.shape[1], df=1)
    if by_label > by_chance and _association(centred, outcome) < by_label + by_chance:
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


def _sortable(X: Any, y: Any) -> bool:
    return _differ(X, y) and y.index.inferred_type in _SORTABLE


def _numbered(table: Any) -> bool:
    return np.array_equal(table.index, np.arange(len(table)))


def _association(centred: FloatArray, outcome: FloatArray) -> float:
    """Return the largest squared z score of the correlation between a column and the ranks of y."""
    ranks = rankdata(outcome) - (len(outcome) + 1) / 2
    products = centred * ranks[:, None]
    # By the first variance alone, one rare event on one rare level would pass for a relation.
    variances = np.maximum(centred.var(axis=0) * ranks.var(), products.var(axis=0)) / len(ranks)
    return float(np.max(products.mean(axis=0) ** 2 / np.where(variances > 0, variances, np.inf)))


def _misaligned(name: str, other: str) -> ValueError:
    return ValueError(
        f"{name} and {other} have different pandas indexes, so their rows may not pair up. "
        f"If they stand in the same order, and one was only renumbered, pass {other}.to_numpy(). "
        f"If both have kept their labels, pass {other}.loc[{name}.index]."
    )
