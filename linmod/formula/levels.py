"""Which levels of its factors a model uses."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

from linmod.arrays import Integers
from linmod.data import Factor, Value, check_spaces, check_text, in_order
from linmod.errors import DataError, some
from linmod.formula.contrasts import Family
from linmod.formula.frame import Frame
from linmod.formula.terms import MAX_COLUMNS
from linmod.language import Name


def level_counts(frame: Frame) -> dict[int, Integers]:
    """For each factor in a term, how often the model's rows have each level."""
    values = frame.values
    factors = [at for at in frame.terms.predictors if isinstance(values[at], Factor)]
    return {at: frame.factor(at).counts(frame.rows) for at in factors}


def drop_unused_levels(frame: Frame, counts: Mapping[int, Integers]) -> Frame:
    changed: dict[int, Value] = {}
    for at, count in counts.items():
        factor, name = frame.factor(at), frame.terms.variables[at].text
        if factor.origin == "logical":
            continue
        used = tuple(compress(factor.levels, count.tolist()))
        if factor.is_text:
            check_text(name, factor.origin, used, count[count > 0])
        elif isinstance(frame.terms.variables[at], Name) and len(used) <= MAX_COLUMNS:
            check_spaces(name, used)
        if len(used) <= MAX_COLUMNS + 1:  # Or the design will refuse them, in any order.
            used = tuple(in_order(factor, used))
        if used != factor.levels:
            contrasts = _on_fewer_levels(name, factor, used)
            changed[at] = replace(factor.with_levels(used), contrasts=contrasts)
    return frame.with_values(changed) if changed else frame


def _on_fewer_levels(name: str, factor: Factor, used: tuple[str, ...]) -> Family | None:
    """The contrasts that `C()` chose, for the levels in use. R falls back to its default ones."""
    contrasts = factor.contrasts
    if contrasts is None or len(used) < 2:
        return None
    if isinstance(contrasts, Family):
        if contrasts.base == 1:
            return contrasts
        if (base := factor.levels[min(contrasts.base, len(factor.levels)) - 1]) in used:
            return contrasts._replace(base=used.index(base) + 1)
    unused = [level for level in factor.levels if level not in used]
    raise DataError(
        f"The contrasts of {name} need the level {some(unused)}, which no row of the model has. "
        "Drop it from the data, and choose contrasts for the others."
    )
