"""The best subset of a linear model's columns, of each size."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap
from typing import ClassVar, Literal, Self, cast, get_args

import numpy as np
import pandas as pd

from linmod.arrays import Flags
from linmod.errors import LinmodError, check_choice, check_number, did_you_mean, matched, some
from linmod.linalg import Best, BranchAndBound, backward, forward, norms, one_blas_thread
from linmod.models import Fit, HintsAtNames, Linear, linear_model
from linmod.progress import tracked
from linmod.report import Column, NamedPanels, NumberTable, Role, Section, TableReport, matrix
from linmod.selection.column_formulas import with_only_columns

SubsetMethod = Literal["exhaustive", "forward", "backward"]
Criterion = Literal["bic", "cp", "adjr2"]

# The most cells that an exhaustive search may work on: some minutes.
MAX_SEARCH_CELLS = 5e10
_MAX_EXHAUSTIVE = 300


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Subsets[AnyFit: Fit](TableReport, NamedPanels, HintsAtNames):
    """What `regsubsets` finds, with a row for each size.

    Attributes
    ----------
    table : DataFrame
        ``rsq``, ``rss``, ``adjr2``, ``cp`` and ``bic``, as in the summary of leaps.
    which : DataFrame
        Whether each subset has each column.
    """

    which: pd.DataFrame
    _full: AnyFit
    _instead: ClassVar[Mapping[str, str]] = {
        **{name: f'["{name}"]' for name in ("rsq", "rss", "adjr2", "cp", "bic")},
        **dict.fromkeys(["coef", "coefficients"], ".best(size).coefficients"),
        "outmat": ".which",
        "predict": ".best(size).predict(newdata)",
    }

    def best(self, criterion: Criterion | int = "bic") -> AnyFit:
        """The fit with the least "bic" or "cp", the greatest "adjr2", or a given size.

        It has the same rows as the search. Its p-values take no account of the search.
        """
        table = self._numbers.frame()
        if isinstance(criterion, str):  # leaps writes "Cp" in its plot.
            criterion = cast(Criterion, criterion.lower())
        check_choice("criterion", criterion, [*get_args(Criterion), *table.index])
        if isinstance(criterion, str):
            values = table[criterion] * (-1 if criterion == "adjr2" else 1)
            if values.isna().all():
                raise LinmodError(f"There is no {criterion}: the full model leaves no residuals.")
            criterion = int(table.index[int(values.argmin())])
        return with_only_columns(self._full, self.which.loc[criterion].to_numpy())

    def _summary(self) -> Self:
        """leaps shows the subsets only in a summary, and here they are in the result itself."""
        return self

    def _layout(self) -> list[Section]:
        marks = self.which.drop(columns="(Intercept)", errors="ignore")
        stars = [
            Column(str(name), np.where(column, "*", " "), Role.TEXT)
            for name, column in marks.items()
        ]
        return [self._heading, _Marks(self.which.index, stars), "", self._numbers]

    def _tidy(self, level: float | None) -> pd.DataFrame:
        names = {"rsq": "r.squared", "adjr2": "adj.r.squared", "bic": "BIC", "cp": "mallows_cp"}
        criteria = self.table[list(names)].rename(columns=names)
        return pd.concat([self.which, criteria], axis=1).reset_index(drop=True)


class _Marks(NumberTable):
    def text(self) -> str:
        cells = [[f'"{mark}"' for mark in column.values] for column in self.columns]
        width = len(str(self.rows[-1]))
        return matrix(
            [f"{size:<{width}}  ( 1 )" for size in self.rows], self.names, cells, right=False
        )


def best_subsets[AnyFit: Fit](
    fit: AnyFit, nvmax: int, method: SubsetMethod, force_in: str | Sequence[str]
) -> Subsets[AnyFit]:
    model = linear_model(fit, "regsubsets")
    method = matched("method", method, get_args(SubsetMethod))
    forced = _forced(model, force_in)
    free = [at for at in range(model.solution.width) if at not in forced]
    check_number("nvmax", nvmax, len(forced) - model.terms.intercept + 1)
    if not free:
        raise LinmodError("The model has no columns to choose among.")
    best = Best(len(free), min(int(nvmax) - len(forced) + model.terms.intercept, len(free)))
    _search(model, forced, free, method, best)
    found = np.isfinite(best.rss[1:])
    if not found.any():
        raise LinmodError("Every column that could be chosen is aliased. Add other predictors.")
    members = np.ones((found.sum(), model.solution.width), dtype=bool)
    members[:, free] = best.members[1:][found]
    sizes = pd.Index(members.sum(axis=1) - model.terms.intercept)
    heading = f"1 subsets of each size up to {sizes[-1]}\nSelection Algorithm: {method}"
    which = pd.DataFrame(members, sizes, model.design.index)
    return Subsets(
        NumberTable(sizes, _criteria(model, members), 4), heading, which=which, _full=fit
    )


def _forced(model: Linear, given: object) -> list[int]:
    """The intercept, and the columns of these coefficients or terms."""
    design = model.design
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    wanted = [*cast(Iterable[str], given if is_several else [] if given is None else [given])]
    known = {name: range(at, at + 1) for at, name in enumerate(design.names)}
    known |= dict(zip(design.terms.labels, design.term_columns, strict=True))
    for name in set(wanted).difference(known):
        raise LinmodError(f"force_in has no term or column {name!r}. {did_you_mean(name, known)}")
    return sorted({*range(design.terms.intercept), *(at for name in wanted for at in known[name])})


def _search(model: Linear, forced: list[int], free: list[int], method: str, best: Best) -> None:
    solution, count = model.solution, len(forced)
    whole = solution.triangle.select([*forced, *free, solution.width]).about(0.0)
    least = model.spec.arguments.tol * norms(whole)[:-1]
    if (np.abs(whole.diagonal()[:count]) <= least[:count]).any():
        raise LinmodError("Some columns of force_in are aliased. Leave those out.")
    if method != "forward" and solution.rank < solution.width:
        raise LinmodError(
            f"The {method} search starts from the full model, in which some columns are aliased "
            f'({some(model.design.index[solution.aliased])}). Drop them, or use method="forward".'
        )
    r = whole[count:, count:]
    if method != "backward":
        forward(r, least[count:], best)
    if method == "exhaustive" and best.largest == 1:
        return
    if method == "exhaustive" and len(free) > _MAX_EXHAUSTIVE:
        raise _too_long(len(free), best)
    if method != "forward":
        backward(r, best)
    if method == "exhaustive":
        with one_blas_thread():
            _exhaust(BranchAndBound(r, best), len(free))


def _exhaust(search: BranchAndBound, width: int) -> None:
    work, is_done = search.trial()
    if work > MAX_SEARCH_CELLS:
        raise _too_long(width, search.best)
    if not is_done:
        done = accumulate(map(int, search.run()), initial=0)
        for span in tracked(starmap(slice, pairwise(done)), int(work), "cells"):
            if span.stop > 10 * MAX_SEARCH_CELLS:  # The trial fell far short.
                raise _too_long(width, search.best)


def _too_long(width: int, best: Best) -> LinmodError:
    return LinmodError(
        f"An exhaustive search for up to {best.largest} of {width} columns would take too long. "
        'Use method="forward" or "backward", a smaller nvmax, or force_in.'
    )


def _criteria(model: Linear, members: Flags) -> list[Column]:
    """Each subset's own QR gives its sum of squares, so that none has the search's rounding."""
    triangle, last = model.solution.triangle, model.solution.width
    subsets = [range(model.terms.intercept), *map(np.flatnonzero, members)]
    total, *others = [triangle.select([*each, last]).about(0.0)[-1, -1] ** 2 for each in subsets]
    rss, size, counts = np.array(others), model.estimation.tally.observations, members.sum(axis=1)
    with np.errstate(all="ignore"):
        left = rss / total
        columns = {
            "rsq": 1 - left,
            "rss": rss,
            "adjr2": 1 - left * (size - model.terms.intercept) / (size - counts),
            "cp": rss / model.estimation.dispersion - size + 2 * counts,
            "bic": size * np.log(left) + counts * math.log(size),
        }
    saturated = counts == size
    return [
        Column(name, values if name in ("rsq", "rss") else np.where(saturated, np.nan, values))
        for name, values in columns.items()
    ]
