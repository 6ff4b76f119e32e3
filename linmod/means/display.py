"""What a table of means or contrasts shows, and the options that change it."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Literal, NamedTuple

import numpy as np

from linmod.errors import LinmodError, check_choice, check_level, check_number, matched

type Infer = bool | Sequence[bool] | None
type Side = Literal["=", "<", ">", "two-sided", "left", "right", "less", "greater", -1, 0, 1]
type ScaleType = Literal["link", "response"]

_SIDES: dict[object, int] = {
    **dict.fromkeys(("=", "two-sided", "!=", "both", "equivalence", 0, 2), 0),
    **dict.fromkeys(("<", "left", "less", "-", "nonsuperiority", -1), -1),
    **dict.fromkeys((">", "right", "greater", "+", "noninferiority", 1), 1),
}


class Display(NamedTuple):
    """What a table shows, which `summary` can change. `side` is -1, 0 for both, or 1."""

    intervals: bool
    tests: bool
    type: str = "link"
    level: float = 0.95
    adjust: str = "none"
    null: float = 0.0
    side: int = 0
    delta: float = 0.0

    @property
    def sides(self) -> int:
        return 1 if self.side or self.delta else 2


def changed_display(
    shown: Display,
    infer: Infer,
    level: float | None,
    type: str | None,
    null: float | None,
    side: Side | None,
    delta: float | None,
) -> Display:
    if infer is not None:
        flags = np.asarray(infer, dtype=object).ravel().tolist()
        if len(flags) not in (1, 2) or any(flag not in (True, False) for flag in flags):
            raise LinmodError("infer must be True, False, or two of them: intervals, then tests.")
        shown = shown._replace(intervals=bool(flags[0]), tests=bool(flags[-1]))
    if level is not None:
        check_level(level)
        shown = shown._replace(level=level)
    if type is not None:
        shown = shown._replace(type=matched("type", type, ("link", "response")))
    if null is not None:
        if not (isinstance(null, Real) and math.isfinite(null)):
            raise LinmodError(f"null must be one finite number, not {null!r}.")
        shown = shown._replace(null=float(null))
    if side is not None:
        check_choice("side", side, _SIDES)
        shown = shown._replace(side=_SIDES[side])
    if delta is not None:
        check_number("delta", delta)
        shown = shown._replace(delta=delta)
    return shown
