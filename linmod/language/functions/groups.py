"""R's functions of a variable within each level of a factor: `reorder` and `ave`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import Factor, Value, length
from linmod.errors import DataError, some
from linmod.language.functions.factors import as_factor_, interaction
from linmod.language.functions.registry import function
from linmod.language.operators import check_lengths, vector
from linmod.language.state import Recall, moments, other_rows

_SUMMARIES: dict[str, Callable[[Floats], float]] = {
    "mean": lambda x: moments(x).mean if not np.isnan(x).any() else np.nan,
    "median": lambda x: float(np.median(x)),
    "var": lambda x: moments(x).variance if not np.isnan(x).any() else np.nan,
    "sd": lambda x: float(np.sqrt(_SUMMARIES["var"](x))),
    "sum": np.sum,
    "min": np.min,
    "max": np.max,
    "length": len,
}


@function("reorder", deferred="by")
def reorder(
    recall: Recall,
    x: Value,
    by: Callable[[], Value],
    *,
    fun: str = "mean",
    na_rm: bool = False,
    decreasing: bool = False,
) -> Factor:
    """New rows keep the fit's order, so they need no `by`, which is often the response."""
    old = as_factor_(recall, x)

    def levels_by_score() -> tuple[str, ...]:
        scores = _by_level(old, by(), fun, na_rm)
        order = np.argsort(-scores if decreasing else scores, kind="stable")
        return tuple(old.levels[at] for at in order)

    levels = tuple(dict.fromkeys((*recall(levels_by_score), *old.levels)))
    return replace(old.with_levels(levels), unseen=old.unseen, contrasts=None)


@function("ave")
def ave(recall: Recall, *values: Value, fun: str = "mean") -> Value:
    recall(other_rows)
    x, *factors = values
    whole = Factor(np.zeros(length(x), dtype=np.intp), ("",))
    groups = interaction(recall, *factors, sep="\0") if factors else whole
    # As in R, a row that is in no group keeps its own value.
    return np.where(groups.codes < 0, vector(x), groups.lookup(_by_level(groups, x, fun, False)))


def _by_level(groups: Factor, value: Value, summary: str, na_rm: bool) -> Floats:
    if summary not in _SUMMARIES:
        raise DataError(f"FUN must be one of {some(_SUMMARIES)}")
    check_lengths(groups, value)
    x = vector(value)
    used = (groups.codes >= 0) & ~(np.isnan(x) & bool(na_rm))
    scores = np.full(len(groups.levels), np.nan)
    for code, part in pd.Series(x[used]).groupby(groups.codes[used]):
        scores[np.intp(code)] = _SUMMARIES[summary](part.to_numpy())  # type: ignore[arg-type]
    return scores
