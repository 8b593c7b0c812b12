"""`play_off`: check a table of losses, pool its blocks, and wrap the result."""

import math
from typing import Any

import numpy as np

from momlib import inputs
from momlib.arrays import ROUNDING, FloatArray, Seed
from momlib.blocks import count_blocks, deal, membership, room_for_blocks
from momlib.tournament.pool import HANDS, Pool
from momlib.tournament.result import PlayOffResult

MAX_CANDIDATES = 100_000
MAX_CELLS = 1_000_000_000


def play_off(
    losses: Any, *, delta: float = 0.01, n_blocks: int | None = None, rng: Seed = 0
) -> PlayOffResult:
    """Choose the candidate with the least expected loss, even if the losses have heavy tails.

    The rows are dealt into blocks, 32 times over. One candidate's margin over another is its median
    lead on those blocks, and the winner is the candidate whose worst defeat is mildest. No row is
    set aside.

    Parameters
    ----------
    losses : array or DataFrame of shape (rows, candidates)
        Each candidate's loss on rows that it was not fitted to, such as its squared error or its
        log loss. Lower is better. At most 100,000 candidates and a billion cells.
    delta : float
        The failure probability to aim for. M candidates get ln M + ln(1/delta) blocks, made odd,
        and fewer if most rows have the same losses.
    n_blocks : int, optional
        The number of blocks, in place of that rule. With one, the least mean loss wins.
    rng : int or numpy.random.Generator
        The seed of the deals.

    Returns
    -------
    PlayOffResult
        The `winner`, its `close_rivals`, each candidate's `mean_loss`, and `notes` of doubt.

    Examples
    --------
    Three classifiers, judged by their log loss:

    >>> import numpy as np, pandas as pd
    >>> from momlib import play_off
    >>> generator = np.random.default_rng(0)
    >>> x = generator.normal(size=2000)
    >>> y = x + generator.logistic(size=2000) > 0
    >>> log_odds = pd.DataFrame({"timid": x / 4, "right": x, "rash": 4 * x})
    >>> play_off(np.logaddexp(0, log_odds.mul(1 - 2 * y, axis=0))).winner_label
    'right'
    """
    require_few_cells(losses, "losses")
    table = inputs.as_matrix(losses, "losses", MAX_CANDIDATES)
    n_rows, size = table.shape
    count = blocks_for(delta, n_blocks, table @ np.full(size, 1 / size), n_candidates=size)

    generator, hands = inputs.as_generator(rng), np.empty(n_rows, np.intp)
    hands[deal(n_rows, n_rows, generator)] = deal(n_rows, min(HANDS * count, n_rows), None)
    sizes = np.bincount(hands).astype(float)
    means = membership(hands, 1 / sizes[hands]) @ table
    pool = Pool(means, means - ROUNDING * np.abs(means), sizes, count, generator)
    everyone = np.arange(size)
    winner = pool.winner(everyone)
    return PlayOffResult(
        winner=winner,
        close_rivals=pool.close_rivals(winner, everyone),
        n_blocks=count,
        mean_loss=pool.mean_losses,
        labels=inputs.column_labels(losses),
    )


def require_few_cells(table: Any, name: str) -> None:
    inputs.require_at_most(math.prod(getattr(table, "shape", ())), MAX_CELLS, f"cells in {name}")


def blocks_for(
    delta: Any, n_blocks: Any, y: FloatArray, n_candidates: int = 1, n_parts: int = 1
) -> int:
    """Return the number of blocks in each part of the rows, or refuse if those cannot fill them."""
    level = math.log(n_candidates) - math.log(inputs.as_positive(delta, "delta", below=1))
    count = count_blocks(level) if n_blocks is None else inputs.as_count(n_blocks, "n_blocks")
    if len(y) < n_parts * count:
        setting = f"n_blocks={n_blocks}" if n_blocks else f"delta={delta:g}"
        raise ValueError(
            f"{setting} needs at least {n_parts * count} rows, one for each block, but there are "
            f"{len(y)}. Pass more rows, a larger delta or fewer n_blocks."
        )
    return count if n_blocks else count_blocks(count, room_for_blocks(y) / n_parts)
