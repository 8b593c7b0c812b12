"""Warn of values that look like codes. The vote sets no row aside for them."""

from collections.abc import Iterator

import numpy as np

from momlib.arrays import FloatArray
from momlib.exceptions import WildValueWarning
from momlib.gaps import Grade, gaps_by_column
from momlib.inputs import Labels
from momlib.minimiser.problem import Problem
from momlib.wild import OUTCOME, Sifted, grades_of, unpredicted_gaps


def suspect_codes(problem: Problem, params: FloatArray, columns: Labels) -> Iterator[Warning]:
    """Apply the gap rule to X and y. Values of y that the fit comes near are data."""
    n_rows, predictions = len(problem.y), problem.predictions(params)
    found = {} if problem.X is None else gaps_by_column(problem.X.reshape(n_rows, -1))
    outcomes = problem.y.reshape(n_rows, -1).T
    found[OUTCOME] = [*unpredicted_gaps(y, predictions) for y in outcomes]
    if every_gap := [*gaps for gaps in found.values()]:
        grades = np.minimum(grades_of(every_gap, n_rows), Grade.SUSPECT)
        places = Sifted(found, grades).places(grades > 0, columns)
        yield WildValueWarning(
            f"{np.count_nonzero(grades):,} of {n_rows:,} rows hold values that may be codes: "
            f"{places}. The vote can outweigh only a few, and its intervals allow for their being "
            "true. If they are codes, drop or fill in those cells."
        )
