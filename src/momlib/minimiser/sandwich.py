"""The sandwich covariance, its corrections for few rows or clusters, and its intervals.

Each cluster moves the estimate by its *influence*, and the sandwich sums their squares. Without
clusters each row is one. Student's t allows for the noise that is left in that sum.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from momlib.arrays import BoolArray, FloatArray, IntArray
from momlib.blocks import block_sums
from momlib.exceptions import LeverageWarning
from momlib.inputs import Labels, as_positive, name_marked
from momlib.minimiser.leverage import Leverage
from momlib.whitening import triangular_root

_NEGLIGIBLE = 1e-2  # the part of a variance that may go unseen
_COLLAPSED = 1e-20  # a variance this far below what the other rows suggest is rounding error
DOMINANT = 0.99  # with this leverage, a residual that is not corrected is ten times too small


@dataclass(frozen=True)
class Sandwich:
    """The errors of an estimate that each row moves by bread · (its row of Z) · (its residual).

    For least squares, Z is orthonormal, and it and the residuals carry the roots of the weights.
    For a user's loss, Z holds the gradients and the residuals are 1. The rows of `dominated` are
    then the directions in which one cluster has nearly all the curvature.
    """

    bread: FloatArray
    Z: FloatArray
    residuals: FloatArray
    weights: FloatArray | None
    groups: IntArray | None  # numbered from 0 without a gap
    cov_type: str
    dominated: FloatArray | None = None

    @property
    def n_clusters(self) -> int:
        return len(self.Z) if self.groups is None else int(self.groups.max()) + 1

    @cached_property
    def covariance(self) -> FloatArray:
        """k⁻¹jk⁻¹/n. HC2 first scales each residual up to the noise, and HC3 does so twice."""
        if power := {"HC2": 0.5, "HC3": 1}.get(self.cov_type):
            fit = self._weighted if self.cov_type == "HC2" else self._plain
            return _squares(self.bread, fit.WZ, fit.residuals * fit.inflation**power, fit.groups)
        (n, d), clusters = self.Z.shape, self.n_clusters
        covariance = _squares(self.bread, self.Z, self.residuals, self.groups)
        if self.cov_type == "HC1":  # without clusters, this is n/(n − d)
            covariance *= clusters * (n - 1) / ((clusters - 1) * (n - d) or np.nan)
        return covariance

    @cached_property
    def df(self) -> FloatArray:
        """The degrees of freedom of each t statistic."""
        if self.cov_type == "HC2" and self.Z.size:
            degrees = np.full(len(self.bread), np.nan)
            with np.errstate(divide="ignore", invalid="ignore"):
                degrees[~self.alone] = self._weighted.satterthwaite(self.bread[~self.alone])
            return degrees
        spent = self.Z.shape[1] if self.groups is None else 1
        df = np.inf if self.cov_type == "HC0" else self.n_clusters - spent
        return np.full(len(self.bread), df)

    @cached_property
    def optimism(self) -> float:
        """tr(k⁻¹j)/n, which is a plain trace in the coordinates of Z."""
        squares = _squares(np.eye(self.Z.shape[1]), self.Z, self.residuals, self.groups)
        return float(squares.trace()) / len(self.Z)

    @cached_property
    def alone(self) -> BoolArray:
        """Mark the estimates whose noise no residual shows.

        They rest on one row or cluster, or only on rows that happen to be fitted exactly.
        """
        whole = np.square(self.bread).sum(axis=1)
        owed = np.square(self._unseen() @ self.bread.T).sum(axis=0)
        noise = self._leverages @ self.residuals**2 / max(self.Z.shape[1], 1)
        pooled = whole * noise  # the variance, if all rows were equally noisy
        return (owed > _NEGLIGIBLE * whole) | (self.covariance.diagonal() < _COLLAPSED * pooled)

    @cached_property
    def _leverages(self) -> FloatArray:
        return np.einsum("ij,ij->i", self.Z, self.Z)

    def _unseen(self) -> FloatArray:
        """Return as rows the directions in which this form of the sandwich sees no noise."""
        if self.dominated is not None:
            return self.dominated
        if _sums(self._leverages, self.groups).max() < DOMINANT:
            return self.Z[:0]
        plain = self._plain
        if self.cov_type in ("HC0", "HC1"):
            return plain.Z[plain.left < 1 - DOMINANT]
        # HC2 and HC3 scale a residual back up, unless it was lost in rounding.
        fit = self._weighted if self.cov_type == "HC2" else plain
        n_lost = max(np.count_nonzero(f.inflation == 0) for f in (plain, fit))
        return plain.Z[np.argsort(plain.left)[:n_lost]]

    @cached_property
    def _plain(self) -> Leverage:
        return Leverage(self.Z, self.residuals, None, self.groups)

    @cached_property
    def _weighted(self) -> Leverage:
        if self.weights is None:
            return self._plain
        return Leverage(self.Z, self.residuals, self.weights, self.groups)


def _squares(
    bread: FloatArray, Z: FloatArray, residuals: FloatArray, groups: IntArray | None
) -> FloatArray:
    # j itself would lose digits where some rows are far noisier than others, but its root does not.
    influences = triangular_root(_sums(Z * residuals[:, None], groups)) @ bread.T
    return influences.T @ influences


def _sums(values: FloatArray, groups: IntArray | None) -> FloatArray:
    return values if groups is None else block_sums(values, groups)


class Reading(NamedTuple):
    """ERM on one choice of rows. An error is NaN where those rows cannot show it."""

    params: FloatArray
    errors: FloatArray
    df: FloatArray
    alone: BoolArray | bool = False  # the parameter rests on one row or cluster

    def interval(self, alpha: float) -> FloatArray:
        """Return a row (low, high) for each estimate. With infinite `df` it is Gaussian."""
        half = -stdtrit(self.df, as_positive(alpha, "alpha", below=1) / 2) * self.errors
        return np.column_stack([self.params - half, self.params + half])


def unseen_noise(alone: BoolArray, labels: Labels, clustered: bool, form: str) -> Iterator[Warning]:
    if names := name_marked("parameter", alone, labels):
        yield LeverageWarning(
            f"One {'cluster' if clustered else 'row'} alone decides part of {names} (leverage near "
            "1), or all the rows that do are fitted exactly. So the residuals show none of that "
            f"noise, and errors there are {'too small' if form == 'HC0' else 'NaN'}. Merge rare "
            "levels, and check for huge weights and for wild values in X."
        )
