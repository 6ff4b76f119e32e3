"""Least squares within the absorbed factors.

One pass sums the columns by level, which is enough to regress them on the factors. A second
takes the triangle of what is left of them. By the Frisch-Waugh-Lovell theorem, it gives the
slopes and residuals of the model with a column for every level.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.linalg import (
    Absorber,
    Components,
    Crossings,
    Solution,
    Triangle,
    in_parallel,
    merge,
    norms,
    not_converged,
    one_blas_thread,
    solve,
)
from linmod.models.absorbed.effects import Effects, with_references
from linmod.rows import Partition, Rows, Tally, Within, tally_weights

# The columns are absorbed again, to their last digit, if errors could show in what is left: if
# that is under this share of one, or the residuals are of y, or the weights are so unequal.
_LITTLE = 1e-4
_UNEQUAL_WEIGHTS = 1e6
_MAX_SWEEPS = 8
# Below this many rows, threads cost more than they save.
_MANY_ROWS = 50_000


class _Sums(NamedTuple):
    """Of the columns of `[X y]`: by the levels of each factor, and of their squares."""

    by_level: list[Floats]
    squares: Floats

    @classmethod
    def total(cls, parts: Sequence[_Sums]) -> _Sums:
        by_level = [np.sum(x, axis=0) for x in zip(*(part.by_level for part in parts), strict=True)]
        return cls(by_level, np.sum([part.squares for part in parts], axis=0))


class _Factors:
    """An `Absorber` has the largest factor first. This takes them in the formula's order."""

    def __init__(self, rows: Rows, levels: Sequence[pd.Index]) -> None:
        self.order = sorted(range(len(levels)), key=lambda at: -len(levels[at]))
        crossings, self.tally = rows.total(partial(_cross, self.order, True), _add_crossings)
        self.absorber = self.unweighted = Absorber(crossings)
        if len(levels) > 2 and self.tally.least_weight != self.tally.greatest_weight:
            # The rank does not depend on the weights, which could only blur it.
            self.unweighted = Absorber(
                rows.total(partial(_cross, self.order, False), _add_crossings)[0]
            )

    def as_written[Item](self, items: Sequence[Item]) -> list[Item]:
        return [items[at] for at in np.argsort(self.order).tolist()] if items else []

    def effects(self, sums: _Sums, allowed: Floats) -> list[Floats]:
        by_level = [sums.by_level[at] for at in self.order]
        return self.as_written(self.absorber.effects(by_level, allowed))

    def components(self) -> dict[tuple[int, int], Components]:
        pairs = {
            (self.order[i], self.order[j]): x for (i, j), x in self.absorber.components.items()
        }
        return {(min(at), max(at)): x if at[0] < at[1] else x.swapped() for at, x in pairs.items()}

    def variation(self, effects: Sequence[Floats]) -> float:
        """The sum of squares of the rows' effects about their mean."""
        crossings = self.absorber.crossings
        pairs = zip((effects[at] for at in self.order), crossings.weights, strict=True)
        return crossings.sum_of_squares([x - np.average(x, weights=w) for x, w in pairs])


def absorb(rows: Rows, levels: Sequence[pd.Index], given: Tally) -> tuple[Solution, Effects, Tally]:
    """Fit the grouped rows. `given` counts the rows before any was dropped as a singleton."""
    with one_blas_thread():
        factors = _Factors(rows, levels)
        of_columns, lengths, triangle = _sweep(rows, factors)
        dependencies = factors.unweighted.dependencies()
        tally = factors.tally._replace(omitted=given.omitted)
        rank = factors.absorber.free_levels - dependencies.number
        tol = rows.arguments.tol
        # What is left of a column that the effects explain is only error, in no real direction.
        triangle.r[:, np.flatnonzero(norms(triangle.r)[:-1] <= tol * lengths[:-1])] = 0
        solution = solve(triangle, tol, tally.observations - rank, lengths)
        multipliers = np.append(-solution.with_aliased(solution.estimates), 1)
        components = factors.components()
        effects = Effects(
            levels,
            of_columns,
            with_references([multipliers @ each for each in of_columns], components),
            components,
            dependencies._replace(examples=factors.as_written(dependencies.examples)),
            rank,
            given.observations - tally.observations,
            lengths,
            factors.variation([each[-1] for each in of_columns]),
        )
    return solution, effects, tally


def _sweep(rows: Rows, factors: _Factors) -> tuple[list[Floats], Floats, Triangle]:
    """The effects on the columns, the columns' lengths, and the triangle of what is left."""
    sums = rows.total(partial(_sums, []), _Sums.total)
    allowed = factors.absorber.usual_errors(sums.by_level[factors.order[0]], sums.squares)
    effects, lengths = factors.effects(sums, allowed), np.sqrt(sums.squares)
    is_even = factors.tally.greatest_weight <= _UNEQUAL_WEIGHTS * factors.tally.least_weight
    for sweeps in range(_MAX_SWEEPS):
        triangle = rows.total(partial(_triangle, effects), merge)
        left = norms(triangle.r)
        is_sound = (left >= _LITTLE * np.sqrt(sums.squares)) | (left <= 1e-14 * lengths)
        is_loose = abs(triangle.r[-1, -1]) >= _LITTLE * left[-1]
        if is_sound.all() and (sweeps or (is_even and is_loose)):
            return effects, lengths, triangle
        sums = rows.total(partial(_sums, effects), _Sums.total)
        corrections = factors.effects(sums, 1e-15 * lengths)
        effects = [x + more for x, more in zip(effects, corrections, strict=True)]
    raise not_converged()


def _cross(order: Sequence[int], weighted: bool, rows: Partition) -> tuple[Crossings, Tally]:
    groups = [rows.frame.groups[at] for at in order]
    codes, sizes = [x.codes for x in groups], [len(x.levels) for x in groups]
    crossings = Crossings.of(codes, sizes, rows.weights if weighted else None)
    return crossings, tally_weights(rows.size, rows.weights, 0)


def _add_crossings(parts: list[tuple[Crossings, Tally]]) -> tuple[Crossings, Tally]:
    return Crossings.total([x for x, _ in parts]), Tally.total(x for _, x in parts)


def _sums(effects: Sequence[Floats], rows: Partition) -> _Sums:
    of_term, terms = Within(rows, effects).level_sums, [*rows.design.blocks, None]
    parts = in_parallel(of_term, terms) if rows.size > _MANY_ROWS else list(map(of_term, terms))
    by_level = [np.vstack(each) for each in zip(*(sums for sums, _ in parts), strict=True)]
    return _Sums(by_level, np.concatenate([squares for _, squares in parts]))


def _triangle(effects: Sequence[Floats], rows: Partition) -> Triangle:
    return Within(rows, effects).triangle()
