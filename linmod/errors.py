"""The errors and the warning that linmod raises."""

import functools
import math
import re
import sys
import warnings
from collections.abc import Iterable
from itertools import takewhile
from numbers import Integral, Real
from operator import eq
from types import FrameType
from typing import cast

from linmod.tracebacks import PACKAGE, notebook_lines, shorten_in_scripts

# A cached property puts a frame of functools among linmod's own.
_INSIDE = PACKAGE, functools.__file__


class LinmodError(ValueError):
    """Bad input. The message names the cause and the way out."""

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        shorten_in_scripts(LinmodError)

    def _render_traceback_(self) -> list[str]:
        return notebook_lines(self)


class FormulaError(LinmodError):
    """A formula or expression that cannot be read or evaluated."""


class DataError(LinmodError):
    """Data that cannot be used as they are."""


class LinmodWarning(UserWarning):
    """A result that stands, but needs care."""


def did_you_mean(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the name that was likely meant, or else lists the first few."""
    names = list(dict.fromkeys(map(str, known)))
    meant = nearest(str(name), names) or _shortened(str(name), names)
    if meant:
        return f"Did you mean {meant!r}?"
    return f"The choices are {some(names)}." if names else ""


def nearest(name: str, known: Iterable[str], most: int = 2) -> str | None:
    """The name that differs only by case, punctuation or a slip of the fingers, if there is one."""
    typed, plain = _plain(name), {candidate: _plain(candidate) for candidate in known}
    for slips in range(most + 1):
        for candidate, letters in plain.items():
            if _is_within(typed, letters, slips) and slips <= _slips_allowed(typed, letters):
                return candidate
    return None


def _shortened(name: str, known: list[str]) -> str | None:
    """A name with a word more or less, as `bill_length_mm` for `bill`, or with a longer end."""
    typed = _words(name)
    pairs = [(candidate, _words(candidate)) for candidate in known if typed]
    longer = [candidate for candidate, words in pairs if typed <= words]
    shorter = [candidate for candidate, words in pairs if words and words <= typed]
    longer = longer or [candidate for candidate in known if typed and candidate.startswith(name)]
    return min(longer, key=len, default=None) or max(shorter, key=len, default=None)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def some(values: Iterable[object], limit: int = 12) -> str:
    """The first few values, quoted, for a message."""
    shown = [repr(str(value)) for value in values]
    more = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + more


def check_choice(option: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value of an option that is not one of its choices."""
    choices = list(choices)
    is_plain = isinstance(value, str | Integral | None) and not isinstance(value, bool)
    if not is_plain or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise LinmodError(f"{option} must be one of {listed}, not {value!r}.")


def matched[Choice](option: str, value: Choice, choices: Iterable[Choice]) -> Choice:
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
    if not (isinstance(value, (float, int, Real)) and least <= float(value) < math.inf):
        raise LinmodError(f"{option} must be a number from {least:g} up, not {value!r}.")


def caller() -> tuple[FrameType, int]:
    """The nearest frame outside linmod, and how far up the stack it is."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_INSIDE):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def called() -> str:
    """The name of the function of linmod's that the user called."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename.startswith(_INSIDE):
        if frame.f_code.co_filename.startswith(PACKAGE):
            name = frame.f_code.co_name
        frame = frame.f_back
    return name


def warn(message: str) -> None:
    """Warn at the user's own line."""
    warnings.warn(message, LinmodWarning, stacklevel=caller()[1])


def _plain(name: str) -> str:
    return "".join(letter for letter in name.casefold() if letter.isalnum()) or name


def _is_within(typed: str, name: str, slips: int) -> bool:
    if typed == name or not slips or abs(len(typed) - len(name)) > slips:
        return typed == name
    same = sum(takewhile(bool, map(eq, typed, name, strict=False)))
    typed, name = typed[same:], name[same:]
    rests = [(typed[1:], name), (typed, name[1:]), (typed[1:], name[1:])]
    if typed[:2] == name[1::-1]:
        rests.append((typed[2:], name[2:]))
    return any(_is_within(*rest, slips - 1) for rest in rests)


def _slips_allowed(typed: str, name: str) -> int:
    """`z` is no slip for `x`, `x3` for `x1`, nor `lag` for `log`: they are other names."""
    if re.sub(r"\d", "", typed) == re.sub(r"\d", "", name) and sorted(typed) != sorted(name):
        return int(typed.isalpha() or name.isalpha())
    shorter, longer = sorted([len(typed), len(name)])
    changed = [pair for pair in zip(typed, name, strict=False) if pair[0] != pair[1]]
    if shorter == longer <= 4 and len(changed) == 1:
        return int(shorter > 2 and _are_neighbours(*changed[0]))
    return 2 if shorter >= 7 else int(longer >= 3 or set(typed) == set(name))


def _are_neighbours(one: str, other: str) -> bool:
    """Whether two keys are side by side."""
    return any(pair in "qwertyuiop asdfghjkl zxcvbnm" for pair in (one + other, other + one))
