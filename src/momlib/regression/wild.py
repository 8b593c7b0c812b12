"""Wild values, such as 999999 for "no answer". They come in thousands, which no vote withstands.

The gap rule finds them in the columns, in y and in the residuals. Values beyond a gap are wild
unless the model can account for them.
"""

import math
from typing import NamedTuple

import numpy as np

from momlib.arrays import ROUNDING, BoolArray, FloatArray, IntArray
from momlib.blocks import count_rare, sample_of
from momlib.gaps import GAP, distances_from_median, gaps
from momlib.regression.proposal import Proposal, Settings, propose
from momlib.regression.rows import LARGEST, Rows

_PLAUSIBLE = 3.5  # standard errors of a prediction


class Sifted(NamedTuple):
    """The proposal on the rows that are not wild. The masks mark rows of the whole table."""

    proposal: Proposal
    cells: dict[int, IntArray]  # the rows whose cell lies beyond a gap, by column
    kept: BoolArray
    wild_y: BoolArray  # set aside for their y, or their residual
    far: BoolArray  # has such a cell, whether or not it is kept


@np.errstate(over="ignore", invalid="ignore")  # a wild value may be all but infinite
def sift(rows: Rows, X: FloatArray, settings: Settings) -> Sifted:
    """Fit without the rows that have far cells, set aside wild outcomes, and let back what fits."""
    cells, n_far = _far_cells(rows, X), np.zeros(len(X), np.intp)
    for positions in cells.values():
        n_far[positions] += 1
    kept = n_far == n_far.min()  # which is 0, unless every row has a far cell
    wild_y, returned = np.zeros((2, len(kept)), bool)
    while True:
        proposal = propose(rows, np.flatnonzero(kept), settings)
        residuals = rows.table @ np.append(-proposal.candidate, 1)
        if len(wild := _wild_outcomes(rows, residuals, proposal.positions, returned)):
            kept[wild], wild_y[wild] = False, True
            continue
        if len(waiting := np.flatnonzero(~kept & ~returned)):
            waiting = waiting[_plausible(rows.table[waiting], residuals[waiting], proposal)]
        if not len(waiting):
            return Sifted(proposal, cells, kept, wild_y & ~kept, n_far > 0)
        # Rows with one far cell return first. They may then contradict those with two.
        back = waiting[n_far[waiting] == n_far[waiting].min()]
        kept[back] = returned[back] = True


def _far_cells(rows: Rows, X: FloatArray) -> dict[int, IntArray]:
    # Sorting is slow, and most columns have no value that is far enough out to need it.
    # numpy finds the extremes of slabs of rows far sooner than those of single short rows.
    side = math.isqrt(len(X))
    slabs = X[: side**2].reshape(side, side, -1)
    extremes = np.vstack([slabs.max(axis=0), slabs.min(axis=0), X[side**2 :]])
    farthest = np.abs(extremes - rows.middle[:-1]).max(axis=0)
    cells = {}
    for j in np.flatnonzero(farthest >= GAP * rows.spread[:-1]).tolist():
        distances = distances_from_median(np.ascontiguousarray(X[:, j]))
        if len(edges := gaps(distances)):
            cells[j] = np.flatnonzero(distances > edges[0])
    return cells


def _plausible(table: FloatArray, residuals: FloatArray, proposal: Proposal) -> BoolArray:
    """Mark the rows that the fit cannot contradict, since it predicts them well or not at all."""
    errors = np.abs(residuals) / np.sqrt(1 + proposal.blocks.functions.leverage(table[:, :-1]))
    return (errors <= _PLAUSIBLE * proposal.sigma) & (np.abs(table).max(axis=1) < LARGEST / 2)


def _wild_outcomes(
    rows: Rows, residuals: FloatArray, positions: IntArray, returned: BoolArray
) -> IntArray:
    """Return the positions of wild values of y, or failing that of wild residuals."""
    y, residuals = rows.y[positions], residuals[positions]
    distances = distances_from_median(y)
    explained = returned[positions]
    if len(edges := gaps(distances)):
        far = distances > edges[-1]
        unexplained = far & (np.abs(residuals) > distances / 2)
        if 2 * np.count_nonzero(unexplained) >= np.count_nonzero(far):
            return positions[unexplained]
        explained |= far & ~unexplained  # a group with a huge effect is data
    # If y is rare or discrete, a good fit leaves a gap below the few rows that it gets wrong.
    if count_rare(y) or _is_discrete(y):
        return positions[:0]
    rounding = 1e-9 * distances.mean() + ROUNDING * abs(rows.centre[-1])
    distances = np.maximum(distances_from_median(residuals), rounding)
    edges = gaps(distances)
    return positions[(distances > edges[0]) & ~explained] if len(edges) else positions[:0]


def _is_discrete(y: FloatArray) -> bool:
    """Say whether y repeats each of its values ten times, on average."""
    sample = np.sort(y[sample_of(len(y))])
    return bool(np.mean(np.diff(sample, prepend=-np.inf) > ROUNDING * np.abs(sample)) < 0.1)
