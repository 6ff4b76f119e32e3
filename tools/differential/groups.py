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
# A comparison in one of these vouches for linmod's whole answer.
VOUCHING = (AGREE, NOISE, DELIBERATE, R_FAULT)


class Finding(NamedTuple):
    group: str
    kind: str
