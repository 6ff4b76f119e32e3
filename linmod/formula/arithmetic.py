"""R's functions that work row by row, and those that build vectors."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import scipy

from linmod.arrays import Floats
from linmod.errors import DataError, warn
from linmod.formula.learnt import Recall, conformed, levels_of
from linmod.formula.misread import is_formatted_number
from linmod.formula.operators import (
    MAX_SEQUENCE,
    binary,
    check_lengths,
    elementwise,
    keeping_kind,
    truth,
    vector,
)
from linmod.formula.registry import count, function
from linmod.formula.units import combined, commensurate, dates_from_text, in_unit, read_unit
from linmod.formula.values import (
    SECONDS_A_DAY,
    Duration,
    Factor,
    Logical,
    Matrix,
    Times,
    Value,
    as_factor,
    kind,
    length,
    like,
    missing,
    numbers,
    take,
    text,
    to_number,
    to_timestamps,
)

_MATHS: dict[str, Callable[[Floats], Any]] = {
    "abs": np.abs,
    "sign": np.sign,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "expm1": np.expm1,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "floor": np.floor,
    "ceiling": np.ceil,
    "trunc": np.trunc,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
    "sinpi": lambda x: scipy.special.sindg(180 * x),
    "cospi": lambda x: scipy.special.cosdg(180 * x),
    "gamma": lambda x: scipy.special.gamma(x),
    "lgamma": lambda x: scipy.special.gammaln(x),
    "digamma": lambda x: scipy.special.digamma(x),
    "factorial": lambda x: scipy.special.gamma(x + 1),
    "lfactorial": lambda x: scipy.special.gammaln(x + 1),
    "plogis": lambda x: scipy.special.expit(x),
    "qlogis": lambda x: scipy.special.logit(x),
    "pnorm": lambda x: scipy.special.ndtr(x),
    "qnorm": lambda x: scipy.special.ndtri(x),
    "is.finite": np.isfinite,
    "is.infinite": np.isinf,
}


def _offer(name: str, maths: Callable[[Floats], Any]) -> None:
    apply = keeping_kind if name in ("abs", "floor", "ceiling", "trunc") else elementwise
    function(name)(lambda x: apply(maths, x))


for _name, _maths in _MATHS.items():
    _offer(_name, _maths)


@function("I", "identity", "as.matrix")
def identity(x: Value) -> Value:
    return x


@function("offset")
def offset(x: Value) -> Value:
    return vector(x)


@function("log", "logb")
def log(x: Value, base: Value | None = None) -> Value:
    if base is None:
        return elementwise(np.log, x)
    exact = {(2.0,): np.log2, (10.0,): np.log10}.get(tuple(vector(base)[:2]))
    return (
        elementwise(exact, x) if exact else elementwise(lambda a, b: np.log(a) / np.log(b), x, base)
    )


@function("atan2")
def atan2(y: Value, x: Value) -> Value:
    return elementwise(np.arctan2, y, x)


@function("round")
def round_(x: Value, *, digits: float = 0) -> Value:
    return keeping_kind(lambda values: _round(values, np.floor(digits + 0.5)), x)


def _round(x: Floats, digits: Any) -> Floats:
    """The nearer of the two candidates, measured in floating point; the even one on a tie."""
    scale = 10.0**digits
    down = np.floor(x * scale)
    below, above = down / scale, np.ceil(x * scale) / scale
    tie = (x - below == above - x) & (down % 2 == 0)
    return np.where(np.isfinite(down), np.where((x - below < above - x) | tie, below, above), x)


@function("signif")
def signif(x: Value, *, digits: float = 6) -> Value:
    def rounded(values: Floats) -> Floats:
        places = max(round(digits), 1) - 1 - np.floor(np.log10(np.abs(values)))
        up, down = 10.0 ** np.maximum(places, 0), 10.0 ** np.maximum(-places, 0)
        return np.where(np.isfinite(places), np.rint(values * up / down) * down / up, values)

    return keeping_kind(rounded, x)


@function("pmin")
def pmin(*values: Value, na_rm: bool = False) -> Value:
    return _parallel(np.fmin if na_rm else np.minimum, values)


@function("pmax")
def pmax(*values: Value, na_rm: bool = False) -> Value:
    return _parallel(np.fmax if na_rm else np.maximum, values)


def _parallel(choose: np.ufunc, values: tuple[Value, ...]) -> Value:
    check_lengths(*values)
    apply = elementwise if any(isinstance(value, Matrix) for value in values) else combined
    return apply(lambda *columns: reduce(choose, columns), *values)


@function("is.na")
def is_na(x: Value) -> Value:
    return Logical(missing(x).astype(np.float64))


@function("xor")
def xor(x: Value, y: Value) -> Value:
    return binary("!=", Logical(truth(x)), Logical(truth(y)))


@function("ifelse", "np.where")
def ifelse(recall: Recall, test: Value, yes: Value, no: Value) -> Value:
    check_lengths(test, yes, no)
    chosen = truth(test)
    if any(isinstance(x, Factor) and not x.is_text for x in (yes, no)):
        raise DataError("R would use the factor's codes: apply as.character or as.numeric to it")
    if isinstance(yes, Factor) or isinstance(no, Factor):
        first, second = as_character(recall, yes), as_character(recall, no)
        levels = text(first.levels + second.levels).levels
        codes = np.where(chosen == 1, *(x.with_levels(levels).codes for x in (first, second)))
        return Factor(np.where(np.isnan(chosen), -1, codes), levels, "text")
    choices, scale = commensurate(yes, no)
    result = np.where(np.isnan(chosen), np.nan, np.where(chosen == 1, *map(vector, choices)))
    both_logical = isinstance(yes, Logical) and isinstance(no, Logical)
    return Logical(result) if both_logical else like(scale, result)


@function("as.numeric", "as.double")
def as_numeric(x: Value, *, units: str | None = None) -> Value:
    if isinstance(x, Duration):
        # With no unit stated the numbers are seconds, which a bare number must not meet.
        return x if not (units or x.unit) else in_unit(x, read_unit(units or x.unit))
    if units is not None:
        raise DataError("only a duration has units")
    if not isinstance(x, Factor):
        return x if isinstance(x, np.ndarray) else vector(x)
    if x.is_text:
        return _numbers_from_text(x)
    x.check_seen()
    return x.lookup(range(1, len(x.levels) + 1))


def _numbers_from_text(x: Factor) -> Floats:
    unread = [level for level in x.used_levels() if np.isnan(to_number(level))]
    for level in filter(is_formatted_number, unread):
        raise DataError(
            f"{level!r} would become a missing value. Convert the column first "
            "(pandas.read_csv takes decimal= and thousands=)"
        )
    if unread:
        warn(f"NAs introduced by coercion, as for {unread[0]!r}")
    return x.lookup(map(to_number, x.levels))


@function("as.integer")
def as_integer(x: Value) -> Value:
    return keeping_kind(np.trunc, as_numeric(x))


@function("as.logical")
def as_logical(x: Value) -> Value:
    if not isinstance(x, Factor):
        return Logical(truth(x))
    words = {"TRUE": 1.0, "T": 1.0, "FALSE": 0.0, "F": 0.0}
    return Logical(x.lookup(words.get(level.upper(), np.nan) for level in x.levels))


@function("as.character")
def as_character(recall: Recall, x: Value) -> Factor:
    factor = as_factor(x)
    words = text(factor.levels, factor.codes)
    return words if isinstance(x, Factor | Logical) else conformed(words, recall(levels_of, words))


@function("as.Date")
def as_date(x: Value, *, format: str | None = None, origin: str = "1970-01-01") -> Value:
    if isinstance(x, Factor):
        return Times(np.floor(dates_from_text(x, format).values), "days")
    if isinstance(x, Duration):
        raise DataError("a duration is not a date: add it to the date that it starts from")
    if not isinstance(x, Times):
        return Times(vector(x) + dates_from_text(text([origin])).values, "days")
    clock = to_timestamps(x).tz_localize(None).to_numpy() - np.datetime64(0, "s")
    return Times(np.floor(clock / np.timedelta64(SECONDS_A_DAY, "s")), "days")


@function("difftime")
def difftime(time1: Value, time2: Value, *, units: str = "auto") -> Duration:
    check_lengths(time1, time2)
    times = [dates_from_text(x) if isinstance(x, Factor) else x for x in (time1, time2)]
    if not all(isinstance(x, Times) for x in times):
        raise DataError("two dates or timestamps are needed")
    (later, earlier), scale = commensurate(*times)
    difference = Duration(later - earlier, "days" if kind(scale) == "dates" else None)
    if units == "auto":
        return difference
    return Duration(in_unit(difference, read_unit(units)), read_unit(units))


@function("as.difftime")
def as_difftime(tim: Value, *, units: str) -> Duration:
    return tim if isinstance(tim, Duration) else Duration(vector(tim), read_unit(units))


@function("c")
def combine(*values: Value) -> Value:
    if any(isinstance(value, Factor) for value in values):
        factors = [as_factor(value) for value in values]
        levels = text([level for factor in factors for level in factor.levels]).levels
        codes = np.concatenate([factor.with_levels(levels).codes for factor in factors])
        return Factor(codes, levels, "text")
    columns, scale = commensurate(*values)
    result = np.concatenate([np.empty(0), *(column.ravel() for column in columns)])
    all_logical = all(isinstance(value, Logical) for value in values)
    return Logical(result) if all_logical else like(scale, result)


@function("seq")
def seq(
    *, from_: float = 1, to: float = 1, by: float | None = None, length_out: float | None = None
) -> Value:
    if length_out is not None:
        size = count(length_out, "length.out")
        return np.linspace(from_, to, size) if by is None else from_ + by * np.arange(size)
    step = np.copysign(1, to - from_) if by is None else by
    steps = (to - from_) / step
    if not 0 <= steps < MAX_SEQUENCE:
        raise DataError("`by` has the wrong sign, or the sequence is too long")
    return np.asarray(from_ + step * np.arange(int(steps + 1e-10) + 1), dtype=float)


@function("rep")
def rep(x: Value, *, times: Any = 1, each: float = 1) -> Value:
    if not length(x) * each * np.max(times) < MAX_SEQUENCE:
        raise DataError("the result is too long")
    rows = np.repeat(np.arange(length(x)), int(each))
    return take(
        x, np.repeat(rows, times.astype(int)) if np.ndim(times) else np.tile(rows, int(times))
    )


@function("column")
def column(x: Value, *, number: float) -> Value:
    """R's `x[, number]`, which is how a fit writes one of several responses."""
    return np.asarray(np.atleast_2d(numbers(x))[count(number, "the column") - 1])


def cbind(named: list[tuple[str, Value]]) -> Matrix:
    """Columns side by side. Its arguments' names matter, so the evaluator calls it itself."""
    check_lengths(*(value for _, value in named))
    names: list[str] = []
    for name, value in named:
        names += (value.names or [""] * len(value.values)) if isinstance(value, Matrix) else [name]
    columns = [column for _, value in named for column in np.atleast_2d(numbers(value))]
    return Matrix(np.array(np.broadcast_arrays(*columns)), tuple(names) if any(names) else ())
