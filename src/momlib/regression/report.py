"""What is worked out only if the user asks: the intervals, the rows held back, and the summary."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from momlib.arrays import BoolArray, FloatArray, IntArray
from momlib.minimiser.sandwich import Sandwich, t_interval
from momlib.regression.classes import Linear
from momlib.regression.proposal import Settings
from momlib.regression.rows import LARGEST, Rows
from momlib.tables import Table, labelled, number

_ROWS_SHOWN = 10


class LeastSquares(NamedTuple):
    params: FloatArray
    errors: FloatArray
    df: FloatArray


@dataclass(frozen=True)
class Report:
    """A fit, with its rows. The two masks mark those that played, and those with a far cell."""

    rows: Rows
    settings: Settings
    candidate: FloatArray
    kept: BoolArray
    far: BoolArray
    limit: float  # on the pull of a block

    @cached_property
    def held_back(self) -> IntArray:
        """The wild rows, and those whose own pull passes the cap."""
        (positions,) = self.kept.nonzero()
        functions = self.settings.functions(self.rows.select(positions), self.rows.intercept)
        residuals = functions.y - functions.X @ functions.coordinates_of(self.candidate)
        held = ~self.kept
        held[positions] = np.abs(residuals) * np.linalg.norm(functions.X, axis=1) > self.limit
        return np.flatnonzero(held)

    @cached_property
    def _fits(self) -> list[LeastSquares]:
        """The errors of least squares, centred on the vote's estimate.

        Those of the weighted fit would be smaller, but would miss its bias under skew. A far cell
        makes an error tiny, rightly or not, so the fit without those rows counts too.
        """
        params = self.rows.params_of(self.candidate)
        fits = [self._least_squares(self.kept)._replace(params=params)]
        if (self.kept & self.far).any() and (sure := self.kept & ~self.far).any():
            fits.append(self._least_squares(sure))
        return fits

    def intervals(self, alpha: float) -> FloatArray:
        """Return the shortest intervals that hold the estimates and the intervals of each fit."""
        if self.settings.l1_radius is not None:
            raise ValueError("The ℓ₁ ball has no intervals. Fit with l1_radius=None for them.")
        lows, highs = np.array([t_interval(*fit, alpha) for fit in self._fits]).T
        params = self._fits[0].params
        low, high = np.fmin.reduce(lows, axis=1), np.fmax.reduce(highs, axis=1)
        return np.column_stack([np.minimum(low, params), np.maximum(high, params)])

    def summary(
        self, alpha: float, names: list[str], facts: list[str], held_back: IntArray
    ) -> Table:
        """Set each estimate beside that of least squares on all the rows, wild ones included."""
        table = self.rows.select(np.arange(len(self.kept))).clip(-LARGEST, LARGEST)
        plain = self.settings.functions(table, self.rows.intercept)
        columns = {
            "coef": self.rows.params_of(self.candidate),
            "least squares": self.rows.params_of(plain.candidate_of(plain.least_squares)),
        }
        notes = []
        if self.settings.l1_radius is None:
            low, high = self.intervals(alpha).T
            errors = np.fmax.reduce([fit.errors for fit in self._fits])
            columns |= {"std err": errors, f"[{alpha / 2:g}": low, f"{1 - alpha / 2:g}]": high}
            kind = "HC2" if self.rows.groups is None else "CR2, clustered"
            notes.append(f"The errors are those of least squares without the wild rows ({kind}).")
        if len(held_back):
            more = len(held_back) > _ROWS_SHOWN
            shown = ", ".join(map(str, held_back[:_ROWS_SHOWN])) + ", …" * more
            notes.append(f"Held back, by position (see downweighted_): {shown}")
        cells = labelled(columns, names).map(number)
        return Table("Tournament regression", facts, cells, notes)

    def _least_squares(self, marked: BoolArray) -> LeastSquares:
        rows, linear = self.rows, Linear(self.rows.select(np.flatnonzero(marked)))
        candidate = linear.candidate_of(linear.least_squares)
        # Each parameter is a combination of the candidate's coefficients.
        combinations = np.eye(len(candidate))
        combinations[0] -= rows.centre[:-1]
        weights = None if rows.weights is None else rows.weights[marked]
        groups = None if rows.groups is None else np.unique_inverse(rows.groups[marked])[1]
        residuals = linear.y - linear.X @ linear.least_squares
        sandwich = Sandwich(
            combinations @ linear.basis, linear.X, residuals, weights, groups, "HC2"
        )
        unknown = sandwich.alone | np.isinf(linear.leverage(combinations))  # or redundant
        errors = np.where(unknown, np.nan, np.sqrt(sandwich.covariance.diagonal()))
        return LeastSquares(rows.params_of(candidate), errors, sandwich.df)
