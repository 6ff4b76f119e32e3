"""Correlations for which the tail of the largest of several normals needs only quadrature."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from linmod.arrays import Floats


class Pattern(NamedTuple):
    """Correlations, and the chance under them that the largest exceeds w, on 1 or 2 sides."""

    correlation: Floats
    tail: Callable[[int, Floats], Floats]


def one_factor(correlation: Floats) -> Pattern:
    """Near correlations of the form λᵢλⱼ, as independent treatments have against a control.

    If they are exactly so, λᵢ² = ρᵢⱼρᵢₖ/ρⱼₖ for any j and k.
    """
    off = correlation - np.eye(len(correlation))
    own = (off**2).sum(axis=1)
    others, squares = own.sum() - 2 * own, np.abs(off).max(axis=1)
    np.divide(((off @ off) * off).sum(axis=1), others, out=squares, where=others > 1e-12)
    signs = np.where(correlation[squares.argmax()] < 0, -1, 1)
    loadings = signs * np.sqrt(np.clip(squares, 0, 0.999))
    nearest = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    return Pattern(nearest, partial(_factor_tail, loadings))


def _factor_tail(loadings: Floats, sides: int, w: Floats) -> Floats:
    """Given the common factor z, the normals are independent."""
    step = min(0.25, math.sqrt(1 - (loadings**2).max()) / (2 + math.log(len(loadings)) / 3))
    z = np.arange(-12, 12, step)
    log_inside = np.zeros((len(w), len(z)))
    for loading, count in zip(*np.unique(loadings.round(9), return_counts=True), strict=True):
        spread = math.sqrt(1 - loading**2)
        outside = scipy.special.ndtr((loading * z - w[:, None]) / spread)
        if sides == 2:
            outside += scipy.special.ndtr((-loading * z - w[:, None]) / spread)
        with np.errstate(divide="ignore"):
            log_inside += count * np.log1p(-np.minimum(outside, 1))
    return np.asarray(-np.expm1(log_inside) @ _density(z) * step)


def neighbours(correlation: Floats) -> Pattern | None:
    """Only the negative correlations of neighbours, as consecutive differences have.

    The normals are then dᵢZᵢ - lᵢZᵢ₋₁ for independent Z, which is a Cholesky factor.
    """
    links, shares, own = correlation.diagonal(1), [], 1.0
    for link in links.tolist():
        shares.append(share := -link / own)
        if not 0.1 < share < 0.99:  # The grid would not resolve it.
            return None
        own = math.sqrt(1 - share**2)
    nearest = np.eye(len(correlation)) + np.diag(links, 1) + np.diag(links, -1)
    return Pattern(nearest, partial(_chain_tail, shares))


def _chain_tail(shares: list[float], sides: int, w: Floats) -> Floats:
    """Carry along the chain the chance that a normal exceeded w, with the last Z below z."""
    z, step = np.linspace(-10, 10, 1001, retstep=True)
    upper = w[:, None]
    lower = -upper if sides == 2 else np.full_like(upper, -100)
    normal = scipy.special.ndtr
    exceeded = normal(np.minimum(z, lower)) + np.maximum(normal(-upper) - normal(-z), 0)
    for share in shares:
        # The next normal is within its limits if the last Z is between these.
        low, high = ((math.sqrt(1 - share**2) * z - limit) / share for limit in (upper, lower))
        rows = zip(low, high, exceeded, strict=True)
        earlier = np.array([np.interp(b, z, row) - np.interp(a, z, row) for a, b, row in rows])
        density = (normal(low) + normal(-high) + earlier) * _density(z)
        exceeded = (density.cumsum(axis=1) - density / 2) * step
    return np.asarray(exceeded[:, -1])


def _density(z: Floats) -> Floats:
    return np.asarray(np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi))
