"""Summaries of a variable, overall or by group, written as formulas as in R's mosaic."""

from typing import TypeAlias, cast

import numpy as np
import pandas as pd

from linmod.arrays import Flags, Floats
from linmod.data import Data, Times, Value, Variables, numbers
from linmod.describe.groups import Groups, crossed
from linmod.describe.variables import FormulaParts
from linmod.errors import DataError, warn
from linmod.language import Node

# One number, or a Series if the formula has groups, which a type checker cannot know.
ByGroup: TypeAlias = "float | pd.Series[float]"

_FAVOURITES = ("min", "Q1", "median", "Q3", "max", "mean", "sd", "n", "missing")


class _Sample:
    """Some numeric columns and their groups, without the rows that are in no group."""

    def __init__(self, read: FormulaParts, nodes: list[Node], by: list[Node], na_rm: bool) -> None:
        self.nodes = nodes
        self.values: list[Value] = [read.numeric(node) for node in nodes]
        self.columns = [numbers(value) for value in self.values]
        self.groups = crossed(read.factors(by), len(self.columns[0]))
        if self.groups.codes is not None:
            self.keep(self.groups.codes >= 0)
        self.all_rows: Groups = self.groups
        if na_rm:
            self.keep(~np.logical_or.reduce([np.isnan(column) for column in self.columns]))

    def keep(self, rows: Flags) -> None:
        if not rows.all():
            self.columns = [column[rows] for column in self.columns]
            self.groups = self.groups.of(rows)

    def result(self, values: Floats | pd.DatetimeIndex) -> ByGroup:
        if self.groups.codes is None:
            return float(values[0]) if isinstance(values, np.ndarray) else cast(float, values[0])
        return cast("pd.Series[float]", pd.Series(values, self.groups.index))

    def location(self, values: Floats) -> ByGroup:
        """The mean or median of dates is a date."""
        first = self.values[0]
        if isinstance(first, Times):
            return self.result(Times(values, first.unit, first.zone).timestamps())
        return self.result(values)


def _single(formula: str, data: object, na_rm: bool, env: Variables | None) -> _Sample:
    read = FormulaParts(formula, data, env)
    if read.left is None:
        return _Sample(read, [read.right], read.given, na_rm)
    return _Sample(read, [read.left], [read.right, *read.given], na_rm)


def _pair(formula: str, data: object, na_rm: bool, env: Variables | None) -> _Sample:
    read = FormulaParts(formula, data, env)
    return _Sample(read, list(read.both_sides()), read.given, na_rm)


def mean(
    formula: str, data: Data | None = None, *, na_rm: bool = False, env: Variables | None = None
) -> ByGroup:
    """The mean of a variable, overall or by group, as mosaic's ``mean``.

    Parameters
    ----------
    formula : str
        ``"~ y"`` for one number. ``"y ~ g"``, ``"~ y | g"``, ``"y ~ a + b"`` or ``"y ~ a | b"``
        for one in each group. `y` may be any arithmetic expression.
    data : frame or mapping, optional
        As in `lm`. A variable that is not in it comes from the caller's scope.
    na_rm : bool
        Whether to leave out missing values of `y`, which otherwise give NaN. A row whose group
        is missing is always left out.
    env : mapping, optional
        Variables and functions to use in place of the caller's scope.

    Returns
    -------
    float or Series
        Combinations of levels are labelled as in R, such as ``A.L``. An empty group gives NaN.

    Examples
    --------
    >>> round(mean("~ Minutes", computer_repair), 2)
    97.21
    >>> mean("HLT ~ Method", hostility).round(2)
    Method
    1    86.75
    2    75.57
    3    71.00
    dtype: float64
    """
    sample = _single(formula, data, na_rm, env)
    return sample.location(sample.groups.means(*sample.columns))


def median(
    formula: str, data: Data | None = None, *, na_rm: bool = False, env: Variables | None = None
) -> ByGroup:
    """The median of a variable, overall or by group, as mosaic's ``median``.

    Parameters
    ----------
    formula, data, na_rm, env
        As in `mean`.

    Returns
    -------
    float or Series

    Examples
    --------
    >>> median("breaks ~ tension", warpbreaks).to_dict()
    {'L': 29.5, 'M': 27.0, 'H': 20.5}
    """
    sample = _single(formula, data, na_rm, env)
    return sample.location(sample.groups.quartiles(*sample.columns)[:, 2])


def var(
    formula: str, data: Data | None = None, *, na_rm: bool = False, env: Variables | None = None
) -> ByGroup:
    """The variance, with divisor n − 1, overall or by group, as mosaic's ``var``.

    Parameters
    ----------
    formula, data, na_rm, env
        As in `mean`.

    Returns
    -------
    float or Series

    Examples
    --------
    >>> round(var("~ log(Minutes)", computer_repair), 4)
    0.3751
    """
    sample = _single(formula, data, na_rm, env)
    return sample.result(sample.groups.variances(*sample.columns))


def sd(
    formula: str, data: Data | None = None, *, na_rm: bool = False, env: Variables | None = None
) -> ByGroup:
    """The standard deviation, with divisor n − 1, overall or by group, as mosaic's ``sd``.

    Parameters
    ----------
    formula, data, na_rm, env
        As in `mean`.

    Returns
    -------
    float or Series

    Examples
    --------
    >>> sd("~ Ozone", airquality)
    nan
    >>> round(sd("~ Ozone", airquality, na_rm=True), 2)
    32.99
    """
    return var(formula, data, na_rm=na_rm, env=env) ** 0.5


def favstats(
    formula: str, data: Data | None = None, *, na_rm: bool = True, env: Variables | None = None
) -> pd.DataFrame:
    """The five-number summary, mean, SD and counts, as mosaic's ``favstats``.

    Parameters
    ----------
    formula, data, env
        As in `mean`.
    na_rm : bool
        As in mosaic, the default here is to leave missing values out, and count them.

    Returns
    -------
    DataFrame
        A row for each group. Quartiles follow R's default rule (type 7).

    Examples
    --------
    >>> favstats("HLT ~ Method", hostility).round(2)
             min     Q1  median    Q3   max   mean    sd  n  missing
    Method
    1       79.0  82.75    86.0  91.0  96.0  86.75  5.63  8        0
    2       71.0  73.50    76.0  77.5  80.0  75.57  3.10  7        0
    3       66.0  69.00    71.0  73.0  77.0  71.00  3.67  9        0
    """
    sample = _single(formula, data, True, env)
    if isinstance(sample.values[0], Times):
        name = sample.nodes[0].text
        raise DataError(f"favstats needs numbers, and {name} holds dates. Use as.numeric({name}).")
    groups, x = sample.groups, sample.columns[0]
    absent = sample.all_rows.counts - groups.counts
    found = np.array([*groups.quartiles(x).T, groups.means(x), np.sqrt(groups.variances(x))])
    if not na_rm:
        found[:, absent > 0] = np.nan
    columns = dict(zip(_FAVOURITES, [*found, groups.counts, absent], strict=True))
    return pd.DataFrame(columns, groups.index)


def cov(
    formula: str, data: Data | None = None, *, na_rm: bool = False, env: Variables | None = None
) -> ByGroup:
    """The covariance of the two sides of a formula, as mosaic's ``cov``.

    Parameters
    ----------
    formula : str
        ``"y ~ x"``, with an arithmetic expression on each side, or ``"y ~ x | g"`` by group.
    data, env
        As in `mean`.
    na_rm : bool
        Whether to use only the complete pairs, as R's ``use = "complete.obs"``.

    Returns
    -------
    float or Series

    Examples
    --------
    >>> cov("60*sleepBefore ~ 60*sleep2Before", exam_sleep)
    9900.0
    """
    sample = _pair(formula, data, na_rm, env)
    groups = sample.groups
    return sample.result(groups.mean_products(*map(groups.deviations, sample.columns)))


def cor(
    formula: str, data: Data | None = None, *, na_rm: bool = False, env: Variables | None = None
) -> ByGroup:
    """Pearson's correlation of the two sides of a formula, as mosaic's ``cor``.

    Parameters
    ----------
    formula, data, na_rm, env
        As in `cov`.

    Returns
    -------
    float or Series
        NaN, with a warning, where either side is constant.

    Examples
    --------
    >>> round(cor("Minutes ~ Units", computer_repair), 4)
    0.9937
    """
    sample = _pair(formula, data, na_rm, env)
    groups = sample.groups
    y, x = (_rescaled(groups.deviations(column)) for column in sample.columns)
    scales = np.sqrt(groups.mean_products(y, y)) * np.sqrt(groups.mean_products(x, x))
    if (scales == 0).any():
        warn("A standard deviation is zero, so the correlation is NaN.")
    with np.errstate(all="ignore"):
        return sample.result(np.clip(groups.mean_products(y, x) / scales, -1, 1))


def _rescaled(deviations: Floats) -> Floats:
    """In units where their squares neither overflow nor vanish. A power of two loses nothing."""
    power = np.frexp(np.fmax.reduce(deviations, initial=0))[1]
    return np.ldexp(deviations, -power) if abs(power) > 100 else deviations
