"""The rows in groups, such as blocks or subjects, and how two such groupings are related."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Classification:
    """Each row's group, and each group's number of rows. No group is empty."""

    codes: Integers
    sizes: Integers

    @classmethod
    def by(cls, keys: Integers) -> Classification:
        if keys.max() > 4 * len(keys):
            keys = pd.factorize(keys, sort=True)[0]
        sizes = np.bincount(keys)
        if sizes.all():
            return cls(keys.astype(np.intp, copy=False), sizes)
        return cls((np.cumsum(sizes > 0) - 1)[keys], sizes[sizes > 0])

    @classmethod
    def by_all(cls, factors: Iterable[Integers], rows: int) -> Classification:
        """A group for each combination of the factors' codes that occurs."""
        result = cls(np.zeros(rows, np.intp), np.array([rows]))
        for codes in factors:
            result = cls.by(result.codes * (int(codes.max()) + 1) + codes)
        return result

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def is_uniform(self) -> bool:
        return bool((self.sizes == self.sizes[0]).all())

    def crossed(self, other: Classification) -> Classification:
        return Classification.by(self.codes * len(other) + other.codes)

    def determines(self, codes: Integers) -> bool:
        """Whether the codes are constant within each group."""
        one = np.empty(len(self), codes.dtype)
        one[self.codes] = codes
        return bool((one[self.codes] == codes).all())

    def refines(self, other: Classification) -> bool:
        """Whether each group lies within one of the other's."""
        count, others = len(self.sizes), len(other.sizes)
        if self is other or others == 1 or count == len(self.codes):
            return True
        return count >= others and self.determines(other.codes)

    def common(self, other: Classification) -> Classification | None:
        """The finest grouping that both refine, or None if the two are not orthogonal.

        They are orthogonal if they meet in proportion to their sizes within each of its groups.
        """
        if other.refines(self):
            return self
        if self.refines(other):
            return other
        least = np.full(len(self), len(other))
        np.minimum.at(least, self.codes, other.codes)
        shared, cells = Classification.by(least[self.codes]), self.crossed(other)
        a, b, both, whole = (each.sizes[each.codes] for each in (self, other, cells, shared))
        return shared if other.refines(shared) and (both * whole == a * b).all() else None

    def means(self, block: Floats) -> Floats:
        """The groups' means of each row of a block."""
        ordered = block.take(np.argsort(self.codes, kind="stable"), axis=1)
        starts = np.cumsum(self.sizes) - self.sizes
        return np.asarray(np.add.reduceat(ordered, starts, axis=1) / self.sizes)
