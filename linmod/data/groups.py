"""Rows grouped by their values. Unlike a factor's, the levels keep their type and need no names."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linmod.arrays import Integers
from linmod.data.values import Factor, Logical, Matrix, Times, Value, check_distinguishable
from linmod.errors import DataError

# pandas builds an index's table on first use, and another thread could see it half built.
_LOOKING_UP = threading.Lock()


class Groups(NamedTuple):
    """Each row's position in `levels`, of which some may have no rows."""

    codes: Integers
    levels: pd.Index

    @classmethod
    def of(cls, values: Sequence[Value]) -> Groups:
        """By the combinations of some variables, which have no missing values."""
        first, *others = each = [_grouped(value) for value in values]
        if not others:
            return first
        codes, parts = first.codes, [np.arange(len(first.levels))]
        for other in others:
            size = max(len(other.levels), 1)
            codes, pairs = _sorted_codes(codes * size + other.codes)
            parts = [*(part[pairs // size] for part in parts), pairs % size]
        return cls(codes, pd.MultiIndex([x.levels for x in each], parts, verify_integrity=False))  # type: ignore[misc, arg-type]

    def on(self, levels: pd.Index) -> Groups:
        """The same rows on other levels. A row whose level is not among them has the code -1."""
        if levels is self.levels or not len(self.codes):
            return Groups(self.codes, levels)
        with _LOOKING_UP:
            places = levels.get_indexer(self.levels)
        return Groups(places[self.codes], levels)


def _grouped(value: Value) -> Groups:
    if isinstance(value, Matrix):
        raise DataError("it has several columns")
    if isinstance(value, Factor) and value.origin == "numbers":  # They match by value.
        return _merged(value.codes.astype(np.intp), _spelt_numbers(value.levels))
    if isinstance(value, Factor):
        return Groups(value.codes.astype(np.intp, copy=False), pd.Index(value.levels, dtype=object))
    if isinstance(value, Logical):
        return Groups(value.values.astype(np.intp), pd.Index(["FALSE", "TRUE"], dtype=object))
    array = np.asarray(value if isinstance(value, np.ndarray) else value.values)
    codes, distinct = _sorted_codes(array)
    if isinstance(value, Times):
        return _merged(codes, replace(value, values=distinct * 1.0).timestamps())
    if distinct.dtype.kind != "f":
        return Groups(codes, pd.Index(distinct))
    check_distinguishable(distinct)
    if (distinct % 1 == 0).all():
        return Groups(codes, pd.Index(distinct.astype(np.int64)))
    # As in a factor, numbers that agree to 15 digits share a level.
    return _merged(codes, pd.Index([float(f"{float(str(x)):.15g}") for x in distinct]))


def _spelt_numbers(labels: Sequence[str]) -> pd.Index:
    try:
        return pd.Index(list(map(int, labels)))
    except ValueError:
        return pd.Index(list(map(float, labels)))


def _merged(codes: Integers, levels: pd.Index) -> Groups:
    return Groups(codes, levels).on(levels if levels.is_unique else levels.unique())


def _sorted_codes(array: NDArray[Any]) -> tuple[Integers, NDArray[Any]]:
    """Codes for the distinct values, in order."""
    if len(array) and array.dtype.kind in "iuf":
        low, high = array.min().item(), array.max().item()
        if high - low < len(array) and -(2**53) < low <= high < 2**53:  # No hashing is needed.
            whole = array.astype(np.intp, copy=False)
            if array.dtype.kind != "f" or np.array_equal(whole, array):
                codes, distinct = whole - int(low), np.arange(int(low), int(high) + 1)
                used = np.bincount(codes) > 0
                return codes if used.all() else (np.cumsum(used) - 1)[codes], distinct[used]
    return pd.factorize(array, sort=True)
