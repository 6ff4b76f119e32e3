"""Statistics of a whole column, put together from a small summary of each partition."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import scipy

from linmod.arrays import Floats
from linmod.errors import DataError
from linmod.language.functions.bases import check_defined, recurrence, three_terms
from linmod.language.state import Levels, Moments, levels_of, moments, used_levels_of
from linmod.report import sort_key


class Mergeable(NamedTuple):
    """How to summarise one partition, and how to get the statistic from all the summaries."""

    summarise: Callable[..., Any]
    merge: Callable[[Sequence[Any]], Any]


def _merge_moments(parts: Sequence[Moments]) -> Moments:
    absent, filled = sum(part.absent for part in parts), [part for part in parts if part.present]
    if not filled:
        return parts[0]._replace(absent=absent)
    sizes, _, means, squares, totals, lows, highs = np.array(filled, dtype=float).T
    mean = means[0] + sizes @ (means - means[0]) / sizes.sum()
    pooled = squares.sum() + sizes @ (means - mean) ** 2
    return Moments(int(sizes.sum()), absent, mean, pooled, totals.sum(), lows.min(), highs.max())


def _merge_levels(parts: Sequence[Levels]) -> Levels:
    """The levels of all partitions, in the order that the whole column would give them."""
    filled = [part for part in parts if part.levels] or parts
    first = filled[0]
    every = list(dict.fromkeys(level for part in filled for level in part.levels))
    if first.rule == "text":
        every.sort(key=sort_key)
    elif first.rule == "numbers":
        every = sorted({Decimal(level): level for level in every}.values(), key=Decimal)
    elif len(declared := {part.rule for part in filled}) == 1:
        every = [level for level in first.rule if level in set(every)]
    else:
        # Categories that each partition found for itself, which pandas would have sorted.
        if first.ordered:
            raise DataError(f"The partitions disagree on the order of the levels: {declared}.")
        every.sort(key=float if first.origin == "numbers" else None)
    rule = first.rule if isinstance(first.rule, str) else tuple(every)
    return Levels(tuple(every), first.origin, first.ordered, rule)


def _quadrature(x: Floats, degree: int) -> tuple[Floats, Floats, int]:
    """A few weighted points with the same moments as x, up to the order that `poly` needs."""
    check_defined(x)
    points, counts = np.unique(x[: 100 * degree], return_counts=True)
    if len(points) <= degree + 1:
        points, counts = np.unique(x, return_counts=True)
        if len(points) <= degree + 1:
            return points, counts.astype(float), degree
    # Gauss quadrature: the points are the eigenvalues of the recurrence's tridiagonal matrix.
    centre = x.mean()
    spread = np.abs(x - centre).max()
    alpha, norms = three_terms((x - centre) / spread, degree, None)
    nodes, vectors = scipy.linalg.eigh_tridiagonal(alpha, np.sqrt(np.divide(norms[1:], norms[:-1])))
    return centre + spread * nodes, len(x) * vectors[0] ** 2, degree


def _merge_quadratures(parts: Sequence[tuple[Floats, Floats, int]]) -> object:
    points, weights, degrees = zip(*parts, strict=True)
    return recurrence(np.concatenate(points), degrees[0], np.concatenate(weights))


MERGEABLE: dict[Callable[..., object], Mergeable] = {
    moments: Mergeable(moments, _merge_moments),
    levels_of: Mergeable(levels_of, _merge_levels),
    used_levels_of: Mergeable(used_levels_of, _merge_levels),
    recurrence: Mergeable(_quadrature, _merge_quadratures),
}
