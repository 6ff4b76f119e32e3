"""Turning one kind of value into another, and bringing several values to one kind."""

from dataclasses import replace

import numpy as np

from linmod.arrays import Floats
from linmod.data import (
    SECONDS_A_DAY,
    Duration,
    Factor,
    Logical,
    Matrix,
    Times,
    Value,
    as_factor,
    is_formatted_number,
    kind,
    length,
    like,
    missing,
    numbers,
    text,
    to_number,
)
from linmod.errors import DataError, warn
from linmod.language.functions.registry import function
from linmod.language.operators import check_lengths, keeping_kind, truth, vector
from linmod.language.state import Recall, conformed, levels_of
from linmod.language.units import commensurate, dates_from_text, in_unit, read_unit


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


@function("as.vector")
def as_vector(x: Value) -> Value:
    if isinstance(x, Factor):
        return text(x.levels, x.codes)
    return x if isinstance(x, Logical) else vector(x)


@function("unclass")
def unclass(x: Value) -> Value:
    return x if isinstance(x, Factor) and x.is_text else as_numeric(x)


@function("as.integer")
def as_integer(x: Value) -> Value:
    return keeping_kind(np.trunc, as_numeric(x))


@function("as.logical")
def as_logical(x: Value) -> Value:
    if not isinstance(x, Factor):
        return Logical(truth(x))
    words = dict.fromkeys(["TRUE", "True", "true", "T"], 1.0)
    words |= dict.fromkeys(["FALSE", "False", "false", "F"], 0.0)
    return Logical(x.lookup(words.get(level, np.nan) for level in x.levels))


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
    clock = x.timestamps().tz_localize(None).to_numpy() - np.datetime64(0, "s")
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


@function("ifelse", "if_else", "np.where")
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


@function("replace")
def replace_where(recall: Recall, x: Value, where: Value, values: Value) -> Value:
    if not isinstance(where, Logical) or length(values) != 1:
        raise DataError("a condition and one value are needed: for more, write ifelse()")
    return ifelse(recall, Logical(np.nan_to_num(where.values)), values, x)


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


def same_kind(name: str, value: Value, fitted: Value) -> Value:
    """A new column as the kind of value that the fit had under its name."""
    if isinstance(fitted, Times) and isinstance(value, Times) and value.unit == fitted.unit:
        if bool(value.zone) != bool(fitted.zone):
            raise DataError(f"{name!r} must have a time zone if and only if it had one in the fit.")
        return replace(value, zone=fitted.zone)
    if kind(value) == kind(fitted):
        new, old = (x.names if isinstance(x, Matrix) else () for x in (value, fitted))
        if new and old and new != old:
            raise DataError(f"The new columns {new} are not the fit's {old}.")
        return value
    if missing(value).all() and not isinstance(fitted, Matrix):
        return like(fitted, np.full(length(value), -1 if isinstance(fitted, Factor) else np.nan))
    if isinstance(fitted, Factor):  # Categories that are numbers or truths may come as such.
        truths = isinstance(value, Logical) and set(fitted.levels) <= {"FALSE", "TRUE"}
        if truths or (fitted.origin == "numbers" and isinstance(value, np.ndarray)):
            return as_factor(value)
    if isinstance(fitted, Times) and isinstance(value, Times) and not (fitted.zone or value.zone):
        if fitted.unit == "seconds":
            return Times(value.values * SECONDS_A_DAY, "seconds")
        if not np.nansum(numbers(value) % SECONDS_A_DAY):
            return as_date(value)
    advice = ' State their unit: pd.to_timedelta(x, unit="D").' * isinstance(fitted, Duration)
    raise DataError(
        f"{name!r} held {kind(fitted)} in the fit, but holds {kind(value)} here.{advice}"
    )
