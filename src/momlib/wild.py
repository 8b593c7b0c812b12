"""What becomes of the rows beyond a gap, and how the user is told."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from momlib.arrays import BoolArray, FloatArray, IntArray
from momlib.blocks import lower_median
from momlib.gaps import Gap, Grade, are_nines, gaps
from momlib.inputs import Labels, name_of

OUTCOME = -1  # stands for y among the positions of columns
_COLUMNS_SHOWN = 5

type Found = Mapping[int, list[Gap]]  # the gaps of each column


class Sifted(NamedTuple):
    """The gaps that were found, and the grade that each row was given in the end."""

    found: Found
    grades: IntArray

    @property
    def kept(self) -> BoolArray:
        return self.grades <= Grade.SUSPECT

    def messages(self, labels: Labels) -> Iterator[str]:
        """Say how many rows were set aside or kept in doubt, with the columns and their values."""
        if not self.found:
            return
        if (aside := ~self.kept).any():
            yield (
                f"Set aside {aside.sum():,} of {len(aside):,} rows for their wild values: "
                f"{self.places(aside, labels)}. If they are true, pass keep_wild=True."
            )
        if (suspect := self.grades == Grade.SUSPECT).any():
            yield (
                f"Kept {suspect.sum():,} of {len(suspect):,} rows whose values may be codes: "
                f"{self.places(suspect, labels)}. If they are codes, drop or fill in those "
                "cells. If they are true, pass keep_wild=True."
            )

    def places(self, marked: BoolArray, labels: Labels) -> str:
        """Name the columns in which the marked rows lie beyond a gap, and their values."""
        places, kept = [], self.kept
        for j, column in sorted(self.found.items()):
            cells: dict[int, float] = {}  # a row may lie beyond several gaps
            for gap in column:
                # A value that is only suspect is not why its row was set aside.
                shown = marked[gap.rows] & ((gap.grade > Grade.SUSPECT) | kept[gap.rows])
                cells.update(zip(gap.rows[shown].tolist(), gap.values[shown].tolist(), strict=True))
            if cells:
                place = "y" if j == OUTCOME else f"column {name_of(j, labels)}"
                places.append(f"{_span(list(cells.values()))} in {place}")
        if (more := len(places) - _COLUMNS_SHOWN) > 0:
            places[_COLUMNS_SHOWN:] = [f"and {more} more"]
        return "; ".join(places)


def grades_of(column: list[Gap], n_rows: int) -> IntArray:
    """Give each row the highest grade of the gaps that it lies beyond."""
    grades = np.zeros(n_rows, np.intp)
    for gap in column:
        grades[gap.rows] = np.maximum(grades[gap.rows], gap.grade)
    return grades


def unexplained_gaps(
    y: FloatArray, kept: BoolArray, explains: Callable[[BoolArray, BoolArray], bool]
) -> list[Gap]:
    """Return the gaps of y that the model does not account for. A huge effect is data.

    `explains(far, kept)` says whether, among the `kept` rows, it foresees that the `far` ones lie
    far out. Nines stay suspect even then: a whole site may have skipped a question.
    """
    kept, unexplained = kept.copy(), []
    for gap in gaps(y):
        far = np.zeros(len(y), bool)
        far[gap.rows] = kept[gap.rows]
        if not (far.any() and explains(far, kept)):
            unexplained.append(gap)
            kept[gap.rows] &= gap.grade == Grade.SUSPECT
        elif are_nines(gap.values).all():
            unexplained.append(gap._replace(grade=Grade.SUSPECT))
    return unexplained


@np.errstate(over="ignore")  # a wild value may be all but infinite
def unpredicted_gaps(y: FloatArray, predictions: FloatArray) -> list[Gap]:
    """Return the gaps of y, but for those that some column of predictions comes half way to."""

    def predicted(far: BoolArray, kept: BoolArray) -> bool:
        errors = np.abs(predictions[far] - y[far, None]).sum(axis=0)
        return bool((errors < np.abs(y[far] - lower_median(y)).sum() / 2).any())

    return unexplained_gaps(y, np.ones(len(y), bool), predicted)


def _span(values: list[float]) -> str:
    low, high = f"{min(values):.13g}", f"{max(values):.13g}"
    span = low if low == high else f"{low} to {high}"
    return span if len(values) == 1 else f"{span} ({len(values):,} times)"
