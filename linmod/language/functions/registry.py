"""The table of functions that a formula can call, and R's way of matching their arguments.

A function's ordinary parameters receive values, one for each row. Its keyword-only parameters
are options: they receive plain Python values, which the fit remembers. A first parameter
named `recall` receives a `Recall`, which gives statistics of the fit's own rows. A
`deferred` parameter receives a function that gives its value, so new rows need not have it.
"""

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from linmod.errors import DataError, did_you_mean
from linmod.language.syntax import Node

MAX_COUNT = 10_000


class Function:
    """One of R's functions. A summary gives the same answer for new rows as for the fit's."""

    def __init__(self, run: Callable[..., Any], summary: bool = False, deferred: str = "") -> None:
        self.deferred = deferred
        self.run = run
        self.summary = summary

    @cached_property
    def parameters(self) -> dict[str, object]:
        return {name: p.kind for name, p in inspect.signature(self.run).parameters.items()}

    @cached_property
    def has_dots(self) -> bool:
        return inspect.Parameter.VAR_POSITIONAL in self.parameters.values()

    @property
    def learns(self) -> bool:
        return "recall" in self.parameters

    @cached_property
    def named(self) -> list[str]:
        """The parameters that a call can name."""
        kinds = self.parameters.items()
        return [
            x for x, kind in kinds if x != "recall" and kind is not inspect.Parameter.VAR_POSITIONAL
        ]

    def is_option(self, name: str) -> bool:
        return self.parameters.get(name) is inspect.Parameter.KEYWORD_ONLY

    def match(self, arguments: Sequence[tuple[str, Node]]) -> list[tuple[str, Node]]:
        """Give each argument its parameter's name, or none if it falls into R's `...`."""
        names, dots = self.named, self.has_dots
        given = [(name and _full_name(name, names, dots), node) for name, node in arguments]
        taken = [name for name, _ in given if name]
        if len(set(taken)) < len(taken):
            raise DataError("an argument is given twice")
        free = [] if dots else [name for name in names if name not in taken]
        if not dots and len(given) > len(names):
            raise DataError("there are too many arguments")
        return [(name or (free.pop(0) if free else ""), node) for name, node in given]


FUNCTIONS: dict[str, Function] = {}
# What can stand only as the contrasts of C(), such as Treatment(reference = "a").
CODINGS: dict[str, Function] = {}


def function[Implementation: Callable[..., Any]](
    *names: str, summary: bool = False, deferred: str = ""
) -> Callable[[Implementation], Implementation]:
    """Offer a function to formulas under R's names for it."""

    def register(run: Implementation) -> Implementation:
        FUNCTIONS.update(dict.fromkeys(names, Function(run, summary, deferred)))
        return run

    return register


def offer_coding[Implementation: Callable[..., Any]](
    name: str,
) -> Callable[[Implementation], Implementation]:
    """Offer a way of choosing contrasts to C()."""

    def register(run: Implementation) -> Implementation:
        CODINGS[name] = Function(run)
        return run

    return register


def count(value: object, option: str, least: int = 1, most: int = MAX_COUNT) -> int:
    """An option that says how many: of degrees, columns or intervals."""
    if not isinstance(value, float | int) or not least <= value <= most:
        raise DataError(f"{option} must be one number from {least} to {most:,}")
    return int(value)


def _full_name(given: str, names: list[str], has_dots: bool) -> str:
    """R lets a name be cut short. Python's underscores stand for R's dots."""
    name = given.replace(".", "_").lower()
    matches = [name] if name in names else [full for full in names if full.startswith(name)]
    if has_dots and name not in names:
        raise DataError(f"there is no argument {given!r}")
    if len(matches) != 1:
        known = [full.replace("_", ".") for full in names]
        raise DataError(f"there is no argument {given!r}. {did_you_mean(given, known)[:-1]}")
    return matches[0]
