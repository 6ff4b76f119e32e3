"""Compact letter displays: means that share a letter were not shown to differ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from string import ascii_letters
from types import EllipsisType
from typing import Self

import numpy as np
import pandas as pd

from linmod.arrays import Flags, Integers
from linmod.errors import LinmodError, check_level
from linmod.means.adjust import Method, read_method
from linmod.means.contrasts import pairs
from linmod.means.display import ScaleType
from linmod.means.reports import EstimateReport, Names, check_estimates
from linmod.report import Column, OnePanel, Role

_MAX_MAXIMAL = 104
_CAUTION = """NOTE: If two or more means share the same grouping symbol,
      then we cannot show them to be different.
      But we also did not show them to be the same."""


@dataclass(frozen=True, eq=False, repr=False)
class Letters(EstimateReport, OnePanel):
    """Means in order, with their letters in the column ``.group`` of ``.table``."""

    letters: tuple[str, ...]
    _aligned: tuple[str, ...]
    _test_notes: tuple[str, ...]
    # The means as they were given, and which of them each row here is.
    unranked: EstimateReport
    order: Integers

    @cached_property
    def table(self) -> pd.DataFrame:
        """The numbers, and the letters without the blanks that line them up in print."""
        return self._frame().assign(**{".group": self.letters})

    def regrouped(self, by: Names) -> Self:
        raise LinmodError("The letters belong to their groups. Pass by= to cld.")

    def _columns(self) -> list[Column]:
        return [*super()._columns(), Column(".group", np.array(self._aligned, object), Role.TEXT)]

    def _footer(self) -> list[str]:
        return [*super()._footer(), *self._test_notes]

    def _tidy(self, level: float | None) -> pd.DataFrame:
        table = super()._tidy(level or self.level)
        return table.loc[:, :"conf.high"].assign(**{".group": self.letters})


def cld(
    means: EstimateReport,
    *,
    alpha: float = 0.05,
    adjust: Method | None = None,
    letters: str | Sequence[str] = ascii_letters,
    sort: bool = True,
    reverse: bool = False,
    reversed: bool = False,
    decreasing: bool = False,
    by: Names | EllipsisType = ...,
    type: ScaleType | None = None,
    level: float | None = None,
) -> Letters:
    """Label means with letters, as multcomp's ``cld`` of R's emmeans with ``Letters=letters``.

    Two means in a `by` group share a letter exactly when `pairs` does not find them different.

    Parameters
    ----------
    means : MarginalMeans
    alpha : float
        The significance level.
    adjust : str, optional
        The adjustment of the p-values, by default "tukey". As in R, one that is given also
        adjusts the intervals, where "tukey" stands for "sidak".
    letters : str or list of str
        The symbols to use.
    sort : bool
        Whether to list the means in order of size.
    reverse, reversed, decreasing : bool
        Three names for listing the largest mean first, and giving it the letter a.
    by, type, level
        As in `contrast`.

    Returns
    -------
    Letters
        A mean that is not estimable comes last, and has no letter.

    Examples
    --------
    >>> cld(emmeans(lm("weight ~ group", plant_growth), "~ group")).table[["group", ".group"]]
      group .group
    0  trt1      a
    1  ctrl     ab
    2  trt2      b
    """
    check_level(alpha, "alpha")
    check_estimates(means)
    symbols, backwards = _symbols(letters), reverse or reversed or decreasing
    method = adjust and read_method(adjust)
    shown = "sidak" if method == "tukey" else method
    means = means.summary(by=by, type=type, level=level, adjust=shown)
    compared, (value, errors, _) = pairs(means, adjust=method), means.estimates
    if np.isnan(errors[~np.isnan(value)]).any():
        raise LinmodError(
            "Some means have no standard errors, so their pairs cannot be tested. "
            "If others do, pick those with at=."
        )
    if backwards != bool(means.undone and means.undone.is_decreasing):
        value = -value
    significant, start = compared.p_values < alpha, 0
    order: list[int] = []
    aligned: list[str] = []
    for rows in means.groups():
        size = rows.stop - rows.start
        differ = np.zeros((size, size), dtype=bool)
        own = slice(start, start := start + math.comb(size, 2))
        differ[np.triu_indices(size, 1)] = significant[own]
        ranked = np.argsort(value[rows], kind="stable") if sort else np.arange(size)
        is_known = ~np.isnan(value[rows][ranked])
        found = letter_sets((differ | differ.T)[np.ix_(ranked[is_known], ranked[is_known])])
        sets = np.zeros((len(found), size), dtype=bool)
        sets[:, is_known] = found[::-1] if backwards and not sort else found
        aligned += _spelt(sets, symbols)
        order += (rows.start + ranked).tolist()
    scales = [note for note in compared.scale_notes() if note not in means.scale_notes()]
    notes = [*compared.notes[len(means.notes) :], *scales, *compared.test_notes()]
    ranked_means = means.taken(np.array(order))
    return Letters(
        **{field.name: getattr(ranked_means, field.name) for field in fields(EstimateReport)},
        letters=tuple(each.replace(" ", "") for each in aligned),
        unranked=means,
        order=np.array(order),
        _aligned=tuple(aligned),
        _test_notes=(*notes, f"significance level used: alpha = {alpha}", _CAUTION),
    )


def _symbols(letters: str | Sequence[str]) -> str:
    symbols = "".join(map(str, np.asarray(letters, dtype=object).ravel()))
    if not symbols or len(set(symbols) - set(" .")) < len(symbols):
        raise LinmodError('letters must be different symbols, such as "ABC", with no dot or blank.')
    return symbols


def _spelt(sets: Flags, symbols: str) -> list[str]:
    """Each mean's letters, with blanks for the others. Past the last, they recur behind a dot."""
    names = ["." * (at // len(symbols)) + symbols[at % len(symbols)] for at in range(len(sets))]
    blanks = np.array([" " * len(name) for name in names], dtype=object)
    return [" " + "".join(row) for row in np.where(sets.T, np.array(names, dtype=object), blanks)]


def letter_sets(differ: Flags) -> Flags:
    """A row for each letter, of the ranked means that have it. Those that `differ` share none."""
    size = len(differ)
    sets = _maximal_sets([_bits(row) for row in differ]) or _covering_sets(differ)
    packed = [np.frombuffer(each.to_bytes(size // 8 + 1, "little"), np.uint8) for each in sets]
    rows = [np.unpackbits(each, count=size, bitorder="little") > 0 for each in packed]
    rows.sort(key=lambda members: (~members).tobytes())
    return np.array(rows, dtype=bool).reshape(len(rows), size)


def _maximal_sets(differ: list[int]) -> list[int]:
    """As in R, every largest set of means that don't differ, unless they are too many to read.

    A set of means is the bits of an integer. One that holds a difference is split in two.
    """
    sets = {(1 << len(differ)) - 1} - {0}
    for mean, others in enumerate(differ):
        split = {each for each in sets if each >> mean & 1 and each & others}
        halves = {each & ~part for each in split for part in (1 << mean, others)}
        sets = sets - split | halves
        sets -= {half for half in halves if any(half & each == half != each for each in sets)}
        if len(sets) > _MAX_MAXIMAL:
            return []
    return list(sets)


def _covering_sets(differ: Flags) -> list[int]:
    """Only as many of those sets as it takes, where all of them could be exponentially many.

    Each pair that still lacks a letter starts a new one, which then takes in every mean that
    differs from none of its members. The nearest in rank are tried first.
    """
    alike = [_bits(~row) for row in differ]
    lacking, sets = list(alike), []
    for first in range(len(differ)):
        while lacking[first]:
            members, allowed = [first], alike[first] & ~(1 << first)
            while allowed:
                later = allowed & lacking[first] or allowed >> first << first
                mean = ((later & -later) or allowed).bit_length() - 1
                members.append(mean)
                allowed &= alike[mean] & ~(1 << mean)
            sets.append(sum(1 << mean for mean in members))
            for mean in members:
                lacking[mean] &= ~sets[-1]
    return sets


def _bits(flags: Flags) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
