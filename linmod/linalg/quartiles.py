"""R's default quartiles (type 7), from order statistics."""

import numpy as np

from linmod.arrays import Floats, Integers


def quartile_ranks(size: int | Integers) -> Integers:
    """Which order statistics, from 0, lie just below and just above each quartile."""
    places = np.arange(5) * (size - 1) / 4
    return np.array([np.floor(places), np.ceil(places)], dtype=np.intp)


def interpolate(neighbours: Floats, size: int | Integers) -> Floats:
    """The minimum, quartiles and maximum, from the order statistics at `quartile_ranks`."""
    share = np.arange(5) * (size - 1) / 4 % 1
    return np.asarray((1 - share) * neighbours[0] + share * neighbours[1])
