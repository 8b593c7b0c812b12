"""Blocks of rows, and the median over them."""

import numpy as np

from momlib.arrays import FloatArray, IntArray


def block_edges(n_rows: int, n_blocks: int) -> IntArray:
    """Return where consecutive blocks start and end. As in `numpy.array_split`, no row is dropped.

    >>> block_edges(11, 3)
    array([ 0,  4,  8, 11])
    """
    size, spare = divmod(n_rows, n_blocks)
    blocks = np.arange(n_blocks + 1)
    return blocks * size + np.minimum(blocks, spare)


def lower_median(values: FloatArray, axis: int = 0) -> FloatArray:
    """Return the smallest median along an axis, which is the paper's choice.

    >>> float(lower_median(np.array([4.0, 1.0, 3.0, 2.0])))
    2.0
    """
    middle = (values.shape[axis] - 1) // 2
    return np.partition(values, middle, axis=axis).take(middle, axis=axis)
