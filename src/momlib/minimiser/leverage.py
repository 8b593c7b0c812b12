"""What a least-squares fit leaves of the noise in each row or cluster.

A fit is drawn toward the rows that decide it, so their residuals are too small. If the noise has
covariance I, the residuals have I − (ZYᵀ + YZᵀ)/2, where Y = Z unless there are weights.

The sandwich sees a cluster only through sums of products over its rows, and a rotation of the rows
keeps those. So each cluster is rotated until its residuals are uncorrelated.
"""

from collections.abc import Iterator

import numpy as np

from momlib.arrays import FloatArray, IntArray
from momlib.blocks import membership

VANISHED = 1e-8  # a residual with less of the noise's variance than this is rounding error
_PAIRING = 2_000_000  # the clusters that are paired with each other, times the columns squared


class Leverage:
    """Rotated rows, with the part of the noise's variance that is `left` in each residual.

    The Z that is passed is orthonormal. It and the residuals carry the roots of any weights.
    """

    def __init__(
        self,
        Z: FloatArray,
        residuals: FloatArray,
        weights: FloatArray | None,
        groups: IntArray | None,
    ) -> None:
        d, table = Z.shape[1], Z
        if weights is not None:
            roots = np.sqrt(weights)
            table = np.hstack([Z / roots[:, None], Z * roots[:, None]])  # plain rows, and W·those
            residuals = residuals / roots
            square = table[:, d:].T @ table[:, d:]

        def partner(rows: FloatArray) -> FloatArray:
            """Return Y for rows of the table."""
            return rows if weights is None else 2 * rows[..., d:] - rows[..., :d] @ square

        if groups is not None:
            parts = []
            for stack, clusters in _shortened(table, residuals, groups):
                overlap = stack[..., :d] @ partner(stack[..., :-1]).mT
                turned = np.linalg.eigh(overlap + overlap.mT)[1].mT @ stack
                rows = turned.reshape(len(clusters), -1)
                parts.append((rows[:, :-1], rows[:, -1], clusters))
            table, residuals, groups = map(np.concatenate, zip(*parts, strict=True))
        self.Z, self.WZ, self.Y = table[:, :d], table[:, -d:], partner(table)
        self.residuals, self.groups = residuals, groups
        self.left = 1 - np.einsum("ij,ij->i", self.Z, self.Y)
        # With weights, HC2 takes the noise to be as they say, and its clustered form does not.
        left = 1 - np.einsum("ij,ij->i", self.Z, self.WZ) if groups is None else self.left
        self.inflation = (left > VANISHED) / np.maximum(left, VANISHED)

    def satterthwaite(self, combinations: FloatArray) -> FloatArray:
        """Return Bell and McCaffrey's degrees of freedom for each combination's HC2 variance.

        That is a sum of squared influences. Under Gaussian noise they have a covariance Ω, and the
        sum has the mean and spread of a χ² on (tr Ω)²/‖Ω‖² degrees.
        """
        groups = np.arange(len(self.Z)) if self.groups is None else self.groups
        n_paired = min(max(200, _PAIRING // combinations.shape[1] ** 2), groups.max() + 1)
        df = []
        for combination in combinations / np.abs(combinations).max(axis=1, keepdims=True):
            # A cluster's influence is the sum of its residuals, each times its lever.
            levers = self.WZ @ combination * np.sqrt(self.inflation)
            diagonal = np.bincount(groups, levers**2 * self.left)
            # Among very many clusters, only the largest are correlated enough to matter.
            largest = np.argpartition(-diagonal, n_paired - 1)[:n_paired]
            if self.groups is None:
                S, T = (A[largest] * levers[largest, None] for A in (self.Z, self.Y))
            else:
                S, T = ((membership(groups, levers) @ A)[largest] for A in (self.Z, self.Y))
            squares = diagonal @ diagonal + _squares_off_diagonal(S, T)
            df.append(diagonal.sum() ** 2 / squares)
        return np.array(df)


def _squares_off_diagonal(S: FloatArray, T: FloatArray) -> float:
    """Sum the squares of Ω off its diagonal, where it is −(STᵀ + TSᵀ)/2, in the cheaper order."""
    if len(S) < 3 * S.shape[1]:
        products = S @ T.T
        everywhere = np.sum((products + products.T) ** 2) / 4
    else:
        products = S.T @ T
        everywhere = (np.vdot(S.T @ S, T.T @ T) + np.vdot(products, products.T)) / 2
    return float(everywhere - np.sum(np.vecdot(S, T) ** 2))


def _shortened(
    table: FloatArray, residuals: FloatArray, groups: IntArray
) -> Iterator[tuple[FloatArray, IntArray]]:
    """Stack the clusters of each size, and rotate them to no more rows than there are columns."""
    sizes, order = np.bincount(groups), np.argsort(groups, kind="stable")
    for size in np.unique(sizes):
        rows = order[sizes.cumsum()[sizes == size, None] + np.arange(-size, 0)]
        stack = np.asarray(np.linalg.qr(np.dstack([table[rows], residuals[rows]]), "r"))
        yield stack, groups[rows[:, : stack.shape[1]]].ravel()
