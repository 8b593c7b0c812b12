"""Wrong implementations, each with the claims whose assertions must catch it."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

import momlib
from momlib import means, study
from momlib.minimiser import design, diagnosis, fit, linear, newton
from momlib.study import radii
from momlib.tournament import matches, rounds
from momlib.tournament.fixtures import NOBODY


@dataclasses.dataclass(frozen=True)
class Mutant:
    claims: list[str]
    apply: Callable[[], None]


MUTANTS: dict[str, Mutant] = {}


def breaks(*claims: str) -> Callable[[Callable[[], None]], None]:
    def register(apply: Callable[[], None]) -> None:
        MUTANTS[apply.__name__] = Mutant(list(claims), apply)

    return register


@breaks("M1", "M2", "M3", "M4", "M5", "R1")
def mean_for_median() -> None:
    means._median_of_means = lambda samples, *_: samples.values.mean(axis=1)


@breaks("M3")
def upper_median() -> None:
    real = momlib.median_of_means
    momlib.median_of_means = lambda x, **options: -real(-x, **options)


@breaks("M5")
def no_lee_valiant_correction() -> None:
    means._correct_centres = lambda samples, centres, level: centres


@breaks("E2", "E6", "E7", "L6")
def model_based_covariance() -> None:
    def inverse_hessian(scores: Any, inverse: Any, basis: Any) -> Any:
        return basis @ inverse @ basis.T / len(scores)

    linear.sandwich = diagnosis.sandwich = inverse_hessian


@breaks("E3", "E4", "E5", "L4")
def newton_stopped_early() -> None:
    newton._TOLERANCE = 10.0


@breaks("L1", "L2")
def solver_stays_at_its_start() -> None:
    real = fit.minimise_custom
    fit.minimise_custom = lambda risk, start, labels: dataclasses.replace(
        real(risk, start, labels), params=start
    )


@breaks("L3")
def bounds_ignored() -> None:
    real = fit.as_box
    fit.as_box = lambda bounds, d: real(None, d)


@breaks("L5")
def half_the_optimism() -> None:
    real = design.Design.variances
    design.Design.variances = lambda self: real(self) / 2


@breaks("T1", "T2")
def no_oracle() -> None:
    real = rounds.distance_oracle
    rounds.distance_oracle = lambda n_rows, block_size, _: real(n_rows, block_size, 0.0)


@breaks("T2", "T3")
def no_champions_league() -> None:
    rounds.champions_league = lambda entrants, contenders, *_: np.full(len(contenders), NOBODY)


def _compare_risks(summary: Callable[..., Any]) -> None:
    real = rounds.preliminary_round
    rounds.preliminary_round = lambda entrants, *rest: real(
        dataclasses.replace(entrants, losses=summary(entrants.losses, axis=2, keepdims=True)), *rest
    )


@breaks("T4")
def median_of_risks_for_matches() -> None:
    _compare_risks(np.median)


@breaks("T2", "T5")
def mean_risk_for_matches() -> None:
    _compare_risks(np.mean)


@breaks("T6")
def accuracy_ignores_the_noise() -> None:
    real = momlib.play_tournament
    momlib.play_tournament = lambda *data, r=None: real(*data, r=r or 1.0)


@breaks("T7", "A3", "A5", "C5", "R2", "P1", "P2")
def ols_for_linear_tournament() -> None:
    real = momlib.TournamentRegressor.fit

    def least_squares(self: Any, X: Any, y: Any, **options: Any) -> Any:
        real(self, X, y, **options)
        if self.l1_radius:
            self.coef_ = study.constrained_least_squares(X, y, self.l1_radius)
        elif self.fit_intercept:
            self.intercept_, *slopes = study.least_squares(X, y)
            self.coef_ = np.array(slopes)
        else:
            self.coef_ = np.linalg.lstsq(X, y)[0]
        return self

    momlib.TournamentRegressor.fit = least_squares


@breaks("T7")
def defeated_candidate_stays() -> None:
    matches.MAX_MOVES = 1


@breaks("A4")
def half_the_rows() -> None:
    real = momlib.TournamentRegressor.fit
    momlib.TournamentRegressor.fit = lambda self, X, y: real(self, X[::2], y[::2])


@breaks("A1", "A2")
def noise_with_four_times_its_variance() -> None:
    real = study.noise.spikes
    study.noise.spikes = lambda *args: lambda rng, size: 2 * real(*args)(rng, size)


@breaks("C1")
def packing_not_maximal() -> None:
    real = study.greedy_packing
    study.greedy_packing = lambda *args: real(*args)[::2]


@breaks("C2", "C3")
def radii_from_half_the_budget() -> None:
    radii._budget = lambda n_rows, kappa: kappa * n_rows**0.5 / 2


@breaks("C4")
def radii_from_n_for_root_n() -> None:
    radii._budget = lambda n_rows, kappa: kappa * n_rows
