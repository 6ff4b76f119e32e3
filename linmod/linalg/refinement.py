"""Iterative refinement, for the fits whose rounding errors would show.

The gradient XᵀW(y − Xβ) is computed far beyond double precision, and the triangle
turns it into a correction. The extra digits come from error-free transformations of float64
alone: numbers are cut into slices so short that BLAS multiplies and adds them exactly.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from linmod.arrays import Floats
from linmod.linalg.solution import Solution, norms, uncentred_lengths

_EPSILON = 2.0**-53
_MAX_STEPS = 5


def needs_refining(solution: Solution, rows: int) -> bool:
    """Small problems are held to 13 digits. Large ones, where a pass costs more, to 12."""
    return error_estimate(solution) > (5e-14 if rows * solution.width <= 10_000 else 1e-12)


def error_estimate(solution: Solution) -> float:
    """The largest relative error that rounding is likely to have left in a coefficient.

    A coefficient near zero is judged against one that would explain as much as the noise.
    """
    lengths = norms(solution.triangle.r)  # Of the centred columns, which the QR saw.
    kept, noise = lengths[solution.kept], math.sqrt(solution.rss)
    # The errors and the estimates, if each column had length 1.
    errors, sizes = (solution.unscaled_errors * kept).tolist(), (solution.estimates * kept).tolist()
    least, first = noise or 1e-300, int(solution.triangle.centre is not None)
    pairs = zip(errors, map(abs, sizes), strict=True)
    worst = max([error / (size if size > least else least) for error, size in pairs], default=0)
    signal, collinearity = math.hypot(lengths[-1], *sizes[first:]), max([1, *errors[first:]])
    return float(_EPSILON * (signal + noise * collinearity) * worst)


def refine(solution: Solution, gradients: Callable[[Floats], Sequence[Floats]]) -> Solution:
    """Correct the estimates. `gradients` gives `gradient_pieces` of every row block."""
    estimates, rss, before = solution.estimates, solution.rss, math.inf
    lengths = uncentred_lengths(solution.triangle)[solution.kept]
    contraction = _EPSILON * math.hypot(*solution.unscaled_errors * lengths) * solution.rank
    for _ in range(_MAX_STEPS):
        pieces = np.hstack(gradients(solution.with_aliased(estimates)))
        if not np.isfinite(pieces).all():
            break
        totals = np.array([math.fsum(row) for row in pieces.tolist()])
        effects = totals[solution.kept] @ solution.inverse
        size = math.hypot(*effects)
        if not size < before:
            break
        estimates, before = estimates + solution.inverse @ effects, size / 2
        rss = max(float(totals[-1]) - size * size, 0.0)
        left = contraction * size * solution.unscaled_errors
        if size * size <= rss and (left <= _EPSILON * np.abs(estimates)).all():
            break
    return replace(solution, estimates=estimates, rss=rss)


class SlicedBlock:
    """A block, cut so that its products with vectors have twice the digits. It is overwritten."""

    def __init__(self, block: Floats) -> None:
        self.bits = (52 - max(block.shape).bit_length()) // 2
        self.scales = np.ldexp(1.0, np.frexp(np.abs(block).max(axis=1, initial=0))[1])
        block /= self.scales[:, None]
        self.slices = _sliced(block, 1.0, self.bits)

    def combination(self, multipliers: Floats) -> tuple[Floats, Floats]:
        """`multipliers` @ block, as a rounded value and its error."""
        factors = _sliced_vector(multipliers * self.scales, self.bits)
        products = (factors @ self.slices).reshape(9, -1)
        small = products[[2, 4, 5, 6, 7, 8]].sum(axis=0)
        return sum_exactly([products[0], products[1], products[3], small])

    def cut(self, high: Floats, low: Floats) -> Floats:
        """Three parts of a vector and its error. Sums of the first two are exact."""
        parts = _sliced_vector(high, self.bits)
        parts[2] += low
        return parts

    def products(self, parts: Floats) -> Floats:
        """For each column, nine terms that sum to its product with a vector that was `cut`."""
        terms: Floats = np.hstack([np.dot(each, parts.T) for each in self.slices])
        terms *= self.scales[:, None]
        return terms


def gradient_pieces(
    block: Floats, multipliers: Floats, weights: Floats | None
) -> tuple[Floats, Floats]:
    """For residuals e = `multipliers` @ `block`, terms that sum to each column's Σ w·x·e.

    A last row holds Σ w·e². With them come the parts of w·e, as `SlicedBlock.cut` gives them.
    """
    if weights is not None:
        block[:, weights == 0] = 0
    sliced = SlicedBlock(block)
    high, low = sliced.combination(multipliers)
    squares = high * high
    if weights is not None:
        squares *= weights
        high, error = _two_product(high, weights)
        low = low * weights + error
    scores = sliced.cut(high, low)
    pieces = np.zeros((len(block) + 1, 9))
    pieces[:-1] = sliced.products(scores)
    pieces[-1, 0] = squares.sum()
    return pieces, scores


def running_total(pieces: Iterable[Floats]) -> Floats:
    """Terms with the same sum as all the blocks' pieces, in the room of two blocks' worth."""
    blocks = iter(pieces)
    high = next(blocks)
    low = np.zeros_like(high)
    for piece in blocks:
        high, error = _two_sum(high, piece)
        low += error
    return np.hstack([high, low])


def _sliced(values: Floats, bound: float, bits: int) -> Floats:
    """Three parts that sum to `values`. The first two are whole multiples of few `bits`."""
    parts = np.empty((3, *values.shape))
    rest = values
    for level in (0, 1):
        # Adding a large number and taking it away again rounds off the low bits.
        large = 1.5 * bound * 2.0 ** (52 - bits * (level + 1))
        np.add(rest, large, out=parts[level])
        parts[level] -= large
        rest = np.subtract(rest, parts[level], out=parts[2])
    return parts


def _sliced_vector(values: Floats, bits: int) -> Floats:
    return _sliced(values, float(np.ldexp(1.0, np.frexp(np.abs(values).max(initial=0))[1])), bits)


def sum_exactly(terms: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The sum of some vectors, as a rounded sum and its error."""
    high, low = terms[0], np.zeros(1)
    for term in terms[1:]:
        high, error = _two_sum(high, term)
        low = low + error
    return _two_sum(high, low)


def _two_sum(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Knuth's sum and its exact rounding error."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def _two_product(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Dekker's product and its exact rounding error."""
    product = a * b
    (a1, a2), (b1, b2) = _halves(a), _halves(b)
    return product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2


def _halves(values: Floats) -> tuple[Floats, Floats]:
    scaled = values * (2.0**27 + 1)
    high = scaled - (scaled - values)
    return high, values - high
