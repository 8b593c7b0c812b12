"""`play_off`, on tables of any loss."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from momlib import play_off, play_tournament
from tests.memory import peak_bytes

seeds = st.integers(0, 10**6)


def close_race(seed, rows=300, size=25):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, 2)) @ rng.normal(0, 0.3, (2, size)), rng.standard_t(4, rows)


def squared_losses(seed, **sizes):
    predictions, y = close_race(seed, **sizes)
    return (predictions - y[:, None]) ** 2


@given(seeds)
def test_it_is_the_play_off_of_the_tournament(seed):
    whole = play_tournament(*close_race(seed), rng=seed, keep_wild=True)
    alone = play_off(squared_losses(seed), n_blocks=3 * whole.n_blocks, rng=seed)
    assert alone.winner == whole.winner
    assert_array_equal(alone.close_rivals, whole.close_rivals)
    assert_allclose(alone.mean_loss, whole.mean_loss)


@given(seeds)
def test_blocks_of_one_row_give_the_minmax_median_and_one_block_the_mean(seed):
    losses = np.random.default_rng(seed).normal(size=(21, 8))
    worst = np.zeros(8)
    for f, h in itertools.permutations(range(8), 2):
        worst[f] = max(worst[f], np.median(losses[:, f] - losses[:, h]))
    assert worst[play_off(losses, n_blocks=21).winner] == pytest.approx(worst.min())
    assert play_off(losses, n_blocks=1).winner == losses.mean(axis=0).argmin()


@given(seeds, st.sampled_from([1e-200, 3, 1e200]))
def test_only_the_differences_within_a_row_matter(seed, unit):
    losses, rng = squared_losses(seed), np.random.default_rng(seed)
    moved = unit * (losses - rng.normal(100, 10, (300, 1))) * rng.normal(1, 1e-15, losses.shape)
    assert play_off(moved).winner == play_off(losses).winner


@pytest.mark.parametrize(("size", "delta", "blocks"), [(1, 0.5, 1), (2, 0.01, 7), (89, 1e-3, 13)])
def test_the_blocks_are_those_of_the_theorem(size, delta, blocks):
    assert play_off(squared_losses(0, size=size), delta=delta).n_blocks == blocks


@pytest.mark.parametrize("base", [0, -4])
def test_classifiers_are_chosen_about_as_well_as_by_the_mean_log_loss(base):
    rng, ours, theirs = np.random.default_rng(0), 0, 0
    for _ in range(100):
        x = rng.normal(size=2000)
        y = base + x + rng.logistic(size=2000) > 0
        log_odds = np.c_[base + x, base + 0 * x, base + x - 1, base + 2 * x, 0 * x - 12]
        result = play_off(np.logaddexp(0, log_odds * (1 - 2 * y)[:, None]))
        ours += result.winner != 0
        theirs += result.mean_loss.argmin() != 0
    assert ours <= theirs + 3


def test_a_rare_outcome_is_fitted_by_its_mean():
    y = np.arange(500) < 5
    assert play_off((y[:, None] - np.array([0, 0.01, 0.05])) ** 2).winner == 1


@pytest.mark.parametrize("offset", [0, 1e4, -1e4])
def test_a_clash_with_the_mean_loss_is_named_whatever_the_offset(offset):
    losses = pd.DataFrame(np.random.default_rng(0).random((300, 2)) + offset, columns=["a", "<b>"])
    losses["<b>"] += 1
    assert play_off(losses).notes == []
    losses.loc[0, "a"] += 1000
    result = pickle.loads(pickle.dumps(play_off(losses)))
    assert result.winner_label == "a"
    assert result.notes[0].endswith("prefer <b>.")
    assert "<b>" not in result._repr_html_()
    assert result.to_frame().index.tolist() == ["a", "<b>"]


def test_equal_candidates_are_close_rivals():
    result = play_off(squared_losses(0, size=1).repeat(3, axis=1))
    assert (result.winner, result.close_rivals.tolist()) == (0, [1, 2])


@pytest.mark.parametrize(
    ("losses", "message"),
    [
        (pd.DataFrame({"a": [1.0] * 30, "tree": np.inf}), "infinity in column 'tree'"),
        (np.ones(30), "rows and columns"),
        (np.ones((5, 2)), "at least 7 rows"),
        (np.broadcast_to(0, (30, 100_001)), "Too many columns"),
        (np.broadcast_to(0, (10**6, 10**5)), "Too many cells"),
    ],
)
def test_bad_losses_are_refused(losses, message):
    with pytest.raises(ValueError, match=message):
        play_off(losses)


def test_a_long_table_is_not_copied():
    losses = squared_losses(0, rows=50_000, size=100)
    assert peak_bytes(lambda: play_off(losses)) < losses.nbytes / 4


def test_the_mean_error_shows_a_lean():
    y = np.random.default_rng(0).lognormal(0, 1.5, 900)
    guesses = np.array([0.5, 1, 2]) * y.mean()
    result = play_tournament(np.tile(guesses, (900, 1)), y)
    assert_allclose(result.to_frame()["mean_error"], guesses - y.mean(), atol=1e-12)
    assert "mean_error" in str(result)


def test_the_least_delta_is_refused_for_its_rows():
    with pytest.raises(ValueError, match="at least 711 rows"):
        play_off(np.ones((30, 3)), delta=1e-308)
