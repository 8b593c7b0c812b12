"""A batch of samples along any axis of what the user holds, and the way back to that shape."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from momlib.arrays import FloatArray
from momlib.inputs import as_floats
from momlib.tables import labelled


class Samples:
    """The argument `x` of a mean estimator.

    Attributes
    ----------
    columns : numpy.ndarray
        A matrix with one sample in each column.
    n_rows : int
        The size of a sample.
    """

    def __init__(self, x: Any, axis: int) -> None:
        array = as_floats(x, "x")
        if not array.ndim:
            raise ValueError(f"x is the single number {x!r}. Pass a sample.")
        if not isinstance(axis, int | np.integer):
            raise TypeError(f"axis must be an integer, not {axis!r}. To pool all values, ravel x.")
        axis = normalize_axis_index(axis, array.ndim)
        self.n_rows: int = array.shape[axis]
        self._labels = x.axes[1 - axis] if array.ndim == 2 and hasattr(x, "iloc") else None
        self._shape = array.shape[:axis] + array.shape[axis + 1 :]
        self.columns = np.moveaxis(array, axis, 0).reshape(self.n_rows, math.prod(self._shape))

    def require_rows(self, needed: int, setting: str, value: float) -> None:
        """Refuse samples that are too short for a setting."""
        if self.n_rows < needed:
            raise ValueError(
                f"{setting}={value} needs at least {needed} rows, but x has {self.n_rows} along "
                f"the axis. Pass more rows, or a {'larger' if setting == 'delta' else 'smaller'} "
                f"{setting}."
            )

    def one_for_each(self, setting: Any, name: str) -> FloatArray:
        """Check a positive setting, given once or for each sample."""
        numbers = as_floats(setting, name)
        if numbers.shape not in [(), self._shape]:
            raise ValueError(
                f"{name} must be one number, or one for each sample in the shape {self._shape}, "
                f"but has shape {numbers.shape}."
            )
        labelled = self._labels is not None and hasattr(setting, "iloc")
        if labelled and not setting.index.equals(self._labels):
            raise ValueError(f"{name} and the samples of x have different labels. Align them.")
        if (numbers <= 0).any():
            raise ValueError(f"{name} must be positive, not {numbers.min():g}.")
        return np.full(self._shape, numbers).ravel()

    def wrap(self, estimates: FloatArray) -> Any:
        """Return an estimate for each sample as a float, an array or a labelled Series."""
        if not self._shape:
            return estimates.item()
        estimates = estimates.reshape(self._shape)
        return estimates if self._labels is None else labelled(estimates, self._labels)
