"""Rounding noise is a difference that R also has with itself.

R answers again with each column of the design moved by about two units in the last place,
which is the backward error of any QR solver (`jitter.R`). So each number gets a tolerance of
its own, which follows its conditioning, and which stays near 1e-15 where it is well determined.

- A number must be within `SLACK` times the range of R's own.
- Some zeros are exact in R, so per-row values have a floor (`_floor`): 1e-13 of the column's
  largest, or n units in its last place if that is more, and `SLACK` times the column's
  median range. It is 1e-12 for measures with no unit, 1e-15 for R², n times that for a
  log-likelihood, and for residuals 1e-15 of the largest terms that cancel in one.
  For a covariance it is the first share, of the product of the two standard errors.
- A p-value may move as far as it would if its statistic moved by 1e-9, which counts as the same.
  Under 1e-260 the incomplete beta function loses its digits.
- It is noise only if it also keeps four of R's digits (`COARSEST`). Otherwise it is unchecked.
- Labels are noise if R gave them on one of these runs. The numbers must then match that run's.

`quotients.py` has the numbers that no range bounds, and `printed.py` the rule for text.
"""

import re
from collections.abc import Callable

import numpy as np

from tools.differential.answers import Answer, Facts, Flags, Floats, Table
from tools.differential.compare import SLACK, TOLERANCE, layout_difference, scales, unequal
from tools.differential.groups import NOISE, UNCHECKED, Finding
from tools.differential.printed import line_finding, text_finding
from tools.differential.quotients import (
    LIKELIHOODS,
    P_VALUES,
    is_perfect,
    is_too_small,
    over_zero,
    shares,
)

COARSEST = 1e-4
# Each column of these has one unit, so a cell far below the column's largest is zero.
_ONE_UNIT = (
    *("model_matrix", "predict terms", "augment", "influence_measures", "hatvalues", "rstandard"),
    *("rstudent", "cooks_distance", "dffits", "dfbeta", "dfbetas"),
)
_NO_UNIT = ("dfbetas", "covratio", "influence_measures")

_MOVED = Finding(NOISE, "numbers that R's own rounding moves as far")
_CHOICE = Finding(NOISE, "a choice of columns or terms that R makes on some runs")
_FEW_DIGITS = Finding(UNCHECKED, "within R's own range, but that leaves under four digits")
_OVER_ZERO = Finding(UNCHECKED, "a statistic of residuals that are zero but for rounding")
_ONE_RUN = Finding(UNCHECKED, "the same to four digits as R's only run with these columns or terms")
_ERROR = Finding(UNCHECKED, "an error that R gives on some runs only")


def noise_finding(
    verb: str,
    ours: Answer,
    runs: list[Answer],
    facts: Facts,
    reprint: Callable[[], list[str]],
    harder: Callable[[], list[list[str]]] = list,
) -> Finding | None:
    """How rounding accounts for the whole difference, if it does. The first run is unshaken."""
    if verb == "step" and (is_perfect(facts) or "perfect" in runs[0].evidence):
        return _OVER_ZERO  # Every choice turns on the logarithm of rounding error.
    if ours.error:
        return _ERROR if any(run.error for run in runs[1:]) and not runs[0].error else None
    alike = [run for run in runs if not run.error and not layout_difference(ours, run)]
    if not (alike and facts):
        return None
    if len(alike) == 1 and len(runs) > 31:  # No run repeats this choice, so there is no range.
        if verb == "step" and facts["exactness"][0] < 1e-12:
            return _OVER_ZERO
        if all(_is_close(got, alike[0].tables[key]).all() for key, got in ours.tables.items()):
            return _ONE_RUN
    found = [_table_finding(verb, key, ours, alike, facts) for key in ours.tables]
    if None in found:
        return None
    if _OVER_ZERO in found:
        return _OVER_ZERO
    if ours.text != alike[0].text:
        texts = [run.text for run in alike]
        printed = text_finding(ours.text, texts, reprint if alike[0] is runs[0] else list)
        found.insert(
            0, printed or line_finding(ours.text, [*(run.text for run in runs), *harder()])
        )
    if None in found:
        return None
    doubts = (each for each in reversed(found) if each.group == UNCHECKED)
    return next(doubts, found[0] if alike[0] is runs[0] else _CHOICE)


def _table_finding(
    verb: str, key: str, ours: Answer, alike: list[Answer], facts: Facts
) -> Finding | None:
    got, want = ours.tables[key], alike[0].tables[key]
    wrong = unequal(got, want)
    if not wrong.any():
        return _MOVED
    runs = np.array([run.tables[key].values for run in alike])
    part = key.split()[0]  # Several responses have a number each.
    floor = _floor(verb, part, want, facts) + SLACK * _usual_range(verb, runs) + _tail_floor(want)
    floor += 1e-15 * shares(part, got)
    within = _within(got.values, runs, floor)
    unbounded = over_zero(verb, part, got, runs, facts)
    if is_too_small(got, runs) or not (within | unbounded)[wrong].all():
        return None
    doubtful = wrong & ~(within & _is_close(got, want))
    if not doubtful.any():
        return _MOVED
    return _OVER_ZERO if (doubtful & unbounded).any() else _FEW_DIGITS


def _is_close(got: Table, want: Table) -> Flags:
    if not want.values.size:
        return ~unequal(got, want)
    with np.errstate(invalid="ignore"):
        close = np.abs(got.values - want.values) <= COARSEST * scales(want.values)
    return close | ~unequal(got, want)


def _tail_floor(want: Table) -> Floats:
    """A tail area's relative error is about 1 − 2 log p times its statistic's."""
    with np.errstate(all="ignore"):
        reach = TOLERANCE * want.values * (1 - 2 * np.log(want.values))
    return np.where(np.isin(want.columns or [""], P_VALUES), np.nan_to_num(reach) + 1e-260, 0)


def _floor(verb: str, key: str, want: Table, facts: Facts) -> Floats:
    floor = np.zeros(want.values.shape[1])
    # R's sums over the rows drift by up to a unit in the last place for each row.
    share = max(1e-13, want.height * np.finfo(float).eps)
    if verb in _ONE_UNIT:
        floor += share * np.abs(np.where(np.isfinite(want.values), want.values, 0)).max(axis=0)
    if verb in _NO_UNIT:
        floor += 1e-12
    if verb == "dfbeta" and len(facts["errors"]) == len(floor):
        floor += 1e-12 * np.nan_to_num(facts["errors"])
    for at, name in enumerate(want.columns or [""] * len(floor)):
        if {verb, key, name} & {"residuals", "fitted", ".resid", ".fitted", "predict terms"}:
            floor[at] += 1e-15 * facts["size"][0]
        if name in LIKELIHOODS or verb == "likelihood":
            floor[at] += 1e-15 * (facts["df"][0] + facts["rank"][0])
        if verb == "model_matrix" and re.search(r"\.[LQC](:|$)|\^\d+(:|$)", name):
            floor[at] += 1e-13  # A polynomial contrast may be zero at a level.
    if verb == "vcov" and want.values.shape == (len(floor),) * 2:
        errors = np.sqrt(np.nan_to_num(want.values.diagonal(), posinf=0))
        return floor + share * (np.outer(errors, errors) - np.diag(errors**2))
    return floor


def _usual_range(verb: str, runs: Floats) -> Floats | float:
    """Among thousands of cells, some move little in R by luck."""
    if verb not in _ONE_UNIT:
        return 0.0
    ranges = np.ptp(np.where(np.isfinite(runs).all(axis=0), runs, 0), axis=0)
    return np.median(ranges, axis=0)


def _within(got: Floats, runs: Floats, floor: Floats) -> Flags:
    known = np.where(np.isfinite(runs), runs, np.nan)
    reach = np.fmax.reduce(known) - np.fmin.reduce(known)
    with np.errstate(invalid="ignore"):
        near = np.fmin.reduce(np.abs(got - known)) <= SLACK * reach + floor
    repeated = (runs == got) | (np.isnan(runs) & np.isnan(got))
    return near | repeated.any(axis=0)
