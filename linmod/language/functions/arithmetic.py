"""R's functions that work row by row, and those that build vectors."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import scipy

from linmod.arrays import Floats
from linmod.data import Logical, Matrix, Value, length, missing, numbers, take
from linmod.errors import DataError
from linmod.language.functions.registry import count, function
from linmod.language.operators import (
    MAX_SEQUENCE,
    binary,
    check_lengths,
    elementwise,
    keeping_kind,
    truth,
    vector,
)
from linmod.language.units import combined
from linmod.report import round_decimals, signif

# numpy has these under R's names.
_PLAIN = ("abs", "sign", "sqrt", "exp", "expm1", "log2", "log10", "log1p", "floor", "trunc")
_TRIGONOMETRIC = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_MATHS: dict[str, Callable[[Floats], Any]] = {
    **{name: getattr(np, name) for name in _PLAIN + _TRIGONOMETRIC},
    **{f"a{name}": getattr(np, f"arc{name}") for name in _TRIGONOMETRIC},
    "ceiling": np.ceil,
    "sinpi": lambda x: scipy.special.sindg(180 * x),
    "cospi": lambda x: scipy.special.cosdg(180 * x),
    "gamma": lambda x: scipy.special.gamma(x),
    "lgamma": lambda x: scipy.special.gammaln(x),
    "digamma": lambda x: scipy.special.digamma(x),
    "factorial": lambda x: scipy.special.gamma(x + 1),
    "lfactorial": lambda x: scipy.special.gammaln(x + 1),
    "plogis": lambda x: scipy.special.expit(x),
    "qlogis": lambda x: scipy.special.logit(x),
    "is.finite": np.isfinite,
    "is.infinite": np.isinf,
}


def _offer(name: str, maths: Callable[[Floats], Any]) -> None:
    apply = keeping_kind if name in ("abs", "floor", "ceiling", "trunc") else elementwise
    function(name)(lambda x: apply(maths, x))


for _name, _maths in _MATHS.items():
    _offer(_name, _maths)


@function("I", "Q", "identity", "as.matrix", "unname")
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
    if exact:
        return elementwise(exact, x)
    return elementwise(lambda a, b: np.log(a) / np.log(b), x, base)


def _standard_score(x: Value, mean: float, sd: float) -> Value:
    return elementwise(lambda values: (values - mean) / sd, x)


@function("dnorm")
def dnorm(x: Value, *, mean: float = 0, sd: float = 1) -> Value:
    height = 1 / (sd * math.sqrt(2 * math.pi))
    return elementwise(lambda z: height * np.exp(-z * z / 2), _standard_score(x, mean, sd))


@function("pnorm")
def pnorm(q: Value, *, mean: float = 0, sd: float = 1) -> Value:
    return elementwise(scipy.special.ndtr, _standard_score(q, mean, sd))


@function("qnorm")
def qnorm(p: Value, *, mean: float = 0, sd: float = 1) -> Value:
    return elementwise(lambda values: mean + sd * scipy.special.ndtri(values), p)


@function("atan2")
def atan2(y: Value, x: Value) -> Value:
    return elementwise(np.arctan2, y, x)


@function("round")
def round_(x: Value, *, digits: float = 0) -> Value:
    return keeping_kind(lambda values: round_decimals(values, math.floor(digits + 0.5)), x)


@function("signif")
def signif_(x: Value, *, digits: float = 6) -> Value:
    return keeping_kind(lambda values: signif(values, round(digits)), x)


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


@function("seq_len")
def seq_len(*, length_out: float) -> Value:
    return np.arange(1.0, count(length_out, "length.out", 0, MAX_SEQUENCE) + 1)


@function("rowSums")
def row_sums(x: Value, *, na_rm: bool = False) -> Value:
    return np.asarray((np.nansum if na_rm else np.sum)(np.atleast_2d(numbers(x)), axis=0))


@function("rowMeans")
def row_means(x: Value, *, na_rm: bool = False) -> Value:
    present = (~np.isnan(np.atleast_2d(numbers(x)))).sum(axis=0)
    return np.asarray(numbers(row_sums(x, na_rm=na_rm)) / present)


@function("complete.cases")
def complete_cases(*values: Value) -> Value:
    check_lengths(*values)
    return Logical(np.where(reduce(np.logical_or, map(missing, values)), 0.0, 1.0))


@function("rep")
def rep(x: Value, *, times: Any = 1, length_out: float | None = None, each: float = 1) -> Value:
    if not length(x) * each * np.max(times) < MAX_SEQUENCE:
        raise DataError("the result is too long")
    rows = np.repeat(np.arange(length(x)), int(each))
    if length_out is not None:
        return take(x, np.resize(rows, count(length_out, "length.out", 0, MAX_SEQUENCE)))
    rows = np.repeat(rows, times.astype(int)) if np.ndim(times) else np.tile(rows, int(times))
    return take(x, rows)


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
