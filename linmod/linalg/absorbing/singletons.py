"""Levels with one row. Their effects fit it exactly, and dropping it may leave others with one."""

from collections.abc import Sequence

import numpy as np

from linmod.arrays import Integers


def level_totals(codes: Sequence[Integers], sizes: Sequence[int]) -> Integers:
    """For each level of all the factors in turn, the sum of its rows' levels of each factor.

    When a level is down to one row, these are that row's levels, so no row need be kept.
    """
    starts = np.cumsum([0, *sizes])
    numbered = [each + start for each, start in zip(codes, starts, strict=False)]
    totals = np.zeros((len(codes), starts[-1]), dtype=np.int64)
    for total, values in zip(totals, numbered, strict=True):
        for levels in numbered:
            np.add.at(total, levels, values)
    return totals


def without_singletons(counts: Sequence[Integers], totals: Integers) -> list[Integers]:
    """How many rows each level has, once none has just one. `totals` is overwritten."""
    left = np.concatenate(counts)
    lone = np.flatnonzero(left == 1)
    while len(lone):
        # A row that is alone in several of its levels is taken once, by the first of them.
        rows = totals[:, lone]
        rows = rows[:, np.where(left[rows] == 1, rows, len(left)).min(axis=0) == lone]
        touched = rows.ravel()
        np.subtract.at(left, touched, 1)
        for total, values in zip(totals, rows, strict=True):
            np.subtract.at(total, touched, np.tile(values, len(rows)))
        lone = np.unique(touched[left[touched] == 1])
    return np.split(left, np.cumsum([len(each) for each in counts])[:-1])
