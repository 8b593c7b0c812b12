"""The notes around the regressor's table of estimates, which say how far to trust it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from momlib.arrays import IntArray
from momlib.gaps import Grade
from momlib.regression.report import Report
from momlib.tables import Table

_ROWS_SHOWN = 10


def summarise(cells: Any, report: Report, play: str, held_back: IntArray) -> Table:
    n_aside = np.count_nonzero(report.grades > Grade.SUSPECT)
    rows = (
        f"Rows: {len(report.grades):,}. Held back: {len(held_back):,}, of which wild: {n_aside:,}."
    )
    notes: list[str] = []
    if report.readings:
        notes += _on_intervals(report.grades, report.clustered)
        notes += map(str, report.doubts(list(cells.index)))
    if len(held_back):
        shown = ", ".join(map(str, held_back[:_ROWS_SHOWN]))
        more = ", …" if len(held_back) > _ROWS_SHOWN else ""
        notes.append(f"Held back, by position (see downweighted_): {shown}{more}")
    return Table("Tournament regression", [rows, play], cells, notes)


def _on_intervals(grades: IntArray, clustered: bool) -> Iterator[str]:
    counts = np.bincount(grades, minlength=len(Grade))
    kind = "CR2, clustered" if clustered else "HC2"
    without = f", without {_rows(counts[Grade.WILD])} beyond a vast gap" * bool(counts[Grade.WILD])
    yield f"Each interval holds that of least squares ({kind}){without}."
    if count := counts[Grade.SUSPECT] + counts[Grade.DOUBTFUL]:
        yield (
            f"The intervals are widened to hold it both with and without {_rows(count)} whose "
            "values may be codes, and the larger error is shown. If they are codes, drop or fill "
            "in those cells. If they are true, pass keep_wild=True."
        )


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
