"""The sandwich covariance."""

import functools

import numpy as np

from momlib.arrays import FloatArray
from momlib.minimiser.design import chunks


def sandwich(scores: FloatArray, inverse_hessian: FloatArray, basis: FloatArray) -> FloatArray:
    """Return k⁻¹jk⁻¹/n for θ = basis·u, from the rows' gradients and k⁻¹ in the coordinates u.

    A row moves the estimate by its influence, k⁻¹·score/n. Summing the squares of these keeps
    digits that forming j would lose where some rows are far noisier than others.
    """
    bread = basis.dot(inverse_hessian) / len(scores)
    influences = (bread @ scores[rows].T for rows in chunks(len(scores)))
    return functools.reduce(np.add, (influence.dot(influence.T) for influence in influences))
