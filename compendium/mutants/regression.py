"""Wrong implementations of the regressor."""

import copy
import dataclasses
from typing import Any

import numpy as np

from compendium.mutants.registry import breaks, patch
from momlib.regression import matches, proposal, regressor, vote, wild


@breaks("T8", "R2", "P1", "P2", "P3", "P4")
def no_cap() -> None:
    real = vote.vote

    def uncapped(functions: Any, hands: Any, blocks: Any, cap: float) -> Any:
        return real(functions, hands, blocks, np.inf)

    patch(vote, "vote", uncapped)
    patch(proposal, "CAP", np.inf)


@breaks("P4")
def no_gap_rule() -> None:
    patch(wild, "gaps", lambda distances: distances[:0])


@breaks("T7")
def defeated_candidate_stays() -> None:
    patch(matches, "MAX_MOVES", 1)


@breaks("R3")
def errors_of_the_weighted_fit() -> None:
    real = regressor.TournamentRegressor.conf_int

    def narrow(self: Any) -> Any:
        rows = copy.copy(self._report.rows)
        patch(rows, "weights", self.weights_)
        self._report = dataclasses.replace(self._report, rows=rows)
        return real(self)

    patch(regressor.TournamentRegressor, "conf_int", narrow)
