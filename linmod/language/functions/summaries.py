"""R's functions of a whole column. The fit remembers their answers, for prediction."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import Duration, Factor, Matrix, Value, as_factor, length, like, numbers, take
from linmod.errors import DataError, check_choice
from linmod.language.functions.conversions import combine
from linmod.language.functions.registry import function
from linmod.language.operators import binary, check_lengths, truth, vector
from linmod.language.state import Moments, Recall, any_missing, moments, other_rows, quantiles
from linmod.language.units import on_scale_of


def _summary(recall: Recall, x: Value, na_rm: bool, answer: Callable[[Moments], object]) -> Floats:
    found = recall(moments, numbers(x))
    result = np.atleast_1d(np.array(answer(found), dtype=float))
    return result * np.nan if found.absent and not na_rm else result


def _spread(x: Value, result: Floats) -> Value:
    """The spread of durations is a duration. That of dates is a number, as in R."""
    return like(x, result) if isinstance(x, Duration) else result


def _pooled(values: tuple[Value, ...]) -> Value:
    return values[0] if len(values) == 1 else combine(*values)


@function("mean", summary=True)
def mean(recall: Recall, x: Value, *, trim: float = 0, na_rm: bool = False) -> Value:
    if trim:
        return like(x, recall(trimmed_mean, vector(x), trim, na_rm))
    return like(x, _summary(recall, x, na_rm, lambda found: found.mean))


def trimmed_mean(x: Floats, trim: float, na_rm: bool) -> Floats:
    values = np.sort(x[~np.isnan(x)])
    cut = min(int(len(values) * trim), (len(values) - 1) // 2)
    whole = na_rm or len(values) == len(x)
    return np.array([moments(values[cut : len(values) - cut]).mean if whole else np.nan])


@function("weighted.mean", summary=True)
def weighted_mean(recall: Recall, x: Value, w: Value, *, na_rm: bool = False) -> Value:
    check_lengths(x, w)
    values, weights = np.broadcast_arrays(vector(x), vector(w))
    used = (weights != 0) & ~(np.isnan(values) & bool(na_rm))
    above, below = (total(recall, part[used]) for part in (values * weights, weights))
    return like(x, vector(above) / vector(below))


@function("var", summary=True)
def var(recall: Recall, x: Value, *, na_rm: bool = False) -> Floats:
    return _summary(recall, vector(x), na_rm, lambda found: found.variance)


@function("sd", summary=True)
def sd(recall: Recall, x: Value, *, na_rm: bool = False) -> Value:
    return _spread(x, np.sqrt(var(recall, x, na_rm=na_rm)))


@function("sum", summary=True)
def total(recall: Recall, *values: Value, na_rm: bool = False) -> Value:
    x = _pooled(values)
    return _spread(x, _summary(recall, x, na_rm, lambda found: found.total))


@function("min", summary=True)
def lowest(recall: Recall, *values: Value, na_rm: bool = False) -> Value:
    x = _pooled(values)
    return like(x, _summary(recall, x, na_rm, lambda found: found.low))


@function("max", summary=True)
def highest(recall: Recall, *values: Value, na_rm: bool = False) -> Value:
    x = _pooled(values)
    return like(x, _summary(recall, x, na_rm, lambda found: found.high))


@function("range", summary=True)
def extremes(recall: Recall, x: Value, *, na_rm: bool = False) -> Value:
    return like(x, _summary(recall, x, na_rm, lambda found: (found.low, found.high)))


@function("length", "nrow", "NROW", summary=True)
def size(recall: Recall, x: Value) -> Value:
    return _summary(recall, np.zeros(length(x)), True, lambda found: found.present)


@function("quantile", summary=True)
def quantile(
    recall: Recall, x: Value, *, probs: Any = (0, 0.25, 0.5, 0.75, 1), na_rm: bool = False
) -> Value:
    found = recall(quantiles, vector(x), np.atleast_1d(np.asarray(probs, dtype=float)))
    if not na_rm and recall(any_missing, vector(x)):
        raise DataError("some values are missing: add na.rm = TRUE")
    return like(x, found)


@function("median", summary=True)
def median(recall: Recall, x: Value, *, na_rm: bool = False) -> Value:
    found = recall(quantiles, vector(x), np.array([0.5]))
    return like(x, found * np.nan if not na_rm and recall(any_missing, vector(x)) else found)


@function("IQR", summary=True)
def interquartile_range(recall: Recall, x: Value, *, na_rm: bool = False) -> Value:
    return _spread(x, np.diff(vector(quantile(recall, x, probs=(0.25, 0.75), na_rm=na_rm))))


@function("mad", summary=True)
def mad(recall: Recall, x: Value, *, constant: float = 1.4826, na_rm: bool = False) -> Value:
    def median_deviation(values: Floats) -> float:
        middle = np.nanmedian if na_rm else np.median
        return float(middle(np.abs(values - middle(values))))

    return _spread(x, np.array([constant * recall(median_deviation, vector(x))]))


@function("unique", summary=True)
def unique(recall: Recall, x: Value) -> Value:
    def distinct_values(value: Value) -> Value:
        first = ~pd.Series(as_factor(value).codes).duplicated().to_numpy()
        return take(value, np.flatnonzero(first))

    return recall(distinct_values, x)


@function("scale")
def scale(recall: Recall, x: Value, *, center: Any = True, scale: Any = True) -> Value:
    columns = np.atleast_2d(numbers(x))
    found = [recall(moments, column) for column in columns if center is True or scale is True]
    if isinstance(center, bool):
        center = [each.mean for each in found] if center else 0.0
    else:
        center = on_scale_of(x, center)
    centres = np.full(len(columns), center)
    if scale is True:
        scale = [each.root_mean_square(at) for each, at in zip(found, centres, strict=True)]
    scales = np.full(len(columns), 1.0 if scale is False else scale)
    result = (columns - centres[:, None]) / scales[:, None]
    return Matrix(result, x.names) if isinstance(x, Matrix) else np.asarray(result[0])


@function("rank")
def rank(recall: Recall, x: Value, *, ties_method: Any = "average") -> Value:
    check_choice("ties.method", ties_method, ["average", "first", "min", "max"])
    recall(other_rows)
    if isinstance(x, Factor):
        x = x.with_levels(x.in_order(x.levels)).lookup(range(len(x.levels)))
    values = vector(x)
    ranks = pd.Series(values).rank(method=ties_method).to_numpy(copy=True)
    # R ranks missing values last, in their order.
    absent = np.isnan(ranks)
    ranks[absent] = np.arange((~absent).sum(), len(ranks)) + 1
    return ranks


@function("cumsum")
def cumsum(recall: Recall, x: Value) -> Value:
    recall(other_rows)
    return _spread(x, np.cumsum(vector(x)))


@function("seq_along")
def seq_along(recall: Recall, x: Value) -> Value:
    recall(other_rows)
    return np.arange(1.0, length(x) + 1)


@function("diff")
def difference(x: Value) -> Value:
    """Only of a pair, as in `diff(range(x))`: a column would come out one row short."""
    if length(x) != 2:
        raise DataError('it loses a row. Make it a column first, with pandas: data["x"].diff()')
    return binary("-", take(x, slice(1, 2)), take(x, slice(0, 1)))


@function("which")
def which(recall: Recall, x: Value) -> Value:
    recall(other_rows)
    return np.flatnonzero(truth(x) == 1) + 1.0


@function("which.max")
def which_max(recall: Recall, x: Value) -> Value:
    recall(other_rows)
    return np.array([np.nanargmax(vector(x)) + 1.0])


@function("which.min")
def which_min(recall: Recall, x: Value) -> Value:
    return which_max(recall, -vector(x))
