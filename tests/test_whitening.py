"""The whitening, on designs of any shape, rank and condition."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from momlib.whitening import square_roots, triangular_root, whiten


@given(st.integers(0, 999), st.integers(1, 12), st.integers(1, 8), st.integers(1, 8))
def test_any_rank_and_any_units(seed, n, d, inner):
    rng = np.random.default_rng(seed)
    plain = rng.standard_normal((n, inner)) @ rng.standard_normal((inner, d))
    units = 10.0 ** rng.integers(-30, 30, d)
    Z, root = plain * units @ whiten(plain * units), triangular_root(plain * units) / units
    assert_allclose(Z.T @ Z, np.eye(min(n, d, inner)), atol=1e-8)
    assert_allclose(Z @ Z.T @ plain, plain, atol=1e-8)
    assert_allclose(root.T @ root, plain.T @ plain, atol=1e-10)
    assert not np.tril(root, -1).any()


def test_columns_that_are_nearly_collinear_only_all_together():
    # Each column keeps much of its length beside the earlier ones, so no pivot is small.
    orthonormal = np.linalg.qr(np.random.default_rng(0).standard_normal((100, 22)))[0]
    X = orthonormal @ (np.eye(22) - np.triu(np.ones((22, 22)), 1))
    Z = X @ whiten(X)
    assert_allclose(Z.T @ Z, np.eye(22), atol=1e-7)


def test_a_zero_column_gets_no_coefficient():
    X = np.column_stack([np.ones(5), np.zeros(5), np.arange(5)])
    basis = whiten(X)
    assert_allclose(basis @ basis.T @ X.T @ (1 + 2 * X[:, 2]), [1, 0, 2], atol=1e-12)


@given(st.integers(0, 999), st.booleans())
def test_the_roots_of_parts_keep_every_loss(seed, collinear):
    rng = np.random.default_rng(seed)
    table = np.c_[rng.standard_normal((200, 3)), np.arange(200) < 2]  # most parts lack the level
    if collinear:
        table[:, 1] = table[:, 0] + 1e-7 * table[:, 1]
    parts = np.split(table, 4)
    for part, root in zip(parts, square_roots(parts, table.T @ table), strict=True):
        for v in [1, -1, 0, 0], [0, 0, 0, 1], rng.standard_normal(4):
            loss, expected, total = (np.sum((rows @ v) ** 2) for rows in (root, part, table))
            assert abs(loss - expected) < 1e-7 * total


def test_a_table_with_no_columns_draws_no_complaint_from_lapack(capfd):
    assert triangular_root(np.empty((5, 0))).shape == (0, 0)
    assert capfd.readouterr() == ("", "")
