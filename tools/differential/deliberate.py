"""The predictions that linmod leaves blank on purpose, made blank in R's answer too.

The other deliberate differences are in deliberate.R, and the refusals in refusals.py.
"""

import textwrap
from dataclasses import replace

import numpy as np

from linmod.models import separation_note
from tools.differential.answers import Answer, Facts, Flags
from tools.differential.case import Check
from tools.differential.compare import difference, layout_difference
from tools.differential.groups import DELIBERATE, UNCHECKED, Finding

# How far a new row is from obeying the relations between aliased columns, as facts.R measures it.
_DETERMINED, _UNDETERMINED = 1e-12, 1e-4
_NO_MEAN = Finding(DELIBERATE, "NaN for a prediction that a rank-deficient fit cannot determine")
_NO_OFFSET = Finding(DELIBERATE, "a new row with a missing offset has no standard error")
_SOLVED = 1e-4
_NO_PROFILE = Finding(
    UNCHECKED, "a profile limit that R cannot reach, or that has several branches"
)
_NEARLY = Finding(UNCHECKED, "NaN for a prediction that a rank-deficient fit nearly determines")


def with_blanks(check: Check, ours: Answer, truth: Answer, facts: Facts) -> Answer:
    if not check.on_new_rows or truth.error or not facts:
        return truth
    gaps = facts["gaps"]
    if check.verb != "predict terms":  # R does not notice a missing value in an aliased column.
        gaps = np.nan_to_num(gaps, nan=np.inf, posinf=np.inf)
    # With extreme weights the fit's own rows may break the relations, which then settle nothing.
    exact = facts["own_gap"][0] < _UNDETERMINED / 100
    truth = _blanked(truth, np.isinf(gaps) | (exact & (gaps > _UNDETERMINED)), _NO_MEAN)
    # Between the bounds either answer is fair. It is compared unless linmod left it blank.
    if len(blank := _blank_rows(ours)) == len(gaps):
        truth = _blanked(truth, (gaps > _DETERMINED) & blank, _NEARLY)
    if check.verb == "predict errors":
        truth = _blanked(truth, np.isnan(truth.tables["values"].values[:, 0]), _NO_OFFSET)
    return truth


def with_separation_note(truth: Answer) -> Answer:
    """The summary names the coefficients that the linear program finds to diverge."""
    if truth.error or "diverging" not in truth.evidence:
        return truth
    at = next(at for at, line in enumerate(truth.text) if line.startswith("(Dispersion"))
    note = textwrap.wrap(separation_note(truth.evidence["diverging"]), 80)
    return replace(truth, text=[*truth.text[:at], *note, "", *truth.text[at:]])


def with_solved_limits(check: Check, ours: Answer, truth: Answer) -> Answer:
    """Each side stops its search for a profile limit somewhere, so fewer digits must agree."""
    solved = any(kind.startswith("profile limits") for _, kind in truth.notes)
    if not solved or ours.error or truth.error or layout_difference(ours, truth):
        return truth
    got, want = ours.tables["values"], truth.tables["values"]
    if not want.values.size:
        return truth
    values, notes = want.values.copy(), truth.notes
    mine, limits = got.values[:, -2:], values[:, -2:]
    with np.errstate(invalid="ignore"):
        close = np.abs(mine - limits) <= _SOLVED * np.abs(limits)
    lost = np.isnan(limits) & ~np.isnan(mine)
    if "several_maxima" in truth.evidence:  # Each side may have followed another.
        lost |= ~close & np.isfinite(mine)
    limits[close | lost] = mine[close | lost]
    notes = [_NO_PROFILE, *notes] if lost.any() else notes
    return replace(truth, tables={"values": want._replace(values=values)}, notes=notes)


def _blank_rows(answer: Answer) -> Flags:
    first = next(iter(answer.tables.values()), None)
    return np.isnan(first.values).all(axis=1) if first else np.zeros(0, dtype=bool)


def _blanked(answer: Answer, rows: Flags, note: Finding) -> Answer:
    tables = {
        key: table._replace(values=np.where(rows[:, None], np.nan, table.values))
        if len(table.values) == len(rows) and key != "constant"
        else table
        for key, table in answer.tables.items()
    }
    blanked = replace(answer, tables=tables, notes=[note, *answer.notes])
    return blanked if difference(blanked, answer) else answer
