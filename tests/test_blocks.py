"""Blocks, their median, and the deal of rows into them."""

import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from momlib.blocks import block_edges, lower_median
from momlib.dealing import deal_rows

sizes = st.tuples(st.integers(1, 40_000), st.integers(1, 12)).filter(lambda s: s[0] >= s[1])


def blocks_of(deal):
    return [
        np.concatenate([origin + deal.offsets[start:stop] for origin, start, stop in hands])
        for hands in deal.hands.swapaxes(0, 1)
    ]


def labels_of(deal):
    blocks = blocks_of(deal)
    labels = np.empty(sum(map(len, blocks)), int)
    for number, rows in enumerate(blocks):
        labels[rows] = number
    return labels


@given(sizes)
def test_consecutive_blocks_are_those_of_array_split(size):
    n_rows, n_blocks = size
    expected = np.array_split(np.arange(n_rows), n_blocks)
    assert np.diff(block_edges(*size)).tolist() == [len(block) for block in expected]
    for block, rows in zip(blocks_of(deal_rows(*size, False, 0)), expected, strict=True):
        np.testing.assert_array_equal(block, rows)


@given(st.lists(st.integers(-5, 5), min_size=1, max_size=12))
def test_lower_median_is_the_smallest_median(values):
    table = np.array([values, values[::-1]], float)
    assert lower_median(table, axis=1).tolist() == [statistics.median_low(values)] * 2


@given(sizes, st.integers(0, 100))
def test_a_random_deal_uses_each_row_once_in_balanced_blocks(size, seed):
    blocks = blocks_of(deal_rows(*size, True, seed))
    np.testing.assert_array_equal(np.sort(np.concatenate(blocks)), np.arange(size[0]))
    assert [len(block) for block in blocks] == np.diff(block_edges(*size)).tolist()


@pytest.mark.parametrize("gap", [1, 5, 512, 2560, 8 * 2560])
def test_two_rows_share_a_block_as_often_as_in_a_full_shuffle(gap):
    deals = [labels_of(deal_rows(30_000, 5, True, seed)) for seed in range(150)]
    shared = sum(labels[7] == labels[7 + gap] for labels in deals)
    assert stats.binomtest(int(shared), len(deals), 1 / 5).pvalue > 1e-4


def test_a_generator_deals_as_its_seed_does_and_then_moves_on():
    generator = np.random.default_rng(3)
    first, second = (labels_of(deal_rows(100, 5, True, generator)) for _ in range(2))
    np.testing.assert_array_equal(first, labels_of(deal_rows(100, 5, True, 3)))
    assert (first != second).any()
