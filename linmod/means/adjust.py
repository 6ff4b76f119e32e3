"""P-values and critical values that allow for a family of comparisons."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

import numpy as np
import scipy

from linmod.arrays import Flags, Floats
from linmod.distributions import range_quantile, range_upper_tail
from linmod.inference import Estimates, two_sided, upper_f

Method = Literal["tukey", "bonferroni", "holm", "sidak", "scheffe", "none"]
METHODS = get_args(Method)


class Family(NamedTuple):
    """The rows that are adjusted together, how many can be tested, and their rank for Scheffé."""

    rows: slice
    tests: int
    rank: int

    @property
    def means(self) -> float:
        """How many means have this many pairs. As in emmeans, it need not be a whole number."""
        return (1 + math.sqrt(1 + 8 * self.tests)) / 2


class Adjustment(NamedTuple):
    """A method, applied to each family of a table's rows."""

    method: str
    families: list[Family]

    def p_values(self, t: Floats, df: float) -> Floats:
        p = two_sided(t, df)
        for family, rows in self._alike():
            if self.method == "tukey":
                p[rows] = range_upper_tail(math.sqrt(2) * np.abs(t[rows]), family.means, df)
            elif self.method == "scheffe":
                p[rows] = upper_f(t[rows] ** 2 / family.rank, family.rank, df)
            elif self.method == "sidak":
                with np.errstate(divide="ignore"):
                    p[rows] = -np.expm1(family.tests * np.log1p(-p[rows]))
            elif self.method == "bonferroni":
                p[rows] *= family.tests
        if self.method == "holm":
            for family in self.families:
                p[family.rows] = _holm(p[family.rows], family.tests)
        return np.minimum(p, 1)

    def interval(self, estimates: Estimates, level: float) -> tuple[Floats, Floats]:
        """Simultaneous confidence limits."""
        value, errors, df = estimates
        critical = np.full(len(value), _critical_t(1 - level, df))
        for family, rows in self._alike():
            if self.method == "tukey":
                critical[rows] = range_quantile(level, family.means, df) / math.sqrt(2)
            elif self.method == "scheffe":
                critical[rows] = np.sqrt(family.rank * scipy.special.fdtri(family.rank, df, level))
            elif self.method == "sidak":
                critical[rows] = _critical_t(-math.expm1(math.log(level) / family.tests), df)
            elif self.method != "none":  # Holm's steps have no intervals, so use Bonferroni's.
                critical[rows] = _critical_t((1 - level) / family.tests, df)
        return value - critical * errors, value + critical * errors

    def _alike(self) -> Iterator[tuple[Family, Flags]]:
        """One family of each size that needs adjusting, and the rows of all like it."""
        sizes = np.array([family[1:] for family in self.families])
        lengths = [family.rows.stop - family.rows.start for family in self.families]
        for size, family in {family[1:]: family for family in self.families}.items():
            if (family.rank if self.method == "scheffe" else family.tests) > 1:
                yield family, np.repeat((sizes == size).all(axis=1), lengths)

    @property
    def applies(self) -> bool:
        return self.method != "none" and any(self._alike())

    def describe(self, intervals: bool) -> str:
        """The note under a table, in emmeans' words."""
        method = "bonferroni" if intervals and self.method == "holm" else self.method
        families = [family for family in self.families if family.tests] or self.families
        noun, first = "estimates" if intervals else "tests", families[0]
        if any(family[1:] != first[1:] for family in families):
            size = "for varying family sizes"
        elif method == "tukey":
            size = f"for comparing a family of {round(first.means, 2):g} estimates"
        else:
            size = f"with rank {first.rank}" if method == "scheffe" else f"for {first.tests} {noun}"
        return f"{'Conf-level' if intervals else 'P value'} adjustment: {method} method {size}"


def _critical_t(alpha: float, df: float) -> float:
    return -float(scipy.special.stdtrit(df, alpha / 2))


def _holm(p: Floats, tests: int) -> Floats:
    order = np.argsort(p)  # NaN sorts last.
    result = np.empty_like(p)
    result[order] = np.maximum.accumulate(p[order] * (tests - np.arange(len(p))))
    return result
