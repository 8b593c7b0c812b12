"""The four radii that locate the accuracy edge, for linear functions and the ℓ₁ ball.

Each radius is the least r at which a *complexity* of the localisation F_{0,r}, rescaled to the
unit ball, is within a budget:

==========  ======================  ============
radius      complexity              budget
==========  ======================  ============
λ_Q         √ln(packing number)     κ√N
λ_M         √ln(packing number)     κ√N·r/σ
r_E         Rademacher average      κ√N
r_M         the same, times noise   κ√N·r/σ
==========  ======================  ============

The class is star-shaped, so the complexity falls as r grows, and bisection finds the radius.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from momlib.arrays import FloatArray, Seed
from momlib.inputs import as_count, as_floats, as_matrix, as_positive, require_at_most
from momlib.study.noise import Noise, gaussian, require_variance
from momlib.study.packings import greedy_packing

MAX_CELLS = 20_000_000  # of the candidates of a packing, or of the simulated Rademacher sums
_POOL = 10  # a packing that takes more than one candidate in ten is limited by their number

type _Complexity = Callable[[float], float]


@dataclass(frozen=True)
class LinearClass:
    """The functions x ↦ ⟨θ, x⟩ with ‖θ‖₁ ≤ ρ, on features that are uncorrelated with variance 1.

    The L₂ distance between two of them is then ‖θ − θ′‖₂. Localisations are taken about h = 0.
    Any other centre gives a subset of the localisation of the class with radius 2ρ.

    Attributes
    ----------
    d : int
        The number of features.
    l1_radius : float
        The radius ρ. By default it is infinite, which gives all linear functions.

    Examples
    --------
    >>> from momlib.study import LinearClass
    >>> everything, ball = LinearClass(100), LinearClass(100, l1_radius=1)
    >>> print(f"{everything.r_m(400):.1f} {ball.r_m(400):.1f}")
    0.5 0.3
    >>> everything.r_e(50), everything.r_e(200)
    (inf, 0.0)
    """

    d: int
    l1_radius: float = math.inf

    def __post_init__(self) -> None:
        as_count(self.d, "d")
        if self.l1_radius != math.inf:
            as_positive(self.l1_radius, "l1_radius")

    def lambda_q(
        self,
        n_rows: int,
        *,
        kappa: float = 1,
        eta: float = 0.5,
        points: int = 20_000,
        rng: Seed = 0,
    ) -> float:
        """Return λ_Q, the least r with ln M(F_{0,r}, ηr) ≤ κ²N.

        M is the size of a greedy packing of `points` candidates, so the result is a lower bound.
        Where that would need more than a tenth of the candidates, it is refused.
        """
        budget = _budget(n_rows, kappa)
        radius = self._quadratic_radius(self._root_entropy(eta, points, rng), budget)
        _require_room(budget if radius else 0, points)
        return radius

    def lambda_m(
        self,
        n_rows: int,
        *,
        sigma: float = 1,
        kappa: float = 1,
        eta: float = 0.5,
        points: int = 20_000,
        rng: Seed = 0,
    ) -> float:
        """Return λ_M, the least r with ln M(F_{0,r}, ηr) ≤ κ²Nr²/σ². M is as in `lambda_q`."""
        slope = _budget(n_rows, kappa) / as_positive(sigma, "sigma")
        radius = self._multiplier_radius(self._root_entropy(eta, points, rng), slope)
        _require_room(slope * radius, points)
        return radius

    def r_e(
        self,
        n_rows: int,
        *,
        kappa: float = 1,
        design: Noise | None = None,
        reps: int = 100,
        rng: Seed = 0,
    ) -> float:
        """Return r_E, the least r with E sup N^(−1/2)·Σεᵢu(Xᵢ) ≤ κ√N·r, over u in F_{0,r}.

        The supremum is exact, and the expectation is an average over `reps` samples.
        `design` is the law of each feature, Gaussian by default.
        """
        budget = _budget(n_rows, kappa)
        return self._quadratic_radius(self._average(n_rows, design, None, reps, rng), budget)

    def r_m(
        self,
        n_rows: int,
        *,
        sigma: float = 1,
        kappa: float = 1,
        design: Noise | None = None,
        noise: Noise | None = None,
        reps: int = 100,
        rng: Seed = 0,
    ) -> float:
        """Return r_M, the least r with E sup N^(−1/2)·Σεᵢξᵢu(Xᵢ) ≤ κ√N·r², over u in F_{0,r}.

        The noise ξ is σ times a draw of `noise`, Gaussian by default. The rest is as in `r_e`.
        """
        slope = _budget(n_rows, kappa) / as_positive(sigma, "sigma")
        average = self._average(n_rows, design, noise or gaussian(), reps, rng)
        return self._multiplier_radius(average, slope)

    def v_q(self, n_rows: int, *, c: float = 1) -> float:
        """Return the order of λ_Q² and r_E²: (ρ²/N)·ln(2cd/N) for N ≤ cd, and otherwise 0."""
        ratio = as_positive(c, "c") * self.d / as_count(n_rows, "n_rows")
        return self.l1_radius**2 / n_rows * math.log(2 * ratio) if ratio >= 1 else 0.0

    def v_m(self, n_rows: int, *, sigma: float = 1, c: float = 1) -> float:
        """Return the order of λ_M² and r_M².

        It is ρσ·√(ln(2cdσ/(ρ√N))/N) for ρ√N ≤ cdσ, and otherwise σ²d/N.
        """
        scale = as_positive(sigma, "sigma") / math.sqrt(as_count(n_rows, "n_rows"))
        ratio = as_positive(c, "c") * self.d * scale / self.l1_radius
        if ratio < 1:
            return scale**2 * self.d
        return self.l1_radius * scale * math.sqrt(math.log(2 * ratio))

    def packing(
        self, radius: float, *, eta: float = 0.5, points: int = 20_000, rng: Seed = 0
    ) -> FloatArray:
        """Return the coefficients of functions of F_{0,r} that lie ηr or more apart, one a row."""
        radius = as_positive(radius, "radius")
        candidates = self._candidates(points, rng)(radius)
        return radius * candidates[greedy_packing(candidates, as_positive(eta, "eta"))]

    def supremum(self, vectors: Any, radius: float) -> FloatArray:
        """Return the largest ⟨θ, g⟩ over ‖θ‖₁ ≤ ρ and ‖θ‖₂ ≤ r, for each row g of `vectors`."""
        g, radius = as_matrix(vectors, "vectors"), as_positive(radius, "radius")
        if g.shape[1] != self.d:
            raise ValueError(f"vectors has {g.shape[1]} columns, but the class has d={self.d}.")
        return radius * self._unit_supremum(g)(radius)

    @property
    def _inradius(self) -> float:
        """Up to this r the constraint is idle, and the localisation is a Euclidean ball."""
        return self.l1_radius / math.sqrt(self.d)

    def _unit_l1_radius(self, radius: float) -> float:
        """Return the ℓ₁ radius of F_{0,r}/r."""
        return math.sqrt(self.d) if radius <= self._inradius else self.l1_radius / radius

    def _quadratic_radius(self, complexity: _Complexity, budget: float) -> float:
        if complexity(0) <= budget:
            return 0.0
        return _least_radius(lambda r: complexity(r) <= budget, self._inradius)

    def _multiplier_radius(self, complexity: _Complexity, slope: float) -> float:
        unconstrained = complexity(0) / slope
        if unconstrained <= self._inradius:
            return unconstrained
        return _least_radius(lambda r: complexity(r) <= slope * r, self._inradius)

    def _root_entropy(self, eta: float, points: int, rng: Seed) -> _Complexity:
        eta, candidates = as_positive(eta, "eta"), self._candidates(points, rng)
        room = math.ceil(points / _POOL)

        def root_entropy(radius: float) -> float:
            size = len(greedy_packing(candidates(radius), eta, at_most=room + 1))
            return math.sqrt(math.log(size)) if size <= room else math.inf

        return root_entropy

    def _candidates(self, points: int, rng: Seed) -> Callable[[float], FloatArray]:
        """Return random points of F_{0,r}/r as a function of r, in the same directions for all."""
        require_at_most(as_count(points, "points") * self.d, MAX_CELLS, "cells (points × d)")
        generator, shape = np.random.default_rng(rng), (points, self.d)
        # A packing gains most from sparse directions, which reach farthest in an ℓ₁ ball, and
        # from the boundary. So those come first.
        kept = np.sort(np.minimum(self.d ** generator.uniform(0, 2, points), self.d))
        support = generator.permuted(np.arange(1, self.d + 1) <= kept[:, None], axis=1)
        directions = generator.standard_normal(shape) * support
        depths = np.minimum(1, generator.uniform(0, 2, points)) ** (1 / self.d)
        order = np.argsort(-depths, kind="stable")
        directions, depths = directions[order], depths[order]
        l1, l2 = (np.linalg.norm(directions, p, axis=1) for p in (1, 2))
        return lambda r: (
            directions * (depths / np.maximum(l2, l1 / self._unit_l1_radius(r)))[:, None]
        )

    def _average(
        self, n_rows: int, design: Noise | None, noise: Noise | None, reps: int, rng: Seed
    ) -> _Complexity:
        require_at_most(as_count(reps, "reps") * self.d, MAX_CELLS, "cells (reps × d)")
        require_variance(design, "design")
        require_variance(noise, "noise")
        generator, features = np.random.default_rng(rng), design or gaussian()
        sums = np.zeros((reps, self.d))
        for total in sums:
            weights = generator.choice([-1.0, 1.0], n_rows) / math.sqrt(n_rows)
            if noise is not None:
                weights *= noise(generator, n_rows)
            # X is drawn some columns at a time, so that memory does not grow like N·d.
            for part in np.array_split(total, min(self.d, 1 + n_rows * self.d // 2**20)):
                part[:] = weights @ features(generator, (n_rows, len(part)))
        supremum = self._unit_supremum(as_floats(sums, "A draw of design or noise"))
        return lambda radius: float(supremum(radius).mean())

    def _unit_supremum(self, vectors: FloatArray) -> Callable[[float], FloatArray]:
        """Return the supremum over F_{0,r}/r as a function of r.

        By duality it is the least s·τ + ‖(g − τ)₊‖₂ over τ ≥ 0, with s the ℓ₁ radius and g the
        sizes of the coordinates. Where the k largest exceed τ, that minimum has a closed form.
        """
        sizes = -np.sort(-np.abs(vectors), axis=1)
        following = np.pad(sizes[:, 1:], ((0, 0), (0, 1)))
        k, gaps = np.arange(1, self.d + 1), sizes - sizes[:, :1]  # the shift keeps ties exact
        means = sizes[:, :1] + gaps.cumsum(axis=1) / k
        scatter = np.maximum((gaps**2).cumsum(axis=1) - gaps.cumsum(axis=1) ** 2 / k, 0)

        def supremum(radius: float) -> FloatArray:
            s = self._unit_l1_radius(radius)
            stationary = means - s * np.sqrt(scatter / (k * np.where(k > s**2, k - s**2, 1)))
            tau = np.where(k > s**2, np.clip(stationary, following, sizes), following)
            return (s * tau + np.sqrt(scatter + k * (means - tau) ** 2)).min(axis=1)

        return supremum


def _budget(n_rows: int, kappa: float) -> float:
    return as_positive(kappa, "kappa") * math.sqrt(as_count(n_rows, "n_rows"))


def _least_radius(within_budget: Callable[[float], bool], low: float) -> float:
    """Bisect, to four digits, from a radius that is known to be too small."""
    high = 2 * low
    while high < math.inf and not within_budget(high):
        low, high = high, 2 * high
    while high - low > 1e-4 * high:
        middle = (low + high) / 2
        low, high = (low, middle) if within_budget(middle) else (middle, high)
    return high


def _require_room(budget: float, points: int) -> None:
    if budget**2 > math.log(math.ceil(points / _POOL)):
        raise ValueError(
            f"The packings at this radius are too large to find among points={points:,} "
            "candidates. Pass more points, a larger eta, or a smaller d or kappa."
        )
