"""Cholesky QR: a tall matrix's triangle from its cross-products, where that loses no digits.

Rounding the cross-products changes every sum of squares and variance by a relative ε/λ or so,
where λ is their least eigenvalue once the columns have length 1. A bound that holds in each block
holds for their sum. The last column is left out of λ, since a good fit makes it nearly a
combination of the others. It multiplies the error by its cancellation: the squares of y and of
each βx, over those of the residuals. Where that is too much, y is replaced by the residuals of a
pilot fit, whose products are taken afresh.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from linmod.arrays import Floats

# Adds up what a function makes of each block of a matrix.
type OverBlocks = Callable[[Callable[[Floats], Floats]], Floats]

# ε/λ is then under 3e-14, which leaves room for the rounding of long sums within 1e-12.
LEAST_EIGENVALUE = 0.005
# Squares beyond these may have overflowed, or lost digits to underflow.
_SMALLEST, _LARGEST = 1e-250, 1e250
# The fewest rows in which to look for collinearity, before paying for all the products.
_HEAD = 256
_RUN = 512


class _NormalFit(NamedTuple):
    """The solution of the normal equations."""

    effects: Floats
    slopes: Floats
    rss: float

    @classmethod
    def of(cls, root: Floats, of_y: Floats) -> _NormalFit:
        """From the root of XᵀX, and the products of y with `[X y]`."""
        effects = scipy.linalg.lapack.dtrtrs(root, of_y[:-1], trans=1)[0]
        slopes = scipy.linalg.lapack.dtrtrs(root, effects)[0]
        return cls(effects, slopes, of_y[-1] - effects @ effects)

    def needs_pilot(self, products: Floats, margin: float = 1) -> bool:
        cancellation = np.append(self.slopes**2, 1) @ products.diagonal() / self.rss
        least = margin * LEAST_EIGENVALUE * cancellation
        return not (self.rss > 0 and _eigenvalues_exceed(products[:-1, :-1], least))


@np.errstate(all="ignore")
def cholesky_triangle(block: Floats) -> Floats | None:
    """The square R of a block, or None if it is too ill-conditioned. The block is not changed."""
    rows = max(5 * len(block) // 4, _HEAD)
    head, rest = block[:, :rows], block[:, rows:]
    products = head @ head.T
    if _shows_collinearity(products[:-1, :-1], head.shape[1], block[:-1]):
        return None
    # `@` can take part of a block without a copy, but keeps Python's lock if its result is small.
    products = products + rest @ rest.T if len(block) > 32 else cross_products(block)
    return from_products(products, lambda function: function(block))


def from_products(products: Floats, over_blocks: OverBlocks) -> Floats | None:
    """The square R of a matrix with these cross-products, or None. A pilot fit reads it again."""
    if (root := _root(products)) is None:
        return None
    effects, slopes, rss = fit = _NormalFit.of(root, products[-1])
    if fit.needs_pilot(products):
        if not _eigenvalues_exceed(products[:-1, :-1], LEAST_EIGENVALUE):
            return None
        missed, _, rss = _NormalFit.of(root, over_blocks(partial(_of_residuals, slopes)))
        if not rss > max(missed @ missed, _SMALLEST):  # The residuals are only the pilot's error.
            return None
        effects = effects + missed
    r = np.zeros(products.shape, order="F")
    r[:-1, :-1], r[:-1, -1], r[-1, -1] = root, effects, math.sqrt(rss)
    return r


def pilot_slopes(sample: Floats) -> Floats | None:
    """The fit to take from y, or zeros if it needs none. None if the sample is ill-conditioned."""
    if (root := _root(products := cross_products(sample))) is None:
        return None
    fit = _NormalFit.of(root, products[-1])
    if not fit.needs_pilot(products, margin=1.5):
        return np.zeros(len(root))
    return fit.slopes if _eigenvalues_exceed(products[:-1, :-1], LEAST_EIGENVALUE) else None


def cross_products(block: Floats) -> Floats:
    """BLAS pads a product of a few columns, and is then slower than a row at a time."""
    if len(block) > 8:
        return np.asarray(np.dot(block, block.T))
    # Long sums of equal numbers round the same way each time, so these are taken in short runs.
    whole = block.shape[1] - block.shape[1] % _RUN
    runs, rest = block[:, :whole].reshape(len(block), -1, _RUN), block[:, whole:]
    products: Floats = np.dot(rest, rest.T)
    for at, column in enumerate(runs):
        products[at, at:] += np.vecdot(runs[at:], column).sum(axis=1)
        products[at:, at] = products[at, at:]
    return products


def _root(products: Floats) -> Floats | None:
    if not _SMALLEST < products.diagonal().min() <= products.diagonal().max() < _LARGEST:
        return None
    root, failed = scipy.linalg.lapack.dpotrf(products[:-1, :-1].T)
    return None if failed else np.asarray(root)


def _of_residuals(slopes: Floats, block: Floats) -> Floats:
    """The products of a fit's residuals with X, and with themselves."""
    residuals = np.dot(slopes, block[:-1])
    np.subtract(block[-1], residuals, out=residuals)
    return np.append(np.dot(block[:-1], residuals), np.dot(residuals, residuals))


def _shows_collinearity(products: Floats, rows: int, x: Floats) -> bool:
    """Whether the combination of columns that is least in the first `rows` is too small in all.

    This spares most ill-conditioned blocks the cost of products that would be thrown away.
    """
    lapack, squares = scipy.linalg.lapack, products.diagonal()
    ridged = np.array(products.T, order="F")
    np.fill_diagonal(ridged, squares * (1 + 1e-10) + _SMALLEST)
    root = lapack.dpotrf(ridged, clean=False, overwrite_a=True)[0]
    direction: Floats = np.cos(np.arange(len(x)) ** 2) / root.diagonal()
    for _ in range(3):  # Inverse iteration, from a start with no pattern.
        direction = lapack.dpotrs(root, direction * (squares + _SMALLEST))[0]
        direction /= math.sqrt(direction**2 @ (squares + _SMALLEST)) or 1
    if direction @ products @ direction > LEAST_EIGENVALUE:
        return False
    combination = np.dot(direction, x)
    return bool(np.dot(combination, combination) * rows < LEAST_EIGENVALUE * x.shape[1])


def _eigenvalues_exceed(products: Floats, least: float) -> bool:
    """A matrix less λ·I has a Cholesky factor only if all its eigenvalues are above λ."""
    if not least < 1:
        return False
    shifted = np.array(products.T, order="F")
    np.fill_diagonal(shifted, products.diagonal() * (1 - least))
    return not scipy.linalg.lapack.dpotrf(shifted, clean=False, overwrite_a=True)[1]
