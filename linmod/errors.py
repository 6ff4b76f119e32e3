"""The errors and the warning that linmod raises."""

import difflib
import math
import sys
import warnings
from collections.abc import Iterable
from numbers import Real
from types import FrameType
from typing import TypeVar, cast

Choice = TypeVar("Choice")


class LinmodError(ValueError):
    """Bad input. The message names the cause and the way out."""


class FormulaError(LinmodError):
    """A formula or expression that cannot be read or evaluated."""


class DataError(LinmodError):
    """Data that cannot be used as they are."""


class LinmodWarning(UserWarning):
    """A result that stands, but needs care."""


def did_you_mean(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or else lists the first few."""
    names = list(dict.fromkeys(map(str, known)))
    plain = {_plain(candidate): candidate for candidate in reversed(names)}
    close = difflib.get_close_matches(_plain(str(name)), plain, n=1, cutoff=0.6)
    if close:
        return f"Did you mean {plain[close[0]]!r}?"
    return f"The choices are {some(names)}." if names else ""


def some(values: Iterable[object], limit: int = 12) -> str:
    """The first few values, quoted, for a message."""
    shown = [repr(str(value)) for value in values]
    more = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + more


def check_choice(option: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value of an option that is not one of its choices."""
    choices = list(choices)
    if isinstance(value, bool) or not isinstance(value, str | int | None) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise LinmodError(f"{option} must be one of {listed}, not {value!r}.")


def matched(option: str, value: Choice, choices: Iterable[Choice]) -> Choice:
    """The choice that a value is, or as in R the only one that it is the start of."""
    choices = list(choices)
    if isinstance(value, str) and value and value not in choices:
        begun = [each for each in choices if isinstance(each, str) and each.startswith(value)]
        if len(begun) == 1:
            return cast(Choice, begun[0])
    check_choice(option, value, choices)
    return value


def check_level(level: float, option: str = "level") -> None:
    """Refuse a confidence level that is not a proportion."""
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise LinmodError(f"{option} must lie between 0 and 1, such as 0.95, not {level!r}.")


def check_number(option: str, value: object, least: float = 0) -> None:
    """Refuse a value of an option that is not a finite number, or is too small."""
    if not (isinstance(value, Real) and least <= float(value) < math.inf):
        raise LinmodError(f"{option} must be a number from {least:g} up, not {value!r}.")


def caller() -> tuple[FrameType, int]:
    """The nearest frame outside linmod, and how far up the stack it is."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def warn(message: str) -> None:
    """Warn at the user's own line."""
    warnings.warn(message, LinmodWarning, stacklevel=caller()[1])


def _plain(name: str) -> str:
    return "".join(letter for letter in name.casefold() if letter.isalnum()) or name


_PACKAGE = __file__.removesuffix("errors.py")
