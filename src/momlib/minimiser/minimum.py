"""What a solver reports about the minimum that it found, and the doubts that it leaves."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from momlib import exceptions
from momlib.arrays import BoolArray, FloatArray
from momlib.inputs import Labels, name_marked
from momlib.minimiser.sandwich import Sandwich, unseen_noise

_NONE = np.zeros(1, bool)  # it broadcasts to any number of parameters


class Minimum(NamedTuple):
    params: FloatArray
    risk: float
    scores: FloatArray
    hessian: FloatArray
    sandwich: Sandwich
    converged: bool
    on_bound: BoolArray
    flat: BoolArray = _NONE
    kinked: BoolArray = _NONE

    def doubts(self, labels: Labels) -> Iterator[Warning]:
        """Say for which parameters the sandwich does not hold, and why."""
        if names := name_marked("parameter", self.on_bound, labels):
            yield exceptions.BoundaryWarning(
                f"The minimum is on the bound for {names}, where an estimate is not Gaussian. "
                "Errors there are NaN, and the others treat it as known."
            )
        if names := name_marked("parameter", self.flat, labels):
            yield exceptions.FlatMinimumWarning(
                f"The risk is flat at the minimum in {names}, so errors there are NaN. Try another "
                "start, and look for parameters that are unused or act only together."
            )
        if names := name_marked("parameter", self.kinked, labels):
            yield exceptions.ConvergenceWarning(
                f"In {names}, the risk is far from a parabola within two standard errors, so "
                "errors there are NaN. Either the loss has a kink at the scale of the data, as "
                "Huber's has with a tiny threshold, or the data barely determine the estimate."
            )
        if not self.converged:
            yield exceptions.ConvergenceWarning(
                "The solver found no smooth minimum, so the estimate may be inexact and the errors "
                "are NaN. The sandwich does not hold at a kink, or at the end of a loss's domain. "
                "If the loss is smooth, try another start, or pass bounds."
            )
        else:
            sandwich = self.sandwich
            alone = sandwich.alone & ~self.flat & ~self.kinked
            yield from unseen_noise(alone, labels, sandwich.groups is not None, sandwich.cov_type)
