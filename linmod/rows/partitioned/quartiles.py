"""Exact quartiles of numbers that are spread over partitions, in one pass.

A random sample of the rows, drawn during the fit, brackets each quartile. The pass then counts
what lies below each bracket, and fetches what is inside.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.arrays import Floats, Integers
from linmod.linalg import interpolate, quartile_ranks

# The most rows and cells in a sample, and how many standard errors wide to make a bracket.
_ROWS, _CELLS = 2**15, 2**20
_MARGIN = 5


class Sample(NamedTuple):
    """Rows in random order from each of some partitions, and how many rows those have in all."""

    parts: tuple[pd.DataFrame, ...]
    size: int

    @classmethod
    def of(cls, data: pd.DataFrame) -> Sample:
        count = min(len(data), _ROWS, _CELLS // max(data.shape[1], 1))
        chosen = np.random.default_rng(len(data)).choice(len(data), count, replace=False)
        return cls((data.take(chosen),), len(data))

    @classmethod
    def total(cls, samples: Sequence[Sample]) -> Sample:
        """Thin each sample to the least share of its rows that any holds."""
        size = sum(sample.size for sample in samples)
        share = min([_ROWS / max(size, 1), *(each.share for each in samples if each.size)])
        parts = [
            part.head(math.ceil(len(part) * share / each.share)).copy()
            for each in samples
            for part in each.parts
            if len(part)
        ]
        return cls(tuple(parts), size)

    @property
    def share(self) -> float:
        return sum(map(len, self.parts)) / self.size


class _Found(NamedTuple):
    """Of one partition's numbers: the count below each bracket, and the distinct ones inside."""

    size: int
    least: float
    greatest: float
    below: list[int]
    inside: list[tuple[Floats, Integers]]


def exact_quartiles(
    collect: Callable[[Callable[[Floats], _Found]], list[_Found]], sample: Floats
) -> Floats:
    """`collect` applies a function to each partition's numbers."""
    brackets = _brackets(np.sort(sample))
    while True:
        parts = collect(partial(_find, brackets))
        size = sum(part.size for part in parts)
        ranks = np.array(quartile_ranks(size))
        inner = [_neighbours(parts, at, ranks[at + 1]) for at in range(3)]
        if not any(each is None for each in inner):
            break
        # About once in a million times, a quartile lies outside its bracket.
        brackets[[each is None for each in inner]] = -np.inf, np.inf
    least, greatest = min(x.least for x in parts), max(x.greatest for x in parts)
    return interpolate(np.array([[least] * 2, *inner, [greatest] * 2]), size)


def _brackets(ordered: Floats) -> Floats:
    shares, size = np.array([[0.25], [0.5], [0.75]]), len(ordered)
    margins = (_MARGIN * np.sqrt(size * shares * (1 - shares)) + 1) * [-1, 1]
    places = np.clip(np.rint(size * shares + margins), 0, size + 1).astype(np.intp)
    padded: Floats = np.concatenate([[-np.inf], ordered, [np.inf]])
    return np.asarray(padded[places])


def _find(brackets: Floats, values: Floats) -> _Found:
    return _Found(
        len(values),
        float(values.min(initial=np.inf)),
        float(values.max(initial=-np.inf)),
        [int(np.count_nonzero(values < low)) for low, _ in brackets],
        [np.unique(values[(a <= values) & (values <= b)], return_counts=True) for a, b in brackets],
    )


def _neighbours(parts: list[_Found], at: int, ranks: Integers) -> Floats | None:
    """The order statistics of these ranks, if they are inside the bracket."""
    values, counts = map(np.concatenate, zip(*(part.inside[at] for part in parts), strict=True))
    order, ranks = np.argsort(values), ranks - sum(part.below[at] for part in parts)
    if ranks[0] < 0 or ranks[1] >= counts.sum():
        return None
    return np.asarray(values[order[np.searchsorted(np.cumsum(counts[order]), ranks + 1)]])
