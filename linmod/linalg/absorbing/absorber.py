"""Regressing columns on the indicators of factors, from their sums by level alone."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from linmod.arrays import Floats
from linmod.linalg.absorbing.components import Components, redundant_levels
from linmod.linalg.absorbing.crossings import Crossings
from linmod.linalg.absorbing.schur import Schur

# The error allowed in a column's fit: against what the first factor leaves, and against all of it.
_TOLERANCE, _FLOOR = 1e-11, 1e-13
_PROBES = (2, 16, 128, 1024, 8192)
# The search for dependencies stops before its probes times the pairs of levels would pass this.
_PROBE_WORK = 50_000_000


class Dependencies(NamedTuple):
    """Among three or more factors' indicators, beyond those that components show.

    `examples` has for each factor two rows of effects that add up to zero in every row of data.
    """

    number: int = 0
    is_complete: bool = True
    examples: Sequence[Floats] = ()


class Absorber:
    """It is quickest if the first factor has the most levels. Every level must have some weight."""

    def __init__(self, crossings: Crossings) -> None:
        self.crossings = crossings
        self.components = {pair: Components.of(table) for pair, table in crossings.tables.items()}
        others = range(1, len(crossings.weights))
        self.held = [redundant_levels(self.components, factor) for factor in others]
        self.starts = np.cumsum([0, *map(len, self.held)])

    @property
    def free_levels(self) -> int:
        """The rank of the indicators, but for any `dependencies`."""
        return len(self.crossings.weights[0]) + sum(int((~held).sum()) for held in self.held)

    def usual_errors(self, first_sums: Floats, squares: Floats) -> Floats:
        """The error to allow in the length of each column's fit, from its sum of squares."""
        between = np.einsum("ij,ij,j->i", first_sums, first_sums, 1 / self.crossings.weights[0])
        within = np.maximum(squares - between, 0)
        return np.asarray(np.maximum(_TOLERANCE * np.sqrt(within), _FLOOR * np.sqrt(squares)))

    def effects(self, sums: Sequence[Floats], allowed: Floats) -> list[Floats]:
        """Each factor's effects, from its weighted sums. Both have a row for each column."""
        means = sums[0] / self.crossings.weights[0]
        if not self.held:
            return [means]
        right = np.hstack(sums[1:]).T - self._schur.b.T @ means.T
        return self._with_first(means, self._schur.solve(np.ascontiguousarray(right), allowed))

    def _with_first(self, means: Floats | float, others: Floats) -> list[Floats]:
        first = means - (self._schur.b @ others).T / self.crossings.weights[0]
        return [np.ascontiguousarray(x) for x in (first, *np.hsplit(others.T, self.starts[1:-1]))]

    @cached_property
    def _schur(self) -> Schur:
        references = []
        for at, held in enumerate(self.held):
            components = self.components[0, at + 1]
            chosen = np.zeros(components.number, dtype=np.intp)
            chosen[components.of_second[held]] = np.flatnonzero(held)
            references.append(chosen[components.of_second] + self.starts[at])
        return Schur(self.crossings, np.concatenate(self.held), np.concatenate(references))

    def dependencies(self) -> Dependencies:
        """Random effects, less those found again from their own fit, span the null space."""
        if len(self.held) < 2:
            return Dependencies()
        random = np.random.default_rng(0)
        for probes in _PROBES:
            null = self._null_vectors(random, probes)
            number = int(np.linalg.matrix_rank(null, 1e-4))
            if number < probes or 8 * probes * self._schur.b.nnz > _PROBE_WORK:
                break
        examples = self._with_first(0.0, null[:, :2]) if number else ()
        return Dependencies(number, number < probes, examples)

    def _null_vectors(self, random: np.random.Generator, count: int) -> Floats:
        schur = self._schur
        probes = random.normal(size=(len(schur.free), count)) * schur.free[:, None]
        right = schur.c @ probes - schur.b.T @ (schur.b @ probes / schur.first[:, None])
        allowed = _FLOOR * np.sqrt(schur.weights @ probes**2)
        return probes - schur.solve(right, allowed)
