"""The subset of each size with the least residual sum of squares, from one triangle.

The triangle is that of the candidate columns and y, less what every subset includes anyway.
The exhaustive search is branch and bound (Furnival and Wilson, 1974) on the tree of dropped
columns, which each node puts in order of their worth (Hofmann, Gatu and Kontoghiorghes, 2007).
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy

from linmod.arrays import Flags, Floats, Integers

# The cells in a batch of nodes, and how many nodes of each height a trial search keeps.
_BATCH_CELLS = 2**19
_TRIAL_NODES = 96


class Best:
    """The best subset so far of each size from 0. It starts with none."""

    def __init__(self, width: int, largest: int) -> None:
        self.rss = np.full(largest + 1, np.inf)
        self.members = np.zeros((largest + 1, width), dtype=bool)
        self.largest = largest

    def offer(self, members: Flags, rss: Floats) -> None:
        sizes = members.sum(axis=1)
        better = (sizes <= self.largest) & (rss < self.rss[np.minimum(sizes, self.largest)])
        for at in np.flatnonzero(better):
            if rss[at] < self.rss[sizes[at]]:
                self.rss[sizes[at]], self.members[sizes[at]] = rss[at], members[at]

    def bounds(self, sizes: Integers) -> Floats:
        """What a model must beat for one of its subsets of at least this size to be of use."""
        limits = np.maximum.accumulate(self.rss[::-1])[::-1]
        limits[0] = limits[1]
        found: Floats = np.append(limits, -np.inf)[np.minimum(sizes, self.largest + 1)]
        return found


def forward(r: Floats, least: Floats, best: Best) -> None:
    """Add the column that explains most. One with under its `least` length left is aliased."""
    left, members = r.copy(), np.zeros((1, len(least)), dtype=bool)
    for _ in range(best.largest):
        lengths = np.linalg.norm(left[:, :-1], axis=0)
        usable = np.flatnonzero((lengths > least) & ~members[0])
        if not len(usable):
            return
        at = usable[np.argmax(np.abs(left[:, -1] @ left[:, usable]) / lengths[usable])]
        unit = left[:, at] / lengths[at]
        left -= np.outer(unit, unit @ left)
        members[0, at] = True
        best.offer(members, np.array([left[:, -1] @ left[:, -1]]))


def backward(r: Floats, best: Best) -> None:
    """Drop the column that explains least."""
    nodes, effects = _root(r), r[:-1, -1]
    while nodes.height:
        best.offer(nodes.members(), nodes.rss)
        costs = nodes.costs(effects)
        first = np.argsort(costs, axis=1)
        nodes = nodes.ordered(first).child(0, np.take_along_axis(costs, first, 1)[:, 0])


class _Nodes(NamedTuple):
    """Models with as many `free` columns, whose subsets all keep the `fixed` ones.

    `inverse` has the free columns' rows of R⁻¹. In a trial, a node stands for `weight` others.
    """

    fixed: Flags
    free: Integers
    inverse: Floats
    rss: Floats
    weight: Floats

    @property
    def height(self) -> int:
        return int(self.free.shape[1])

    def take(self, chosen: Flags | Integers | slice) -> _Nodes:
        return _Nodes._make(part[chosen] for part in self)

    def members(self) -> Flags:
        members = self.fixed.copy()
        np.put_along_axis(members, self.free, True, axis=1)
        return members

    def costs(self, effects: Floats) -> Floats:
        """How much dropping each free column adds to the residual sum of squares."""
        squares = np.einsum("nij,nij->ni", self.inverse, self.inverse)
        return np.asarray(np.square(self.inverse @ effects) / squares)

    def ordered(self, order: Integers) -> _Nodes:
        each = np.arange(len(order))[:, None]
        return self._replace(free=self.free[each, order], inverse=self.inverse[each, order])

    def fixing(self, count: int) -> _Nodes:
        fixed = self.fixed.copy()
        np.put_along_axis(fixed, self.free[:, :count], True, axis=1)
        return _Nodes(fixed, self.free[:, count:], self.inverse[:, count:], self.rss, self.weight)

    def child(self, at: int, cost: Floats) -> _Nodes:
        """Drop one free column, and fix those before it."""
        fixed, free, inverse, rss, weight = self.fixing(at)
        gone, rest = inverse[:, :1], inverse[:, 1:]
        shares = rest @ gone.transpose(0, 2, 1) / np.square(gone).sum(axis=2, keepdims=True)
        return _Nodes(fixed, free[:, 1:], rest - shares * gone, rss + cost, weight)


def _root(r: Floats) -> _Nodes:
    width = len(r) - 1
    inverse = scipy.linalg.lapack.dtrtri(r[:-1, :-1].T, lower=1)[0].T
    fixed, free = np.zeros((1, width), dtype=bool), np.arange(width)[None]
    return _Nodes(fixed, free, inverse[None], r[-1, -1:] ** 2, np.ones(1))


class BranchAndBound:
    """A model's subsets fit no better than it does, so most of the tree need not be visited."""

    def __init__(self, r: Floats, best: Best) -> None:
        self.root, self.effects, self.best = _root(r), r[:-1, -1], best

    def trial(self) -> tuple[float, bool]:
        """The cells that the search would work on, by sampling, and whether that was all of it."""
        random, work, is_whole = np.random.default_rng(0), 0.0, True
        waiting: dict[int, list[_Nodes]] = defaultdict(list, {self.root.height: [self.root]})
        while waiting:
            nodes = self._promising(waiting.pop(max(waiting)))
            if len(nodes.rss) > self._trial_size:
                nodes, is_whole = _thinned(nodes, self._trial_size, random), False
            work += self._expand(nodes, waiting)
        return work, is_whole

    def run(self) -> Iterator[float]:
        """The whole search. It yields the cells of each batch as that is done."""
        waiting: dict[int, list[_Nodes]] = defaultdict(list, {self.root.height: [self.root]})
        counts = {self.root.height: 1}
        while waiting:
            # Full batches go first, from the bottom of the tree, so that few nodes wait in memory.
            height = min(
                (at for at in waiting if counts[at] >= self._batch(at)), default=max(waiting)
            )
            nodes, size = self._promising(waiting.pop(height)), self._batch(height)
            if len(nodes.rss) > 2 * size:
                waiting[height], nodes = [nodes.take(slice(size, None))], nodes.take(slice(size))
            yield self._expand(nodes, waiting)
            counts = {at: sum(len(each.rss) for each in parts) for at, parts in waiting.items()}

    @property
    def _trial_size(self) -> int:
        return max(min(_TRIAL_NODES, _BATCH_CELLS // len(self.effects) ** 2), 2)

    def _batch(self, height: int) -> int:
        return _BATCH_CELLS // (height * len(self.effects)) + 1

    def _promising(self, parts: list[_Nodes]) -> _Nodes:
        nodes = _Nodes._make(map(np.concatenate, zip(*parts, strict=True)))
        return nodes.take(nodes.rss < self.best.bounds(nodes.fixed.sum(axis=1)))

    def _expand(self, nodes: _Nodes, waiting: dict[int, list[_Nodes]]) -> float:
        work = float(nodes.weight.sum()) * nodes.height * len(self.effects)
        costs = nodes.costs(self.effects)
        order = np.argsort(-costs, axis=1)
        nodes, costs = nodes.ordered(order), np.take_along_axis(costs, order, axis=1)
        # Child j has the node's fixed columns and j more.
        sizes = nodes.fixed.sum(axis=1)[:, None] + np.arange(nodes.height)
        useful = nodes.rss[:, None] + costs < self.best.bounds(sizes)
        useful &= sizes < self.best.largest - 2
        for at in np.flatnonzero(useful.any(axis=0)).tolist():
            children = nodes.take(useful[:, at]).child(at, costs[useful[:, at], at])
            self.best.offer(children.members(), children.rss)
            if children.height:
                waiting[children.height].append(children)
        # The other children all keep so many leading columns that only two more may join them.
        for count in np.unique(leading := self.best.largest - 2 - sizes[:, 0]).tolist():
            if count < nodes.height:
                work += self._add_two(nodes.take(leading == count).fixing(count))
        return work

    def _add_two(self, nodes: _Nodes) -> float:
        """Try the fixed columns with up to two free ones, and give the work that it took."""
        nodes = self._promising([nodes])
        basis, triangle = np.linalg.qr(nodes.inverse.transpose(0, 2, 1))
        # The free columns, less what the fixed ones explain of them, and then of length 1.
        lost, columns = self.effects @ basis, np.linalg.inv(triangle)
        columns /= np.linalg.norm(columns, axis=2, keepdims=True)
        alone, first = nodes.rss + np.square(lost).sum(axis=1), columns @ lost[..., None]
        cosines = columns @ columns.transpose(0, 2, 1)
        cosines[:, np.eye(nodes.height, dtype=bool)] = np.nan
        second = np.square(first.transpose(0, 2, 1) - cosines * first) / (1 - cosines**2)
        pairs = (first**2 + np.nan_to_num(second, copy=False)).reshape(len(alone), nodes.height**2)
        each, singles = np.arange(len(alone)), np.square(first[..., 0])
        self.best.offer(nodes.fixed, alone)
        for gains, shape in (singles, [nodes.height]), (pairs, [nodes.height] * 2):
            members = nodes.fixed.copy()
            for at in np.unravel_index(gains.argmax(axis=1), shape):
                members[each, nodes.free[each, at]] = True
            self.best.offer(members, alone - gains.max(axis=1))
        cells = float(nodes.weight.sum()) * nodes.height * len(self.effects)
        return cells * (4 + nodes.height / 8)


def _thinned(nodes: _Nodes, size: int, random: "np.random.Generator") -> _Nodes:
    """Systematic resampling, which keeps the total weight."""
    ends = np.cumsum(nodes.weight)
    marks = (random.random() + np.arange(size)) * ends[-1] / size
    chosen, counts = np.unique(np.searchsorted(ends, marks), return_counts=True)
    return nodes.take(chosen)._replace(weight=counts * ends[-1] / size)
