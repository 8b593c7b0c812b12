"""The rows of a regression, centred once and never changed."""

import numpy as np

from momlib.arrays import ROUNDING, FloatArray, IntArray
from momlib.blocks import lower_median, rows_by_block, sample_of
from momlib.whitening import triangular_root

LARGEST = 1e130  # sums of squares stay finite up to here, and positive down to its inverse


class Rows:
    """A table whose columns are a constant if there is an intercept, the features, and y.

    With an intercept, `centre` has been taken from each row, so a huge offset costs no digits.
    A *candidate* is a vector of coefficients for all the columns but the last.
    """

    def __init__(
        self,
        X: FloatArray,
        y: FloatArray,
        intercept: bool,
        weights: FloatArray | None = None,  # the user's, with mean 1
        groups: IntArray | None = None,
    ) -> None:
        self.intercept, self.weights, self.groups = intercept, weights, groups
        self.y = y.clip(-LARGEST, LARGEST)  # as it was before it was centred
        sample = np.column_stack([X[some := sample_of(len(y))], self.y[some]])
        self.middle = lower_median(sample)
        self.spread = lower_median(np.abs(sample - self.middle))
        size = np.maximum(np.abs(self.middle), self.spread)
        if ((size >= LARGEST) | ((size > 0) & (size < 1 / LARGEST))).any():
            raise ValueError(
                "The squares of y, or of a column of X, are beyond floating point. Change the "
                "units, so that typical values lie between 1e-130 and 1e130 in size."
            )
        self.centre = centre = np.append(0, self.middle) if intercept else 0 * self.middle
        self.table = table = np.empty((len(y), len(centre)))
        table[:, 0], table[:, -1] = 1, self.y - centre[-1]
        np.subtract(X, centre[intercept:-1], out=table[:, intercept:-1])
        # Centring would turn the rounding noise of a constant into a column of its own.
        for j in np.flatnonzero(self.spread < ROUNDING * np.abs(centre[intercept:])) + intercept:
            table[np.abs(table[:, j]) < ROUNDING * abs(centre[j]), j] = 0

    def select(self, positions: IntArray) -> FloatArray:
        """Return rows, by rising positions, scaled so that their losses carry their weights."""
        whole = len(positions) == len(self.table)
        table = self.table if whole else self.table.take(positions, axis=0)
        return table if self.weights is None else table * np.sqrt(self.weights[positions, None])

    def condense(self, positions: IntArray, blocks: IntArray) -> tuple[FloatArray, IntArray]:
        """Replace each block by a few labelled rows that give every candidate the same loss."""
        roots = [triangular_root(self.select(positions[rows])) for rows in rows_by_block(blocks)]
        return np.vstack(roots), np.repeat(np.arange(len(roots)), [len(root) for root in roots])

    def block_sizes(self, positions: IntArray, blocks: IntArray) -> FloatArray:
        """Count the rows in each block, each by its weight."""
        weights = None if self.weights is None else self.weights[positions]
        return np.bincount(blocks, weights).astype(float)

    def params_of(self, candidate: FloatArray) -> FloatArray:
        """Undo the centring, which moves only the intercept."""
        params = candidate.copy()
        params[0] += self.centre[-1] - self.centre[:-1] @ candidate
        return params

    def candidate_of(self, params: FloatArray) -> FloatArray:
        candidate = params.copy()
        candidate[0] -= self.centre[-1] - self.centre[:-1] @ params
        return candidate
