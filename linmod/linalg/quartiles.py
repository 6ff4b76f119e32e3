"""R's default quartiles (type 7), from order statistics."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from linmod.arrays import Floats, Integers

# Of one sample, or of each of many.


def quartile_ranks[Size: (int, Integers)](size: Size) -> list[tuple[Size, Size]]:
    """Which order statistics, from 0, lie just below and above the extremes and each quartile."""
    return [(at * (size - 1) // 4, (at * (size - 1) + 3) // 4) for at in range(5)]


def interpolate[Size: (int, Integers)](neighbours: Iterable[Iterable[Any]], size: Size) -> Floats:
    """The minimum, quartiles and maximum, from the order statistics at `quartile_ranks`."""
    found = []
    for at, (below, above) in enumerate(neighbours):
        share = at * (size - 1) % 4 / 4
        found.append((1 - share) * below + share * above)
    return np.array(found)


def quartiles_of(values: Floats) -> Floats:
    """The minimum, quartiles and maximum of numbers that are not missing. It reorders them."""
    ranks = quartile_ranks(size := len(values))
    if size < 5000:
        values.sort()
        ranked = values.item
        return interpolate([(ranked(below), ranked(above)) for below, above in ranks], size)
    # numpy selects one rank at a time much faster than it sorts, or selects several at once.
    first, median, third = inner = [below for below, _ in ranks[1:4]]
    values.partition(median)
    values[:median].partition(first)
    values[median + 1 :].partition(third - median - 1)
    quarters = np.split(values, np.add(inner, 1))
    below = [quarters[0].min(), *values[inner], quarters[3].max()]
    above = [below[0], *(quarter.min() for quarter in quarters[1:]), below[4]]
    return interpolate(zip(below, above, strict=True), size)
