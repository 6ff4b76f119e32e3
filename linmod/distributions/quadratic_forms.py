"""The sign of Q = Σ λᵢ χ²₁, behind the exact Durbin-Watson test.

With M(s) = E exp(-sQ) = Π (1 + 2sλᵢ)^(-1/2), Laplace inversion gives

    P(Q < 0) = 1/π ∫ Re[M(c + iy) / (c + iy)] dy    over y > 0,

for any c > 0 at which M is finite. At the saddle point of M(s)/s the integrand is one hump about
as large as the answer, so a small tail loses no digits to cancellation.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from linmod.arrays import Floats


def probability_negative(eigenvalues: ArrayLike) -> float:
    """P(Σ λᵢ χ²₁ < 0) for independent χ², the exact p-value of R's ``lmtest::dwtest``.

    For P(DW < d), the λ are the eigenvalues of the statistic's numerator on the space of
    residuals, each less d. Negate them for the other tail. NaN if one is not finite.

    >>> round(probability_negative([3.0, -1.0]), 6)  # P(F(1, 1) < 1/3)
    0.333333
    """
    weights = np.asarray(eigenvalues, dtype=np.float64).ravel()
    if not np.isfinite(weights).all():
        return math.nan
    weights = weights[weights != 0]
    # Integrate the tail that lies away from the mean: the other follows with no loss.
    return _lower_tail(weights) if weights.sum() >= 0 else 1 - _lower_tail(-weights)


def _lower_tail(weights: Floats) -> float:
    if not (weights < 0).any():
        return 0.0
    weights = weights / -weights.min()
    saddle = _saddle_point(weights)
    # On the line s = c(1 + iu), M(s) = M(c) Π (1 + iu·slope)^(-1/2).
    slopes = 2 * saddle * weights / (1 + 2 * saddle * weights)
    u, du = _nodes(slopes)
    tangents = np.outer(u, slopes)
    log_modulus = -np.log1p(tangents**2).sum(axis=1) / 4 - np.log1p(u**2) / 2
    phase = np.arctan(tangents).sum(axis=1) / 2 + np.arctan(u)
    integral = np.sum(np.exp(log_modulus) * np.cos(phase) * du)
    return float(np.exp(-np.log1p(2 * saddle * weights).sum() / 2) * integral / math.pi)


def _saddle_point(weights: Floats) -> float:
    """The c that minimises M(c)/c when the least weight is -1. It need not be exact."""
    low, high = 0.0, 0.5
    for _ in range(20):
        c = (low + high) / 2
        falling = np.sum(weights / (1 + 2 * c * weights)) + 1 / c > 0
        low, high = (c, high) if falling else (low, c)
    return (low + high) / 2


def _nodes(slopes: Floats) -> tuple[Floats, Floats]:
    """Midpoint nodes and weights in x, where u = width·sinh(x) draws in the long tail."""
    width = 1 / math.sqrt(2 + np.sum(slopes**2))
    # Each factor of M is below |u·slope|^(-1/2). Stop when the steepest few multiply to exp(-37).
    log_steepest = np.sort(np.log(width * np.abs(slopes)))[::-1]
    end = math.log(2) + np.min((74 - np.cumsum(log_steepest)) / np.arange(1, slopes.size + 1))
    # More factors can turn the phase faster.
    step = 1 / math.sqrt(40 + slopes.size)
    x = np.arange(step / 2, end, step)
    return width * np.sinh(x), width * np.cosh(x) * step
