"""The outcomes of a play-off and of a whole tournament, and their tables."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from momlib.arrays import FloatArray, IntArray
from momlib.inputs import Labels
from momlib.tables import Summarised, Table, labelled

_STAGES = np.array(["", "play-off", "champions league", "preliminary round", "short list"])
_FAR = 1.2  # a winner with this many times the least mean loss gets a note
_ROWS_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class PlayOffResult(Summarised):
    """What `play_off` returns. Candidates are given by their column positions.

    It prints as a table of the winner and the least mean losses. `to_frame` lists everyone.

    Attributes
    ----------
    winner : int
        The candidate whose worst defeat is mildest.
    close_rivals : array of int
        Those over whom the winner's lead is within two standard errors, closest first. If there
        are any, other rows could well give another winner.
    n_blocks : int
        The number of blocks in a deal.
    mean_loss : array of float
        Each candidate's mean loss on all the rows, which is what ERM minimises.
    labels : list or None
        The names of the columns, if `losses` was a DataFrame.

    Examples
    --------
    >>> from momlib import play_off
    >>> result = play_off([[k, k + 1] for k in range(30)])
    >>> result.winner, result.mean_loss.round(6).tolist(), result.notes
    (0, [14.5, 15.5], [])
    """

    winner: int | None
    close_rivals: IntArray
    n_blocks: int
    mean_loss: FloatArray
    labels: Labels

    @property
    def winner_label(self) -> Hashable:
        """The winner's column name, or its position if the columns have no names."""
        return None if self.winner is None else self._label(self.winner)

    @property
    def notes(self) -> list[str]:
        """Reasons for doubt: a close race, or a mean loss that tells another story."""
        notes = []
        if rivals := len(self.close_rivals):
            others = f" and {rivals - 1:,} more" if rivals > 1 else ""
            notes.append(
                "The race is close: on a typical block, the winner's lead over "
                f"{self._label(self.close_rivals[0])}{others} could be chance."
            )
        least = int(self.mean_loss.argmin())
        if gap := self._gap_from(least):
            notes.append(
                f"The winner's mean loss is {gap} that of {self._label(least)}. A few rows can "
                "decide a mean, but not a match. Look at the winner's largest errors: if they are "
                f"real, prefer {self._label(least)}."
            )
        return notes

    def to_frame(self) -> Any:
        """List every candidate in a DataFrame, with its mean loss."""
        close = np.isin(np.arange(len(self.mean_loss)), self.close_rivals)
        columns = {"mean_loss": self.mean_loss, "close_rival": close}
        return labelled(columns, self._names()).rename_axis("candidate")

    def summary(self) -> Table:
        """Return the table that is printed, which has a method `to_latex`."""
        order = np.lexsort((self.mean_loss, np.arange(len(self.mean_loss)) != self.winner))
        return self._titled("Play-off", f"Blocks: {self.n_blocks:,}.", self.to_frame().iloc[order])

    def _gap_from(self, least: int) -> str:
        """Describe the winner's mean loss beside the least, if the two verdicts clash."""
        ours, theirs = self.mean_loss[self.winner], self.mean_loss[least]
        with np.errstate(all="ignore"):
            if theirs >= 0 and ours / theirs > _FAR:
                return f"{ours / theirs:.3g} times"
        # A loss may have any offset, so that no ratio looks large.
        beaten_clearly = least not in self.close_rivals
        return f"{ours - theirs:.3g} above" if beaten_clearly and ours > theirs else ""

    def _titled(self, kind: str, facts: str, frame: Any) -> Table:
        size = len(frame)
        more = [f"{size - _ROWS_SHOWN:,} more are listed by to_frame()."] * (size > _ROWS_SHOWN)
        title = f"{kind} of {size:,} candidate{'s' * (size != 1)}. Winner: {self.winner_label}"
        top = frame.head(_ROWS_SHOWN)
        numbers = {name: top[name].map("{:.4g}".format) for name in top.select_dtypes(float)}
        return Table(title, [facts], top.assign(**numbers), more + self.notes)

    def _names(self) -> list[Hashable]:
        return [self._label(f) for f in range(len(self.mean_loss))]

    def _label(self, position: int) -> Hashable:
        return position if self.labels is None else self.labels[position]


@dataclass(frozen=True, eq=False, repr=False)
class TournamentResult(PlayOffResult):
    """What `play_tournament` returns. Candidates are given by their column positions.

    It prints as a table of the ten that went furthest, and `to_frame` lists them all.

    Attributes
    ----------
    winner : int or None
        The candidate that took the play-off. With a given `r` there may be none.
    winners : array of int
        The qualifiers that won all their home matches in the champions league.
    qualifiers : array of int
        The candidates that lost no match in the preliminary round.
    played : array of int
        The candidates that played the three rounds. These are all of them, unless `r` was left to
        the default and there are more than 250. Then they are the play-off's short list.
    eliminated_by : array of int
        For each candidate, an opponent that put it out, or −1 for each of the `winners`.
    close_rivals : array of int
        Those in the play-off over whom the winner's lead is within two standard errors, closest
        first. If there are any, other rows could well give another winner.
    r : float
        The accuracy that was given, or else the finest at which `winner` wins the three rounds.
    n_blocks : int
        The number of blocks in each of the three parts.
    oracle_block_size : int
        The rows in a block of the oracle.
    mean_loss : array of float
        Each candidate's mean squared error on all the rows, which is what ERM minimises. Only rows
        that were set aside from beyond a thousandfold gap are left out.
    mean_error : array of float
        Its mean prediction less the mean of y, on the same rows. Under skew the winner tends to
        predict low, and this shows by how much.
    median_rmse : array of float
        Its root mean squared error on the median block, which a few wild rows do not move. The
        matches decide, so the winner need not have the least.
    labels : list or None
        The names of the columns, if `predictions` was a DataFrame.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from momlib import play_tournament
    >>> y = np.arange(30.0)
    >>> result = play_tournament(pd.DataFrame({"low": y - 9, "close": y + 1, "high": y + 5}), y)
    >>> result.winner_label, result.mean_loss.round(6).tolist(), result.notes
    ('close', [81.0, 1.0, 25.0], [])
    """

    winners: IntArray
    qualifiers: IntArray
    played: IntArray
    eliminated_by: IntArray
    r: float
    oracle_block_size: int
    mean_error: FloatArray
    median_rmse: FloatArray
    _notices: Sequence[str] = ()  # of wild labels

    @property
    def eliminated_in(self) -> NDArray[np.str_]:
        """Each candidate's last stage, or "" for the winner.

        The stages are "short list", "preliminary round", "champions league" and "play-off".
        """
        return _STAGES[self._steps_from_victory()]

    @property
    def notes(self) -> list[str]:
        """Reasons for doubt: wild labels, a close race, or a mean loss far from the least."""
        nobody = ["Nobody won at this r. Pass a larger one, or leave r to its default."]
        return [*self._notices, *(nobody if self.winner is None else super().notes)]

    def to_frame(self) -> Any:
        """List every candidate in a DataFrame, with its losses and its victor."""
        names = self._names()
        victors = np.fromiter([*names, None], object)[self.eliminated_by]  # −1 is the last
        columns = {
            "median_rmse": self.median_rmse,
            "eliminated_in": self.eliminated_in,
            "eliminated_by": labelled(victors, names),
            "mean_loss": self.mean_loss,
            "mean_error": self.mean_error,
        }
        return labelled(columns, names).rename_axis("candidate")

    def summary(self) -> Table:
        frame = self.to_frame().iloc[np.lexsort((self.median_rmse, self._steps_from_victory()))]
        frame["eliminated_by"] = ["" if h is None else str(h) for h in frame["eliminated_by"]]
        facts = (
            f"Accuracy r: {self.r:.3g}. Blocks in each part: {self.n_blocks:,}. "
            f"Qualifiers: {len(self.qualifiers):,}. Winners: {len(self.winners):,}."
        )
        columns = ["mean_loss", "mean_error", "median_rmse", "eliminated_in", "eliminated_by"]
        return self._titled("Tournament", facts, frame[columns])

    def _steps_from_victory(self) -> IntArray:
        steps = np.full(len(self.mean_loss), 4)
        steps[self.played], steps[self.qualifiers], steps[self.winners] = 3, 2, 1
        if self.winner is not None:
            steps[self.winner] = 0
        return steps
