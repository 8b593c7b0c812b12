"""The linear tournament as a scikit-learn regressor."""

import math
import warnings
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from momlib import inputs, pairing
from momlib.arrays import FloatArray, IntArray
from momlib.exceptions import FewRowsWarning, WildValueWarning
from momlib.regression import matches
from momlib.regression.classes import Ball, Family, Linear
from momlib.regression.contest import hold_contest
from momlib.regression.path import Path
from momlib.regression.radius import choose_radius
from momlib.regression.report import Report, fingerprints
from momlib.regression.rows import Rows, select
from momlib.regression.sift import keep_all, sift
from momlib.regression.summary import summarise
from momlib.tables import Table, as_cells, labelled
from momlib.voting.deals import BlockRule, as_block_rule
from momlib.voting.intervals import robust_intervals, tabulate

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
    l1_radius : float or "cv", optional
        A bound on the ℓ₁ norm of `coef_`, or "cv" to choose one by cross-validation. Scale the
        columns first, as for a lasso. With a bound X may have a million columns, and else 5,000.
    keep_wild : bool
        Take every value as true: set no row aside, and suspect none of being a code.
    random_state : int, numpy.random.Generator or None
        The seed of the deals of rows into blocks.

    Attributes
    ----------
    coef_ : ndarray
        The slopes.
    intercept_ : float
        The intercept, or 0.
    l1_radius_ : float or None
        The bound that was given or chosen.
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

    _tolerated = matches.TOLERATED
    # With metadata routing, the groups that a splitter keeps whole also cluster the intervals.
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        *,
        delta: float = 0.01,
        n_blocks: int | None = None,
        fit_intercept: bool = True,
        l1_radius: float | Literal["cv"] | None = None,
        keep_wild: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.delta = delta
        self.n_blocks = n_blocks
        self.fit_intercept = fit_intercept
        self.l1_radius = l1_radius
        self.keep_wild = keep_wild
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
        sample_weight : array, Series or number, optional
            Multiplies each row's loss. A row of weight 0 is left out.
        groups : array or Series, optional
            Each row's cluster. It changes the intervals and the folds of "cv", and nothing else.
        start : array, optional
            The intercept, if there is one, and then the slopes of a candidate. It plays the matches
            alone, in place of the vote's fit. Only rows with wild cells in X are set aside.
        """
        radius, intercept, rule = self._settings()
        features, outcome = self._read(X, y, sample_weight, groups)
        labels, n_rows = inputs.column_labels(X), len(outcome)
        present, weights, clusters = inputs.as_weights_and_groups(
            sample_weight, groups, n_rows, "sample_weight"
        )
        features, outcome = features[present], outcome[present]
        rows = Rows(features, outcome, intercept)
        first = None if start is None else _as_candidate(rows, labels, start, "start")

        if self.keep_wild:
            sifted = keep_all(features, outcome)
        else:
            judge = _family(radius, rows)
            sifted = sift(rows.table, features, outcome if first is None else None, judge)
        kept = sifted.kept
        table, kept_weights = select(rows.table, kept), select(weights, kept)
        if radius == "cv":
            radius = choose_radius(table, kept_weights, select(clusters, kept), intercept, rule)
        family = _family(radius, rows)
        contest = hold_contest(table, kept_weights, family, rule, self._tolerated, first)
        for doubt in [*contest.doubts, *map(WildValueWarning, sifted.messages(labels))]:
            warnings.warn(doubt, stacklevel=2)

        # This is the last step that can fail, and the first that changes the estimator.
        validate_data(self, X if hasattr(X, "columns") else features, skip_check_array=True)
        self._params = rows.params_of(contest.candidate)
        self.intercept_ = float(self._params[0]) if rows.intercept else 0.0
        self.coef_ = self._params[rows.intercept :].copy()
        self.l1_radius_ = radius
        self.n_blocks_, self.n_moves_ = contest.n_blocks, contest.n_moves
        self.defeat_radius_, self.noise_level_ = contest.defeat_radius, contest.noise_level
        playing = select(np.arange(n_rows)[present], kept)
        self.weights_, self._blocks = np.zeros(n_rows), np.full(n_rows, -1)
        self.weights_[playing], self._blocks[playing] = contest.weights, contest.labels
        self._present, self._labels = present, labels
        self._weighted = weights is not None
        self._report = Report(rows, sifted.grades, family, contest, clusters, weights)
        return self

    @property
    def downweighted_(self) -> IntArray:
        check_is_fitted(self, "coef_")
        return np.arange(len(self.weights_))[self._present][self._report.held_back]

    def conf_int(self, alpha: float = 0.05) -> Any:
        """Return each parameter's interval at level 1 − `alpha`, with the intercept first.

        It holds the interval of least squares (HC2, or CR2 with `groups`), and the same interval
        centred on our estimate. If some values may be codes, it holds those of least squares with
        and without their rows. Only rows beyond a thousandfold gap never count.

        It is NaN for a redundant column, and with a `LeverageWarning` for a level with one row. It
        is a DataFrame if X had named columns. The ℓ₁ ball has none.
        """
        check_is_fitted(self, "coef_")
        if not (readings := self._report.readings):
            raise ValueError("The ℓ₁ ball has no intervals. Fit with l1_radius=None for them.")
        intervals = robust_intervals(self._params, readings, alpha)
        for doubt in self._report.doubts(self._names()):
            warnings.warn(doubt, stacklevel=2)
        return intervals if self._labels is None else labelled(intervals, self._names())

    def to_frame(self, alpha: float = 0.05) -> Any:
        """Return the numbers of `summary` as a DataFrame, with a row for each parameter."""
        check_is_fitted(self, "coef_")
        estimates = {"coef": self._params, "least squares": self._report.least_squares}
        return tabulate(estimates, self._report.readings, self._names(), alpha)

    def summary(self, alpha: float = 0.05) -> Table:
        """Return a table that sets each estimate beside that of least squares on all the rows."""
        frame = self.to_frame(alpha)
        play = (
            f"Blocks: {self.n_blocks_:,}. Noise level: {self.noise_level_:.3g}. "
            f"Moves after a defeat: {self.n_moves_}."
        )
        return summarise(as_cells(frame, alpha), self._report, play, self.downweighted_)

    def predict(self, X: Any) -> FloatArray:
        """Return the fitted function at the rows of X."""
        return self._read_like_training(X) @ self.coef_ + self.intercept_

    def defeat_bounds(self, X: Any, y: Any, candidate: Any = None) -> tuple[float, float]:
        """Bound, from below and above, how far away a linear function can be and defeat the fit.

        X and y must be the training data. A `candidate`, given like `start` in `fit`, is judged
        in place of the fit. The distance is the oracle's: the median block's root mean square.

        The lower bound comes from a longer search than that of `fit`. The upper bound is certain,
        but needs most blocks to see every direction. Otherwise it is infinite, with a
        `FewRowsWarning`. Neither is offered for the ℓ₁ ball.
        """
        rows, weights = self._training_rows(X, y), self._report.weights
        if self.l1_radius_ is not None:
            raise ValueError("defeat_bounds needs l1_radius=None. Read defeat_radius_ instead.")
        if self._weighted and weights is None:
            raise ValueError("defeat_bounds needs sample_weight, which no pickle or copy keeps.")
        params = self._params if candidate is None else candidate
        judged = _as_candidate(rows, self._labels, params, "candidate")
        blocks = self._blocks[self._present]
        playing = blocks >= 0
        table, weights = select(rows.table, playing), select(weights, playing)
        lower, upper = matches.defeat_bounds(table, weights, blocks[playing], judged)
        if upper == math.inf:
            warnings.warn(
                f"The blocks are too small to give an upper bound: with "
                f"{len(table) // self.n_blocks_} rows each, most do not see every direction. "
                "Use fewer blocks, or merge rare levels.",
                FewRowsWarning,
                stacklevel=2,
            )
        return lower, upper

    def block_labels(self, X: Any) -> IntArray:
        """Return the block on which each training row played the matches, or −1 if it did not."""
        self._training_rows(X)
        return self._blocks.copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def _has_intercept(self) -> bool:
        return len(self._params) > len(self.coef_)

    def _names(self) -> list[Any]:
        columns = self._labels or [f"x{j}" for j in range(len(self.coef_))]
        return ["intercept"] * self._has_intercept + list(columns)

    def _settings(self) -> tuple[float | str | None, bool, BlockRule]:
        intercept = inputs.as_flag(self.fit_intercept, "fit_intercept")
        inputs.as_flag(self.keep_wild, "keep_wild")
        radius: float | str | None = self.l1_radius
        if isinstance(radius, str):
            if radius != "cv":
                raise ValueError(f'l1_radius must be a number, "cv" or None, not {radius!r}.')
        elif radius is not None:
            radius = inputs.as_positive(radius, "l1_radius")
        rule = as_block_rule(self.delta, self.n_blocks, self.random_state, "random_state")
        return radius, intercept, rule

    def _training_rows(self, X: Any, y: Any = None) -> Rows:
        """Refuse an X, and a y if there is one, other than those of the fit."""
        features = self._read_like_training(X)
        if len(features) != len(self._blocks):
            raise ValueError(f"X must be the training data, which had {len(self._blocks)} rows.")
        outcome = np.zeros(len(features)) if y is None else self._read(X, y)[1]
        rows = Rows(features[self._present], outcome[self._present], self._has_intercept)
        names = "X" if y is None else "Xy"
        for name, found, known in zip(
            names, fingerprints(rows), self._report.fingerprints, strict=False
        ):
            if found != known:
                raise ValueError(f"{name} must be the training data, in the order of the fit.")
        return rows

    def _read(
        self, X: Any, y: Any, weights: Any = None, groups: Any = None
    ) -> tuple[FloatArray, FloatArray]:
        limit = MAX_COLUMNS if self.l1_radius is None else MAX_COLUMNS_IN_BALL
        features, outcome = inputs.as_matrix(X, "X", limit), inputs.as_vector(y, "y")
        rows = features if pairing.is_piped(X, y, outcome) else X
        pairing.require_aligned({"X": rows, "sample_weight": weights, "groups": groups, "y": y})
        pairing.refuse_reordered(X, y, features, outcome, "X")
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


def _family(radius: float | str | None, rows: Rows) -> Family:
    if radius is None:
        return Linear
    if isinstance(radius, str):  # it is yet to be chosen
        return Path.of(rows.table, rows.intercept).plausible_ball
    return partial(Ball, radius=radius, intercept=rows.intercept)


def _as_candidate(rows: Rows, labels: inputs.Labels, params: Any, name: str) -> FloatArray:
    vector, size = inputs.as_vector(params, name), rows.table.shape[1] - 1
    if len(vector) != size:
        layout = "the intercept and then the slopes" if rows.intercept else "the slopes"
        raise ValueError(f"{name} must be {layout}: {size} values, not {len(vector)}.")
    if labels is not None and hasattr(params, "iloc"):
        pairing.require_order(list(params.index), ["intercept", *labels], name)
    return rows.candidate_of(vector)
