"""What a fit has to tell its user."""

import math
from collections.abc import Iterator

import numpy as np

from momlib.arrays import BoolArray, FloatArray
from momlib.exceptions import ConvergenceWarning, FewRowsWarning, WildValueWarning
from momlib.inputs import Labels, name_of
from momlib.regression.proposal import Proposal, Settings
from momlib.regression.wild import Sifted

_COLUMNS_SHOWN = 5


def of_play(proposal: Proposal, settings: Settings, qualified: bool) -> Iterator[Warning]:
    """Say if the rows were too few, or if the vote or the matches did not end."""
    n_rows, blocks = len(proposal.positions), proposal.blocks
    needed = 2 * (settings.n_blocks or 2 * math.floor(-2 * math.log(settings.delta)))
    if proposal.n_units < needed:
        yield FewRowsWarning(
            f"The blocks need {needed} rows, or clusters if there are groups, and there are "
            f"{proposal.n_units}. Playing on {len(blocks.sizes)}, which gives less confidence."
        )
    if settings.l1_radius is None and blocks.functions.complexity >= n_rows:
        yield FewRowsWarning(
            f"{n_rows} rows are too few for so many parameters: the fit passes through every "
            "row, and has no guarantee. Set l1_radius, or use fewer columns."
        )
    if not proposal.vote.converged:
        yield ConvergenceWarning("The weights of the vote were still moving at its end.")
    if not qualified:
        yield ConvergenceWarning("No candidate qualified in the matches. The fit came closest.")


def of_wild_values(
    sifted: Sifted, X: FloatArray, y: FloatArray, labels: Labels
) -> Iterator[Warning]:
    """Say how many rows were set aside or let back in, with the columns and their values."""

    def places(marked: BoolArray) -> str:
        found = {"y": y[marked & sifted.wild_y]} | {
            f"column {name_of(j, labels)}": X[rows[marked[rows] & ~sifted.wild_y[rows]], j]
            for j, rows in sifted.cells.items()
        }
        spans = [f"{_span(values)} in {place}" for place, values in found.items() if len(values)]
        more = len(spans) - _COLUMNS_SHOWN
        return "; ".join(spans[:_COLUMNS_SHOWN] + [f"and {more} more"] * (more > 0))

    if count := np.count_nonzero(~sifted.kept):
        yield WildValueWarning(
            f"Set aside {count:,} of {len(y):,} rows for their wild values: "
            f"{places(~sifted.kept)}. Their weights_ are 0."
        )
    if count := np.count_nonzero(sifted.kept & sifted.far):
        yield WildValueWarning(
            f"Kept {count:,} of {len(y):,} rows despite their wild values, since the other rows "
            f"cannot contradict them: {places(sifted.kept)}. They decide those slopes. If the "
            "values are codes, remove them."
        )


def _span(values: FloatArray) -> str:
    low, high = values.min(), values.max()
    times = f" ({len(values):,} times)" * (len(values) > 1)
    return (f"{low:.10g}" if math.isclose(low, high) else f"{low:.6g} to {high:.6g}") + times
