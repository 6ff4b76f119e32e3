"""Exact quartiles of numbers that are spread over partitions, in two passes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from linmod.arrays import Floats, Integers
from linmod.linalg import interpolate, quartile_ranks

# How many evenly spaced order statistics each partition sends in the first pass.
_SKETCH = 1024


def exact_quartiles(collect: Callable[[Callable[[Floats], Any]], list[Any]]) -> Floats:
    """The first pass brackets each order statistic, and the second fetches what is inside.

    `collect` applies a function to each partition's numbers.
    """
    sketches = [sketch for sketch in collect(_sketch) if len(sketch[0])]
    size = sum(int(ranks[-1]) + 1 for _, ranks in sketches)
    wanted = quartile_ranks(size)
    low, high = _brackets(sketches, wanted)
    found = collect(lambda values: [_inside(values, *ends) for ends in zip(low, high, strict=True)])
    neighbours = np.empty((2, 5))
    for quartile, parts in enumerate(zip(*found, strict=True)):
        below, values, counts = zip(*parts, strict=True)
        order = np.argsort(inside := np.concatenate(values))
        reached = sum(below) + np.cumsum(np.concatenate(counts)[order])
        neighbours[:, quartile] = inside[order][np.searchsorted(reached, wanted[:, quartile] + 1)]
    return interpolate(neighbours, size)


def _sketch(values: Floats) -> tuple[Floats, Integers]:
    ranks = np.linspace(0, len(values) - 1, min(len(values), _SKETCH)).round().astype(np.intp)
    return np.sort(values)[ranks], ranks


def _brackets(sketches: list[tuple[Floats, Integers]], wanted: Integers) -> tuple[Floats, Floats]:
    """Limits that are sure to hold the wanted order statistics."""
    marks = np.concatenate([values for values, _ in sketches])
    order = np.argsort(marks, kind="stable")
    # A mark proves that the values since its partition's last mark are no greater than it,
    # and allows that those up to its next mark are equal to it.
    since = np.concatenate([np.diff(ranks, prepend=-1) for _, ranks in sketches])
    until = np.concatenate([np.diff(ranks, append=ranks[-1] + 1) for _, ranks in sketches])
    at_least, at_most = since[order].cumsum(), until[order].cumsum()
    low = np.searchsorted(at_most, wanted[0], side="right")
    high = np.searchsorted(at_least, wanted[1] + 1)
    return marks[order][low], marks[order][high]


def _inside(values: Floats, low: float, high: float) -> tuple[int, Floats, Integers]:
    distinct, counts = np.unique(values[(low <= values) & (values <= high)], return_counts=True)
    return int(np.count_nonzero(values < low)), distinct, counts
