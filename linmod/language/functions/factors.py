"""R's functions that make and rearrange factors."""

from dataclasses import replace
from itertools import compress, pairwise, product
from math import prod
from typing import Any

import numpy as np

from linmod.arrays import Floats
from linmod.data import Factor, Origin, Value, as_factor, check_distinguishable, label, text
from linmod.errors import DataError, did_you_mean
from linmod.language.functions.registry import count, function
from linmod.language.operators import MAX_SEQUENCE, at_precision_of, check_lengths, vector
from linmod.language.state import Recall, conformed, moments, spelt_like, used_levels_of
from linmod.language.units import on_scale_of

_MAX_COMBINATIONS = 1_000_000


@function("factor")
def factor(
    recall: Recall, x: Value, *, levels: Any = None, labels: Any = None, ordered: bool | None = None
) -> Factor:
    check_distinguishable(x)
    result = as_factor(x)
    if levels is None:
        result = conformed(result, recall(used_levels_of, result, x))
    else:
        wanted = level_names_in(levels)
        if len(set(wanted)) < len(wanted):
            raise DataError("a level is given twice")
        if result.origin == "numbers" and np.asarray(levels).dtype.kind == "f":
            wanted = [level for level in wanted if level != "NA"]
            result = result.recoded(spelt_like(result.levels, wanted), wanted)
        else:
            result = replace(result.with_levels(wanted), origin="factor")
    if labels is not None:
        result.check_seen()
        names = _labels(labels, len(result.levels))
        result = replace(result.renamed(names), origin="factor")
    origin: Origin = "numbers" if result.origin == "numbers" else "factor"
    ordered = result.ordered if ordered is None else bool(ordered)
    return Factor(result.codes, result.levels, origin, ordered, None, result.unseen)


@function("ordered", "as.ordered")
def ordered(recall: Recall, x: Value, *, levels: Any = None, labels: Any = None) -> Factor:
    return factor(recall, x, levels=levels, labels=labels, ordered=True)


@function("as.factor")
def as_factor_(recall: Recall, x: Value) -> Factor:
    return x if isinstance(x, Factor) and not x.is_text else factor(recall, x)


@function("levels", summary=True)
def level_names(x: Value) -> Value:
    result = as_factor(x)
    return text(result.in_order(result.levels))


@function("droplevels")
def droplevels(recall: Recall, x: Value) -> Factor:
    return factor(recall, x)


@function("relevel")
def relevel(recall: Recall, x: Value, *, ref: object) -> Factor:
    old = as_factor_(recall, x)
    if old.ordered:
        raise DataError("an ordered factor has no reference level")
    if isinstance(ref, float):  # A number is a position, as in R.
        if not 1 <= ref <= len(old.levels):
            raise DataError(
                f'ref = {label(ref)} is not a position; for a level, write "{label(ref)}"'
            )
        ref = old.levels[int(ref) - 1]
    if label(ref) not in old.levels:
        raise DataError(f"{ref!r} is not a level. {did_you_mean(ref, old.levels)[:-1]}")
    levels = tuple(dict.fromkeys((label(ref), *old.levels)))
    return replace(old.with_levels(levels), unseen=old.unseen, contrasts=None)


@function("interaction")
def interaction(recall: Recall, *values: Value, sep: str = ".", drop: bool = False) -> Factor:
    check_lengths(*values)
    factors = [as_factor_(recall, value) for value in values]
    if prod(len(each.levels) for each in factors) > _MAX_COMBINATIONS:
        raise DataError(f"the factors have more than {_MAX_COMBINATIONS:,} combinations")
    codes, absent = np.zeros(1, dtype=np.intp), np.zeros(1, dtype=bool)
    seen = np.ones(1, dtype=bool)
    for each in reversed(factors):  # The first factor varies fastest.
        codes, absent = codes * len(each.levels) + each.codes, absent | (each.codes < 0)
        is_seen = np.arange(len(each.levels)) < len(each.levels) - each.unseen
        seen = np.outer(seen, is_seen).ravel()
    combinations = product(*(each.levels for each in reversed(factors)))
    names = [sep.join(reversed(levels)) for levels in combinations]
    result = Factor(np.where(absent, -1, codes), ()).renamed(names)
    if not seen.all():  # The fit's combinations keep their codes, and the new ones come last.
        known = dict.fromkeys(compress(names, seen))
        new = [level for level in result.used_levels() if level not in known]
        result = replace(result.with_levels((*known, *new)), unseen=len(new))
    return factor(recall, result) if drop else result


@function("gl")
def gl(
    *, n: float, k: float, length: float | None = None, labels: Any = None, ordered: bool = False
) -> Factor:
    levels, run = count(n, "n"), count(k, "k", most=MAX_SEQUENCE)
    size = count(levels * run if length is None else length, "the length", most=MAX_SEQUENCE)
    names = _labels(range(1, levels + 1) if labels is None else labels, levels)
    return Factor(np.arange(size) // run % levels, (), ordered=bool(ordered)).renamed(names)


@function("addNA")
def add_na(recall: Recall, x: Value) -> Factor:
    """A last level for the missing values. R prints it as NA."""
    old = as_factor_(recall, x)
    old.check_seen()
    if "NA" in old.levels:
        raise DataError('a level is already called "NA"')
    codes = np.where(old.codes < 0, len(old.levels), old.codes.astype(np.intp))
    return Factor(codes, (*old.levels, "NA"), ordered=old.ordered)


@function("findInterval")
def find_interval(x: Value, *, breaks: Any) -> Value:
    values, edges = vector(x), np.atleast_1d(on_scale_of(x, breaks))
    if not (np.diff(edges) >= 0).all():
        raise DataError("the breaks must be in increasing order")
    found = np.searchsorted(at_precision_of(x, edges), values, side="right")
    return np.where(np.isnan(values), np.nan, found)


@function("cut")
def cut(
    recall: Recall,
    x: Value,
    *,
    breaks: Any,
    labels: Any = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: float = 3,
    ordered_result: bool = False,
) -> Value:
    values = vector(x)
    if isinstance(breaks, float | int | str):
        found = recall(moments, values)
        breaks = _even_breaks(found.low, found.high, count(breaks, "breaks", least=2))
    else:
        breaks = on_scale_of(x, breaks)
    edges = np.sort(breaks)
    if not (edges[1:] > edges[:-1]).all():
        raise DataError("the breaks must be distinct numbers")
    limits = at_precision_of(x, edges)
    codes = np.searchsorted(limits, values, side="left" if right else "right") - 1
    if include_lowest:
        codes[values == limits[0 if right else -1]] = 0 if right else len(edges) - 2
    codes[codes == len(edges) - 1] = -1
    if labels is False:
        return np.where(codes < 0, np.nan, codes + 1.0)
    names = _intervals(edges, right, include_lowest, count(dig_lab, "dig.lab"))
    names = names if labels is None else _labels(labels, len(names))
    return Factor(codes, (), ordered=ordered_result).renamed(names)


def _even_breaks(low: float, high: float, intervals: int) -> Floats:
    """Equal intervals, with the outer limits moved out by a thousandth of the range."""
    margin = (high - low or abs(low) or 1) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, intervals + 1)
    breaks = low + np.arange(intervals + 1) * ((high - low) / intervals)
    breaks[0], breaks[-1] = low - margin, high + margin
    return breaks


def _intervals(edges: Floats, right: bool, include_lowest: bool, digits: int) -> list[str]:
    """Names such as (0,3], with as many digits as tell the breaks apart."""
    for shown in range(digits, max(digits, 12) + 1):
        ends = [
            f"{edge + 0:.{shown}g}".replace("-inf", "-Inf").replace("inf", " Inf")
            for edge in edges.tolist()
        ]
        if len(set(ends)) == len(ends):
            break
    else:
        return [f"Range_{at}" for at in range(1, len(edges))]
    names = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in pairwise(ends)]
    if include_lowest:
        at = 0 if right else -1
        names[at] = f"[{names[at][1:-1]}]"
    return names


def level_names_in(option: Any) -> list[str]:
    return [label(item) for item in (option if np.ndim(option) else [option]) if item is not None]


def _labels(labels: Any, wanted: int) -> list[str]:
    names = level_names_in(labels)
    if len(names) == 1 and wanted > 1:
        return [f"{names[0]}{at + 1}" for at in range(wanted)]
    if len(names) != wanted:
        raise DataError(f"there are {len(names)} labels for {wanted} levels")
    return names
