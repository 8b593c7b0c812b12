"""Wrong implementations of `erm`."""

import numpy as np

from compendium.mutants.registry import breaks, patch
from momlib import inputs
from momlib.minimiser import custom, leverage, newton, posing, sandwich


@breaks("E2", "E6", "E7", "L6")
def model_based_covariance() -> None:
    patch(sandwich, "_squares", lambda bread, *_: bread @ bread.T)


@breaks("E3", "E4", "E5", "L4")
def newton_stopped_early() -> None:
    patch(newton, "_TOLERANCE", 10.0)


@breaks("L1", "L2")
def solver_stays_at_its_start() -> None:
    real = custom.Custom.minimise
    patch(custom.Custom, "minimise", lambda problem: real(problem)._replace(params=problem.start))


@breaks("E1", "L3")
def bounds_ignored() -> None:
    real = posing.as_box
    patch(posing, "as_box", lambda bounds, d, labels: real(None, d, labels))


@breaks("L5")
def half_the_optimism() -> None:
    real = sandwich.Sandwich.optimism.func
    patch(sandwich.Sandwich, "optimism", property(lambda self: real(self) / 2))


@breaks("L7")
def gaussian_quantile_for_students() -> None:
    patch(leverage.Leverage, "satterthwaite", lambda fit, wanted: np.full(len(wanted), np.inf))


@breaks("L7")
def clusters_ignored() -> None:
    real = inputs.as_weights_and_groups
    patch(inputs, "as_weights_and_groups", lambda weights, _, *rest: real(weights, None, *rest))
