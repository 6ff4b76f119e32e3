"""Calling the user's own functions, and checking that they work row by row."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from linmod.arrays import Integers
from linmod.data import (
    NO_ROWS,
    Duration,
    Factor,
    Logical,
    Matrix,
    Value,
    length,
    like,
    missing,
    numbers,
    read,
    take,
    to_pandas,
)
from linmod.errors import DataError
from linmod.language.syntax import Call


def to_python(value: Value) -> Any:
    """An option as a plain number, flag or string, or as a sequence of them."""
    if isinstance(value, Matrix):
        return value
    if isinstance(value, Factor):
        items: Any = [value.levels[code] if code >= 0 else None for code in value.codes]
    elif isinstance(value, Logical):
        items = (value.values == 1).tolist()
    else:
        items = numbers(value).tolist() if length(value) == 1 else numbers(value)
    return items[0] if len(items) == 1 else items


type Operands = Sequence[tuple[str, Value]]
# The arguments for a few rows, and what the function made of those rows among all.
type Sample = tuple[Operands, Value]


def call_own(
    node: Call, function: Callable[..., object], arguments: Operands, rows: int | None
) -> Value:
    """Call the user's function on copies of the columns, as numpy arrays."""
    if rows == 0 and any(length(value) == 0 for _, value in arguments):
        # Few functions expect no rows, so show this one a stand-in to learn what it returns.
        stand_ins = [(name, _stand_in(x)) for name, x in arguments]
        return take(call_own(node, function, stand_ins, 2), NO_ROWS)
    given = [(name, _argument(x, at == 0 and rows == 1)) for at, (name, x) in enumerate(arguments)]
    try:
        result = function(*(x for name, x in given if not name), **{n: x for n, x in given if n})
    except Exception as error:
        raise DataError(f"{node.text} raised {type(error).__name__}: {error}") from error
    return read(node.text, result)


def _stand_in(value: Value) -> Value:
    if length(value):
        return value
    if isinstance(value, Factor):
        return replace(value, codes=np.zeros(2, int), levels=value.levels or ("",))
    return like(value, np.ones((*numbers(value).shape[:-1], 2)))


def _argument(value: Value, is_column: bool) -> object:
    if length(value) == 1 and not is_column:
        item = to_python(value)
        return int(item) if isinstance(item, float) and item.is_integer() else item
    is_number = isinstance(value, np.ndarray | Duration)
    return np.array(numbers(value) if is_number else to_pandas(value))


def sample_of(arguments: Operands, result: Value, size: int | None) -> Sample | None:
    """The rows on which a function of a whole column is most likely to give itself away."""
    size = length(result) if size is None else size
    columns = [value for _, value in arguments if length(value) == size]
    if not size or not columns or length(result) != size:
        return None
    unusual = {row for value in (*columns, result) for row in _unusual_rows(value)}
    return _rows_of((arguments, result), np.array(sorted({0, size // 2, size - 1, *unusual})))


def _unusual_rows(value: Value) -> list[int]:
    """A missing value, and the extremes or the rarest and commonest levels."""
    absent = missing(value)
    if absent.all():
        return []
    sizes = value.lookup(value.counts()) if isinstance(value, Factor) else numbers(value)
    extremes = [pick(np.atleast_2d(sizes), axis=1) for pick in (np.nanargmin, np.nanargmax)]
    return [int(absent.argmax()), *np.concatenate(extremes).tolist()]


def _rows_of(sample: Sample, rows: Integers) -> Sample:
    arguments, result = sample
    chosen = [(n, take(x, rows) if length(x) == length(result) else x) for n, x in arguments]
    return chosen, take(result, rows)


def check_row_by_row(
    node: Call, function: Callable[..., object], samples: Sequence[Sample | None], where: str
) -> None:
    """Refuse a function whose answer for a row changes with the other rows, as centring's does.

    Each sampled row is tried alone, and then the fit's rows together with the new ones.
    """
    known = [sample for sample in samples if sample is not None]
    trials = [_rows_of(each, np.array([at, at])) for each in known for at in range(length(each[1]))]
    if len(known) == 2:
        trials.append(_stacked(*known))
    for arguments, before in trials:
        try:
            same = _same_answer(call_own(node, function, arguments, length(before)), before)
        except ValueError:
            same = False
        if not same:
            raise DataError(
                f"{node.text} gives a row a value that depends on the other rows, or on something "
                f"that has changed, so it cannot be applied {where}. Make it a column of the data, "
                "or write it with mean(), sd() and quantile(), whose values the fit remembers."
            )


def _stacked(fitted: Sample, new: Sample) -> Sample:
    size = length(fitted[1])
    pairs = zip(fitted[0], new[0], strict=True)
    arguments = [(n, _joined(x, y) if length(x) == size else x) for (n, x), (_, y) in pairs]
    return arguments, _joined(fitted[1], new[1])


def _joined(first: Value, second: Value) -> Value:
    if isinstance(first, Factor) and isinstance(second, Factor):
        levels = tuple(dict.fromkeys(first.levels + second.levels))
        codes = np.concatenate([each.with_levels(levels).codes for each in (first, second)])
        return replace(first, codes=codes, levels=levels)
    both = np.concatenate([numbers(first), numbers(second)], axis=-1)
    return both if isinstance(first, np.ndarray | Factor) else replace(first, values=both)


def _same_answer(one: Value, other: Value) -> bool:
    if isinstance(other, Factor):
        return bool(to_python(one) == to_python(other))
    return np.allclose(numbers(one), numbers(other), 1e-12, 0, equal_nan=True)
