"""The causes for which linmod refuses what R accepts, found without reading linmod's message.

Each comes from the case's data, or from what R saw (refusals.R). Where linmod offers a way out,
that is a case of its own, which is judged like any other.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tools.differential.answers import Answer, Flags
from tools.differential.case import Case, Check

_SUMMARY = Check("summary", "summary(fit)", "summary(fit)")


class Refusal(NamedTuple):
    kind: str
    way_out: Case | None = None


def due_refusal(case: Case, check: Check, truth: Answer) -> Refusal | None:
    rules = (
        _row_numbers,
        _text,
        _no_information,
        _response,
        _no_maximum,
        _other_rows,
        _weights,
        _absent_variable,
    )
    return next((found for rule in rules for found in rule(case, check, truth)), None)


def _row_numbers(case: Case, check: Check, truth: Answer) -> Iterator[Refusal]:
    numbers, index = _numbers(case.extras.get("subset", "")), case.data.index
    if check.verb != "lm" or not numbers or index.dtype.kind not in "iu":
        return
    sizes = np.abs(numbers)
    if not np.isin(sizes, index).all() or set(index.get_indexer(sizes)) == set(sizes - 1):
        return
    mask = np.isin(np.arange(1, len(index) + 1), sizes) == (numbers[0] > 0)
    masked = _with_mask(case, mask)
    yield Refusal("row numbers that may be labels of the index are refused", masked)


def _with_mask(case: Case, mask: Flags) -> Case:
    """The case with a mask for its subset, in the second model of an anova too."""
    subset = case.extras.get("subset")
    checks = [
        Check(
            verb,
            python.replace(f"subset={subset!r}", "subset=mask"),
            r.replace(f"subset = {subset}", "subset = mask"),
        )
        for verb, python, r in case.checks
    ]
    extras, variables = case.extras | {"subset": "mask"}, case.variables | {"mask": mask}
    return replace(case, extras=extras, variables=variables, checks=checks)


def _numbers(subset: str) -> list[int]:
    """The row numbers that a subset lists. A range from 1 is plainly R's, so it gives none."""
    if span := re.fullmatch(r"(\d+):(\d+)", subset):
        low, high = sorted(map(int, span.groups()))
        return [] if span[1] == "1" else list(range(low, high + 1))
    if re.fullmatch(r"-?(\d+|c\([\d, ]+\))", subset):
        sign = -1 if subset.startswith("-") else 1
        return [sign * int(each) for each in re.findall(r"\d+", subset)]
    return []


def _text(case: Case, check: Check, truth: Answer) -> Iterator[Refusal]:
    for values in truth.evidence.get("text", {}).values():
        if kind := _misreading(values):
            (formula,) = truth.evidence["with_factors"]
            yield Refusal(kind, replace(case, formula=formula, contrasts={}, checks=[_SUMMARY]))


def _misreading(values: list[str]) -> str:
    levels = set(values)
    if all(re.fullmatch(r"[-+]?\d+", level) for level in levels):
        unique = len(levels) > 5 and len(levels) > len(values) / 2
        return "integers as text, mostly unique, are refused" if unique else ""
    if all(re.fullmatch(r"\d+(,\d+)?", level) for level in levels):
        return "numbers as text are refused"
    folded = [unicodedata.normalize("NFKC", level).casefold().removesuffix(".") for level in levels]
    words = [word for word in folded if len(word) > 2]
    return "words that differ only by case are refused" if len(set(words)) < len(words) else ""


def _no_information(case: Case, check: Check, truth: Answer) -> Iterator[Refusal]:
    if "no_room" in truth.evidence and _fits_a_model(check):
        yield Refusal("a spline with no room is refused")
    if "no_base" in truth.evidence and _fits_a_model(check):
        yield Refusal("a base level with no rows is refused")
    if "no_likelihood" in truth.evidence:
        yield Refusal("step refuses a fit with no likelihood")
    rounded = any(kind.startswith("a float32") for _, kind in truth.notes)
    if rounded and truth.error:
        yield Refusal("a factor that float32 leaves with one level, or the like, is refused")
    if "no_weight" in truth.evidence:
        yield Refusal("a fit whose weights are all zero is refused")
    if "inner_contrasts" in truth.evidence and check.verb == "lm":
        yield Refusal("contrasts for a variable within a call", replace(case, contrasts={}))
    if "no_rows" in truth.evidence:
        yield Refusal("a fit with no rows is refused even if it has no columns")
    if "negative_weight" in truth.evidence:
        yield Refusal("a negative weight is refused even in a model with no columns")
    if "weightless_infinity" in truth.evidence:
        yield Refusal("an infinite value is refused even in a row of weight zero")


def _response(case: Case, check: Check, truth: Answer) -> Iterator[Refusal]:
    if "not_two_levels" in truth.evidence:
        yield Refusal("a factor response without two levels is refused")
    if "proportions" in truth.evidence:
        quasi = replace(case, family="quasibinomial", checks=[_SUMMARY])
        yield Refusal("proportions without their trials are refused", quasi)


def _no_maximum(case: Case, check: Check, truth: Answer) -> Iterator[Refusal]:
    if "no_maximum" in truth.evidence:
        yield Refusal("no convergence, or a maximum on the edge of the valid means, is an error")


def _fits_a_model(check: Check) -> bool:
    return check.verb in ("lm", "add1", "step", "anova two")


def _other_rows(case: Case, check: Check, truth: Answer) -> Iterator[Refusal]:
    if "shared_rows" not in truth.evidence:
        return
    kept = case.data.index.map(str).isin(truth.evidence["shared_rows"])
    variables = {
        name: value[kept] if len(value) == len(kept) and name != "codes" else value
        for name, value in case.variables.items()
    }
    shared = replace(case, data=case.data[kept], variables=variables, checks=[check])
    if "subset" in case.extras:  # It has been applied, and its row numbers no longer hold.
        shared = _with_mask(shared, np.ones(kept.sum(), dtype=bool))
    if check.verb == "anova two":
        yield Refusal("anova refuses fits on different rows, equal in number", shared)
    else:
        yield Refusal("a term that would change the rows is refused", shared)


def _weights(case: Case, check: Check, truth: Answer) -> Iterator[Refusal]:
    asked = check.on_new_rows and "'prediction'" in check.python and "weights=" not in check.python
    if asked and "weights" in case.extras:
        python, r = (code.replace("'prediction'", "'prediction', weights=2") for code in check[1:])
        weighted = replace(case, checks=[Check(check.verb, python, r)])
        yield Refusal("a weighted fit's prediction interval asks for weights", weighted)


def _absent_variable(case: Case, check: Check, truth: Answer) -> Iterator[Refusal]:
    code = f"{case.formula.partition('~')[2]} {case.extras.get('offset', '')}"
    used = set(re.findall(r"[\w.]+", code)) & set(case.variables) - set(case.new)
    per_row = any(len(case.variables[name]) == len(case.data) for name in used)
    if check.on_new_rows and per_row:
        yield Refusal("a per-row variable absent from newdata is an error")
