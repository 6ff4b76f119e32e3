"""Which levels the rows connect, and so which effects the data cannot tell apart.

Within a connected component of two factors, a constant can move from the effects of one to
those of the other. So one level in each must be held at zero.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import scipy

from linmod.arrays import Flags, Integers
from linmod.linalg.absorbing.crossings import Sparse

# So many links for each level nearly always connect all that can be, if the rows are well mixed.
_FIRST_LINKS = 16


class Components(NamedTuple):
    """How many components two factors have, and which of them each level of either is in."""

    number: int
    of_first: Integers
    of_second: Integers

    @classmethod
    def of(cls, table: Sparse) -> Components:
        """Each level of the first factor links the levels that it meets to one of them."""
        size, starts, met = table.shape[1], table.indptr, table.indices
        anchors, some = met[starts[:-1]], np.searchsorted(starts, _FIRST_LINKS * size)
        linked = np.repeat(anchors[:some], np.diff(starts[: some + 1]))
        number, labels = _connected(linked, met[: len(linked)], size)
        if number > 1 and len(linked) < len(met):
            one, other = np.repeat(labels[anchors], np.diff(starts)), labels[met]
            number, merged = _connected(one[one != other], other[one != other], number)
            labels = merged[labels]
        return cls(number, labels[anchors], labels)

    def swapped(self) -> Components:
        return Components(self.number, self.of_second, self.of_first)

    def references(self) -> Integers:
        """The second factor's first level in each component."""
        return np.unique(self.of_second, return_index=True)[1]


def _connected(one: Integers, other: Integers, size: int) -> tuple[int, Integers]:
    graph = scipy.sparse.coo_array((np.ones(len(one)), (one, other)), (size, size))
    number, labels = scipy.sparse.csgraph.connected_components(graph, directed=False)
    return int(number), labels


def redundant_levels(components: Mapping[tuple[int, int], Components], factor: int) -> Flags:
    """Levels of a factor that can be held at zero, by its components with those before it."""
    first = components[0, factor]
    redundant = np.zeros(len(first.of_second), dtype=bool)
    others = [components[earlier, factor] for earlier in range(1, factor)]
    if others:
        redundant[_spanning_forest(first, max(others, key=lambda each: each.number))] = True
    else:
        redundant[first.references()] = True
    return redundant


def _spanning_forest(one: Components, other: Components) -> Integers:
    """Each level joins a component of one kind to one of the other, which both shift it.

    Those shifts can bring to zero any set of levels that closes no cycle.
    """
    pairs = one.of_second.astype(np.int64) * other.number + other.of_second
    levels, size = np.unique(pairs, return_index=True)[1], one.number + other.number
    ends = one.of_second[levels], other.of_second[levels] + one.number
    graph = scipy.sparse.coo_array((levels + 1.0, ends), (size, size))
    return np.asarray(scipy.sparse.csgraph.minimum_spanning_tree(graph).data.astype(np.intp) - 1)
