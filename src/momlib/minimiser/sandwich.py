"""The sandwich covariance, and what a solver knows about the minimum that it found."""

from dataclasses import dataclass, field

import numpy as np

from momlib.arrays import BoolArray, FloatArray
from momlib.exceptions import MomlibWarning
from momlib.inputs import Labels, name_columns
from momlib.minimiser.design import chunks


def sandwich(scores: FloatArray, inverse_hessian: FloatArray, basis: FloatArray) -> FloatArray:
    """Return k⁻¹jk⁻¹/n for θ = basis·u, from the rows' gradients and k⁻¹ in the coordinates u.

    A row moves the estimate by its influence, k⁻¹·score/n. Summing the squares of these keeps
    digits that forming j would lose where some rows are far noisier than others.
    """
    bread = basis @ inverse_hessian / len(scores)
    influences = (bread @ scores[rows].T for rows in chunks(*scores.shape))
    return sum(influence @ influence.T for influence in influences)


@dataclass
class Minimum:
    """A solver's report, on plain arrays."""

    params: FloatArray
    risk: float
    scores: FloatArray
    hessian: FloatArray
    covariance: FloatArray
    optimism: float
    converged: bool = True
    warnings: list[MomlibWarning] = field(default_factory=list)

    def withhold(self, parameters: BoolArray, reason: MomlibWarning) -> None:
        """Give no error bar to parameters for which the sandwich does not hold."""
        self.covariance[parameters] = self.covariance[:, parameters] = np.nan
        self.warnings.append(reason)


def name_parameters(parameters: BoolArray, labels: Labels) -> str:
    """Name the marked parameters in a message."""
    return "parameter" + name_columns(np.flatnonzero(parameters).tolist(), labels)[len("column") :]
