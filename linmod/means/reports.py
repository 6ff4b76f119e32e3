"""What tables of marginal means and of their contrasts share: tests, intervals and notes."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from types import EllipsisType
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linmod.arrays import Floats, Integers
from linmod.distributions import LargestT, largest_t
from linmod.errors import LinmodError, did_you_mean, warn
from linmod.inference import Estimates
from linmod.linalg import one_blas_thread
from linmod.means.adjust import Adjustment, Family, Method, read_method
from linmod.means.basis import Basis, Combinations
from linmod.means.display import Display, Infer, ScaleType, Side, changed_display
from linmod.means.printing import EstimateTable
from linmod.means.strata_basis import AnyBasis
from linmod.means.units import Units
from linmod.report import Column, Report, Role, Section

type Names = str | Sequence[str] | None
# The most tests whose correlations are worked out.
_MAX_CORRELATED = 2_000


@dataclass(frozen=True, eq=False, repr=False)
class EstimateReport(Report):
    """Estimates of `quantity` on the model's scale, which `units` can undo.

    `labels` has a column for each variable that names the rows, and `levels` spells them. The
    rows of a `by` group are together. `are_pairs` says that each group is all of some means' pairs.
    """

    labels: pd.DataFrame
    levels: dict[str, list[str]]
    by: tuple[str, ...]
    basis: AnyBasis
    combinations: Combinations
    estimates: Estimates
    quantity: str
    units: Units | None
    display: Display
    notes: tuple[str, ...]
    are_pairs: bool

    @cached_property
    def table(self) -> pd.DataFrame:
        """The numbers, under emmeans' column names."""
        frame = self._frame()
        return self.basis.covariance.noted(frame) if isinstance(self.basis, Basis) else frame

    def _frame(self) -> pd.DataFrame:
        return _beside(self.labels, {column.name: column.values for column in self._columns()})

    def summary(
        self,
        *,
        infer: Infer = None,
        level: float | None = None,
        adjust: Method | None = None,
        type: ScaleType | None = None,
        by: Names | EllipsisType = ...,
        null: float | None = None,
        side: Side | None = None,
        delta: float | None = None,
    ) -> Self:
        """The same estimates shown another way, as ``summary`` and ``test`` of R's emmeans.

        Parameters
        ----------
        infer : bool or two of them
            Whether to show intervals, and whether to show tests.
        level, adjust, type, by
            As in `contrast`. What is not given stays as it is.
        null : float
            The value that is tested, on the model's scale.
        side : {"=", "<", ">"}
            The alternative, for tests and intervals.
        delta : float
            A margin, for tests of equivalence, or with a `side` of noninferiority.
        """
        report = self if by is ... else self.regrouped(by)
        shown = changed_display(report.display, infer, level, type, null, side, delta)
        method = shown.adjust if adjust is None else read_method(adjust)
        if method == "tukey" and not (report.are_pairs and shown.sides == 2):
            if adjust is not None:
                warn('adjust="tukey" suits only two-sided tests of all pairs, so "sidak" is used.')
            method = "sidak"
        if method == "scheffe" and shown.sides == 1:
            warn('adjust="scheffe" suits only two-sided tests, so "sidak" is used.')
            method = "sidak"
        if shown.type == "response" and self.units:
            self.units.check()
        return replace(report, display=shown._replace(adjust=method))._following(
            lambda contrasts: contrasts.summary(
                infer=infer,
                level=level,
                adjust=adjust,
                type=type,
                null=null,
                side=side,
                delta=delta,
            )
        )

    _summary = summary

    def _following(self, change: Callable[[EstimateReport], EstimateReport]) -> Self:
        """The report after the same change to any contrasts that it carries."""
        return self

    def _confint(self, level: float | None) -> Self:
        return self.summary(infer=(True, False), level=self.level if level is None else level)

    def _adjusted(self, adjust: Method) -> Self:
        return self.summary(adjust=adjust)

    def regrouped(self, by: Names) -> Self:
        """The rows in other groups, of which the first variable varies fastest."""
        names = self.variables(by, "by")
        if names == self.by:
            return self
        codes = [pd.factorize(np.array(self.levels[name], dtype=object))[0] for name in names]
        order = np.lexsort([np.arange(len(self.labels)), *codes])
        return replace(self.taken(order), by=names, are_pairs=False)

    def variables(self, given: Names, option: str) -> tuple[str, ...]:
        """Some of the table's variables, as an option names them."""
        names = listed(given, option)
        for name in names:
            if name not in self.levels:
                advice = did_you_mean(name, self.levels)
                raise LinmodError(f"{option} names {name!r}, which is not in the table. {advice}")
        return tuple(names)

    def taken(self, rows: Integers) -> Self:
        return replace(
            self,
            labels=self.labels.iloc[rows].reset_index(drop=True),
            levels={name: picked(levels, rows) for name, levels in self.levels.items()},
            combinations=self.combinations.take(rows),
            estimates=self.estimates.take(rows),
        )

    @property
    def level(self) -> float:
        return self.display.level

    @property
    def undone(self) -> Units | None:
        return self.units if self.display.type == "response" else None

    @property
    def name(self) -> str:
        """The heading of the estimates."""
        return self.undone.label if self.undone else self.quantity

    @property
    def compared(self) -> list[str]:
        """The variables that differ within a `by` group."""
        return [name for name in self.levels if name not in self.by]

    def groups(self) -> list[slice]:
        """The rows of each `by` group."""
        changes = np.zeros(len(self.labels) - 1, dtype=bool)
        for name in self.by:
            column = np.array(self.levels[name], dtype=object)
            changes |= column[1:] != column[:-1]
        edges = [0, *(np.flatnonzero(changes) + 1).tolist(), len(self.labels)]
        return [slice(start, stop) for start, stop in pairwise(edges)]

    @cached_property
    def adjustment(self) -> Adjustment:
        method, families = self.display.adjust, []
        testable = ~np.isnan(self.estimates.t)
        for rows in self.groups():
            own = rows.start + np.flatnonzero(testable[rows])
            family = Family(rows, len(own))
            if method == "scheffe":
                family = family._replace(rank=self.combinations.take(rows).rank())
            elif method in ("dunnett", "mvt") and len(own) > 1:
                family = family._replace(largest=self._largest(own))
                if family.largest is None:
                    warn(f'{len(own):,} tests are too many for "{method}", so "sidak" is used.')
                    return self.summary(adjust="sidak").adjustment
            families.append(family)
        return Adjustment(method, families, self.display.sides)

    def _largest(self, rows: Integers) -> LargestT | None:
        rows = rows[self.estimates.standard_error[rows] > 0]
        if not 0 < len(rows) <= _MAX_CORRELATED:
            return None
        correlation = self.basis.correlation(self.combinations.take(rows))
        with one_blas_thread():
            return largest_t(correlation, self.display.sides)

    def values(self) -> list[Column]:
        value, errors, df = self.estimates
        degrees = np.where(np.isnan(value), np.nan, df)
        if self.undone:
            value, errors = self.undone.undo(value), self.undone.slope(value) * errors
        return [
            Column(self.name, value, Role.ESTIMATE),
            Column("SE", errors, Role.STANDARD_ERROR),
            Column("df", degrees, Role.DF),
        ]

    def limits(self, level: float) -> list[Column]:
        value, side = self.estimates.value, self.display.side
        # A test of equivalence has one tail, but its interval has two.
        source = self.summary(delta=0) if self.display.delta else self
        margins = source.adjustment.margins(self.estimates, level)
        limits = np.array([value - margins, value + margins])
        if side:
            limits[int(side > 0), ~np.isnan(margins)] = side * math.inf
        lower, upper = self.undone.limits(value, limits) if self.undone else limits
        names = ("asymp.LCL", "asymp.UCL") if self._is_normal else ("lower.CL", "upper.CL")
        return [Column(names[0], lower, Role.LOWER), Column(names[1], upper, Role.UPPER)]

    def tests(self) -> list[Column]:
        null = np.full(len(self.labels), self.display.null)
        null = self.undone.undo(null) if self.undone else null
        return [
            *([Column("null", null)] if null.any() else []),
            Column("z.ratio" if self._is_normal else "t.ratio", self._statistics, Role.STATISTIC),
            Column("p.value", self.p_values, Role.P_VALUE),
        ]

    @cached_property
    def p_values(self) -> Floats:
        towards = self.display.side or -1
        return self.adjustment.p_values(towards * self._statistics, self.estimates.df)

    @property
    def _statistics(self) -> Floats:
        side, delta = self.display.side, self.display.delta
        distance = self.estimates.value - self.display.null
        distance = np.abs(distance) - delta if delta and not side else distance + side * delta
        return self.estimates._replace(value=distance).t

    @property
    def _is_normal(self) -> bool:
        return bool(np.isinf(self.estimates.df).all())

    def _columns(self) -> list[Column]:
        limits = self.limits(self.level) if self.display.intervals else []
        return self.values() + limits + (self.tests() if self.display.tests else [])

    def _layout(self) -> list[Section]:
        table = EstimateTable(self.labels.index, self._columns(), variables=self.labels, by=self.by)
        notes = self._footer()
        return [table, "", *notes] if notes else [table]

    def _footer(self) -> list[str]:
        notes = list(self.notes)
        if self.basis.df_method:
            notes.append(f"Degrees-of-freedom method: {self.basis.df_method}")
        notes += self.scale_notes()
        if self.display.intervals:
            notes += [f"Confidence level used: {self.level}", *self.adjustment.describe(True)]
            if self.undone:
                notes.append(f"Intervals are back-transformed from the {self.undone.name} scale")
        return notes + (self.test_notes() if self.display.tests else [])

    def scale_notes(self) -> list[str]:
        if not self.units or not self.units.name or self.undone:
            return []
        return [f"Results are given on the {self.units.model_name} (not the response) scale."]

    def test_notes(self) -> list[str]:
        notes, side, delta = self.adjustment.describe(False), self.display.side, self.display.delta
        if delta:
            kind = ("equivalence", "noninferiority", "nonsuperiority")[side]
            notes.append(f"Statistics are tests of {kind} with a threshold of {delta:.5g}")
        if side or delta:
            notes.append(f"P values are {'right' if side > 0 else 'left'}-tailed")
        if self.undone:
            notes.append(f"Tests are performed on the {self.undone.name} scale")
        return notes

    def _tidy(self, level: float | None) -> pd.DataFrame:
        return self._tidied(self.labels, level)

    def _tidied(self, labels: pd.DataFrame, level: float | None) -> pd.DataFrame:
        first, *others = self.values() + (self.limits(level) if level else []) + self.tests()
        # broom keeps the name of a ratio, a slope or a mean response.
        columns = {first.broom_name if first.name == "emmean" else first.name: first.values}
        columns |= {column.broom_name: column.values for column in others}
        if self.adjustment.applies:
            columns["adj.p.value"] = columns.pop("p.value")
        return _beside(labels, columns)


def listed(given: Names, option: str) -> list[str]:
    """One name or several, as a list."""
    names = [] if given is None else np.asarray(given, dtype=object).ravel().tolist()
    if not all(isinstance(name, str) for name in names):
        raise LinmodError(f"{option} must be a variable's name or a list of them, not {given!r}.")
    return list(dict.fromkeys(names))


def picked(levels: list[str], rows: Integers) -> list[str]:
    return list(np.array(levels, dtype=object)[rows])


def check_estimates(means: object) -> None:
    if not isinstance(means, EstimateReport):
        plot = " For R's plot of pairs, use pandas.plotting.scatter_matrix."
        raise LinmodError(
            f"The result of emmeans() or emtrends() is needed, not a {type(means).__name__}."
            + plot * isinstance(means, pd.DataFrame)
        )


def _beside(labels: pd.DataFrame, columns: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """A variable may share its name with a column of numbers, such as `df`: both stay."""
    return pd.concat([labels, pd.DataFrame(columns)], axis=1)
