"""The levels of the absorbed factors, from all the rows, less the singletons."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.arrays import Integers
from linmod.data import MANY_LEVELS, Factor, check_spaces, text
from linmod.errors import DataError
from linmod.formula import Frame
from linmod.language import Name
from linmod.linalg import level_totals, without_singletons
from linmod.rows import Partition, Rows, grouped, level_codes, on_levels


class _Counts(NamedTuple):
    """How many rows each level of one factor has."""

    levels: pd.Index
    rows: Integers


def absorbed_rows(rows: Rows) -> tuple[Rows, list[pd.Index]]:
    """The rows that bear on the slopes, grouped, and the levels that they have."""
    rows = rows.changed(grouped)
    found = rows.total(_count, _add_counts)
    levels, counts = [each.levels for each in found], [each.rows for each in found]
    _check_spelling(rows.frame, levels, counts)
    if any((each == 1).any() for each in counts):
        totals = rows.changed(partial(on_levels, levels)).total(_totals, partial(np.sum, axis=0))
        counts = without_singletons(counts, totals)
    if not counts[0].any():
        names = " or ".join(rows.design.terms.absorbed)
        raise DataError(
            f"No rows are left: each is, or becomes, the only one at its level of {names}, so "
            "the effects fit it exactly. Absorb a factor whose levels have several rows."
        )
    levels = [x if n.all() else x[n > 0] for x, n in zip(levels, counts, strict=True)]
    return rows.changed(partial(on_levels, levels)), levels


def _check_spelling(frame: Frame, levels: Sequence[pd.Index], counts: Sequence[Integers]) -> None:
    """As for a factor in `lm`, "IBM" and "IBM " are more likely one level than two."""
    for variables, index, rows in zip(frame.terms.absorbed.values(), levels, counts, strict=True):
        for position, at in enumerate(variables):
            node, value = frame.terms.variables[at], frame.values[at]
            if isinstance(node, Name) and isinstance(value, Factor) and value.origin != "numbers":
                used = index if rows.all() else index[rows > 0]
                names = (used.unique(position) if variables[1:] else used).tolist()
                if names != list(map(str.strip, names)) or not all(map(str.isascii, names)):
                    check_spaces(node.text, names)


def _count(rows: Partition) -> list[_Counts]:
    return [_Counts(x.levels, np.bincount(x.codes, None, len(x.levels))) for x in rows.frame.groups]


def _add_counts(parts: list[list[_Counts]]) -> list[_Counts]:
    return [_united(each) for each in zip(*parts, strict=True)]


def _united(parts: Sequence[_Counts]) -> _Counts:
    first, *others = parts = [part for part in parts if part.rows.any()] or parts
    if all(other.levels.equals(first.levels) for other in others):
        return _Counts(first.levels, np.sum([part.rows for part in parts], axis=0))
    levels = first.levels.append([other.levels for other in others]).unique()
    levels = levels.sort_values(key=_in_order)
    levels = levels.astype(object) if levels.inferred_type == "string" else levels
    counts = np.zeros(len(levels), dtype=np.intp)
    for part in parts:
        counts[levels.get_indexer(part.levels)] += part.rows
    return _Counts(levels, counts)


def _in_order(levels: pd.Index) -> pd.Index:
    """Text is in R's order, as it is in memory, unless there is too much to sort so slowly."""
    if levels.inferred_type != "string" or len(levels) >= MANY_LEVELS:
        return levels
    return pd.Index(text(levels.tolist()).codes)


def _totals(rows: Partition) -> Integers:
    return level_totals(level_codes(rows), [len(each.levels) for each in rows.frame.groups])
