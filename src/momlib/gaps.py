"""The gap rule, which tells a code such as 999999 from a long tail.

Sort the distances from the median. A long tail thins out by degrees, but codes lie beyond a *gap*:
the nearest of them is ten times as far out as the next value.
"""

import numpy as np

from momlib.arrays import ROUNDING, FloatArray
from momlib.blocks import lower_median

_ALMOST = 1 - 1e-9  # so that rounding does not decide a jump from 1 to 10
GAP = 10 * _ALMOST
_FEW, _GAP_ABOVE_FEW = 20, 1000 * _ALMOST  # a few values say little about where their tail ends


def gaps(distances: FloatArray) -> FloatArray:
    """Return the distances just below each gap, in rising order.

    At most a quarter of the values lie beyond a gap. Zeros are ignored, as in a sparse column.

    >>> import numpy as np
    >>> from momlib.gaps import gaps
    >>> gaps(np.array([0.0] * 10 + [1.0] * 20 + [50.0, 60.0, 999.0]))
    array([ 1., 60.])
    """
    ordered = np.sort(distances[distances > 0])
    (last,) = np.nonzero(ordered[1:] / GAP >= ordered[:-1])
    last = last[len(ordered) - 1 - last <= len(distances) / 4]
    # Above a few values, the jump must be vast, and they must outnumber the distinct ones beyond.
    for j in last[last + 1 < _FEW]:
        distinct = np.count_nonzero(np.diff(ordered[j:]) > ROUNDING * ordered[j + 1 :])
        if ordered[j + 1] / _GAP_ABOVE_FEW < ordered[j] or distinct > j:
            last = last[last != j]
    return ordered[last]


def distances_from_median(values: FloatArray) -> FloatArray:
    middle = lower_median(values)
    distances = np.abs(values - middle)
    return distances * (distances > ROUNDING * abs(middle))
