"""Least squares in exact arithmetic, on the float64 values as they are, and data to try it on."""

from decimal import Decimal, localcontext
from typing import NamedTuple

import numpy as np

ROWS, WIDTH = 6000, 8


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


def correlated(random, least, rows=ROWS):
    """Columns whose correlations all equal 1 − `least`, which is then their least eigenvalue."""
    shared, own = random.normal(size=(rows, 1)), random.normal(size=(rows, WIDTH))
    x = np.sqrt(1 - least) * shared + np.sqrt(least) * own
    return (x + np.arange(WIDTH)) * 10.0 ** np.arange(-4, WIDTH - 4)


def indicators(random, least, rows=ROWS):
    """Sorted zeros and ones that seldom differ. Their rounding errors do not cancel."""
    shared = np.arange(rows)[:, None] > 0.6 * rows
    return 1.0 * (shared ^ (random.random((rows, WIDTH)) < least / 4))


def response(random, x, unexplained):
    signal = x @ (random.uniform(1, 2, x.shape[1]) / x.std(axis=0))
    return 3 + signal + np.sqrt(unexplained) * signal.std() * random.normal(size=len(x))


def assert_twelve_digits(fit, y, weights=None):
    x = fit.model_matrix().to_numpy()
    want, got = exact_fit(x, y, weights), fit.summary()
    # A coefficient near zero is judged against one that would explain as much as the noise.
    scales = np.maximum(np.abs(want.estimates), want.sigma / np.where(x.std(0), x.std(0), 1))
    np.testing.assert_array_less(np.abs(fit.coefficients - want.estimates), 1e-12 * scales)
    np.testing.assert_allclose(got.coefficients["Std. Error"], want.errors, rtol=1e-12)
    np.testing.assert_allclose(got.sigma, want.sigma, rtol=1e-12)
