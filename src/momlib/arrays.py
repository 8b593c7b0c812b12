"""The array types that the library computes on, and their precision."""

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.float64]
type IntArray = NDArray[np.intp]
type BoolArray = NDArray[np.bool_]
type Seed = int | np.random.SeedSequence | np.random.Generator | None

ROUNDING = 1e-13  # values that differ by less than this part of their size are equal
EPSILON = 1e-16  # about the rounding error of one operation
