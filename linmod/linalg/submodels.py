"""The rank and the residual sum of squares with a few columns more or fewer, with no new fit."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from linmod.arrays import Floats, Integers
from linmod.linalg.solution import Solution, divide, norms, reveal_rank
from linmod.linalg.triangle import Triangle, upper

# The least sine of the angle between a row of R⁻¹ and the span of others that keeps 12 digits.
_DISTINCT = 1e-4


def lost_effects(solution: Solution, columns: Sequence[int]) -> Floats:
    """The effects that go with some of the kept columns, each after those before it has gone.

    The rows of R⁻¹ span what is lost with their columns, so a narrow QR is enough.
    """
    r = upper(solution.inverse[columns, min(columns, default=0) :])
    if (np.abs(r.diagonal()) > _DISTINCT * solution.unscaled_errors[columns]).all():
        # From their own estimates, since the other columns' effects may dwarf these.
        return divide(r, solution.estimates[columns], transposed=True)
    # Nearly parallel rows lose digits that the smaller model may well have. So factor it again.
    order = [*np.setdiff1d(range(solution.rank), columns), *reversed(columns)]
    r = solution.triangle.select([*solution.kept[order], solution.width]).about(0.0)
    return r[-2::-1, -1][: len(columns)]


def without_columns(
    solution: Solution, dropped: Sequence[Sequence[int]], tol: float, rows: int
) -> list[tuple[int, float]]:
    place = np.cumsum(~solution.aliased) - 1
    singles = solution.with_aliased(np.square(solution.estimates / solution.unscaled_errors))
    # Without a column that an aliased one depends on, that one takes its place.
    tangled = set(np.flatnonzero(solution.null_space.any(axis=1)).tolist())

    def without(columns: Sequence[int]) -> tuple[int, float]:
        if not tangled.isdisjoint(columns):
            rest = [at for at in range(solution.width + 1) if at not in columns]
            kept, _, _, rss = reveal_rank(solution.triangle.select(rest).about(0.0), tol, rows)
            return len(kept), rss
        if len(columns) == 1:
            return solution.rank - 1, solution.rss + float(singles[columns[0]])
        lost = lost_effects(solution, place[columns].tolist())
        return solution.rank - len(columns), solution.rss + float(lost @ lost)

    return list(map(without, dropped))


def with_columns(
    triangle: Triangle, own: Sequence[int], added: Sequence[Sequence[int]], tol: float, rows: int
) -> list[tuple[int, float]]:
    """The model of the `own` columns, and then that model with each set of others. All ascend."""
    last = len(triangle.r) - 1

    def in_order(columns: Sequence[int]) -> tuple[Integers, Floats, Floats, float]:
        return reveal_rank(triangle.select([*sorted(columns), last]).about(0.0), tol, rows)

    kept, square, _, _ = in_order(own)
    others, rank = [*(at for columns in added for at in columns), last], len(kept)
    r = triangle.select([*(own[at] for at in kept), *others]).about(0.0)
    # One row and column stand for all the model's own, so that the others keep their lengths.
    left = np.zeros((len(others) + 1,) * 2)
    left[0, 0], left[1:, 0], left[1:, 1:] = 1, norms(r[:rank, rank:]), r[rank:, rank:].T
    ends, sine = accumulate(map(len, added), initial=1), _least_sine(square)
    result = []
    for columns, (start, stop) in zip([(), *added], [(1, 1), *pairwise(ends)], strict=True):
        small = upper(left[[0, *range(start, stop), -1]])
        new, _, _, rss = reveal_rank(small, tol, rows - rank + 1)
        size = rank + len(new) - 1
        # Which of some nearly collinear columns are aliased depends on their order.
        is_early = len(columns) and len(own) and columns[0] < own[-1]
        if is_early and not sine * _least_sine(small[:-1, :-1]) > 100 * tol:
            new, _, _, rss = in_order([*own, *columns])
            size = len(new)
        result.append((size, rss))
    return result


def _least_sine(r: Floats) -> float:
    """The least share of a column's length that those before it leave."""
    with np.errstate(invalid="ignore"):
        return float(np.min(np.abs(r.diagonal()) / norms(r), initial=1))
