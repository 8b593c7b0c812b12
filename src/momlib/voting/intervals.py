"""The interval of a robust estimate, which always holds that of ERM.

Under skew a robust estimate leans away from the long tail, and the errors of its own weighted fit
miss that lean. So we take ERM's interval, and stretch it to hold a copy that is centred on the
robust estimate. It then covers the truth whenever ERM's does.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from momlib.arrays import FloatArray
from momlib.inputs import as_positive
from momlib.minimiser.sandwich import Reading
from momlib.tables import labelled


def robust_intervals(params: FloatArray, readings: Sequence[Reading], alpha: float) -> FloatArray:
    """Return the shortest intervals that hold each reading's, and the first's about `params`."""
    centred = readings[0]._replace(params=params)
    ends = np.array([reading.interval(alpha) for reading in [centred, *readings]])
    low, high = np.fmin.reduce(ends[..., 0]), np.fmax.reduce(ends[..., 1])
    return np.column_stack([np.minimum(low, params), np.maximum(high, params)])


def tabulate(
    estimates: dict[str, FloatArray], readings: Sequence[Reading], labels: Any, alpha: float
) -> Any:
    """Set the robust `coef` beside other estimates, the largest error read, and its interval."""
    alpha = as_positive(alpha, "alpha", below=1)
    if not readings:
        return labelled(estimates, labels)
    errors = np.fmax.reduce([reading.errors for reading in readings])
    low, high = robust_intervals(estimates["coef"], readings, alpha).T
    return labelled(estimates | {"std err": errors, "lower": low, "upper": high}, labels)
