"""Least squares in exact arithmetic, on the float64 values as they are."""

from decimal import Decimal, localcontext
from typing import NamedTuple

import numpy as np


class Exact(NamedTuple):
    estimates: np.ndarray
    errors: np.ndarray
    sigma: float


def whole_numbers(values):
    """Python integers, and the power of two that they count."""
    fractions, exponents = np.frexp(values)
    least = int(exponents.min())
    digits = np.ldexp(fractions, 53).astype(np.int64).astype(object)
    return digits << (exponents - least).astype(object), Decimal(2) ** (least - 53)


def exact_fit(x, y, weights=None):
    """Exact cross-products, swept with 120 digits."""
    weights = np.ones(len(y)) if weights is None else weights
    with localcontext(prec=120):
        columns = [whole_numbers(column) for column in [*x.T, y]]
        w, unit = whole_numbers(weights)
        swept = np.empty((len(columns),) * 2, dtype=object)
        for i, (one, scale) in enumerate(columns):
            weighted = one * w
            for j, (other, other_scale) in enumerate(columns[: i + 1]):
                swept[i, j] = swept[j, i] = weighted.dot(other) * scale * other_scale * unit
        for at in range(x.shape[1]):
            pivot, row = swept[at, at], swept[at].copy()
            swept -= np.outer(row, row / pivot)
            swept[at] = swept[:, at] = row / pivot
            swept[at, at] = -1 / pivot
        variance = swept[-1, -1] / int(np.count_nonzero(weights) - x.shape[1])
        variances = (-variance * swept.diagonal()[:-1]).astype(float)
        return Exact(swept[-1, :-1].astype(float), np.sqrt(variances), float(variance.sqrt()))
