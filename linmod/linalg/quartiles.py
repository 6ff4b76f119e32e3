"""R's default quartiles (type 7), from order statistics."""

import numpy as np

from linmod.arrays import Floats, Integers

_SHARES = np.arange(5) / 4


def quartile_ranks(size: int | Integers) -> Integers:
    """Which order statistics, from 0, lie just below and just above each quartile."""
    places = _SHARES * (size - 1)
    return np.array([np.floor(places), np.ceil(places)], dtype=np.intp)


def interpolate(neighbours: Floats, size: int | Integers) -> Floats:
    """The minimum, quartiles and maximum, from the order statistics at `quartile_ranks`."""
    share = _SHARES * (size - 1) % 1
    return np.asarray((1 - share) * neighbours[0] + share * neighbours[1])


def quartiles_of(values: Floats) -> Floats:
    """The minimum, quartiles and maximum of numbers that are not missing."""
    ranks = quartile_ranks(size := len(values))
    if size < 5000:
        return interpolate(np.sort(values)[ranks], size)
    # numpy selects one rank at a time much faster than it sorts, or selects several at once.
    _, first, median, third, _ = ranks[0]
    parted = np.partition(values, median)
    parted[:median].partition(first)
    parted[median + 1 :].partition(third - median - 1)
    quarters = np.split(parted, ranks[0, 1:4] + 1)
    below = [quarters[0].min(), *parted[ranks[0, 1:4]], quarters[3].max()]
    above = [below[0], *(quarter.min() for quarter in quarters[1:]), below[4]]
    return interpolate(np.array([below, above]), size)
