"""Back substitution in a triangle, for the estimates and for R⁻¹, in strips of rows.

The cross-products of a factor's columns are diagonal but for a few directions, so right of its
own square a strip of their R has a low rank. Using that spares most of the width³ operations.
"""

from itertools import pairwise

import numpy as np
import scipy

from linmod.arrays import Floats
from linmod.linalg.threads import in_parallel

STRIP = 512
# The ranks to try, in a strip that goes on for enough columns to repay the trial.
_RANKS, LONG_STRIP = (16, 96), 1500
# As a share of a column's length, no more than the QR has already rounded away.
_NEGLIGIBLE = 2.0**-51


def back_substitute(
    r: Floats, top: Floats, effects: Floats, lengths: Floats
) -> tuple[Floats, Floats]:
    """R⁻¹·effects and R⁻¹, where R is `r` with `top` for its first row.

    `lengths` are those of the columns below that row.
    """
    lapack, size = scipy.linalg.lapack, len(r)
    estimates, inverse = effects.copy(), np.zeros((size, size))
    # The first row holds the columns' means, which may dwarf the rest, so it goes alone.
    edges = [0, size] if size <= STRIP else [0, *range(1, size, STRIP), size]
    for start, stop in reversed(list(pairwise(edges))):
        strip = slice(start, stop)
        lower = np.array(r[strip, strip].T, order="F")
        if not start:
            lower[:, 0] = top[strip]
        if stop < size:
            beyond = r[strip, stop:] if start else top[None, stop:]
            estimates[strip] -= beyond @ estimates[stop:]
            product = _strip_times(beyond, inverse[stop:, stop:], lengths[stop:])
            solved = scipy.linalg.blas.dtrsm(
                -1.0, lower, product.T, side=1, lower=True, overwrite_b=True
            )
            inverse[strip, stop:] = solved.T
        estimates[strip] = lapack.dtrtrs(lower, estimates[strip], lower=True, trans=1)[0]
        # Inverting the transpose keeps R·R⁻¹, and so X·R⁻¹, accurate, rather than R⁻¹·R.
        inverse[strip, strip] = lapack.dtrtri(lower, lower=True, overwrite_c=True)[0].T
    return estimates, inverse


def _strip_times(strip: Floats, triangle: Floats, lengths: Floats) -> Floats:
    """A strip times an upper triangle, by way of its few directions if it has only a few."""
    basis = low_rank_basis(strip, lengths)
    rows = strip if basis is None else basis.T @ strip
    stops = range(STRIP, len(triangle) + STRIP, STRIP)
    parts = in_parallel(lambda at: rows[:, :at] @ triangle[:at, at - STRIP : at], stops[::-1])
    product = np.hstack(parts[::-1])
    return product if basis is None else basis @ product


def low_rank_basis(strip: Floats, lengths: Floats) -> Floats | None:
    """A few orthonormal columns that span each of the strip's to within rounding, if any do."""
    height, width = strip.shape
    if height < STRIP or width < LONG_STRIP:
        return None
    scaled = strip / lengths
    for rank in _RANKS:
        basis = np.linalg.qr(scaled @ np.random.default_rng(0).normal(size=(width, rank)))[0]
        missed = (scaled.T @ basis) @ basis.T
        missed -= scaled.T
        if np.einsum("ij,ij->i", missed, missed).max() <= _NEGLIGIBLE**2:
            return basis
    return None
