"""The groups that a comparison can fall in."""

from typing import NamedTuple

GROUPS = AGREE, NOISE, DELIBERATE, R_FAULT, UNCHECKED, SKIPPED, UNEXPLAINED = (
    "agree",
    "rounding noise",
    "deliberate",
    "R's own fault",
    "unchecked",
    "not run",
    "unexplained",
)


class Finding(NamedTuple):
    group: str
    kind: str
