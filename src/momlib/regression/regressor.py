"""The linear tournament as a scikit-learn regressor."""

import math
import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from momlib import inputs
from momlib.arrays import FloatArray, IntArray
from momlib.exceptions import FewRowsWarning
from momlib.regression import matches, notices, wild
from momlib.regression.proposal import MAX_BLOCKS, Settings, propose
from momlib.regression.report import Report
from momlib.regression.rows import Rows
from momlib.tables import Table, labelled

MAX_COLUMNS = 5_000
MAX_COLUMNS_IN_BALL = 1_000_000


class TournamentRegressor(RegressorMixin, BaseEstimator):
    """Linear regression by a median-of-means tournament.

    It estimates what least squares estimates, and stays accurate under heavy tails and skew. Rows
    with wild values, such as codes for missing ones, are set aside with a `WildValueWarning`. The
    others vote in blocks, and the result then plays the paper's matches.

    Parameters
    ----------
    delta : float
        The failure probability to aim for. With d parameters, it gives about d + 2·ln(1/δ) blocks.
    n_blocks : int, optional
        The number of blocks, at most 2,001, in place of that rule. More blocks withstand more bad
        rows, and cost some bias under skewed noise. With one, the vote is least squares.
    fit_intercept : bool
        Whether to fit an intercept.
    l1_radius : float, optional
        A bound on the ℓ₁ norm of `coef_`. With it X may have a million columns, and else 5,000.
    random_state : int, numpy.random.Generator or None
        The seed of the deals of rows into blocks.

    Attributes
    ----------
    coef_ : ndarray
        The slopes.
    intercept_ : float
        The intercept, or 0.
    weights_ : ndarray
        Each row's weight in the vote, from 0 for a wild row to 1. It multiplies `sample_weight`.
    downweighted_ : ndarray
        The positions of the wild rows, and of those that alone pull harder than a block may.
    n_blocks_ : int
        The number of blocks. It is smaller than asked for if the rows cannot fill them.
    defeat_radius_ : float
        The distance, in the units of y, of the farthest challenger that a short search found to
        defeat the fit. It is a lower bound; `defeat_bounds` gives a better one, and an upper one.
    noise_level_ : float
        The estimate of σ√((d + n)/N). The fit moves while a challenger that is more than four
        times this far away defeats it.
    n_moves_ : int
        The number of such moves.

    Examples
    --------
    >>> import numpy as np
    >>> from momlib import TournamentRegressor
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(2000, 2))
    >>> y = X @ [2.0, -1.0] + rng.standard_t(2, size=2000)
    >>> TournamentRegressor().fit(X, y).coef_.round()
    array([ 2., -1.])
    """

    def __init__(
        self,
        *,
        delta: float = 0.01,
        n_blocks: int | None = None,
        fit_intercept: bool = True,
        l1_radius: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.delta = delta
        self.n_blocks = n_blocks
        self.fit_intercept = fit_intercept
        self.l1_radius = l1_radius
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, start: Any = None
    ) -> Self:
        """Play the tournament on the rows of X and y. If it fails, the estimator is unchanged.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix
            The features. A sparse matrix is made dense.
        y : array or Series
            The outcome.
        sample_weight : array or Series, optional
            Multiplies each row's loss. A row of weight 0 is left out.
        groups : array or Series, optional
            Each row's cluster. A cluster stays in one block, and the intervals are clustered.
        start : array, optional
            The intercept, if there is one, and then the slopes of a candidate. It plays the matches
            alone, in place of the vote's proposal. Only rows with wild cells in X are set aside.
        """
        settings = self._settings()
        features, outcome = self._read(X, y)
        n_rows = len(outcome)
        present, weights, clusters = inputs.as_weights_and_groups(
            sample_weight, groups, X, y, "sample_weight"
        )
        features, outcome = features[present], outcome[present]
        rows = Rows(features, outcome, bool(self.fit_intercept), weights, clusters)
        first = None if start is None else _as_candidate(rows, start, "start")

        sifted = wild.sift(rows, features, settings)
        proposal, labels = sifted.proposal, inputs.column_labels(X)
        size = proposal.blocks.functions.complexity + len(proposal.blocks.sizes)
        level = proposal.sigma * math.sqrt(size / len(proposal.positions))
        if first is not None:  # the vote has given only the noise level, and wild y play too
            kept = sifted.kept | sifted.wild_y
            proposal = propose(rows, np.flatnonzero(kept), settings)
            sifted = sifted._replace(kept=kept, wild_y=np.zeros_like(kept))
        functions = proposal.blocks.functions
        t = proposal.vote.t if first is None else functions.coordinates_of(first)
        t, verdict, n_moves = matches.play(proposal.blocks, t, matches.TOLERATED * level)
        for notice in [
            *notices.of_play(proposal, settings, qualified=verdict.move is None),
            *notices.of_wild_values(sifted, features, outcome, labels),
        ]:
            warnings.warn(notice, stacklevel=2)

        # This is the last step that can fail, and the first that changes the estimator.
        validate_data(self, X if hasattr(X, "columns") else features, skip_check_array=True)
        params = rows.params_of(candidate := functions.candidate_of(t))
        self.intercept_ = float(params[0]) if rows.intercept else 0.0
        self.coef_ = params[rows.intercept :]
        self.n_blocks_, self.n_moves_ = len(proposal.blocks.sizes), n_moves
        self.defeat_radius_, self.noise_level_ = verdict.radius, level
        playing = np.arange(n_rows)[present][proposal.positions]
        self.weights_, self._blocks = np.zeros(n_rows), np.full(n_rows, -1)
        self.weights_[playing] = proposal.weights if first is None else 1
        self._blocks[playing], self._present, self._labels = proposal.labels, present, labels
        limit = proposal.vote.limit
        self._report = Report(rows, settings, candidate, sifted.kept, sifted.far, limit)
        return self

    @property
    def downweighted_(self) -> IntArray:
        check_is_fitted(self, "coef_")
        return np.arange(len(self.weights_))[self._present][self._report.held_back]

    def conf_int(self, alpha: float = 0.05) -> Any:
        """Return each parameter's interval at level 1 − `alpha`, with the intercept first.

        It has the width of least squares' interval on the rows that are not wild: HC2, or CR2 with
        `groups`. It is NaN for a redundant column, and for a level with one row. It is a DataFrame
        if X had named columns. The ℓ₁ ball has none.
        """
        check_is_fitted(self, "coef_")
        intervals = self._report.intervals(inputs.as_positive(alpha, "alpha", below=1))
        return intervals if self._labels is None else labelled(intervals, self._names())

    def summary(self, alpha: float = 0.05) -> Table:
        """Return a table that sets each estimate beside that of least squares on all the rows."""
        held_back, report = self.downweighted_, self._report
        facts = [
            f"Rows: {len(report.kept):,}. Held back: {len(held_back):,}, "
            f"of which wild: {np.count_nonzero(~report.kept):,}.",
            f"Blocks: {self.n_blocks_:,}. Noise level: {self.noise_level_:.3g}. "
            f"Moves after a defeat: {self.n_moves_}.",
        ]
        alpha = inputs.as_positive(alpha, "alpha", below=1)
        return report.summary(alpha, list(map(str, self._names())), facts, held_back)

    def predict(self, X: Any) -> FloatArray:
        """Return the fitted function at the rows of X."""
        return self._read_like_training(X) @ self.coef_ + self.intercept_

    def defeat_bounds(self, X: Any, y: Any, candidate: Any = None) -> tuple[float, float]:
        """Bound, from below and above, how far away a linear function can be and defeat the fit.

        X and y are the training data. A `candidate`, given like `start` in `fit`, is judged in
        place of the fit. The distance is the oracle's: the median block's root mean square.

        The lower bound comes from a longer search than that of `fit`. The upper bound is certain,
        but needs most blocks to see every direction. Otherwise it is infinite, with a
        `FewRowsWarning`. Neither is offered for the ℓ₁ ball.
        """
        blocks, report = self.block_labels(X)[self._present], self._report
        if report.settings.l1_radius is not None:
            raise ValueError("defeat_bounds needs l1_radius=None. Read defeat_radius_ instead.")
        features, outcome = (values[self._present] for values in self._read(X, y))
        rows = Rows(features, outcome, report.rows.intercept, report.rows.weights)
        playing, ours = np.flatnonzero(report.kept), report.rows.params_of(report.candidate)
        judged = _as_candidate(rows, ours if candidate is None else candidate, "candidate")
        lower, upper = matches.defeat_bounds(rows, playing, blocks[playing], judged)
        if upper == math.inf:
            warnings.warn(
                f"The blocks are too small to give an upper bound: with "
                f"{len(playing) // self.n_blocks_} rows each, most do not see every direction. "
                "Use fewer blocks, or merge rare levels.",
                FewRowsWarning,
                stacklevel=2,
            )
        return lower, upper

    def block_labels(self, X: Any) -> IntArray:
        """Return the block on which each training row played the matches, or −1 if it did not."""
        if len(self._read_like_training(X)) != len(self._blocks):
            raise ValueError(f"X must be the training data, which had {len(self._blocks)} rows.")
        return self._blocks.copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _names(self) -> list[Any]:
        columns = self._labels or [f"x{j}" for j in range(len(self.coef_))]
        return ["intercept"] * self._report.rows.intercept + list(columns)

    def _settings(self) -> Settings:
        if not isinstance(self.fit_intercept, bool | np.bool_):
            raise TypeError(f"fit_intercept must be True or False, not {self.fit_intercept!r}.")
        n_blocks = None if self.n_blocks is None else inputs.as_count(self.n_blocks, "n_blocks")
        inputs.require_at_most(n_blocks or 0, MAX_BLOCKS, "blocks (n_blocks)")
        return Settings(
            inputs.as_positive(self.delta, "delta", below=1),
            n_blocks,
            None if self.l1_radius is None else inputs.as_positive(self.l1_radius, "l1_radius"),
            int(inputs.as_generator(self.random_state, "random_state").integers(2**63)),
        )

    def _read(self, X: Any, y: Any) -> tuple[FloatArray, FloatArray]:
        limit = MAX_COLUMNS if self.l1_radius is None else MAX_COLUMNS_IN_BALL
        features, outcome = inputs.as_regression(X, y, limit)
        if np.asarray(y).ndim == 2:
            message = (
                "A column-vector y was passed when a 1d array was expected. It is used as one."
            )
            warnings.warn(message, DataConversionWarning, stacklevel=3)
        return features, outcome

    def _read_like_training(self, X: Any) -> FloatArray:
        check_is_fitted(self, "coef_")
        named = hasattr(X, "columns")
        if named:  # wrong names explain more than the NaN that they cause
            validate_data(self, X, reset=False, skip_check_array=True)
        features = inputs.as_matrix(X, "X")
        if not named:
            validate_data(self, features, reset=False, skip_check_array=True)
        return features


def _as_candidate(rows: Rows, params: Any, name: str) -> FloatArray:
    vector, size = inputs.as_vector(params, name), rows.table.shape[1] - 1
    if len(vector) != size:
        layout = "the intercept and then the slopes" if rows.intercept else "the slopes"
        raise ValueError(f"{name} must be {layout}: {size} values, not {len(vector)}.")
    return rows.candidate_of(vector)
