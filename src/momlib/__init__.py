"""Median-of-means estimators and tournaments, and empirical risk minimisation."""

from momlib.exceptions import (
    BoundaryWarning,
    ConvergenceWarning,
    FewRowsWarning,
    FlatMinimumWarning,
    LeverageWarning,
    MomlibWarning,
    WildValueWarning,
)
from momlib.means import catoni_mean, lee_valiant_mean, median_of_means
from momlib.minimiser.fit import erm
from momlib.minimiser.losses import Loss
from momlib.minimiser.result import ERMResult
from momlib.tournament.finite import oracle_distance, play_tournament
from momlib.tournament.play_off import play_off
from momlib.tournament.result import PlayOffResult, TournamentResult
from momlib.voting.fit import vote
from momlib.voting.result import VoteResult
lazy from momlib.regression.regressor import TournamentRegressor  # scikit-learn is slow to load

__all__ = [
    "BoundaryWarning",
    "ConvergenceWarning",
    "ERMResult",
    "FewRowsWarning",
    "FlatMinimumWarning",
    "LeverageWarning",
    "Loss",
    "MomlibWarning",
    "PlayOffResult",
    "TournamentRegressor",
    "TournamentResult",
    "VoteResult",
    "WildValueWarning",
    "catoni_mean",
    "erm",
    "lee_valiant_mean",
    "median_of_means",
    "oracle_distance",
    "play_off",
    "play_tournament",
    "vote",
]
