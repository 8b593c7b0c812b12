"""Wrong implementations of the regressor."""

from typing import Any

import numpy as np

from compendium.mutants.registry import breaks, patch
from momlib import gaps
from momlib.minimiser import newton
from momlib.regression import contest, matches, regressor
from momlib.voting import deals, fit, pulls


@breaks("T8", "R2", "P1", "P3", "P4", "P5", "V1", "V2")
def no_cap() -> None:
    real = pulls.hold_vote

    def uncapped(*arguments: Any) -> Any:
        return real(*arguments[:4], cap=np.inf)

    for caller in contest, fit:
        patch(caller, "hold_vote", uncapped)


@breaks("V2")
def log_link_runs_away() -> None:
    patch(newton, "_runs_away", lambda *_: False)


@breaks("P2")
def one_block_for_the_regressor() -> None:
    patch(deals.BlockRule, "choose", lambda *_: 1)


@breaks("P4")
def no_gap_rule() -> None:
    patch(gaps, "_worth_sorting", lambda table: np.arange(0))


@breaks("P4")
def every_tenfold_gap_is_wild() -> None:
    patch(gaps, "_grade", lambda *_: gaps.Grade.WILD)


@breaks("T7")
def defeated_candidate_stays() -> None:
    patch(matches, "MAX_MOVES", 1)


@breaks("R3")
def interval_centred_on_the_vote() -> None:
    real = regressor.robust_intervals

    def centred(params: Any, readings: Any, alpha: float) -> Any:
        return real(params, [readings[0]._replace(params=params)], alpha)

    patch(regressor, "robust_intervals", centred)
