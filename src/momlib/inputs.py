"""Turn what users hold into finite float64 arrays, or refuse it and name the cause.

Clean float64 input is not copied, so callers must never write to what they get back.
Some messages keep the wording of scikit-learn, whose estimator checks look for it.
"""

import datetime
import math
from collections.abc import Hashable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.sparse import issparse
lazy import pandas as pd

from momlib.arrays import BoolArray, FloatArray, IntArray
from momlib.pairing import count_rows, refuse_reordered, require_aligned

type Labels = Sequence[Hashable] | None

MAX_SPARSE_CELLS = 50_000_000  # 0.4 GB once it is dense, and a fit may need ten times that

# How the names of such types start. numpy would read some of their columns as numbers.
_NOT_NUMBERS = ("categor", "dictionary", "enum", "date", "time", "duration")
_TEXT = (str, bytes)
_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)


def column_labels(values: Any) -> Labels:
    """Return the column names of a table, and None for anything else."""
    # The `columns` of a pyarrow table are its data.
    labels = getattr(values, "column_names" if _is_arrow(values) else "columns", None)
    return None if labels is None else list(labels)


def name_marked(noun: str, marked: BoolArray, labels: Labels) -> str:
    """Name the marked columns or parameters in a message, or return "" if there are none."""
    names = [name_of(j, labels) for j in marked.nonzero()[0].tolist()]
    return f"{noun}{'s' * (len(names) > 1)} {', '.join(names)}" if names else ""


def name_of(position: int, labels: Labels) -> str:
    return str(position) if labels is None else repr(labels[position])


def as_floats(values: Any, name: str) -> FloatArray:
    """Convert an array, list, Series or DataFrame of any shape."""
    array = _convert(values, name)
    if array.ndim and not len(array):
        raise ValueError(f"{name} has no rows (shape={array.shape}). Pass at least one.")
    if not (finite := np.isfinite(array)).all():
        cell = np.unravel_index(finite.argmin(), array.shape)
        what = "NaN or a masked entry" if np.isnan(array[cell]) else "infinity"
        place = _locate(cell, column_labels(values))
        raise ValueError(f"{name} contains {what}{place}. Drop or fill in such values first.")
    return array


def as_matrix(values: Any, name: str, max_columns: float = math.inf) -> FloatArray:
    """Convert a table with one row for each observation."""
    # The shape is checked first, since a conversion could exhaust the memory.
    require_at_most(math.prod(getattr(values, "shape", ())[1:]), max_columns, f"columns in {name}")
    array = as_floats(values, name)
    if array.ndim != 2:
        raise ValueError(
            f"{name} must have rows and columns, but has shape {array.shape}. "
            "Reshape your data: reshape(-1, 1) makes a single column, and reshape(1, -1) a row."
        )
    if not array.shape[1]:
        raise ValueError(
            f"{name} has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required."
        )
    require_at_most(array.shape[1], max_columns, f"columns in {name}")
    return array


def as_vector(values: Any, name: str) -> FloatArray:
    """Convert one value for each observation. A single column counts as that."""
    array = as_floats(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} should be a 1d array or one column, but has shape {array.shape}.")
    return array


def as_regression(
    X: Any, y: Any, max_columns: float = math.inf, name: str = "X"
) -> tuple[FloatArray, FloatArray]:
    """Convert a table of features and its outcome, whose rows must pair up."""
    features, outcome = as_matrix(X, name, max_columns), as_vector(y, "y")
    require_aligned({name: X, "y": y})
    refuse_reordered(X, y, features, outcome, name)
    return features, outcome


def as_column(values: Any, n_rows: int, name: str) -> FloatArray:
    """Convert one value for each row, or one number for them all."""
    return as_vector(np.full(n_rows, values) if count_rows(values) is None else values, name)


def as_weights_and_groups(
    weights: Any, groups: Any, n_rows: int, name: str = "weights"
) -> tuple[BoolArray | slice, FloatArray | None, IntArray | None]:
    """Return the rows whose weight is not 0, their weights with mean 1, and their clusters."""
    present: BoolArray | slice = slice(None)
    if weights is not None:
        array = as_column(weights, n_rows, name)
        if array.min() < 0 or not array.any():
            raise ValueError(f"{name} must not be negative, and its weights must not all be zero.")
        weights = array / array.max()
        present = present if weights.all() else weights > 0
        weights = weights[present] / weights[present].mean()
    return present, weights, None if groups is None else _as_groups(groups, present)


def _as_groups(groups: Any, present: BoolArray | slice) -> IntArray:
    """Number the clusters from 0, in the order of their first rows. Labels may be of any kind."""
    if isinstance(groups, list) and all(isinstance(label, tuple) for label in groups):
        groups = pd.Series(groups)  # such as (school, year)
    # A list goes through objects, or numpy would turn a NaN among text into the label "nan".
    labels = np.asarray(groups, dtype=None if hasattr(groups, "shape") else object)
    if labels.ndim not in (1, 2) or labels.size != len(labels):
        raise ValueError(f"groups must be one label for each row, but has shape {labels.shape}.")
    codes, distinct = pd.factorize(labels.ravel())
    if distinct.dtype == object:
        _refuse_twin_labels(distinct.tolist())
    if (missing := (codes < 0) | np.ravel(getattr(groups, "_mask", False))).any():
        raise ValueError(
            f"groups has a missing label at position {missing.argmax()}. Drop or fill in that row."
        )
    codes = pd.factorize(codes[present])[0]
    if not codes.any():
        raise ValueError("groups has one cluster, which gives no error. Pass two or more.")
    return codes


def _refuse_twin_labels(labels: list[Any]) -> None:
    """Refuse 2 beside "2". Joining two files often leaves both, for what is one cluster."""
    texts = [label for label in labels if isinstance(label, str)]
    if others := [label for label in labels if not isinstance(label, str)]:
        spellings = {*others, *map(str, others)}
        for text, value in zip(texts, pd.to_numeric(texts, errors="coerce"), strict=True):
            if text in spellings or value in spellings:
                raise ValueError(
                    f"groups holds the label {text!r} both as text and in another type. "
                    "Convert all the labels to one type."
                )


def as_generator(seed: Any, name: str = "rng") -> np.random.Generator:
    """Turn a seed into a generator. Integers of any type give the same one."""
    try:
        return np.random.default_rng(seed)
    except TypeError, ValueError:
        raise ValueError(
            f"{name} must be an integer from 0, a generator or None, not {seed!r}."
        ) from None


def require_at_most(count: int, limit: float, what: str) -> None:
    """Refuse a size past a documented limit."""
    if count > limit:
        raise ValueError(f"Too many {what}: {count:,}, and the limit is {limit:,}. Pass fewer.")


def as_positive(value: Any, name: str, *, below: float = math.inf) -> float:
    """Check a setting that lies strictly between 0 and `below`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if not 0 < float(value) < below:
        span = "positive and finite" if below == math.inf else f"strictly between 0 and {below:g}"
        raise ValueError(f"{name} must be {span}, not {value!r}.")
    return float(value)


def as_flag(value: Any, name: str) -> bool:
    """Check a setting that is True or False."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def as_count(value: Any, name: str) -> int:
    """Check a setting that is a whole number from 1."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}.")
    if value < 1:
        raise ValueError(f"{name} must be at least 1, not {value!r}.")
    return int(value)


def _locate(cell: Sequence[Any], labels: Labels) -> str:
    if len(cell) == 2:
        return f" in column {name_of(cell[1], labels)}, at row position {cell[0]}"
    return f" at position {', '.join(map(str, cell))}" if cell else ""


def _convert(values: Any, name: str) -> FloatArray:
    if values is None:
        raise ValueError(
            f"Expected array-like (array or non-string sequence), got None for {name}."
        )
    if issparse(values):
        require_at_most(math.prod(values.shape), MAX_SPARSE_CELLS, f"cells in the sparse {name}")
        values = values.toarray()
    labels, types = column_labels(values), _column_types(values)
    if hasattr(values, "iloc") and all(dtype.kind in "biuf" for dtype in types):
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    for j, dtype in enumerate(types):
        if str(dtype).lower().startswith(_NOT_NUMBERS):
            place = "" if labels is None else f" in column {name_of(j, labels)}"
            raise ValueError(
                f"{name} has the type {dtype}{place}, and holds no numbers to compute with. "
                "Categories, text and dates must be encoded first, for example as dummies or days."
            )
    if hasattr(values, "iloc"):
        values = values.astype(object).to_numpy(na_value=np.nan, copy=True)
    try:
        # A list of masked rows keeps its mask only through the masked constructor.
        masked = isinstance(values, list | tuple) and np.ma.MaskedArray in map(type, values)
        array = np.ma.asarray(values) if masked else np.asanyarray(values)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths. Pass a full table.") from error
    if np.ma.is_masked(array) and array.dtype.kind in "biufO":
        array = np.where(np.ma.getmaskarray(array), np.nan, array)
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind in "biuf":
        return np.asarray(array, dtype=np.float64)
    # numpy turns a whole list into text if one cell is, which would hide the cell at fault.
    cells = np.asarray(values, dtype=object) if array.dtype.kind in "US" else np.asarray(array)
    return _convert_cells(cells, name, labels)


def _is_arrow(values: Any) -> bool:
    return hasattr(type(values), "num_columns")  # an instance may have a column of that name


def _column_types(values: Any) -> list[Any]:
    """Return the type of each column that pandas, polars or arrow declares. numpy's are plain."""
    if isinstance(values, np.ndarray):
        return []
    if _is_arrow(values):
        return list(values.schema.types)
    if hasattr(values, "columns"):
        return list(getattr(values, "dtypes", []))
    return [getattr(values, "dtype", getattr(values, "type", None))]


def _convert_cells(cells: np.ndarray[Any, Any], name: str, labels: Labels) -> FloatArray:
    array = np.empty(cells.shape)
    for cell, value in np.ndenumerate(cells):
        try:
            if isinstance(value, _TEXT + _TIMES):
                raise ValueError("text and dates must be encoded as numbers first")
            array[cell] = np.nan if value is None else float(value)
        except (TypeError, ValueError, OverflowError) as error:
            refusal = TypeError if isinstance(error, TypeError) else ValueError
            place = _locate(cell, labels)
            raise refusal(f"{name} holds {value!r}{place}, not a number: {error}.") from None
    return array
