"""Which curves a plot of a fit has, which rows go with each, and how they fill the panels."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from linmod.arrays import Integers
from linmod.data import Value, as_factor, numbers, take
from linmod.errors import LinmodError, did_you_mean
from linmod.means import Predictor
from linmod.plots.canvas import MAX_PANELS
from linmod.plots.inputs import Inputs, spelt_value
from linmod.plots.marks import MAX_GROUPS, plotted_groups

# More curves than this on one axis are hard to follow.
MAX_LINES = 6
MAX_CURVES = MAX_LINES * MAX_PANELS
_ADVICE = "Hold a factor at fewer levels with at=."


class Stratum(NamedTuple):
    """One curve: its variables' values, the rows drawn about it, and those whose x it spans."""

    labels: dict[str, str]
    values: dict[str, Value]
    rows: Integers
    spanned: Integers


def find_strata(inputs: Inputs) -> list[Stratum]:
    """A stratum for each combination of the factors that occurs, and of the values in `at`."""
    size, varied = len(inputs.rows), inputs.varied
    groups = plotted_groups({x: inputs.factors[x] for x in inputs.by}, size, _ADVICE, MAX_CURVES)
    count = len(groups.labels) * prod(each.size for each in varied.values())
    if count > MAX_CURVES:
        raise LinmodError(
            f"at= makes {count:,} curves, and the limit is {MAX_CURVES}. Give fewer values."
        )
    codes = {name: _nearest(inputs.read(name), each) for name, each in varied.items()}
    labels = {name: _labels(each) for name, each in varied.items()}
    result = []
    for members in groups.members():
        group = np.arange(size)[members]
        levels = {x: inputs.factors[x].levels[inputs.factors[x].codes[group[0]]] for x in inputs.by}
        shared = {name: take(inputs.values[name], group[:1]) for name in inputs.by}
        for places in product(*(range(each.size) for each in varied.values())):
            stratum = Stratum({}, {}, group, group)
            for (name, each), at in zip(varied.items(), places, strict=True):
                rows, spanned = (x[codes[name][x] == at] for x in (stratum.rows, stratum.spanned))
                stratum = Stratum(
                    stratum.labels | {name: labels[name][at]},
                    stratum.values | {name: take(each.values, slice(at, at + 1))},
                    rows,
                    spanned if each.is_factor else stratum.spanned,
                )
            if len(stratum.spanned):
                result.append(
                    stratum._replace(labels=stratum.labels | levels, values=stratum.values | shared)
                )
    if not result:
        raise LinmodError("No row has the levels in at=. Choose levels that occur together.")
    return result


def _nearest(value: Value, chosen: Predictor) -> Integers:
    """Which of the chosen values each row goes with: its own level, or the nearest number."""
    if chosen.is_factor:
        return as_factor(value).with_levels(chosen.labels).codes
    x, steps = numbers(value), numbers(chosen.values)
    order = np.argsort(steps)
    return order[np.searchsorted((steps[order][1:] + steps[order][:-1]) / 2, x)]


def _labels(chosen: Predictor) -> list[str]:
    short = [spelt_value(take(chosen.values, slice(at, at + 1))) for at in range(chosen.size)]
    return chosen.labels if chosen.is_factor or len(set(short)) < chosen.size else short


class Split(NamedTuple):
    """The strata, told apart by some variables: each one's position among the `labels`."""

    names: list[str]
    codes: list[int]
    labels: list[tuple[str, ...]]

    @classmethod
    def of(cls, strata: Sequence[Stratum], names: list[str], inputs: Inputs) -> Split:
        own = [tuple(each.labels[name] for name in names) for each in strata]
        levels = [
            _labels(inputs.varied[x]) if x in inputs.varied else inputs.factors[x].levels
            for x in names
        ]
        # The first variable varies fastest, as in R.
        labels = sorted(
            set(own), key=lambda row: [a.index(b) for a, b in zip(levels, row, strict=True)][::-1]
        )
        return cls(names, [labels.index(each) for each in own], labels)

    def title(self, at: int) -> str:
        return ", ".join(f"{a} = {b}" for a, b in zip(self.names, self.labels[at], strict=True))


def arrange(strata: Sequence[Stratum], inputs: Inputs, by: object) -> tuple[Split, Split]:
    """How the strata divide among lines, and among panels."""
    names = list(strata[0].labels)
    if by is None:
        within: list[str] = []
        for name in names:
            if len(Split.of(strata, [*within, name], inputs).labels) <= MAX_LINES:
                within.append(name)
    else:
        asked = list(np.atleast_1d(np.asarray(by, dtype=object)))
        for name in asked:
            if name not in names:
                raise LinmodError(
                    f"by= takes a factor, or a variable with several values in at=, not {name!r}. "
                    + did_you_mean(name, names)
                )
        within = [name for name in names if name not in asked]
    lines = Split.of(strata, within, inputs)
    places = Split.of(strata, [name for name in names if name not in within], inputs)
    for split, most, kind in ((lines, MAX_GROUPS, "lines"), (places, MAX_PANELS, "panels")):
        if len(split.labels) > most:
            raise LinmodError(
                f"{', '.join(split.names)} makes {len(split.labels):,} {kind}, and the limit is "
                f"{most}. {_ADVICE}"
            )
    return lines, places
