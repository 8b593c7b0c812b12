"""The outcome of a tournament over a finite class, and its table."""

import html
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from momlib.arrays import FloatArray, IntArray
from momlib.inputs import Labels

if TYPE_CHECKING:
    import pandas as pd

_ROUNDS = np.array(["", "play-off", "champions league", "preliminary round"])
_HEADINGS = ["candidate", "median_rmse", "outcome"]
_ROWS_SHOWN = 10
_NAME_WIDTH = 30


@dataclass(frozen=True, eq=False, repr=False)
class TournamentResult:
    """What `play_tournament` returns. Candidates are given by their column positions.

    It prints as a table of the ten that went furthest, and `to_frame` lists them all.

    Attributes
    ----------
    winner : int or None
        The winner that took the play-off. With a given `r` there may be none.
    winners : array of int
        The qualifiers that won all their home matches in the champions league.
    qualifiers : array of int
        The candidates that lost no match in the preliminary round.
    eliminated_by : array of int
        For each candidate, an opponent that put it out, or −1 for each of the `winners`.
    r : float
        The accuracy that was given, or the finest that Lepski's rule used.
    n_blocks : int
        The number of blocks in each of the three parts.
    oracle_block_size : int
        The rows in a block of the oracle.
    median_rmse : array of float
        Each candidate's root mean squared error on its median block. It describes a candidate,
        but the matches decide, so the winner need not have the least.
    labels : list or None
        The names of the columns, if `predictions` was a DataFrame.

    Examples
    --------
    >>> import pandas as pd
    >>> from momlib import play_tournament
    >>> y = np.arange(30.0)
    >>> play_tournament(pd.DataFrame({"low": y - 9, "close": y + 1, "high": y + 5}), y)
    Tournament of 3 candidates at r = 1.77, with 5 blocks a part: 1 qualifier, 1 winner
    candidate  median_rmse  outcome
    close      1            winner
    high       5            lost to close in the preliminary round
    low        9            lost to close in the preliminary round
    """

    winner: int | None
    winners: IntArray
    qualifiers: IntArray
    eliminated_by: IntArray
    r: float
    n_blocks: int
    oracle_block_size: int
    median_rmse: FloatArray
    labels: Labels

    @property
    def winner_label(self) -> Hashable:
        """The winner's column name, or its position if the columns have no names."""
        return None if self.winner is None else self._label(self.winner)

    @property
    def eliminated_in(self) -> NDArray[np.str_]:
        """For each candidate "preliminary round", "champions league", "play-off", or "" if none."""
        return _ROUNDS[self._steps_from_victory()]

    def to_frame(self) -> "pd.DataFrame":
        """List every candidate, in the order of the columns, with its round and its victor."""
        import pandas as pd  # only here, so that importing momlib stays quick

        victors = [None if h < 0 else self._label(h) for h in self.eliminated_by.tolist()]
        names = [self._label(f) for f in range(len(victors))]
        index = pd.Index(names, name="candidate", tupleize_cols=False)
        columns = {
            "median_rmse": self.median_rmse,
            "eliminated_in": self.eliminated_in,
            "eliminated_by": pd.Series(victors, index=index, dtype=object),
        }
        return pd.DataFrame(columns, index=index)

    def __repr__(self) -> str:
        table = [_HEADINGS, *self._rows()]
        first, second, _ = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = [f"{name:{first}}  {rmse:{second}}  {outcome}" for name, rmse, outcome in table]
        return "\n".join([self._title(), *lines])

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            start = f'<{tag} style="text-align: left">'
            return f"<tr>{''.join(f'{start}{html.escape(c)}</{tag}>' for c in cells)}</tr>"

        # The classes keep MathJax from reading a name with dollar signs as a formula.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{self._title()}</p><table>'
            f"<thead>{row('th', _HEADINGS)}</thead>"
            f"<tbody>{''.join(row('td', cells) for cells in self._rows())}</tbody></table></div>"
        )

    def _steps_from_victory(self) -> IntArray:
        steps = np.full(len(self.median_rmse), 3)
        steps[self.qualifiers], steps[self.winners] = 2, 1
        if self.winner is not None:
            steps[self.winner] = 0
        return steps

    def _title(self) -> str:
        return (
            f"Tournament of {_count(len(self.median_rmse), 'candidate')} at r = {self.r:.3g}, with "
            f"{_count(self.n_blocks, 'block')} a part: "
            f"{_count(len(self.qualifiers), 'qualifier')}, {_count(len(self.winners), 'winner')}"
        )

    def _rows(self) -> list[list[str]]:
        steps = self._steps_from_victory()
        rows = []
        for f in np.lexsort((self.median_rmse, steps))[:_ROWS_SHOWN].tolist():
            if (victor := int(self.eliminated_by[f])) >= 0:
                outcome = f"lost to {self._name(victor)} in the {_ROUNDS[steps[f]]}"
            else:
                outcome = "winner" if f == self.winner else "reached the play-off"
            rows.append([self._name(f), f"{self.median_rmse[f]:.4g}", outcome])
        if len(steps) > _ROWS_SHOWN:
            rows.append(["…", "", f"{len(steps) - _ROWS_SHOWN:,} more, listed by to_frame()"])
        return rows

    def _label(self, position: int) -> Hashable:
        return position if self.labels is None else self.labels[position]

    def _name(self, position: int) -> str:
        """Return a label as one short line, with any control characters spelled out."""
        text = str(self._label(position))
        text = text if text.isprintable() else repr(text)
        return text if len(text) <= _NAME_WIDTH else text[: _NAME_WIDTH - 1] + "…"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
