"""What the results of `erm` and `vote` share: labels for their arrays, and predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from momlib import inputs, pairing
from momlib.arrays import BoolArray, FloatArray
from momlib.minimiser.losses import BUILT_IN
from momlib.tables import Summarised, as_cells, labelled

_WIDEST_OFFSET = 50  # under a log link. No two exposures differ by a factor of 10²².


@dataclass(frozen=True)
class Model:
    """It holds no function, so a result pickles whatever its loss."""

    loss: str
    index: Any  # the labels of the rows, or None
    labels: Any  # and of the parameters
    kept: BoolArray | slice  # the rows whose weight is not 0
    built_in: bool
    has_offset: bool

    @property
    def names(self) -> inputs.Labels:
        return None if self.labels is None else list(self.labels)

    def by_parameter(self, values: FloatArray, *, square: bool = False) -> Any:
        """Copy an array whose rows are the parameters, and whose columns are too if `square`."""
        if self.labels is None:
            return values.copy()
        return labelled(values, self.labels, self.labels if square else None)

    def by_row(self, values: FloatArray) -> Any:
        """Copy an array with a row for each row that was kept, and put in zeros for the others."""
        n_rows = len(values) if isinstance(self.kept, slice) else len(self.kept)
        full = np.zeros((n_rows, *values.shape[1:]))
        full[self.kept] = values
        return full if self.labels is None else labelled(full, self.index, self.labels)


class Estimate(Summarised):
    _params: FloatArray
    _model: Model

    @property
    def params(self) -> Any:
        """The estimate θ̂."""
        return self._model.by_parameter(self._params)

    def predict(self, X: Any, offset: Any = None) -> Any:
        """Return the mean of y at the rows of X, for a built-in loss.

        Named columns are matched by name. If the fit had an `offset`, so must the new rows.
        """
        if not self._model.built_in:
            raise ValueError("predict is for a built-in loss. Apply your own model to params.")
        if self._model.has_offset and offset is None:
            raise ValueError(
                "The fit had an offset, so predict needs one too. For the mean of y at one unit "
                "of exposure, pass offset=0."
            )
        design = _as_design(X, self._model.names, len(self._params))
        pairing.require_aligned({"X": X, "offset": offset})
        shift = as_offset(offset, self._model.loss, len(design), slice(None))
        with np.errstate(over="ignore"):
            means = BUILT_IN[self._model.loss].mean(design @ self._params + shift)
        return labelled(means, X.index) if hasattr(X, "iloc") else means

    def _cells(self, frame: Any, alpha: float) -> Any:
        names = self._model.names or [f"θ[{j}]" for j in range(len(frame))]
        return as_cells(frame, alpha).set_axis(names)


def as_offset(offset: Any, loss: str, n_rows: int, kept: BoolArray | slice) -> FloatArray | float:
    if offset is None:
        return 0.0
    shift = inputs.as_column(offset, n_rows, "offset")[kept]
    if BUILT_IN[loss].mean is np.exp and np.ptp(shift) > _WIDEST_OFFSET:
        raise ValueError(
            f"offset spans {np.ptp(shift):g}, so the rows' means would differ by e to that power. "
            "It is added to the logarithm of the mean: for an exposure, pass np.log(exposure)."
        )
    return shift


def _as_design(X: Any, known: inputs.Labels, width: int) -> FloatArray:
    """Convert new rows. If their columns have names, as those of the fit had, match them."""
    design, given = inputs.as_matrix(X, "X"), inputs.column_labels(X)
    if given is not None and known is not None and given != known:
        if set(given) != set(known) or len(set(given)) != max(len(given), width):
            raise ValueError(f"X must have the columns of the fit, {known}, not {given}.")
        design = design[:, [given.index(name) for name in known]]
    if design.shape[1] != width:
        raise ValueError(f"X must have the {width} columns of the fit, not {design.shape[1]}.")
    return design
