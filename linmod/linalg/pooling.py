"""The triangle of many row blocks, by one Cholesky QR of them all where that is accurate.

Their cross-products add up, which spares each block a factoring and a merge. The blocks must
share a centre for that, so it comes from a sample of the rows, which also shows whether to try.
"""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np

from linmod.arrays import Floats
from linmod.linalg.cholesky import cross_products, from_products, pilot_slopes
from linmod.linalg.solution import divide
from linmod.linalg.threads import in_parallel, one_blas_thread, shares_of
from linmod.linalg.triangle import Triangle, centre_block, fold, triangle_of, weighted

# Writes a block of `[X y]` for some rows, and gives it with their weights.
type Problem = Callable[[slice], tuple[Floats, Floats | None]]

# The sample has so many rows, and so many for each column, but is a small share of them all.
_SAMPLE, _TALL, _LEAST_STEP = 1000, 4, 13
# A step with none of these factors cannot fall in with the period of a panel or a calendar.
_PERIODS = (2, 3, 5, 7, 11)
# The most that the sample may leave to explain, as a multiple of the residual sum of squares.
_MISSED = 200


def stacked_triangle(
    problem: Problem, spans: Sequence[slice], width: int, intercept: bool
) -> Triangle:
    """The weighted triangle of blocks with `width` columns. With `intercept`, the first is 1."""
    if len(spans) == 1:
        return triangle_of(*problem(spans[0]), intercept)
    if rows := _sample(spans[-1].stop, width):
        with one_blas_thread(), np.errstate(all="ignore"):
            if pooled := _pooled(problem, spans, rows, intercept):
                return pooled
    return fold(lambda span: triangle_of(*problem(span), intercept), spans)


def _sample(rows: int, width: int) -> slice | None:
    """Evenly spaced rows, so that sorted data is fairly shown."""
    steps = range(rows // max(_SAMPLE, _TALL * width), _LEAST_STEP - 1, -1)
    step = next((step for step in steps if all(step % period for period in _PERIODS)), None)
    return slice(step // 2, rows, step) if step and width > 1 else None


def _pooled(
    problem: Problem, spans: Sequence[slice], rows: slice, intercept: bool
) -> Triangle | None:
    sample, weights = problem(rows)
    centre = centre_block(sample, weights) if intercept else None
    if (pilot := pilot_slopes(weighted(sample, weights))) is None:
        return None
    has_pilot = pilot.any()

    def written(span: slice) -> Floats:
        block, weights = problem(span)
        if centre is not None:
            block[1:] -= centre[1:, None]
        if has_pilot:
            block[-1] -= np.dot(pilot, block[:-1])
        return weighted(block, weights)

    def over_blocks(function: Callable[[Floats], Floats]) -> Floats:
        def total(share: Sequence[slice]) -> Floats:
            return cast(Floats, sum(function(written(span)) for span in share))

        return cast(Floats, sum(in_parallel(total, shares_of(spans))))

    r = from_products(over_blocks(cross_products), over_blocks)
    if r is None or _was_misled(r):
        return None
    r[:, -1] += r[:, :-1] @ pilot
    if centre is None:
        return Triangle(r)
    means = centre + np.append(0, r[0, 1:] / r[0, 0])
    return Triangle(Triangle(r, centre).about(means), means)


def _was_misled(r: Floats) -> bool:
    """Whether the sample's centre or fit was so far from the true one that taking it rounded y."""
    slopes = divide(r[:-1, :-1], r[:-1, -1])
    return not slopes**2 @ np.einsum("ij,ij->j", r, r)[:-1] < _MISSED * r[-1, -1] ** 2
