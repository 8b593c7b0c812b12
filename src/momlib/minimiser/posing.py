"""Check a loss and its data, and pose them as a problem. `erm` and `vote` both start here."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from momlib import inputs, pairing
from momlib.arrays import BoolArray, FloatArray
from momlib.inputs import Labels, as_floats, column_labels
from momlib.minimiser.box import as_box
from momlib.minimiser.columns import independent_columns
from momlib.minimiser.custom import Custom
from momlib.minimiser.losses import BUILT_IN, Loss, LossFunction
from momlib.minimiser.model import Model, as_offset
from momlib.minimiser.newton import Regression
from momlib.minimiser.problem import Problem

MAX_COLUMNS = 5_000
MAX_PARAMETERS = 200


def pose(
    loss: str | Loss | LossFunction,
    X: Any,
    y: Any,
    start: Any,
    offset: Any,
    weights: Any,
    groups: Any,
    bounds: Any = None,
    cov_type: Any = None,
) -> Problem:
    features: Any
    if isinstance(loss, str):
        features, outcome = _as_built_in_data(loss, X, y)
        name, params, labels = loss, np.zeros(features.shape[1]), column_labels(X)
    else:
        loss = _as_loss(loss, offset)
        features, outcome = _as_custom_data(X, y)
        params, labels = _as_start(start, column_labels(X))
        name = getattr(loss.value, "__name__", "<lambda>").replace("<lambda>", "custom")
    pairing.require_aligned(
        {"X": X, "weights": weights, "groups": groups, "y": y, "offset": offset}
    )
    kept, weights, groups = inputs.as_weights_and_groups(weights, groups, len(outcome))
    rows: Any = None if features is None else features[kept]
    box = as_box(bounds, len(params), labels)
    model = Model(name, *_axes(X, y, labels), kept, isinstance(loss, str), offset is not None)
    shared = rows, outcome[kept], weights, groups, box, model, _as_form(cov_type, model.built_in)
    if isinstance(loss, Loss):
        return Custom(*shared, loss, (features, outcome), box.clip(params))
    _require_range(name, outcome, kept)
    shift = as_offset(offset, name, len(outcome), kept)
    return Regression(*shared, BUILT_IN[name], shift, independent_columns(rows, labels))


def _as_loss(loss: Any, offset: Any) -> Loss:
    if not (isinstance(loss, Loss) or callable(loss)):
        raise TypeError(
            f"loss must be a name, a Loss or a function, not a {type(loss).__name__}. "
            "It comes first, as in erm(loss, X, y)."
        )
    if offset is not None:
        raise ValueError("offset is for a built-in loss. Give your own loss a column of X for it.")
    return loss if isinstance(loss, Loss) else Loss(loss)


def _as_form(cov_type: Any, built_in: bool) -> str:
    if cov_type is None:
        return "HC2" if built_in else "HC1"
    allowed = ["HC0", "HC1", "HC2", "HC3"] if built_in else ["HC0", "HC1"]
    if cov_type not in allowed:
        reason = "" if built_in else " for a loss of your own, which has no leverages"
        raise ValueError(
            f"cov_type must be one of {allowed}{reason}, not {cov_type!r}. "
            "With groups, each means its clustered form."
        )
    return cov_type


def _axes(X: Any, y: Any, labels: Labels) -> tuple[Any, Any]:
    """Return the labels of the rows and of the parameters."""
    if not hasattr(X, "iloc"):
        return y.index if hasattr(y, "iloc") else None, labels
    # A DataFrame's own columns keep their levels and their name, which a list has lost.
    own = labels is not None and labels == column_labels(X)
    return X.index, X.columns if own else labels


def _as_built_in_data(name: str, X: Any, y: Any) -> tuple[FloatArray, FloatArray]:
    if name not in BUILT_IN:
        raise ValueError(f"loss must be one of {list(BUILT_IN)}, or your own, not {name!r}.")
    design, outcome = inputs.as_regression(X, y, MAX_COLUMNS)
    n, d = design.shape
    if n < d:
        raise ValueError(
            f"X has more columns ({d}) than rows ({n}), so they are all collinear and the "
            "minimiser is not unique. Pass more rows or fewer columns."
        )
    return design, outcome


def _require_range(name: str, y: FloatArray, kept: BoolArray | slice) -> None:
    low, high = BUILT_IN[name].y_range
    if (outside := ((y < low) | (y > high))[kept]).any():
        first = np.arange(len(y))[kept][outside.argmax()]
        span = "positive" if low > 0 else f"from {low:g} to {high:g}"
        advice = ', or use "poisson", which has the same link and takes zeros' if low > 0 else ""
        raise ValueError(
            f"y must be {span} for the {name} loss, but is {y[first]:g} at position {first}. "
            f"Recode y{advice}."
        )


def _as_custom_data(X: Any, y: Any) -> tuple[FloatArray | None, FloatArray]:
    features, outcome = None if X is None else _as_rows(X, "X"), _as_rows(y, "y")
    return features, outcome[:, 0] if outcome.shape[1:] == (1,) else outcome


def _as_rows(values: Any, name: str) -> FloatArray:
    """Convert an argument of a user's loss, which must not be able to change the data."""
    array = as_floats(values, name).view()
    if not array.ndim:
        raise ValueError(f"{name} is one number. Pass one entry for each row.")
    array.flags.writeable = False
    return array


def _as_start(start: Any, columns: Labels) -> tuple[FloatArray, Labels]:
    """Return the first parameters, and their names: those of `start`, or else of X's columns."""
    if start is None:
        raise ValueError("A loss of your own needs start: one rough value for each parameter.")
    values = list(start.values()) if isinstance(start, Mapping) else start
    params = inputs.as_vector(np.atleast_1d(as_floats(values, "start")), "start")
    inputs.require_at_most(len(params), MAX_PARAMETERS, "parameters in start")
    labels = list(start.keys()) if hasattr(start, "keys") else columns
    if labels is None or len(labels) != len(params):
        return params, None
    # A loss reads X by position, so its columns' names in another order would mislabel the fit.
    if columns is not None and set(labels) == set(columns):
        pairing.require_order(labels, columns, "start")
    return params, labels
