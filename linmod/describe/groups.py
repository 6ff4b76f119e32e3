"""Rows split into groups, and the statistics of every group at once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod

import numpy as np
import pandas as pd

from linmod.arrays import Flags, Floats, Integers
from linmod.data import Factor
from linmod.errors import DataError
from linmod.linalg import interpolate, quartile_ranks

MAX_GROUPS = 2_000_000

_QUANTILE_SHIFTS = {
    3: (-0.5, 0.0),
    5: (0.5, 0.0),
    6: (0.0, 1.0),
    7: (1.0, -1.0),
    8: (1 / 3, 1 / 3),
    9: (3 / 8, 1 / 4),
}


@dataclass(frozen=True, eq=False)
class Groups:
    """The group of each of `size` rows, as a position in `labels`. No `codes` means one group."""

    size: int
    codes: Integers | None = None
    labels: tuple[str, ...] = ("",)
    name: str = ""

    def of(self, rows: Flags) -> Groups:
        """The same groups, for the rows that a mask picks."""
        codes = None if self.codes is None else self.codes[rows]
        return Groups(int(np.count_nonzero(rows)), codes, self.labels, self.name)

    @property
    def index(self) -> pd.Index:
        return pd.Index(self.labels, name=self.name or None)

    @cached_property
    def counts(self) -> Integers:
        if self.codes is None:
            return np.array([self.size])
        return np.bincount(self.codes, minlength=len(self.labels))

    def members(self) -> Iterator[Integers | slice]:
        """The rows of each group in turn."""
        if self.codes is None:
            yield slice(None)
        else:
            yield from np.split(self._order(self.codes), np.cumsum(self.counts)[:-1])

    def _order(self, codes: Integers) -> Integers:
        # numpy sorts short integers by radix, several times faster.
        return np.argsort(codes.astype(np.min_scalar_type(len(self.labels))), kind="stable")

    def totals(self, x: Floats) -> Floats:
        if self.codes is None:
            return np.array([x.sum()])
        return np.bincount(self.codes, x, len(self.labels)).astype(float, copy=False)

    def less(self, x: Floats, centres: Floats) -> Floats:
        """Each value less its group's centre."""
        return x - (centres if self.codes is None else centres.take(self.codes))

    @np.errstate(all="ignore")
    def means(self, x: Floats) -> Floats:
        rough = self.totals(x) / self.counts
        # A second pass makes the mean of equal values exact, so that their variance is zero.
        slip = self.totals(self.less(x, rough)) / self.counts
        return np.where(np.isfinite(slip), rough + slip, rough)

    @np.errstate(all="ignore")
    def deviations(self, x: Floats) -> Floats:
        return self.less(x, self.means(x))

    @np.errstate(all="ignore")
    def mean_products(self, first: Floats, second: Floats) -> Floats:
        """The covariances, from two sets of deviations."""
        return np.where(self.counts > 1, self.totals(first * second) / (self.counts - 1), np.nan)

    def variances(self, x: Floats) -> Floats:
        deviations = self.deviations(x)
        return self.mean_products(deviations, deviations)

    @np.errstate(all="ignore")
    def quartiles(self, x: Floats) -> Floats:
        """The minimum, quartiles and maximum: a row for each group."""
        result = np.full((len(self.labels), 5), np.nan)
        filled = self.counts > 0
        sizes = self.counts[filled]
        neighbours = self._sorted(x)[np.cumsum(sizes) - sizes + np.array(quartile_ranks(sizes))]
        below, above = neighbours[:, 0], neighbours[:, 1]
        # Interpolating between equal values could round them, or make NaN of infinite ones.
        result[filled] = np.where(below == above, below, interpolate(neighbours, sizes)).T
        result[np.isnan(result[:, 4])] = np.nan  # A missing value sorts last.
        return result

    @np.errstate(all="ignore")
    def quantiles(self, x: Floats, probs: Floats, rule: int) -> Floats:
        """By one of Hyndman and Fan's (1996) nine rules: a row for each group."""
        result = np.full((len(self.labels), len(probs)), np.nan)
        filled = self.counts > 0
        sizes = self.counts[filled, None]
        ends, ordered = np.cumsum(sizes)[:, None], self._sorted(x)
        rank, share = _quantile_places(sizes, probs, rule)
        below, above = (
            ordered[ends - sizes + np.clip(at, 0, sizes - 1)] for at in (rank - 1, rank)
        )
        between = np.where(share == 1, above, (1 - share) * below + share * above)
        found = np.where((share == 0) | (below == above), below, between)
        result[filled] = np.where(np.isnan(ordered[ends - 1]), np.nan, found)
        return result

    def trimmed_means(self, x: Floats, trim: float) -> Floats:
        """The means without a share of the values at each end. A half leaves the median."""
        cut = np.minimum(np.floor(self.counts * trim), (self.counts - 1) // 2)
        codes = np.repeat(np.arange(len(self.labels)), self.counts)
        ranks = np.arange(self.size) - (np.cumsum(self.counts) - self.counts)[codes]
        ordered = self._sorted(x)
        kept = np.isnan(ordered) | ((ranks >= cut[codes]) & (ranks < (self.counts - cut)[codes]))
        return Groups(self.size, codes, self.labels).of(kept).means(ordered[kept])

    def _sorted(self, x: Floats) -> Floats:
        """The values, sorted within each group, one group after another."""
        if self.codes is None:
            return np.sort(x)
        if len(self.labels) * 8 > self.size:
            order = np.argsort(x)
            return x[order[self._order(self.codes[order])]]
        result = x[self._order(self.codes)]
        ends = np.cumsum(self.counts).tolist()
        for start, end in zip([0, *ends], ends, strict=False):
            result[start:end].sort()
        return result


def _quantile_places(sizes: Integers, probs: Floats, rule: int) -> tuple[Integers, Floats]:
    """The rank, from 1, of the value below each quantile, and the share of the value above."""
    # The paper's m is a + b·p.
    a, b = _QUANTILE_SHIFTS.get(rule, (0, 0))
    places = sizes * probs + (a + b * probs)
    # A place within rounding error of a whole number has that rank.
    nearest = np.round(places)
    is_whole = np.abs(places - nearest) <= 4 * np.spacing(nearest)
    rank = np.where(is_whole, nearest, np.floor(places)).astype(np.intp)
    if rule > 3:
        return rank, np.where(is_whole, 0.0, places - rank)
    if rule == 3:
        return rank, np.where(places == rank, rank % 2, 1.0)
    return rank, np.where(places > rank, 1.0, (rule - 1) / 2)


def crossed(factors: Mapping[str, Factor], size: int, joint: str = ".") -> Groups:
    """A group for each combination of levels, the first factor varying fastest, as in R.

    A row with a missing level has the code -1, and must be left out with `Groups.of`.
    """
    if not factors:
        return Groups(size)
    count = prod(len(factor.levels) for factor in factors.values())
    if count > MAX_GROUPS:
        raise DataError(
            f"{' and '.join(factors)} would make {count:,} groups. "
            "Group by fewer values, as cut(x, 5) does."
        )
    *earlier, last = factors.values()
    codes = last.codes.astype(np.intp)
    for factor in reversed(earlier):
        absent = (codes < 0) | (factor.codes < 0)
        codes = np.where(absent, -1, codes * len(factor.levels) + factor.codes)
    combinations = product(*[factor.levels for factor in [last, *earlier[::-1]]])
    labels = tuple(joint.join(each[::-1]) for each in combinations) if earlier else last.levels
    return Groups(size, codes, labels, joint.join(factors))
