"""Summaries of a variable: of its values as in R, or by formula and group as in R's mosaic."""

from collections.abc import Callable
from typing import Literal, get_args, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.data import Data, Times, Variables
from linmod.describe.samples import ByGroup, Frame, Sample, Vector, each_variable, is_frame
from linmod.errors import DataError, LinmodError, check_choice, check_number
from linmod.report import format_number

QuantileType = Literal[1, 2, 3, 4, 5, 6, 7, 8, 9]

_FAVOURITES = ("min", "Q1", "median", "Q3", "max", "mean", "sd", "n", "missing")
_QUARTILES = (0, 0.25, 0.5, 0.75, 1)


def _summarise(
    statistic: Callable[[Sample], ByGroup],
    x: object,
    data: object,
    na_rm: bool,
    env: Variables | None,
) -> ByGroup:
    samples = each_variable(x, data, na_rm, env)
    if not is_frame(x):
        return statistic(samples[0])
    return pd.Series([statistic(each) for each in samples], [each.names[0] for each in samples])


@overload
def mean(
    formula: str,
    data: Data | None = None,
    *,
    trim: float = 0,
    na_rm: bool = False,
    env: Variables | None = None,
) -> ByGroup: ...
@overload
def mean(x: Vector, /, *, trim: float = 0, na_rm: bool = False) -> float: ...
@overload
def mean(x: Frame, /, *, trim: float = 0, na_rm: bool = False) -> "pd.Series[float]": ...
def mean(
    formula: str | Vector | Frame,
    data: Data | None = None,
    *,
    trim: float = 0,
    na_rm: bool = False,
    env: Variables | None = None,
) -> ByGroup:
    """The mean of a variable, overall or by group, as mosaic's ``mean``.

    Parameters
    ----------
    formula : str, Series, array, list or frame
        ``"~ y"`` for one number. ``"y ~ g"``, ``"~ y | g"``, ``"y ~ a + b"`` or ``"y ~ a | b"``
        for one in each group. `y` may be any arithmetic expression. Or the values
        themselves, as in R's ``mean``: a frame gives a result for each column.
    data : frame or mapping, optional
        As in `lm`. A variable that is not in it comes from the caller's scope.
    trim : float
        The share of the values to leave out at each end, up to 0.5.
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
    >>> mean([1, 2, 3, 4, 100], trim=0.2)
    3.0
    """
    check_number("trim", trim)
    if trim > 0.5:
        raise LinmodError(f"trim is the share cut from each end, at most 0.5, not {trim!r}.")

    def statistic(sample: Sample) -> ByGroup:
        groups, x = sample.groups, sample.columns[0]
        return sample.location(groups.trimmed_means(x, trim) if trim else groups.means(x))

    return _summarise(statistic, formula, data, na_rm, env)


@overload
def median(
    formula: str, data: Data | None = None, *, na_rm: bool = False, env: Variables | None = None
) -> ByGroup: ...
@overload
def median(x: Vector, /, *, na_rm: bool = False) -> float: ...
@overload
def median(x: Frame, /, *, na_rm: bool = False) -> "pd.Series[float]": ...
def median(
    formula: str | Vector | Frame,
    data: Data | None = None,
    *,
    na_rm: bool = False,
    env: Variables | None = None,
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

    def statistic(sample: Sample) -> ByGroup:
        return sample.location(sample.groups.quartiles(*sample.columns)[:, 2])

    return _summarise(statistic, formula, data, na_rm, env)


@overload
def sd(
    formula: str, data: Data | None = None, *, na_rm: bool = False, env: Variables | None = None
) -> ByGroup: ...
@overload
def sd(x: Vector, /, *, na_rm: bool = False) -> float: ...
@overload
def sd(x: Frame, /, *, na_rm: bool = False) -> "pd.Series[float]": ...
def sd(
    formula: str | Vector | Frame,
    data: Data | None = None,
    *,
    na_rm: bool = False,
    env: Variables | None = None,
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

    def statistic(sample: Sample) -> ByGroup:
        return sample.result(np.sqrt(sample.groups.variances(*sample.columns)))

    return _summarise(statistic, formula, data, na_rm, env)


@overload
def quantile(
    formula: str,
    data: Data | None = None,
    *,
    probs: ArrayLike = ...,
    type: QuantileType = 7,
    na_rm: bool = False,
    env: Variables | None = None,
) -> "pd.Series[float] | pd.DataFrame": ...
@overload
def quantile(
    x: Vector, /, probs: ArrayLike = ..., *, type: QuantileType = 7, na_rm: bool = False
) -> "pd.Series[float]": ...
@overload
def quantile(
    x: Frame, /, probs: ArrayLike = ..., *, type: QuantileType = 7, na_rm: bool = False
) -> pd.DataFrame: ...
def quantile(  # type: ignore[misc]  # After values, `probs` may come in the place of `data`.
    formula: str | Vector | Frame,
    data: Data | ArrayLike | None = None,
    *,
    probs: ArrayLike | None = None,
    type: QuantileType = 7,
    na_rm: bool = False,
    env: Variables | None = None,
) -> "pd.Series[float] | pd.DataFrame":
    """Sample quantiles, overall or by group, as R's ``quantile``.

    Parameters
    ----------
    formula, data, na_rm, env
        As in `mean`.
    probs : float or list
        By default the extremes and quartiles. After values, it may be the second argument.
    type : int
        Which of R's nine rules to use.

    Returns
    -------
    Series or DataFrame
        A frame has a row for each group, or for each column given.

    Examples
    --------
    >>> quantile(cars.dist, [0.1, 0.975]).round(3).to_dict()
    {'10%': 15.8, '97.5%': 92.775}
    """
    check_choice("type", type, get_args(QuantileType))
    if not isinstance(formula, str) and probs is None:
        shares, data = _read_probs(data), None
    else:
        shares = _read_probs(probs)
    names = [f"{format_number(100 * p)}%" for p in shares]
    samples = each_variable(formula, data, na_rm, env)
    rows = []
    for sample in samples:
        found = sample.groups.quantiles(sample.columns[0], shares, type)
        rows.append([sample.location(column) for column in found.T])
    if is_frame(formula):
        return pd.DataFrame(rows, [each.names[0] for each in samples], names)
    if samples[0].groups.codes is None:
        return pd.Series(rows[0], names)
    return pd.DataFrame(dict(enumerate(rows[0]))).set_axis(names, axis=1)


def _read_probs(probs: object) -> Floats:
    try:
        shares = np.ravel(np.asarray(_QUARTILES if probs is None else probs))
    except ValueError:  # Lists of unequal lengths.
        shares = np.empty(0)
    if shares.dtype.kind not in "iuf" or not shares.size or not (abs(shares - 0.5) <= 0.5).all():
        raise LinmodError(f"probs must lie between 0 and 1, such as [0.1, 0.9], not {probs!r:.60}.")
    return shares.astype(float)


@overload
def iqr(
    formula: str,
    data: Data | None = None,
    *,
    type: QuantileType = 7,
    na_rm: bool = False,
    env: Variables | None = None,
) -> ByGroup: ...
@overload
def iqr(x: Vector, /, *, type: QuantileType = 7, na_rm: bool = False) -> float: ...
@overload
def iqr(x: Frame, /, *, type: QuantileType = 7, na_rm: bool = False) -> "pd.Series[float]": ...
def iqr(
    formula: str | Vector | Frame,
    data: Data | None = None,
    *,
    type: QuantileType = 7,
    na_rm: bool = False,
    env: Variables | None = None,
) -> ByGroup:
    """The interquartile range, overall or by group, as R's ``IQR``.

    Parameters
    ----------
    formula, data, type, na_rm, env
        As in `quantile`.

    Returns
    -------
    float or Series

    Examples
    --------
    >>> iqr(cars.dist)
    30.0
    """
    check_choice("type", type, get_args(QuantileType))

    def statistic(sample: Sample) -> ByGroup:
        lower, upper = sample.groups.quantiles(sample.columns[0], np.array([0.25, 0.75]), type).T
        return sample.result(upper - lower)

    return _summarise(statistic, formula, data, na_rm, env)


def favstats(
    formula: str | Vector | Frame,
    data: Data | None = None,
    *,
    na_rm: bool = True,
    env: Variables | None = None,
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
        A row for each group, or each column of a frame.
        Quartiles follow R's default rule (type 7).

    Examples
    --------
    >>> favstats("HLT ~ Method", hostility).round(2)
             min     Q1  median    Q3   max   mean    sd  n  missing
    Method
    1       79.0  82.75    86.0  91.0  96.0  86.75  5.63  8        0
    2       71.0  73.50    76.0  77.5  80.0  75.57  3.10  7        0
    3       66.0  69.00    71.0  73.0  77.0  71.00  3.67  9        0
    """
    samples = each_variable(formula, data, True, env)
    if not is_frame(formula):
        return _favourites(samples[0], na_rm)
    table = pd.concat([_favourites(each, na_rm) for each in samples])
    return table.set_axis([each.names[0] for each in samples])


def _favourites(sample: Sample, na_rm: bool) -> pd.DataFrame:
    if isinstance(sample.values[0], Times):
        name = sample.names[0]
        raise DataError(f"favstats needs numbers, and {name} holds dates. Use as.numeric({name}).")
    groups, x = sample.groups, sample.columns[0]
    absent = sample.all_rows.counts - groups.counts
    found = np.array([*groups.quartiles(x).T, groups.means(x), np.sqrt(groups.variances(x))])
    if not na_rm:
        found[:, absent > 0] = np.nan
    columns = dict(zip(_FAVOURITES, [*found, groups.counts, absent], strict=True))
    return pd.DataFrame(columns, groups.index)
