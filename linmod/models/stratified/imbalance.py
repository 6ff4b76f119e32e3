"""Saying which cells an unbalanced experiment lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from linmod.arrays import Integers
from linmod.data import Factor
from linmod.errors import DataError
from linmod.formula import Frame
from linmod.models.stratified.groupings import Classification

_SHOWN = 8


@dataclass(frozen=True, eq=False)
class Factors:
    """The factors in `Error()` and those among the treatments, on the model's rows."""

    units: Mapping[str, Factor]
    treatments: Mapping[str, Factor]
    frame: Frame

    def __getitem__(self, name: str) -> Factor:
        return self.units[name] if name in self.units else self.treatments[name]

    def grouping(self, names: Sequence[str]) -> Classification:
        return Classification.by_all((self[name].codes for name in names), self.frame.size)

    def cell(self, names: Sequence[str], groups: Classification, group: int) -> str:
        """The levels that one group of `grouping(names)` has."""
        row = int(np.argmax(groups.codes == group))
        return ", ".join(f"{x} = {self[x].levels[self[x].codes[row]]}" for x in names)


def unequal_sizes(names: Sequence[str], factors: Factors) -> DataError:
    """The error for a kind of unit that has more rows in some than in others."""
    units = factors.grouping(names)
    sizes, counts = np.unique(units.sizes, return_counts=True)
    usual = int(sizes[::-1][counts[::-1].argmax()])
    odd = np.flatnonzero(units.sizes != usual)
    inner, cells, pattern = _usual_pattern(units, usual, factors)
    faults = []
    for unit in odd[:_SHOWN].tolist():
        name = factors.cell(names, units, unit)
        found = np.bincount(cells.codes[units.codes == unit], minlength=len(cells))
        for cell in np.flatnonzero(found != pattern)[: _SHOWN + 1].tolist():
            place = f"{name}, {factors.cell(inner, cells, cell)}" if inner else name
            faults.append(_fault(place, int(found[cell]), int(pattern[cell])))
    return _refusal(faults, len(odd) > _SHOWN, factors)


def _usual_pattern(
    units: Classification, usual: int, factors: Factors
) -> tuple[list[str], Classification, Integers]:
    """Factors whose combinations a whole unit has all of, those cells, and its rows in each."""
    whole = units.codes == np.argmax(units.sizes == usual)
    for chosen in ({**factors.units, **factors.treatments}, factors.treatments, factors.units):
        inner = [name for name, x in chosen.items() if not units.determines(x.codes)]
        cells = factors.grouping(inner)
        pattern = np.bincount(cells.codes[whole], minlength=len(cells))
        if inner and pattern.all():
            return inner, cells, pattern
    return [], factors.grouping([]), np.array([usual])


def not_crossed(first: Sequence[str], second: Sequence[str], factors: Factors) -> DataError:
    """The error for two kinds of unit that are neither nested nor evenly crossed."""
    shared = [name for name in first if name in second]
    own = [name for name in second if name not in first]
    rows, columns, outer = map(factors.grouping, (first, second, shared))
    faults: list[str] = []
    for row in range(len(rows)):
        here = rows.codes == row
        beside = np.unique(columns.codes[outer.codes == outer.codes[here.argmax()]])
        found = np.bincount(columns.codes[here], minlength=len(columns))[beside]
        usual = max(round(float(found.mean())), 1)
        for at in np.flatnonzero(found != usual)[: _SHOWN + 1].tolist():
            place = f"{factors.cell(first, rows, row)}, {factors.cell(own, columns, beside[at])}"
            faults.append(_fault(place, int(found[at]), usual))
        if len(faults) > _SHOWN:
            break
    return _refusal(faults, False, factors)


def _fault(place: str, found: int, usual: int) -> str:
    if not found:
        return f"({place}) is missing"
    return f"({place}) has {found} row{'s' * (found > 1)} where others have {usual}"


def _refusal(faults: list[str], has_more: bool, factors: Factors) -> DataError:
    listed = "; ".join(faults[:_SHOWN]) + "; and more" * (has_more or len(faults) > _SHOWN)
    omitted = factors.frame.omitted
    dropped = f" Rows left out for a missing value: {omitted:,}." if omitted else ""
    return DataError(
        f"The design is unbalanced, so the strata's tests and means would not be valid: {listed}."
        f"{dropped} Fit a mixed model, as with statsmodels' MixedLM or R's lme4, or keep only "
        f"the levels of {next(iter(factors.units))} that are complete."
    )
