"""R's arithmetic, comparisons and logic. Missing values pass through."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from linmod.arrays import Floats
from linmod.data import (
    Duration,
    Factor,
    Logical,
    Matrix,
    Times,
    Value,
    as_factor,
    check_distinguishable,
    has_long_numbers,
    length,
    like,
    missing,
    numbers,
    text,
)
from linmod.errors import DataError
from linmod.language.units import commensurate, time_arithmetic

MAX_SEQUENCE = 100_000_000


def _power(base: Floats, exponent: Floats) -> Floats:
    # A Python scalar lets numpy square by multiplying, which is exact and far quicker.
    return base ** (float(exponent[0]) if exponent.shape == (1,) else exponent)


def _quotient(x: Floats, y: Floats) -> Floats:
    return np.where(np.isinf(x), x / y, np.floor_divide(x, y))


ARITHMETIC: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": _power,
    "%%": np.mod,
    "%/%": _quotient,
}
COMPARISONS: dict[str, np.ufunc] = {
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def binary(operator: str, left: Value, right: Value) -> Value:
    if operator == "%in%":
        return _is_in(left, right)
    if operator == "%*%":
        return _matrix_product(left, right)
    if operator == ":":
        return _sequence(left, right)
    check_lengths(left, right)
    if operator in ARITHMETIC:
        return _arithmetic(operator, left, right)
    if operator in COMPARISONS:
        return _compare(operator, left, right)
    if operator in ("&", "|") or (operator in ("&&", "||") and length(left) == length(right) == 1):
        return _logic(operator[0], truth(left), truth(right))
    advice = f": write {operator[0]}" if operator in ("&&", "||") else ""
    raise DataError(f"{operator} cannot be applied to columns{advice}")


def unary(operator: str, value: Value) -> Value:
    if operator == "!":
        return Logical(1 - truth(value))
    return keeping_kind(np.negative if operator == "-" else np.positive, value)


def elementwise(function: Callable[..., Any], *values: Value) -> Value:
    """A function of numbers, applied row by row. A matrix stays a matrix."""
    check_lengths(*values)
    result = function(*map(numbers, values))
    if result.ndim == 2:
        names = next(value.names for value in values if isinstance(value, Matrix))
        return Matrix(result.astype(np.float64, copy=False), names)
    return Logical(result.astype(np.float64)) if result.dtype == bool else np.asarray(result)


def check_lengths(*values: Value) -> None:
    """R would recycle a short vector, which is nearly always a slip."""
    lengths = set(map(length, values)) - {1}
    if len(lengths) > 1:
        raise DataError(f"variable lengths differ ({' and '.join(map(str, sorted(lengths)))})")


def truth(value: Value) -> Floats:
    return value.values if isinstance(value, Logical) else np.abs(np.sign(vector(value)))


def vector(value: Value) -> Floats:
    """One column of numbers."""
    result = numbers(value)
    if result.ndim == 2 and len(result) != 1:
        raise DataError(f"one column is needed, not {len(result)}")
    return result.reshape(-1)


def keeping_kind(function: Callable[[Floats], Floats], value: Value) -> Value:
    """Like `elementwise`, for a function such as `abs` whose answer is in its argument's unit."""
    if isinstance(value, Duration):
        return like(value, function(value.values))
    exact = _is_single(value) and function in (np.abs, np.negative, np.positive)
    return function(value) if exact else elementwise(function, value)  # type: ignore[arg-type]


def at_precision_of(x: Value, limits: Floats) -> Floats:
    """Limits rounded as x was. In float32, 0.2 is stored as a number that is above 0.2."""
    return limits.astype(np.float32).astype(np.float64) if _is_single(x) else limits


def _is_single(value: Value) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == np.float32


def _arithmetic(operator: str, left: Value, right: Value) -> Value:
    if isinstance(left, Times | Duration) or isinstance(right, Times | Duration):
        if not (isinstance(left, Matrix) or isinstance(right, Matrix)):
            return time_arithmetic(operator, ARITHMETIC[operator], left, right)
    elif operator == "%%" and _is_whole(left) and has_long_numbers(left):
        raise DataError("the numbers are too long for an exact remainder: make it a column")
    return elementwise(ARITHMETIC[operator], left, right)


def _compare(operator: str, left: Value, right: Value) -> Logical:
    x, y = _comparable(left, right, ordering=operator not in ("==", "!="))
    result = COMPARISONS[operator](x, y).astype(np.float64)
    result[np.isnan(x) | np.isnan(y)] = np.nan
    return Logical(result)


def _is_in(left: Value, right: Value) -> Logical:
    x, y = _comparable(left, right, ordering=False)
    return Logical((np.isin(x, y) | (np.isnan(x) & missing(right).any())).astype(np.float64))


def _comparable(left: Value, right: Value, ordering: bool) -> tuple[Floats, Floats]:
    """Numbers that compare as the two values do."""
    if isinstance(left, Times | Duration) or isinstance(right, Times | Duration):
        x, y = commensurate(left, right)[0]
        return vector(x), vector(y)
    factors = [value for value in (left, right) if isinstance(value, Factor)]
    if not factors:
        return _comparable_numbers(left, right, ordering)
    one, other = as_factor(left), as_factor(right)
    if len(factors) == 1 and factors[0].origin == "numbers" and not ordering:
        exact = one.lookup(map(float, one.levels)), other.lookup(map(float, other.levels))
        if not has_long_numbers(exact[0]):
            return exact
        check_distinguishable(right if left is one else left)
    levels = text(one.levels + other.levels).levels
    if ordering:
        levels = _order(factors, levels)
    return _ranks(one, other, levels)


def _comparable_numbers(left: Value, right: Value, ordering: bool) -> tuple[Floats, Floats]:
    whole = [_is_whole(value) for value in (left, right)]
    if any(whole) and has_long_numbers(min(left, right, key=length)):
        if all(whole):
            one, other = as_factor(left), as_factor(right)
            return _ranks(one, other, sorted({*one.levels, *other.levels}, key=int))
        if not ordering:
            raise DataError(
                'the numbers are too long to compare as floats: write as.character(id) == "..."'
            )
    return at_precision_of(right, vector(left)), at_precision_of(left, vector(right))


def _is_whole(value: Value) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind != "f"


def _ranks(one: Factor, other: Factor, levels: Sequence[str]) -> tuple[Floats, Floats]:
    rank = {level: at for at, level in enumerate(levels)}
    return one.lookup(rank[x] for x in one.levels), other.lookup(rank[x] for x in other.levels)


def _order(factors: list[Factor], every: tuple[str, ...]) -> tuple[str, ...]:
    """The order in which < and > see levels: an ordered factor's own, or the alphabet's."""
    ordered = next((factor for factor in factors if factor.ordered), None)
    if ordered is None:
        if len(factors) == 1 or any(not factor.is_text for factor in factors):
            numbers(max(factors, key=length))  # Refuses: unordered categories have no order.
        return every
    ordered.check_seen()
    for level in set(every) - set(ordered.levels):
        raise DataError(f"{level!r} is not a level of the ordered factor")
    return ordered.levels


def _logic(operator: str, x: Floats, y: Floats) -> Logical:
    """Three-valued logic: NA & FALSE is FALSE, and NA | TRUE is TRUE."""
    decisive = float(operator == "|")
    return Logical(np.where((x == decisive) | (y == decisive), decisive, x * y))


def _matrix_product(left: Value, right: Value) -> Value:
    product: Floats = numbers(right) @ np.atleast_2d(numbers(left))
    return Matrix(product) if product.ndim == 2 else product


def _sequence(left: Value, right: Value) -> Floats:
    if length(left) != 1 or length(right) != 1:
        raise DataError(
            "inside a function, a:b is a sequence; for factors, write interaction(a, b)"
        )
    start, stop = vector(left)[0], vector(right)[0]
    if not abs(stop - start) < MAX_SEQUENCE:
        raise DataError("the sequence is too long")
    steps = np.arange(int(abs(stop - start) + 1e-10) + 1)
    return np.asarray(start + np.copysign(steps, stop - start))


def call_ufunc(ufunc: np.ufunc, values: list[Value]) -> Value:
    # One argument too many would be the array that numpy writes its answer into.
    if len(values) != ufunc.nin or ufunc.nout != 1 or ufunc.signature:
        raise DataError(
            f"it must be given {ufunc.nin} argument(s), and give one value for each row"
        )
    return elementwise(ufunc, *values)
