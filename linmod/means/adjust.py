"""P-values and critical values that allow for a family of comparisons.

Each row has its own degrees of freedom, and is referred to the family's distribution on those.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast, get_args

import numpy as np
import scipy

from linmod.arrays import Floats, Integers
from linmod.distributions import (
    LargestT,
    range_quantile,
    range_upper_tail,
    t_critical,
    t_upper_tail,
)
from linmod.errors import LinmodError, check_choice
from linmod.inference import Estimates, upper_f

Method = Literal[
    "tukey", "dunnett", "dunnettx", "mvt", "scheffe", "sidak", "bonferroni",
    "holm", "hochberg", "hommel", "fdr", "BH", "BY", "none",
]  # fmt: skip
# These rank the p-values. They have no intervals of their own, so they take Bonferroni's.
_STEPWISE = ("holm", "hochberg", "hommel", "fdr", "BH", "BY")
MAX_HOMMEL = 20_000


def read_method(adjust: object) -> Method:
    """An adjustment's name, or the start of one, in either case."""
    names = {name.lower(): name for name in get_args(Method)} | {"dunnettx": "dunnett"}
    given = adjust.lower() if isinstance(adjust, str) else ""
    found = {name for key, name in names.items() if given and key.startswith(given)}
    if len(found) != 1:
        check_choice("adjust", adjust, get_args(Method))
    return cast(Method, found.pop())


class Family(NamedTuple):
    """The rows that are adjusted together, and how many can be tested.

    Scheffé's method needs their `rank`, and the exact methods their `largest` statistic.
    """

    rows: slice
    tests: int
    rank: int = 0
    largest: LargestT | None = None

    @property
    def means(self) -> float:
        """How many means have this many pairs. As in emmeans, it need not be a whole number."""
        return (1 + math.sqrt(1 + 8 * self.tests)) / 2


class Adjustment(NamedTuple):
    """A method, applied to each family of a table's rows, for tests of one or two `sides`."""

    method: str
    families: list[Family]
    sides: int = 2

    def p_values(self, t: Floats, df: float | Floats) -> Floats:
        """For one side, a large t is the evidence."""
        t = np.abs(t) if self.sides == 2 else t
        p = np.full(len(t), np.nan)
        for family, rows, own_df in self._alike(df):
            p[rows] = self._tail(family, t[rows], own_df)
        if self.method in _STEPWISE:
            for family in self.families:
                own = p[family.rows]
                order = np.argsort(own)[: family.tests]  # NaN sorts last.
                own[order] = _stepwise(self.method, own[order])
        return np.asarray(np.minimum(p, 1))

    def margins(self, estimates: Estimates, level: float) -> Floats:
        """The distance from each estimate to its simultaneous confidence limits."""
        critical = np.full(len(estimates.value), np.nan)
        for family, rows, df in self._alike(estimates.df):
            critical[rows] = self._critical(family, level, df)
        return np.asarray(critical * estimates.standard_error)

    def _tail(self, family: Family, t: Floats, df: float) -> Floats:
        if family.largest:
            return family.largest.upper_tail(t, df)
        if self.method == "tukey" and family.tests > 1:
            return range_upper_tail(math.sqrt(2) * t, family.means, df)
        if self.method == "scheffe" and family.rank > 1:
            return upper_f(t**2 / family.rank, family.rank, df)
        p = self.sides * t_upper_tail(t, df)
        if self.method == "sidak":
            with np.errstate(divide="ignore"):
                return np.asarray(-np.expm1(family.tests * np.log1p(-p)))
        return p * family.tests if self.method == "bonferroni" else p

    def _critical(self, family: Family, level: float, df: float) -> float:
        if family.largest:
            return family.largest.quantile(level, df)
        if self.method == "tukey" and family.tests > 1:
            return range_quantile(level, family.means, df) / math.sqrt(2)
        if self.method == "scheffe" and family.rank > 1:
            if math.isinf(df):
                return math.sqrt(scipy.special.chdtri(family.rank, 1 - level))
            return math.sqrt(family.rank * scipy.special.fdtri(family.rank, df, level))
        alpha, tests = 1 - level, max(family.tests, 1)
        if self.method == "sidak":
            alpha = -math.expm1(math.log(level) / tests)
        elif self.method in ("bonferroni", *_STEPWISE):
            alpha /= tests
        return float(t_critical(alpha / self.sides, df))

    def _alike(self, df: float | Floats) -> Iterator[tuple[Family, Integers, float]]:
        """The rows that share a distribution, with one of their families and their df."""
        alike = defaultdict(list)
        for family in self.families:
            alike[family.tests, family.rank, id(family.largest)].append(family)
        for families in alike.values():
            rows = np.concatenate([np.arange(x.rows.start, x.rows.stop) for x in families])
            if isinstance(df, np.ndarray):
                rounded = df[rows].round(9)
                for own in np.unique(rounded[~np.isnan(rounded)]).tolist():
                    yield families[0], rows[rounded == own], own
            else:
                yield families[0], rows, float(df)

    @property
    def applies(self) -> bool:
        sizes = (x.rank if self.method == "scheffe" else x.tests for x in self.families)
        return self.method != "none" and max(sizes) > 1

    def describe(self, intervals: bool) -> list[str]:
        """The note under a table, in emmeans' words, if there is anything to adjust."""
        if not self.applies:
            return []
        method = "bonferroni" if intervals and self.method in _STEPWISE else self.method
        families = [family for family in self.families if family.tests] or self.families
        noun, first = "estimates" if intervals else "tests", families[0]
        if any(family[1:3] != first[1:3] for family in families):
            size = "for varying family sizes"
        elif method == "tukey":
            size = f"for comparing a family of {round(first.means, 2):g} estimates"
        else:
            size = f"with rank {first.rank}" if method == "scheffe" else f"for {first.tests} {noun}"
        return [f"{'Conf-level' if intervals else 'P value'} adjustment: {method} method {size}"]


def _stepwise(method: str, p: Floats) -> Floats:
    """R's `p.adjust`, of p-values in ascending order."""
    ranks = np.arange(1, len(p) + 1)
    if method == "holm":
        return np.maximum.accumulate(p * ranks[::-1])
    if method == "hommel":
        return _hommel(p)
    factors = ranks[::-1] if method == "hochberg" else len(p) / ranks
    raised = p * factors * (np.sum(1 / ranks) if method == "BY" else 1)
    return np.asarray(np.minimum.accumulate(raised[::-1])[::-1])


def _hommel(p: Floats) -> Floats:
    """The largest Simes p-value of any set with each test in it: that test and the weakest."""
    if len(p) > MAX_HOMMEL:
        raise LinmodError(f'"hommel" takes {MAX_HOMMEL:,} tests at most. Use adjust="hochberg".')
    adjusted = p.copy()
    for size in range(2, len(p) + 1):
        simes = size * np.min(p[-size:] / np.arange(1, size + 1))
        np.maximum(adjusted, np.minimum(size * p, simes), out=adjusted)
    return adjusted
