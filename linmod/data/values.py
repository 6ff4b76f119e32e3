"""The kinds of vector that an expression can have. NaN, or code -1, marks a missing value."""

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from itertools import compress, count, repeat
from typing import Any, Literal, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linmod.arrays import Flags, Floats, Integers
from linmod.errors import DataError
from linmod.report import format_number, sort_key

SECONDS_A_DAY = 86_400
_LONG = 10_000
MANY_LEVELS = 50_000
NO_ROWS = np.empty(0, dtype=np.intp)

# From here up, a float cannot hold every whole number.
EXACT_LIMIT = 2**53

# "mixed" is text with numbers among it, and "periods" is text that names months or times of day.
type Origin = Literal["text", "mixed", "periods", "factor", "numbers", "logical"]


@dataclass(frozen=True, slots=True)
class Logical:
    """Truth values, as 1, 0 and NaN."""

    values: Floats


@dataclass(frozen=True, slots=True)
class Times:
    """Dates in days, or timestamps in seconds, since 1970 in UTC."""

    values: Floats
    unit: Literal["days", "seconds"]
    zone: tzinfo | str | None = None

    def timestamps(self) -> pd.DatetimeIndex:
        seconds = self.values * (SECONDS_A_DAY if self.unit == "days" else 1)
        stamps = pd.DatetimeIndex(np.round(seconds * 1e6).astype("datetime64[us]"))
        return stamps.tz_localize("UTC").tz_convert(self.zone) if self.zone else stamps


@dataclass(frozen=True, slots=True)
class Duration:
    """Lengths of time, as R's `difftime`. With no `unit` stated, they count seconds."""

    values: Floats
    unit: str | None = None


@dataclass(frozen=True, slots=True)
class Matrix:
    """Several numeric columns, one in each row of `values`. They may have no names."""

    values: Floats
    names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Factor:
    """Text or categories, as positions in `levels`.

    In new data, the last `unseen` levels are those that the fit never met.
    """

    codes: Integers
    levels: tuple[str, ...]
    origin: Origin = "factor"
    ordered: bool = False
    contrasts: object = None  # Those that C() chose.
    unseen: int = 0

    @property
    def is_text(self) -> bool:
        """Whether the levels are only the sorted values, where a factor's are declared."""
        return self.origin in ("text", "mixed", "periods")

    def recoded(self, labels: Iterable[str | None], levels: Sequence[str]) -> Factor:
        """The factor whose old levels are now called `labels`; those not in `levels` go missing."""
        codes = _recoded(self.codes, labels, levels)
        return Factor(codes, tuple(levels), self.origin, self.ordered, self.contrasts)

    def renamed(self, labels: Sequence[str]) -> Factor:
        """The factor with a new name for each level. Levels that share a name become one."""
        return self.recoded(labels, list(dict.fromkeys(labels)))

    def with_levels(self, levels: Sequence[str]) -> Factor:
        return self if levels == self.levels else self.recoded(self.levels, levels)

    def counts(self, rows: Integers | None = None) -> Integers:
        """How often each level occurs."""
        codes = self.codes if rows is None else self.codes[rows]
        return np.bincount(np.add(codes, 1, dtype=np.intp), minlength=len(self.levels) + 1)[1:]

    def occurrences(self, rows: Integers | None = None) -> Integers:
        """Zero just for the unused levels: the counts, or a sample's if it has every level."""
        size = len(self.codes if rows is None else rows)
        if size > _LONG and (step := size // (50 * len(self.levels) + 1000)) > 4:
            sample = self.counts(
                np.arange(0, size, step | 1) if rows is None else rows[:: step | 1]
            )
            if sample.all():
                return sample
        return self.counts(rows)

    def used_levels(self, rows: Integers | None = None) -> tuple[str, ...]:
        return tuple(compress(self.levels, self.occurrences(rows).tolist()))

    def lookup(self, numbers: Iterable[float]) -> Floats:
        """A number for each row, from one for each level."""
        result: Floats = np.array([*numbers, np.nan], dtype=float)[self.codes]
        return result

    def check_seen(self) -> None:
        if self.unseen:
            raise DataError(f"the level {self.levels[-self.unseen]!r} was not in the fit's data")

    def in_order(self, levels: Sequence[str]) -> Sequence[str]:
        """Some of the levels, in R's order."""
        unsorted = self.is_text and len(self.levels) >= MANY_LEVELS
        return sorted(levels, key=sort_key) if unsorted else levels


# A plain array holds numbers. It keeps its dtype until it is used, so that no column is copied.
# A masked one holds whole numbers that are too long for a float, such as IDs, with any missing.
type Value = NDArray[Any] | Logical | Times | Duration | Matrix | Factor


def length(value: Value) -> int:
    if isinstance(value, np.ndarray):
        return len(value)
    return len(value.codes) if isinstance(value, Factor) else int(value.values.shape[-1])


def kind(value: Value) -> str:
    """What a value holds, in words for a message."""
    if isinstance(value, Times):
        return "dates" if value.unit == "days" else "timestamps"
    if isinstance(value, Matrix):
        return f"{len(value.values)} columns"
    words = {Logical: "true/false values", Factor: "text or categories", Duration: "durations"}
    return words.get(type(value), "numbers")


def numbers(value: Value) -> Floats:
    """A value as float64, for arithmetic."""
    if isinstance(value, np.ndarray):
        floats = value.astype(np.float64, copy=False)
        return floats if type(floats) is np.ndarray else np.ma.filled(floats, np.nan)
    if isinstance(value, Factor):
        odd = next((level for level in value.levels if np.isnan(to_number(level))), None)
        example = f", such as {odd!r}" if odd is not None else ""
        raise DataError(f"numeric values are needed, and these are text or categories{example}")
    return value.values


def missing(value: Value) -> Flags:
    if isinstance(value, Factor):
        return value.codes < 0
    absent: Flags = np.isnan(numbers(value))
    return np.asarray(absent.any(axis=0)) if absent.ndim == 2 else absent


def surely_finite(value: Value) -> bool:
    """A sum is finite only if every term is, and needs no array of flags."""
    if isinstance(value, Factor):
        return not value.codes.size or bool(value.codes[value.codes.argmin()] >= 0)
    if isinstance(value, np.ma.MaskedArray):
        return False
    array = value if isinstance(value, np.ndarray) else value.values
    if array.dtype.kind != "f":
        return True
    # On a long column, einsum's plain sum takes half the time of the pairwise one.
    if array.size > 10_000:
        return math.isfinite(np.einsum("i->", array) if array.ndim == 1 else array.sum())
    return math.isfinite(np.add.reduce(array, None))


@overload
def take[Kind: (NDArray[Any], Factor)](value: Kind, rows: Integers | slice) -> Kind: ...
@overload
def take(value: Value, rows: Integers | slice) -> Value: ...
def take(value: Value, rows: Integers | slice) -> Value:
    if isinstance(value, np.ndarray):
        return value[rows]
    if isinstance(value, Factor):
        codes = value.codes[rows]
        return Factor(
            codes, value.levels, value.origin, value.ordered, value.contrasts, value.unseen
        )
    return replace(value, values=value.values[..., rows])


def like(value: Value, new: NDArray[Any]) -> Value:
    """The same kind of value, holding other numbers or codes."""
    if isinstance(value, np.ndarray):
        return new
    return replace(value, codes=new) if isinstance(value, Factor) else replace(value, values=new)


def has_long_numbers(value: Value) -> bool:
    """Whether some numbers are so long that floats would merge their neighbours."""
    if not isinstance(value, np.ndarray):
        return False
    sizes = np.abs(numbers(value))
    return bool(((sizes >= EXACT_LIMIT) & (sizes < np.inf)).any())


def check_distinguishable(value: Value) -> None:
    """Refuse floats as IDs if they are too long. One missing value makes pandas read floats."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and has_long_numbers(value):
        raise DataError(
            "the numbers are floats, and too long to tell apart. Read IDs as text or with "
            'dtype="Int64", or apply as.character if these values are right'
        )


def same_values(one: Value, other: Value) -> bool:
    if isinstance(one, Factor) and isinstance(other, Factor):
        recoded = other.with_levels(one.levels).codes
        return np.array_equal(one.codes, recoded) and np.array_equal(recoded < 0, other.codes < 0)
    if isinstance(one, np.ma.MaskedArray) and isinstance(other, np.ndarray):
        return bool(one.tolist() == other.tolist())
    return kind(one) == kind(other) and np.array_equal(numbers(one), numbers(other), equal_nan=True)


def to_number(text: str) -> float:
    """The number that text spells, or NaN."""
    try:
        return np.nan if "_" in text else float(text)
    except ValueError:
        return np.nan


def label(value: object) -> str:
    """A level's name, as R's `as.character` spells it."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float | np.floating):
        if 1e15 < abs(float(value)) < EXACT_LIMIT and value % 10:  # An ID keeps its 16th digit.
            return f"{value:.0f}"
        # By way of str, so that a float32 0.1 is not 0.100000001490116.
        return format_number(float(str(value)), 15)
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)


def text(strings: Sequence[str | None], codes: Integers | None = None) -> Factor:
    """Text, with its levels in R's order. With `codes`, `strings` holds what each stands for."""
    levels = tuple(sorted([x for x in set(strings) if x is not None], key=sort_key))
    return Factor(_recoded(codes, strings, levels), levels, "text")


def _recoded(
    codes: Integers | None, labels: Iterable[str | None], levels: Sequence[str]
) -> Integers:
    """The place of each code's label among the levels, or -1. With no codes, of each label."""
    places: dict[str | None, int] = dict(zip(levels, count()))
    lookup = list(map(places.get, labels, repeat(-1)))
    if codes is None:
        return np.fromiter(lookup, np.intp, len(lookup))
    if lookup == list(range(len(lookup))):
        return codes
    table: Integers = np.array([*lookup, -1], np.int16 if len(levels) < 2**15 else np.intp)
    return table.take(codes)


def text_column(distinct: Sequence[str], codes: Integers) -> Factor:
    """Like `text`, but a column of IDs is left unsorted until `in_order` is asked for it.

    Sorting a million takes seconds, only for the design to refuse them.
    """
    is_few = len(distinct) < MANY_LEVELS
    return text(distinct, codes) if is_few else Factor(codes, tuple(distinct), "text")


def as_factor(value: Value) -> Factor:
    """A level for each distinct value, in order."""
    if isinstance(value, Factor):
        return value
    if isinstance(value, Logical):
        truths = np.where(np.isnan(value.values), -1, value.values).astype(np.int8)
        return Factor(truths, ("FALSE", "TRUE"), "logical")
    if isinstance(value, Matrix):
        raise DataError("a factor cannot be made of several columns")
    codes, distinct = _distinct(value if isinstance(value, np.ndarray) else value.values)
    order = np.argsort(distinct)
    ranks = np.full(len(order) + 1, -1)
    ranks[order] = np.arange(len(order))
    if isinstance(value, Times):
        labels = [label(time) for time in replace(value, values=distinct[order]).timestamps()]
    else:
        labels = _number_labels(distinct[order])
    origin: Origin = "factor" if isinstance(value, Times) else "numbers"
    factor = Factor(ranks[codes], tuple(labels), origin)
    # Numbers that agree to 15 digits share a level, as in R.
    repeated = any(map(operator.eq, labels, labels[1:], strict=False))
    return factor.renamed(labels) if repeated else factor


def _distinct(array: NDArray[Any]) -> tuple[Integers, NDArray[Any]]:
    if not isinstance(array, np.ma.MaskedArray):
        return pd.factorize(array)
    codes = np.full(len(array), -1)
    codes[~np.ma.getmaskarray(array)], distinct = pd.factorize(array.compressed())
    return codes, distinct


def _number_labels(values: NDArray[Any]) -> list[str]:
    if values.dtype.kind != "f":
        return list(map(str, values.tolist()))
    if values.dtype != np.float64:
        return list(map(label, values))
    # In this range R's notation is C's, which is far quicker to get.
    return [f"{x:.15g}" if 1e-3 <= abs(x) < 1e5 - 1 else label(x) for x in values.tolist()]


def to_pandas(value: Value) -> Any:
    """One value as a column that pandas can hold, and that reads back as the same value."""
    if isinstance(value, Factor) and value.origin == "logical":
        value = Logical(value.lookup([level == "TRUE" for level in value.levels]))
    if isinstance(value, Factor):
        return pd.Categorical.from_codes(value.codes, pd.Index(value.levels), value.ordered)
    if isinstance(value, Logical):
        truths, absent = value.values > 0, missing(value)
        return pd.arrays.BooleanArray(truths, absent) if absent.any() else truths
    if isinstance(value, Times):
        stamps = value.timestamps()
        return stamps.date if value.unit == "days" else stamps.array
    if isinstance(value, Duration):
        return pd.to_timedelta(value.values, unit="s").array
    if isinstance(value, np.ma.MaskedArray):
        return np.array(value.tolist(), dtype=object)
    return value.values.T if isinstance(value, Matrix) else value
