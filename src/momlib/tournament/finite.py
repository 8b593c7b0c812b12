"""`play_tournament`: check the input, play the rounds and the play-off, and wrap the result."""

import math
import warnings
from typing import Any

import numpy as np

from momlib import inputs, pairing
from momlib.arrays import ROUNDING, FloatArray, Seed
from momlib.blocks import lower_median
from momlib.exceptions import WildValueWarning
from momlib.gaps import Grade
from momlib.tournament import rounds
from momlib.tournament.accuracy import finest_level
from momlib.tournament.parts import Part, deal_rows, three_parts
from momlib.tournament.play_off import MAX_CANDIDATES, blocks_for, require_few_cells
from momlib.tournament.pool import HANDS, Pool
from momlib.tournament.result import TournamentResult
from momlib.wild import OUTCOME, Sifted, grades_of, unpredicted_gaps


def play_tournament(
    predictions: Any,
    y: Any,
    *,
    r: float | None = None,
    delta: float = 0.01,
    n_blocks: int | None = None,
    oracle_block_size: int | None = None,
    alpha: float = 0.5,
    beta: float = 1.0,
    keep_wild: bool = False,
    shuffle: bool = True,
    rng: Seed = 0,
) -> TournamentResult:
    """Choose among candidate predictors of y by a median-of-means tournament.

    The rows are split into three parts. On the first, an oracle judges which candidates are far
    apart. On the second, those play each other, and the undefeated qualify. On the third, the
    qualifiers play a champions league. Then `play_off`, on all the rows, names one winner.

    Parameters
    ----------
    predictions : array or DataFrame of shape (rows, candidates)
        Each candidate's predictions, on rows that it was not fitted to. At most 100,000
        candidates and a billion cells. One float64 copy is made.
    y : array or Series of shape (rows,)
        The outcome. The loss is the squared error.
    r : float, optional
        The accuracy to aim for, as an L₂ distance in the units of y. The play-off is then among
        the winners of the three rounds, and there may be none. By default all the candidates enter
        the play-off, and `r` is the finest accuracy at which its winner also wins the rounds.
    delta : float
        The failure probability to aim for. Each part has ⌈ln(1/delta)⌉ blocks, made odd, and
        fewer if y is so nearly constant that blocks would see too few others.
    n_blocks : int, optional
        The number of blocks in each part, in place of that rule. Each block needs a row. All the
        rows then play, as in the paper, and wild labels are only named in the result's `notes`.
    oracle_block_size : int, optional
        The rows in a block of the oracle. By default its blocks are as large as the others.
    alpha, beta : float
        The oracle's constants, with alpha < beta. A match is played if Φ ≥ beta·r, and a home
        match allows a deficit of r₁²/10, where r₁ = 2(beta/alpha)·r.
    keep_wild : bool
        Take every label as true. By default, rows whose y lies beyond a gap, as a code for a
        missing value does, are set aside with a `WildValueWarning`, unless a candidate predicts it.
    shuffle : bool
        Deal the rows at random. If false, parts and blocks are runs of consecutive rows, as
        `numpy.array_split` gives them, and the play-off has that one deal.
    rng : int or numpy.random.Generator
        The seed of the deal.

    Returns
    -------
    TournamentResult
        The `winner`, the `qualifiers` and `winners` of the rounds, who eliminated whom, and each
        candidate's `mean_loss` and `mean_error`. Printed, it says if the race was close.

    Examples
    --------
    >>> import numpy as np
    >>> from momlib import play_tournament
    >>> generator = np.random.default_rng(0)
    >>> x = generator.normal(size=600)
    >>> y = 2 * x + generator.standard_t(3, size=600)
    >>> result = play_tournament(np.outer(x, [0, 1, 2, 3, 4]), y)
    >>> result.winner
    2
    """
    require_few_cells(predictions, "predictions")
    table, outcome = inputs.as_regression(predictions, y, MAX_CANDIDATES, "predictions")
    r = None if r is None else inputs.as_positive(r, "r")
    beta = inputs.as_positive(beta, "beta")
    alpha = inputs.as_positive(alpha, "alpha", below=beta)
    sifted = _sift(table, outcome, inputs.as_flag(keep_wild, "keep_wild"), n_blocks is not None)
    notices = list(sifted.messages(None))
    for notice in notices if n_blocks is None else []:
        warnings.warn(notice, WildValueWarning, stacklevel=2)
    doubtful = sifted.grades == Grade.DOUBTFUL
    doubtful_errors = table[doubtful] - outcome[doubtful, None]
    if not (kept := sifted.kept).all():
        table, outcome = table[kept], outcome[kept]
    count = blocks_for(delta, n_blocks, outcome, n_parts=3)
    block_size = _oracle_block_size(len(outcome), count, oracle_block_size)
    generator = inputs.as_generator(rng) if shuffle else None

    sample, unit = deal_rows(table, outcome, 3 * count, generator)
    parts, pool = three_parts(sample, count, block_size), _pool(sample, generator)
    median_losses = lower_median(pool.losses)
    winner: int | None
    if r is None:
        entrants = np.arange(table.shape[1])
        winner = pool.winner(entrants)
        finest = math.sqrt(median_losses[winner] * sample.n_blocks / len(outcome))
        standings = finest_level(parts, pool, winner, finest, alpha, beta)
    else:
        standings = rounds.play(parts, r / unit, alpha, beta)
        entrants = standings.winners
        winner = pool.winner(entrants) if len(entrants) else None
    with np.errstate(over="ignore"):
        # ERM's side of the story counts the doubtful rows, since they may be true.
        total = _beyond_rounding(pool.mean_losses) * unit * unit * len(outcome)
        total += np.sum(doubtful_errors**2, axis=0)
        bias = sample.predictions.mean(axis=1) - sample.y.mean()
        bias = np.where(np.abs(bias) > ROUNDING, bias, 0) * unit * len(outcome)
        bias += doubtful_errors.sum(axis=0)
    return TournamentResult(
        winner=winner,
        winners=standings.winners,
        qualifiers=standings.qualifiers,
        eliminated_by=standings.eliminated_by,
        close_rivals=entrants if winner is None else pool.close_rivals(winner, entrants),
        r=standings.r * unit,
        n_blocks=count,
        oracle_block_size=block_size,
        mean_loss=total / (len(outcome) + len(doubtful_errors)),
        mean_error=bias / (len(outcome) + len(doubtful_errors)),
        median_rmse=np.sqrt(_beyond_rounding(median_losses)) * unit,
        labels=inputs.column_labels(predictions),
        played=standings.played,
        _notices=notices,
    )


def oracle_distance(f: Any, h: Any, *, block_size: int) -> float:
    """Return the oracle's distance Φ(f, h): the median of the block means of ``|f − h|``.

    Parameters
    ----------
    f, h : array or Series of shape (rows,)
        Two candidates' predictions.
    block_size : int
        The rows in a block. Blocks are consecutive, and share out any rows that are left over.

    Examples
    --------
    >>> from momlib import oracle_distance
    >>> oracle_distance([1, 3, 0, 0, 5, 1e9], [0, 0, 0, 0, 0, 0], block_size=2)
    2.0
    """
    first, second = inputs.as_vector(f, "f"), inputs.as_vector(h, "h")
    pairing.require_aligned({"f": f, "h": h})
    if inputs.as_count(block_size, "block_size") > len(first):
        raise ValueError(f"block_size must be at most the {len(first)} rows, not {block_size}.")
    pair = Part(np.array([first, second]), first, len(first) // block_size)  # Φ never reads y
    return float(rounds.distance(pair, np.array([0]), np.array([1]))[0])


def _pool(sample: Part, rng: np.random.Generator | None) -> Pool:
    """Enter the squared losses in the play-off."""
    n_hands = sample.n_blocks if rng is None else min(HANDS * sample.n_blocks, len(sample.y))
    hands = Part(sample.predictions, sample.y, n_hands)
    return Pool(hands.losses, hands.losses_to_beat, hands.sizes, sample.n_blocks, rng)


def _beyond_rounding(losses: FloatArray) -> FloatArray:
    """Give a loss of 0 to a fit that is exact but for rounding."""
    return np.where(losses > ROUNDING**2, losses, 0.0)


def _sift(predictions: FloatArray, y: FloatArray, keep_wild: bool, all_play: bool) -> Sifted:
    """Grade the labels by the gap rule. Those that some candidate comes near are data."""
    found = [] if keep_wild else unpredicted_gaps(y, predictions)
    grades = grades_of(found, len(y))
    return Sifted({OUTCOME: found}, np.minimum(grades, Grade.SUSPECT) if all_play else grades)


def _oracle_block_size(n_rows: int, n_blocks: int, size: int | None) -> int:
    first_part = math.ceil(n_rows / 3)
    if size is None:
        # Small blocks would put Φ = 0 between candidates that differ on only some of the rows.
        return first_part // n_blocks
    if inputs.as_count(size, "oracle_block_size") > first_part:
        raise ValueError(
            f"oracle_block_size={size} needs at least {3 * size - 2} rows, since the oracle sees "
            f"a third of them, but there are {n_rows}. Pass more rows or a smaller size."
        )
    return int(size)
