"""Variances, covariances and correlations: of two variables, by group, or of every pair."""

from typing import Literal, overload

import numpy as np
import pandas as pd

from linmod.data import Data, Table, Variables
from linmod.describe.comovement import Measure
from linmod.describe.samples import (
    ByGroup,
    Frame,
    Sample,
    Vector,
    each_variable,
    is_frame,
    read_columns,
    refuse_data,
)
from linmod.describe.variables import FormulaParts
from linmod.errors import DataError, LinmodError, matched, some

type CorrelationMethod = Literal["pearson", "spearman", "kendall"]
type Use = Literal[
    "everything",
    "all.obs",
    "complete.obs",
    "complete",
    "na.or.complete",
    "pairwise.complete.obs",
    "pairwise",
]

_METHODS = ("pearson", "spearman", "kendall")
_USES = ("everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs")


@overload
def var(
    formula: str,
    data: Data | None = None,
    *,
    use: Use | None = None,
    na_rm: bool = False,
    env: Variables | None = None,
) -> ByGroup: ...
@overload
def var(
    x: Vector, y: Vector | None = None, /, *, use: Use | None = None, na_rm: bool = False
) -> float: ...
@overload
def var(
    x: Frame, y: Vector | Frame | None = None, /, *, use: Use | None = None, na_rm: bool = False
) -> pd.DataFrame: ...
def var(
    formula: str | Vector | Frame,
    data: Vector | Frame | Data | None = None,
    *,
    use: Use | None = None,
    na_rm: bool = False,
    env: Variables | None = None,
) -> ByGroup | pd.DataFrame:
    """The variance, with divisor n − 1, overall or by group, as mosaic's ``var``.

    Parameters
    ----------
    formula, data, na_rm, env
        As in `mean`. As in R, a frame, a matrix or two vectors give what `cov` gives.
    use : str, optional
        As in `cov`.

    Returns
    -------
    float, Series or DataFrame

    Examples
    --------
    >>> round(var("~ log(Minutes)", computer_repair), 4)
    0.3751
    """
    rule = _read_use(use, na_rm)
    if not isinstance(formula, str) and (data is not None or _is_matrix(formula)):
        return _of_values(Measure("pearson", is_scaled=False), formula, data, rule)
    sample = each_variable(formula, data, False, env)[0]
    _drop_missing(sample, rule)
    return sample.result(sample.groups.variances(*sample.columns))


@overload
def cov(
    x: str,
    y: Data | None = None,
    *,
    data: Data | None = None,
    method: CorrelationMethod = ...,
    use: Use | None = None,
    na_rm: bool = False,
    env: Variables | None = None,
) -> ByGroup: ...
@overload
def cov(
    *,
    formula: str,
    data: Data | None = None,
    method: CorrelationMethod = ...,
    use: Use | None = None,
    na_rm: bool = False,
    env: Variables | None = None,
) -> ByGroup: ...
@overload
def cov(
    x: Vector,
    y: Vector,
    *,
    method: CorrelationMethod = ...,
    use: Use | None = None,
    na_rm: bool = False,
) -> float: ...
@overload
def cov(
    x: Vector | Frame,
    y: Frame | None = None,
    *,
    method: CorrelationMethod = ...,
    use: Use | None = None,
    na_rm: bool = False,
) -> pd.DataFrame: ...
@overload
def cov(
    x: Frame,
    y: Vector,
    *,
    method: CorrelationMethod = ...,
    use: Use | None = None,
    na_rm: bool = False,
) -> pd.DataFrame: ...
def cov(
    x: str | Vector | Frame | None = None,
    y: Vector | Frame | Data | None = None,
    *,
    formula: str | None = None,
    data: Data | None = None,
    method: CorrelationMethod = "pearson",
    use: Use | None = None,
    na_rm: bool = False,
    env: Variables | None = None,
) -> ByGroup | pd.DataFrame:
    """The covariance of two variables or of every pair, as R's and mosaic's ``cov``.

    Parameters
    ----------
    x, y : Series, array, list or frame
        Two vectors give a number. A frame or a matrix gives every pair of its columns, or each
        of them against each of `y`. Series are matched by label, and must have the same labels.
    formula : str
        In place of `x`: ``"y ~ x"``, with an arithmetic expression on each side, or
        ``"y ~ x | g"`` by group. The data may follow it, in place of `y`.
    data, env
        As in `mean`.
    method : {"pearson", "spearman", "kendall"}
    use : {"everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs"}
        What a missing value does. In turn: it gives NaN (the default); it is an error; its row
        is left out; the same, with NaN in place of an error if no row is left; or its row is left
        out of its own pairs only. The start of a name is enough.
    na_rm : bool
        Short for ``use="na.or.complete"``.

    Returns
    -------
    float, Series or DataFrame

    Examples
    --------
    >>> cov("60*sleepBefore ~ 60*sleep2Before", exam_sleep)
    9900.0
    >>> cov([1, 2, 3], [2, 4, 9])
    3.5
    """
    measure = Measure(matched("method", method, _METHODS), is_scaled=False)
    return _associate(measure, [formula, x, y], data, _read_use(use, na_rm), env)


@overload
def cor(
    x: str,
    y: Data | None = None,
    *,
    data: Data | None = None,
    method: CorrelationMethod = ...,
    use: Use | None = None,
    na_rm: bool = False,
    env: Variables | None = None,
) -> ByGroup: ...
@overload
def cor(
    *,
    formula: str,
    data: Data | None = None,
    method: CorrelationMethod = ...,
    use: Use | None = None,
    na_rm: bool = False,
    env: Variables | None = None,
) -> ByGroup: ...
@overload
def cor(
    x: Vector,
    y: Vector,
    *,
    method: CorrelationMethod = ...,
    use: Use | None = None,
    na_rm: bool = False,
) -> float: ...
@overload
def cor(
    x: Vector | Frame,
    y: Frame | None = None,
    *,
    method: CorrelationMethod = ...,
    use: Use | None = None,
    na_rm: bool = False,
) -> pd.DataFrame: ...
@overload
def cor(
    x: Frame,
    y: Vector,
    *,
    method: CorrelationMethod = ...,
    use: Use | None = None,
    na_rm: bool = False,
) -> pd.DataFrame: ...
def cor(
    x: str | Vector | Frame | None = None,
    y: Vector | Frame | Data | None = None,
    *,
    formula: str | None = None,
    data: Data | None = None,
    method: CorrelationMethod = "pearson",
    use: Use | None = None,
    na_rm: bool = False,
    env: Variables | None = None,
) -> ByGroup | pd.DataFrame:
    """The correlation of two variables or of every pair, as R's and mosaic's ``cor``.

    Parameters
    ----------
    x, y, formula, data, method, use, na_rm, env
        As in `cov`. Kendall's is τ-b, which allows for ties.

    Returns
    -------
    float, Series or DataFrame
        NaN, with a warning, where either variable is constant.

    Examples
    --------
    >>> round(cor("Minutes ~ Units", computer_repair), 4)
    0.9937
    >>> round(cor(cars.speed, cars.dist, method="spearman"), 4)
    0.8304
    >>> cor(trees).round(2)
            Girth  Height  Volume
    Girth    1.00    0.52    0.97
    Height   0.52    1.00    0.60
    Volume   0.97    0.60    1.00
    """
    measure = Measure(matched("method", method, _METHODS), is_scaled=True)
    return _associate(measure, [formula, x, y], data, _read_use(use, na_rm), env)


def _associate(
    measure: Measure, arguments: list[object], data: object, use: str, env: Variables | None
) -> ByGroup | pd.DataFrame:
    given = [each for each in arguments if each is not None]
    if not 1 <= len(given) <= 2:
        raise LinmodError('Give two variables, a frame, or a formula such as "y ~ x".')
    first, second = [*given, None][:2]
    if not isinstance(first, str):
        refuse_data(data)
        return _of_values(measure, first, second, use)
    if second is not None and data is not None:
        raise LinmodError('Name both variables in the formula, as in "y ~ x", and give data once.')
    parts = FormulaParts(first, second if data is None else data, env)
    sample = Sample.of_formula(parts, list(parts.both_sides()), parts.given)
    _drop_missing(sample, use)
    return sample.result(measure.by_group(sample.groups, *sample.columns))


def _of_values(measure: Measure, x: object, y: object, use: str) -> ByGroup | pd.DataFrame:
    rows = Table()
    left = read_columns(x, "x", rows)
    right = [] if y is None else read_columns(y, "y", rows)
    sample = Sample.of_values(
        [name for name, _ in left + right], [each for _, each in left + right]
    )
    if not (_is_matrix(x) or _is_matrix(y)):
        if y is None:
            raise LinmodError("Two variables are needed. Give y as well, or a frame as x.")
        _drop_missing(sample, use)
        return sample.result(measure.by_group(sample.groups, *sample.columns))
    if not (is_pairwise := use == "pairwise.complete.obs"):
        _drop_missing(sample, use)
    first, second = slice(len(left)), slice(len(left) if right else 0, None)
    every_pair = measure.pairwise if is_pairwise else measure.matrix
    found = every_pair(np.array(sample.columns), first, second)
    return pd.DataFrame(found, sample.names[first], sample.names[second])


def _is_matrix(x: object) -> bool:
    return is_frame(x) or getattr(x, "ndim", 1) == 2


def _drop_missing(sample: Sample, use: str) -> None:
    if use == "all.obs":
        pairs = zip(sample.names, sample.columns, strict=True)
        if names := [name for name, column in pairs if np.isnan(column).any()]:
            raise DataError(f'Values of {some(names)} are missing. Pass use="complete.obs".')
    elif use != "everything":
        sample.drop_incomplete()
        if use == "complete.obs" and not sample.groups.size:
            raise DataError('No row is complete. Pass use="pairwise.complete.obs".')


def _read_use(use: str | None, na_rm: bool) -> str:
    if use is None:
        return "na.or.complete" if na_rm else "everything"
    rule = matched("use", use, _USES)
    if na_rm and rule in ("everything", "all.obs"):
        raise LinmodError(f"na_rm=True leaves out rows that use={use!r} keeps. Give one of them.")
    return rule
