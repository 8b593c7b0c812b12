"""What is worked out from the rows only if the user asks, or before the model is pickled.

A pickle may be shared, and the rows may be patients' records. So it holds only what was worked out.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from momlib.arrays import BoolArray, FloatArray, IntArray
from momlib.gaps import Grade
from momlib.inputs import Labels
from momlib.minimiser.sandwich import Reading, Sandwich, unseen_noise
from momlib.regression.classes import Family, Linear
from momlib.regression.contest import Contest
from momlib.regression.rows import LARGEST, Rows, select, with_weights
from momlib.whitening import shortened


@dataclass
class Report:
    """A fit, with its rows, their grades as wild values, and the user's weights and clusters."""

    rows: Rows
    grades: IntArray
    family: Family
    contest: Contest
    groups: IntArray | None
    weights: FloatArray | None = None  # a pickle falls back on this default

    def __getstate__(self) -> dict[str, Any]:
        names = "grades", "clustered", "held_back", "least_squares", "readings", "fingerprints"
        return {name: getattr(self, name) for name in names}

    @cached_property
    def clustered(self) -> bool:
        return self.groups is not None

    @cached_property
    def held_back(self) -> BoolArray:
        """Mark the rows set aside, and those that lost weight and alone exceed the cap."""
        kept = self.grades <= Grade.SUSPECT
        table = self._table(kept)
        functions = self.family(shortened(with_weights(table, self.contest.weights)))
        residuals = table @ np.append(-self.contest.candidate, 1)
        pulls = np.abs(residuals) * np.sqrt(functions.leverage(table[:, :-1]))
        held = ~kept
        held[kept] = (pulls > self.contest.limits) & (self.contest.weights < 1)
        return held

    @cached_property
    def least_squares(self) -> FloatArray:
        """The parameters of least squares on all the rows, wild ones included."""
        table = with_weights(self.rows.table.clip(-LARGEST, LARGEST), self.weights)
        functions = self.family(shortened(table))
        return self.rows.params_of(functions.candidate_of(functions.least_squares))

    @cached_property
    def readings(self) -> list[Reading]:
        """Least squares on the rows that played, and then on each other reading of the data.

        No rule can tell a price of 999 from a code. So the doubtful values may all be true, or the
        suspect ones may all be false. The ℓ₁ ball has no errors, and so no readings.
        """
        if self.family is not Linear:
            return []
        readings = [self._read(self.grades <= Grade.SUSPECT)]
        if Grade.DOUBTFUL in self.grades:
            readings.append(self._read(self.grades <= Grade.DOUBTFUL))
        if Grade.SUSPECT in self.grades and Grade.PLAIN in self.grades:
            readings.append(self._read(self.grades == Grade.PLAIN))
        return readings

    def doubts(self, labels: Labels) -> Iterator[Warning]:
        """Name the parameters that have no interval because one row or cluster decides them."""
        unknown = np.isnan([reading.errors for reading in self.readings]).all(axis=0)
        alone = np.asarray(unknown & self.readings[0].alone)
        return unseen_noise(alone, labels, self.clustered, "HC2")

    @cached_property
    def fingerprints(self) -> tuple[bytes, bytes]:
        return fingerprints(self.rows)

    def _table(self, marked: BoolArray) -> FloatArray:
        return with_weights(select(self.rows.table, marked), select(self.weights, marked))

    def _read(self, marked: BoolArray) -> Reading:
        linear = Linear(self._table(marked))
        candidate = linear.candidate_of(linear.least_squares)
        # Each parameter is a combination of the candidate's coefficients.
        combinations = np.eye(len(candidate))
        combinations[0] -= self.rows.centre[:-1]
        groups = None if self.groups is None else np.unique_inverse(self.groups[marked])[1]
        residuals = linear.y - linear.X @ linear.least_squares
        weights, bread = select(self.weights, marked), combinations @ linear.basis
        sandwich = Sandwich(bread, linear.X, residuals, weights, groups, "HC2")
        redundant = np.isinf(linear.leverage(combinations))
        errors = np.sqrt(sandwich.covariance.diagonal())
        errors[sandwich.alone | redundant] = np.nan
        params = self.rows.params_of(candidate)
        return Reading(params, errors, sandwich.df, alone=sandwich.alone & ~redundant)


def fingerprints(rows: Rows) -> tuple[bytes, bytes]:
    """Return hashes of X and of y, by which they are known again but cannot be recovered."""
    uncentred = np.vstack([rows.table, rows.centre]) + 0.0  # which turns −0 into 0
    X, y = uncentred[:, :-1], uncentred[:, -1]
    return hashlib.sha256(X.tobytes()).digest(), hashlib.sha256(y.tobytes()).digest()
