"""A batch of samples along any axis of what the user holds, and the way back to that shape."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from momlib.arrays import FloatArray
from momlib.inputs import as_floats, column_labels, require_finite


class Samples:
    """The argument `x` of a mean estimator. Values that are not finite are still to be refused.

    Attributes
    ----------
    values : numpy.ndarray
        A view in which each `values[i, :, k]` is one sample. Whatever holds one number for each
        sample has the shape `(i, k)`.
    n_rows : int
        The size of a sample.
    """

    def __init__(self, x: Any, axis: int) -> None:
        self._x, self._array = x, as_floats(x, "x", finite=False)
        array = self._array
        if not array.ndim:
            raise ValueError(f"x is the single number {x!r}. Pass a sample.")
        if not isinstance(axis, int | np.integer):
            raise TypeError(f"axis must be an integer, not {axis!r}. To pool all values, ravel x.")
        axis = normalize_axis_index(axis, array.ndim)
        self.n_rows: int = array.shape[axis]
        self._labels = x.axes[1 - axis] if array.ndim == 2 and hasattr(x, "iloc") else None
        self._shape = array.shape[:axis] + array.shape[axis + 1 :]
        # Axes merge without a copy only in the order in which they lie in memory.
        self._reversed = abs(array.strides[0]) < abs(array.strides[-1])
        if self._reversed:
            array, axis = array.T, array.ndim - 1 - axis
        before, after = math.prod(array.shape[:axis]), math.prod(array.shape[axis + 1 :])
        values = array.reshape(before, self.n_rows, after)
        self.values: FloatArray = values.T if after == 1 else values

    def require_rows(self, needed: int, setting: str, value: float) -> None:
        """Refuse samples that are too short for a setting."""
        if self.n_rows < needed:
            raise ValueError(
                f"{setting}={value} needs at least {needed} rows, but x has {self.n_rows} along "
                f"the axis. Pass more rows, or a {'larger' if setting == 'delta' else 'smaller'} "
                f"{setting}."
            )

    def require_finite(self) -> None:
        """Refuse NaN and infinity, naming their place in what the user passed."""
        require_finite(self._array, "x", column_labels(self._x))

    def contiguous(self) -> FloatArray:
        """Return the samples as the rows of a matrix, for methods that read each many times."""
        return np.ascontiguousarray(self.values.transpose(0, 2, 1)).reshape(-1, self.n_rows)

    def one_for_each(self, setting: Any, name: str) -> FloatArray:
        """Check a positive setting, given once or for each sample, and order it as `contiguous`."""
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
        return np.full(self._shape, numbers).ravel("F" if self._reversed else "C")

    def wrap(self, estimates: FloatArray) -> Any:
        """Return an estimate for each sample as a float, an array or a labelled Series."""
        if not self._shape:
            return estimates.item()
        estimates = estimates.ravel().reshape(self._shape, order="F" if self._reversed else "C")
        if self._labels is None:
            return estimates
        import pandas as pd  # loaded already, since x is a DataFrame

        return pd.Series(estimates, self._labels, copy=False)
