"""The predictions that linmod leaves blank on purpose, made blank in R's answer too.

The other deliberate differences are in deliberate.R, and the refusals in refusals.py.
"""

from dataclasses import replace

import numpy as np

from tools.differential.answers import Answer, Facts, Flags
from tools.differential.case import Check
from tools.differential.compare import difference
from tools.differential.groups import DELIBERATE, UNCHECKED, Finding

# How far a new row is from obeying the relations between aliased columns, as facts.R measures it.
_DETERMINED, _UNDETERMINED = 1e-12, 1e-4
_NO_MEAN = Finding(DELIBERATE, "NaN for a prediction that a rank-deficient fit cannot determine")
_NO_OFFSET = Finding(DELIBERATE, "a new row with a missing offset has no standard error")
_NEARLY = Finding(UNCHECKED, "NaN for a prediction that a rank-deficient fit nearly determines")


def with_blanks(check: Check, ours: Answer, truth: Answer, facts: Facts) -> Answer:
    if not check.on_new_rows or truth.error:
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
