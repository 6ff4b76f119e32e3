"""Leverage: the squared length of each row of the weighted Q."""

import numpy as np

from linmod.arrays import Floats, Integers
from linmod.linalg import norms
from linmod.models.fitted_rows import FittedRows

_EPSILON = np.finfo(float).eps


def leverages(rows: FittedRows) -> Floats:
    """The leverage of each of the model's rows."""
    size, estimation = rows.partition.size, rows.estimation
    result = np.empty(size)
    rows.q_blocks(lambda span, q: np.copyto(result[span], block_leverage(rows, span, q)))
    # Near 1, h has lost the digits of 1 − h. The rest of its column of H has them, if all the
    # rows are in this partition.
    is_whole = size == estimation.tally.rows > estimation.rank
    if is_whole and len(high := np.flatnonzero(result > 0.999)):
        product, noise = _off_diagonal_squares(rows, high)
        spare = 2 * product / (1 + np.sqrt(np.maximum(1 - 4 * product, 0)))
        result[high] = np.where(spare < np.maximum(10 * _EPSILON, noise), 1, 1 - spare)
    return result


def _off_diagonal_squares(rows: FittedRows, high: Integers) -> tuple[Floats, Floats]:
    """h(1 − h) for some rows, as the squares of the rest of H's column, and their rounding."""
    partition, solution = rows.partition, rows.estimation.solution
    roots = np.ones(partition.size) if rows.weights is None else np.sqrt(rows.weights)
    x = np.hstack([partition.block(slice(at, at + 1)) for at in high]) - solution.centre[:-1, None]
    columns = solution.centred_inverse @ (solution.centred_inverse.T @ x * roots[high])

    def squares(span: slice, h: Floats) -> Floats:
        h *= roots[span]
        inside = np.flatnonzero((span.start <= high) & (high < span.stop))
        h[inside, high[inside] - span.start] = 0
        return np.asarray(np.einsum("ij,ij->i", h, h))

    sizes = norms(solution.triangle.r)[:-1] @ np.abs(columns)
    sizes += norms(np.abs(solution.centred_inverse.T) @ np.abs(x)) * roots[high]
    noise = np.square(4 * _EPSILON * sizes)
    return np.asarray(sum(partition.products(columns, solution.centre, squares))), noise


def block_leverage(rows: FittedRows, span: slice, q: Floats) -> Floats:
    """The leverages of a block of X·R⁻¹. Those within rounding error of 1 are exactly 1."""
    hat: Floats = np.einsum("ij,ij->j", q, q)
    if rows.weights is not None:
        hat *= rows.weights[span]
    hat[hat > max(1 - 4e-15 * rows.estimation.solution.condition, 0.75)] = 1
    return hat
