"""Compact letter displays: means that share a letter were not shown to differ."""

import math
from dataclasses import dataclass
from string import ascii_letters

import numpy as np
import pandas as pd

from linmod.arrays import Flags
from linmod.errors import LinmodError, check_level
from linmod.inference import Estimates
from linmod.means.adjust import Method
from linmod.means.contrasts import pairs
from linmod.means.reports import EstimateReport, Means, check_means
from linmod.report import Column, Role


@dataclass(frozen=True, eq=False, repr=False)
class Letters(EstimateReport):
    """Means in order, with their letters in the column ``.group`` of ``.table``."""

    letters: tuple[str, ...]
    test_notes: tuple[str, ...]

    def _columns(self) -> list[Column]:
        return [*super()._columns(), Column(".group", np.array(self.letters, object), Role.TEXT)]

    def _footer(self) -> list[str]:
        return [*super()._footer(), *self.test_notes]

    def _tidy(self, level: float | None) -> pd.DataFrame:
        table = super()._tidy(level or self.level)
        return table.loc[:, :"conf.high"].assign(**{".group": self.letters})


def cld(
    means: Means, *, alpha: float = 0.05, adjust: Method = "tukey", reverse: bool = False
) -> Letters:
    """Label means with letters, as multcomp's ``cld`` of R's emmeans with ``Letters=letters``.

    Two means in a `by` group share a letter exactly when `pairs` does not find them different.

    Parameters
    ----------
    means : MarginalMeans
    alpha : float
        The significance level.
    adjust : str
        The adjustment of the p-values, as in `pairs`.
    reverse : bool
        Whether to list the largest mean first, and give it the letter a.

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
    compared = pairs(check_means(means), adjust=adjust)
    value, errors, df = means.estimates
    if np.isnan(errors[~np.isnan(value)]).any():
        raise LinmodError("The means have no standard errors, so no pair of them can be tested.")
    significant, start = compared.p_values() < alpha, 0
    descending = reverse != bool(means.undone and means.undone.is_decreasing)
    order: list[int] = []
    letters: list[str] = []
    for rows in means.groups():
        size = rows.stop - rows.start
        differ = np.zeros((size, size), dtype=bool)
        own = slice(start, start := start + math.comb(size, 2))
        differ[np.triu_indices(size, 1)] = significant[own]
        ranked = np.argsort(-value[rows] if descending else value[rows], kind="stable")
        known = ranked[~np.isnan(value[rows][ranked])]
        letters += letters_for((differ | differ.T)[np.ix_(known, known)])
        letters += [""] * (size - len(known))
        order += (rows.start + ranked).tolist()
    notes = [compared.adjustment.describe(False)] if compared.adjustment.applies else []
    notes += [
        f"significance level used: alpha = {alpha}",
        "NOTE: Means that share a letter were not shown to differ, nor to be the same.",
    ]
    return Letters(
        labels=means.labels.iloc[order].reset_index(drop=True),
        by=means.by,
        estimates=Estimates(value[order], errors[order], df),
        name=means.name,
        undone=means.undone,
        level=means.level,
        notes=means.notes,
        letters=tuple(letters),
        test_notes=tuple(notes),
    )


def letters_for(differ: Flags) -> list[str]:
    """Letters for ranked means, such that two share one unless they `differ`.

    Each pair that still lacks a letter starts a new one, which then takes in every mean that
    differs from none of its members. The nearest in rank are tried first.
    """
    size = len(differ)
    lacking, groups = ~differ, []
    for first in range(size):
        while lacking[first].any():
            members = np.zeros(size, dtype=bool)
            allowed = ~differ[first]
            wanted = np.flatnonzero(lacking[first])
            for mean in [first, *wanted, *range(first, size), *range(first - 1, -1, -1)]:
                if allowed[mean]:
                    members[mean] = True
                    allowed &= ~differ[mean]
            lacking[np.ix_(members, members)] = False
            groups.append(members)
    groups.sort(key=lambda members: (~members).tolist())
    # Past Z, letters start again behind a dot.
    symbols = ["." * (at // 52) + ascii_letters[at % 52] for at in range(len(groups))]
    return [
        "".join(symbol for symbol, members in zip(symbols, groups, strict=True) if members[mean])
        for mean in range(size)
    ]
