"""The absorbed factors of a fit: their levels, effects and components. They hold no rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linmod.arrays import Flags, Floats, Integers
from linmod.linalg import Components, Dependencies


@dataclass(frozen=True, eq=False)
class Effects:
    """Each sequence has an item for each factor, in the formula's order."""

    levels: Sequence[pd.Index]
    # The effects on each column of `[X y]`, a row each, and those on y − X·β̂.
    of_columns: Sequence[Floats]
    estimates: Sequence[Floats]
    # For each pair of factors i < j.
    components: Mapping[tuple[int, int], Components]
    dependencies: Dependencies
    # The number of parameters that the effects stand for, with the intercept.
    rank: int
    singletons: int
    # The lengths of the columns of `[X y]`, and the sum of squares that the effects alone explain.
    lengths: Floats
    explained: float

    def rank_without(self, factors: Collection[int]) -> int:
        """The number of parameters in the other factors and the intercept."""
        if not factors:
            return self.rank
        others = [at for at in range(len(self.levels)) if at not in factors]
        shared = [
            max((self.components[i, j].number for i in others if i < j), default=1) for j in others
        ]
        return min(1 + sum(len(self.levels[at]) for at in others) - sum(shared), self.rank)

    def total(self, codes: Sequence[Integers]) -> Floats:
        """The sum of each row's effects."""
        first, *others = (x.take(at) for x, at in zip(self.estimates, codes, strict=True))
        return sum(others, first)

    def determined(self, codes: Sequence[Integers]) -> Flags:
        """Whether the fit's rows determine that sum for each of some combinations of levels."""
        result = np.ones(len(codes[0]), dtype=bool)
        for (i, j), components in self.components.items():
            if components.number > 1:
                result &= components.of_first[codes[i]] == components.of_second[codes[j]]
        if examples := self.dependencies.examples:
            sums = sum(x[:, at] for x, at in zip(examples, codes, strict=True))
            result &= (np.abs(sums) < 1e-5).all(axis=0)
        return result


def with_references(
    effects: Sequence[Floats], components: Mapping[tuple[int, int], Components]
) -> list[Floats]:
    """The same fit, with each later factor's first level at zero in each component."""
    first, *others = effects
    for at, own in enumerate(others):
        shared = components[0, at + 1]
        shifts = own[shared.references()]
        first, others[at] = first + shifts[shared.of_first], own - shifts[shared.of_second]
    return [first, *others]
