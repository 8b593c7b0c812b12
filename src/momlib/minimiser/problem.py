"""What `erm` and the vote ask of a loss with its data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

from momlib.arrays import FloatArray, IntArray
from momlib.minimiser.box import Box
from momlib.minimiser.minimum import Minimum
from momlib.minimiser.model import Model

NO_MINIMUM = "the solver found no minimum with the vote's weights"


class Fit(NamedTuple):
    """A minimum. Row i has the gradient `residuals[i]·Z[i]·whitening`, in which coordinates k = I.

    The gradients do not carry the vote's weights. But k is the Hessian of the weighted risk, so a
    row that has lost weight cannot hide in it.
    """

    params: FloatArray
    Z: FloatArray
    residuals: FloatArray
    whitening: FloatArray | None = None  # if Z is not white already


@dataclass(frozen=True)
class Problem(ABC):
    """The arrays hold the rows whose weight is not 0."""

    X: Any  # a user's loss may have none
    y: FloatArray
    weights: FloatArray | None  # with mean 1
    groups: IntArray | None
    box: Box
    model: Model
    cov_type: str

    @abstractmethod
    def minimise(self) -> Minimum: ...

    @abstractmethod
    def refit(self, votes: FloatArray, near: FloatArray) -> Fit | str:
        """Multiply the weights by `votes`, and find the minimum from `near`, or say why not."""

    @abstractmethod
    def predictions(self, params: FloatArray) -> FloatArray:
        """Return the fitted means as a column, or no column if the loss does not say them."""
