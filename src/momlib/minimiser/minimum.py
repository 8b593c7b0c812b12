"""What a solver reports about the minimum that it found."""

from dataclasses import dataclass, field

import numpy as np

from momlib.arrays import BoolArray, FloatArray
from momlib.exceptions import MomlibWarning
from momlib.inputs import Labels, name_columns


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


def named(noun: str, marked: BoolArray, labels: Labels) -> str:
    """Name the marked columns or parameters in a message."""
    return noun + name_columns(np.flatnonzero(marked).tolist(), labels).removeprefix("column")
