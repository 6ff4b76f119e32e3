"""Dates, timestamps and durations, put on one scale before they are compared or combined."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import SECONDS_A_DAY, Duration, Factor, Times, Value, like, numbers
from linmod.errors import DataError

_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": SECONDS_A_DAY, "weeks": 7 * SECONDS_A_DAY}


def read_unit(name: object) -> str:
    """One of R's units of time, which may be cut short."""
    found = [unit for unit in _SECONDS if name and unit.startswith(str(name))]
    if not found:
        raise DataError(f"units must be one of {', '.join(map(repr, _SECONDS))}, not {name!r}")
    return found[0]


def in_unit(duration: Duration, unit: str | None) -> Floats:
    if unit == duration.unit:
        return duration.values
    return duration.values * _SECONDS[duration.unit or "secs"] / _SECONDS[unit or "secs"]


def commensurate(*values: Value) -> tuple[list[Floats], Value]:
    """The values as numbers on one scale, and one whose kind and unit are that scale's."""
    times = [value for value in values if isinstance(value, Times)]
    durations = [value for value in values if isinstance(value, Duration)]
    if times and durations:
        raise DataError("a date and a duration measure different things")
    if times:
        finest = max(times, key=lambda each: each.unit == "seconds")
        return [_as_time(value, finest) for value in values], finest
    if durations:
        units = {each.unit for each in durations}
        unit = units.pop() if len(units) == 1 else None
        return [_as_duration(value, unit) for value in values], replace(durations[0], unit=unit)
    return list(map(numbers, values)), np.empty(0)


def combined(function: Callable[..., Any], *values: Value) -> Value:
    """A function that gives values of its arguments' own kind, as `pmin` does."""
    columns, scale = commensurate(*values)
    return like(scale, function(*columns))


def on_scale_of(x: Value, option: Any) -> Floats:
    """Breaks, knots or a centre, as numbers on the scale of x."""
    given = option if isinstance(option, Times | Duration) else np.asarray(option, dtype=float)
    if isinstance(x, Duration):
        return _as_duration(given, x.unit)
    if isinstance(x, Times) and isinstance(given, Times):
        coarser = (x.unit, given.unit) == ("days", "seconds")
        return given.values / SECONDS_A_DAY if coarser else _as_time(given, x)
    return numbers(given)


def time_arithmetic(operator: str, function: Callable[..., Floats], x: Value, y: Value) -> Value:
    """Arithmetic in which a date, a timestamp or a duration takes part."""
    if isinstance(x, Times) and isinstance(y, Times):
        if x.unit != y.unit:
            raise DataError("dates count days and timestamps seconds: apply as.Date to the latter")
        result = function(x.values, y.values)
        return Duration(result, "days" if x.unit == "days" else None) if operator == "-" else result
    if isinstance(x, Times) and operator in "+-":
        return replace(x, values=function(x.values, _shift(y, x)))
    if isinstance(y, Times) and operator == "+":
        return time_arithmetic(operator, function, y, x)
    both = isinstance(x, Duration) and isinstance(y, Duration)
    if operator in ("+", "-", "%%", "%/%") or (both and operator == "/"):
        value = combined(function, x, y)
        return numbers(value) if "/" in operator or isinstance(value, Times) else value
    result = function(numbers(x), numbers(y))
    scaled = x if operator == "/" or isinstance(x, Duration) else y
    is_scaling = operator in "*/" and isinstance(scaled, Duration) and not both
    return like(scaled, result) if is_scaling else result


def dates_from_text(factor: Factor, form: str | None = None) -> Times:
    """Dates written as 2020-01-31, or in the given strptime form."""
    labels = pd.Index([level.strip() for level in factor.levels], dtype=object)
    stamps = pd.to_datetime(labels, format=form or "ISO8601", errors="coerce")
    if stamps.hasnans:
        bad = factor.levels[int(np.argmax(stamps.isna()))]
        raise DataError(f'{bad!r} is not a date as {form or "%Y-%m-%d"}: give format = "..."')
    seconds = (stamps.tz_localize(None) - pd.Timestamp(0)).total_seconds()
    return Times(factor.lookup(seconds / SECONDS_A_DAY), "days")


def _shift(step: Value, start: Times) -> Floats:
    """What a step adds to a time. As in R, a date moves by whole days."""
    if not isinstance(step, Duration):
        return numbers(step)
    return np.round(in_unit(step, "days")) if start.unit == "days" else in_unit(step, "secs")


def _as_duration(value: Value, unit: str | None) -> Floats:
    if isinstance(value, Duration):
        return in_unit(value, unit)
    bare = numbers(value)
    # R would pick the unit from the data. Only zero and infinity are the same in all of them.
    if unit is None and (np.isfinite(bare) & (bare != 0)).any():
        raise DataError(
            "a bare number beside a duration could mean seconds or days. State the unit, as in "
            'as.numeric(wait, units = "days") or difftime(end, start, units = "days")'
        )
    return bare


def _as_time(value: Value, scale: Times) -> Floats:
    """A value in the unit of `scale`. Dates and text start at midnight in its zone."""
    if isinstance(value, Factor):
        value = dates_from_text(value)
    if not (isinstance(value, Times) and (value.unit, scale.unit) == ("days", "seconds")):
        return numbers(value)
    stamps = pd.to_datetime(np.round(value.values * SECONDS_A_DAY), unit="s")
    local = stamps.tz_localize(scale.zone or "UTC")
    return np.asarray((local - pd.Timestamp(0, tz="UTC")).total_seconds())
