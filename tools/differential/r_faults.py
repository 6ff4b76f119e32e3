"""Faults of R's that r_faults.R and selection.R do not put right.

Apart from the first, there is no true answer to hand, so they leave linmod's unchecked.
"""

import re
from dataclasses import replace

from tools.differential.answers import Answer, Facts
from tools.differential.case import Case, Check
from tools.differential.groups import R_FAULT, UNCHECKED, Finding

_ATTRIBUTES = Finding(R_FAULT, "summary prints the attributes of a scaled response")
_SHORT_NAMES = Finding(UNCHECKED, "the text of influence_measures, if a name is not ASCII")
_BROKEN_NAMES = Finding(UNCHECKED, "the text, where R breaks a name of over 500 characters")
_BARE_COMPARISON = re.compile(r"(?<![\w.])\((`[^`]+`|[\w.]+) <= ")
# The words of an error in R, and the call that must be in the model.
_FAILURES = [
    ("in foreign function call", "ns(", "R's ns fails with a knot on its boundary"),
    ("'.' in formula and no 'data'", ".", "R keeps a dot that stands for no column"),
]


def without_attributes(truth: Answer) -> Answer:
    found = [at for at, line in enumerate(truth.text) if line.startswith('attr(,"scaled:')]
    text = [line for at, line in enumerate(truth.text) if at not in found and at - 1 not in found]
    return replace(truth, text=text, notes=[_ATTRIBUTES, *truth.notes]) if found else truth


def with_short_names(check: Check, ours: Answer, truth: Answer, facts: Facts) -> Answer:
    """R shortens "Ebcd.L" to "Ebc.L", as its help page says, but "Ébcd.L" to "ÉbcdL".

    The names set the widths in print, so only the numbers are left to compare.
    """
    if check.verb != "influence_measures" or ours.error or truth.error or not facts:
        return truth
    got, want = ours.tables["values"], truth.tables["values"]
    same_size = len(got.columns) == len(want.columns)
    if "".join(facts["names"]).isascii() or got.columns == want.columns or not same_size:
        return truth
    tables = {"values": want._replace(columns=got.columns)}
    return replace(truth, tables=tables, text=ours.text, notes=[_SHORT_NAMES, *truth.notes])


def with_whole_names(ours: Answer, truth: Answer, facts: Facts) -> Answer:
    """The break sets the widths in print, so only the numbers and labels are left to compare."""
    if ours.error or truth.error or "\n" not in "".join(facts.get("names", [])):
        return truth

    def whole(labels: list[str]) -> list[str]:
        return [label.replace("\n    ", "") for label in labels]

    tables = {
        key: table._replace(rows=whole(table.rows), columns=whole(table.columns))
        for key, table in truth.tables.items()
    }
    notes = [_BROKEN_NAMES, *truth.notes] if truth.text != ours.text else truth.notes
    return replace(truth, tables=tables, text=ours.text, notes=notes)


def without_truth(case: Case, check: Check, ours: Answer, truth: Answer, facts: Facts) -> str:
    """The fault that spoils R's whole answer, if there is one."""
    called = re.match(r"(\w+)\(.* ~ .*(?<![\w.])\.(?!\w)", case.formula)
    if called and called[1] in case.data:
        return "R's dot leaves out a column named as a function of the left side"
    code = case.formula + check.r
    if check.verb in ("add1", "step", "drop1") and _BARE_COMPARISON.search(code):
        return "R parses a term such as (x <= 1) again, without its parentheses"
    if ours.error:
        return ""
    for words, call, kind in _FAILURES:
        if words in truth.error and call in code:
            return kind
    if facts and facts["condition"][0] > 1e15:
        return "R keeps a column that only its own rounding tells from the others"
    if check.verb == "add1" and _fits_worse_with_more(truth) and not _fits_worse_with_more(ours):
        return "R's larger glm fits worse than the smaller, with a column that is all but aliased"
    if check.verb == "Anova" and truth.error and list(facts.get("names", [])) == ["(Intercept)"]:
        return "R's Anova fails on a fit with no terms"
    if "TRUE/FALSE needed" in truth.error and "Chisq" in check.r and facts and not facts["df"][0]:
        return "R's chi-squared test fails on a saturated fit, whose dispersion is NaN"
    if facts and not facts["rank"][0] and (truth.error or _has_other_rows(case, check, truth)):
        return "R fails on a fit of rank zero"
    return ""


def _fits_worse_with_more(answer: Answer) -> bool:
    table = answer.tables.get("values")
    if table is None or "Deviance" not in table.columns:
        return False
    deviances = table.values[:, table.columns.index("Deviance")]
    return bool((deviances > deviances[0] * (1 + 1e-5) + 1e-3).any())


def _has_other_rows(case: Case, check: Check, truth: Answer) -> bool:
    return check.on_new_rows and any(each.height > len(case.new) for each in truth.tables.values())
