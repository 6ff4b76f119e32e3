"""Sums that tell whether two passes saw the same rows, in whatever order."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import Factor, Value, numbers

# Sums in another order differ by rounding, and so may columns that Dask itself computes.
_TOLERANCE = 1e-11


@np.errstate(all="ignore")
def signature(values: Sequence[Value]) -> Floats:
    """Each column's length, sum, sum of squares and product with the one before: a row each."""
    columns = [_as_numbers(value) for value in values]
    sums = [(len(x), x.sum(), x @ x, x @ columns[at - 1]) for at, x in enumerate(columns)]
    return np.array(sums, dtype=float).reshape(-1, 4).T


@np.errstate(all="ignore")
def signatures_agree(known: Floats, found: Floats) -> bool:
    """Whether a signature matches `known`, or any of several stacked along its first axis."""
    size, _, squares, _ = found
    bounds = [0 * size, np.sqrt(size * squares), squares, np.sqrt(squares * np.roll(squares, 1))]
    differs = np.abs(known - found) > _TOLERANCE * np.array(bounds)
    return bool((~differs.any(axis=(-2, -1))).any())


def _as_numbers(value: Value) -> Floats:
    if isinstance(value, Factor):
        x = value.lookup(pd.util.hash_array(np.array(value.levels, dtype=object)) / 2.0**64)
    else:
        x = numbers(value)
    return x if np.isfinite(x.sum()) else np.nan_to_num(x, nan=-np.pi, posinf=1e9, neginf=-1e9)
