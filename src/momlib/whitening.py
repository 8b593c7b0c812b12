"""Coordinates in which the columns of a design are orthonormal.

The Gram matrix XᵀX is quick to form, but nearly collinear columns cost it twice the digits that
they cost X. So it is used where that is harmless, and Householder's QR elsewhere.
"""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import lapack

from momlib.arrays import FloatArray

_HARMLESS = 1e6  # the columns' variance inflation factors, summed: this many costs six digits
_COLLINEAR = 1e-11  # a combination this much shorter than its terms is their rounding error
_LIFT = 1e-13  # of the diagonal: lifts a singular matrix just clear of its rounding error


def cholesky_pair(gram: FloatArray) -> tuple[FloatArray, FloatArray] | None:
    """Return the triangular R with RᵀR = gram, and R⁻¹, or None if they would lose many digits."""
    root, failed = lapack.dpotrf(gram)
    if failed or not gram.size:
        return None
    inverse = lapack.dtrtri(root)[0]
    scaled = inverse.T * np.sqrt(gram.diagonal())
    return (root, inverse) if np.vdot(scaled, scaled) < _HARMLESS else None


def triangular_root(X: FloatArray) -> FloatArray:
    """Return a triangular R with RᵀR = XᵀX, so that ‖Rv‖ = ‖Xv‖ for every v."""
    if pair := cholesky_pair(X.T @ X):
        return pair[0]
    return np.asarray(np.linalg.qr(X, "r"))


def whiten(X: FloatArray) -> FloatArray:
    """Return B for which XB has orthonormal columns, as many as X has independent ones.

    BBᵀXᵀy is then the least-squares fit. Redundant columns share their coefficient in it.
    """
    gram = X.T @ X
    if pair := cholesky_pair(gram):
        return pair[1]
    lengths = np.sqrt(gram.diagonal())
    lengths[lengths == 0] = 1
    _, sizes, directions = np.linalg.svd(np.linalg.qr(X, "r") / lengths, full_matrices=False)
    seen = sizes > _COLLINEAR
    return directions[seen].T / sizes[seen] / lengths[:, None]


def shortened(X: FloatArray) -> FloatArray:
    """Return a table R with RᵀR = XᵀX, and with no more rows than columns."""
    if len(X) <= X.shape[1]:
        return X
    gram = X.T @ X
    pair = cholesky_pair(gram)
    return pair[0] if pair else square_roots([X], gram)[0]


def square_roots(parts: Iterable[FloatArray], gram: FloatArray) -> FloatArray:
    """Return for each part P of a table a square R with RᵀR = PᵀP. `gram` is that of the table.

    A part may be singular, as where it holds no row of a rare level. That costs the whole no
    digits, so long as the table's columns are far from collinear. If they are not, they are first
    turned to its principal axes.
    """
    if cholesky_pair(gram):
        return _lifted_roots(np.array([part.T @ part for part in parts]))
    lengths = np.sqrt(gram.diagonal())
    scales = 1 / np.where(lengths > 0, lengths, np.inf)
    axes = np.linalg.eigh(gram * scales * scales[:, None])[1]
    turned = (part @ (axes * scales[:, None]) for part in parts)
    return _lifted_roots(np.array([part.T @ part for part in turned])) @ (axes.T * lengths)


def _lifted_roots(grams: FloatArray) -> FloatArray:
    """Factorise a stack of Gram matrices, which is overwritten. A column of zeros stays one."""
    diagonals = np.einsum("kii->ki", grams)  # a view
    used = diagonals > 0
    diagonals[:] = np.where(used, diagonals * (1 + _LIFT), 1)
    roots = np.asarray(np.linalg.cholesky(grams, upper=True), float)
    roots *= used[..., None]
    return roots
