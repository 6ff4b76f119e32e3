"""The transform state, and the statistics of whole columns that it keeps for new rows."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple, Protocol

import numpy as np

from linmod.arrays import Floats
from linmod.data import Factor, Logical, Origin, Times, Value
from linmod.errors import DataError
from linmod.language.syntax import Index, Node, is_plain, words_in

# An expression's text, the statistic that it asked for, and how many such it asked for before.
type Key = tuple[str, str, int]


@dataclass(frozen=True)
class TransformState:
    """An evaluator fills its own copy. Once a model holds it, it does not change."""

    # An empty slice of each variable that has a value for every row, which shows its kind.
    inputs: dict[str, Value] = field(default_factory=dict)
    # From the caller's scope: constants such as the k of poly(x, k), and functions.
    captured: dict[str, Value] = field(default_factory=dict)
    functions: dict[str, Callable[..., object]] = field(default_factory=dict)
    # Worked out on the fit's rows: means, knots, levels and the values of options.
    learnt: dict[Key, Any] = field(default_factory=dict)
    # Each expression that was taken from another fit or a table, and the caller's name for that.
    borrowed: dict[str, str] = field(default_factory=dict)

    def copy(self) -> TransformState:
        return TransformState(*[dict(part) for part in vars(self).values()])

    def is_constant(self, node: Node) -> bool:
        """Whether an expression had one value for all the rows, as `min(y)` has."""
        return (node.text, "value", 0) in self.learnt

    def inputs_of(self, nodes: Iterable[Node]) -> dict[str, Node]:
        """The per-row variables that some expressions read."""
        return {x.shown: x for x in self.variables_in(nodes) if x.shown in self.inputs}

    def variables_in(self, nodes: Iterable[Node]) -> Iterator[Node]:
        """Each `x`, `d$x` or `resid(m)`. The parts of the last two are not variables themselves."""
        for node in nodes:
            yield from [node] if self.is_variable(node) else self.variables_in(node.children)

    def is_variable(self, node: Node) -> bool:
        """Whether an expression is read as it stands, and not worked out from its parts."""
        is_read = isinstance(node, Index) and node.text in self.inputs
        return is_plain(node) or is_read or node.text in self.borrowed

    def restricted_to(self, nodes: Iterable[Node]) -> TransformState:
        """Only what these expressions use."""
        words = words_in(*nodes)
        return TransformState(
            {name: x for name, x in self.inputs.items() if name in words},
            {name: x for name, x in self.captured.items() if name in words},
            {name: x for name, x in self.functions.items() if name in words},
            {key: x for key, x in self.learnt.items() if key[0] in words},
            {text: x for text, x in self.borrowed.items() if text in words},
        )

    def for_other_data(self) -> TransformState:
        """Only what came from the caller's scope and does not go with the rows."""
        captured = {name: x for name, x in self.captured.items() if name not in self.inputs}
        return TransformState(captured=captured, functions=self.functions, borrowed=self.borrowed)

    def forgetting(self, names: set[str]) -> TransformState:
        """A state that will read these constants, functions and fits from the scope afresh."""
        stale = (names - self.inputs.keys()) & {*self.captured, *self.functions}
        stale |= {text for text, owner in self.borrowed.items() if owner in names}
        return TransformState(
            self.inputs,
            {name: x for name, x in self.captured.items() if name not in stale},
            {name: x for name, x in self.functions.items() if name not in stale},
            {} if stale else self.learnt,
            {text: x for text, x in self.borrowed.items() if text not in stale},
        )


class Recall(Protocol):
    """Gives `statistic(*data)` as it was on the fit's rows, whatever rows `data` now holds."""

    def __call__[Learnt](self, statistic: Callable[..., Learnt], /, *data: object) -> Learnt: ...


class Moments(NamedTuple):
    """Summaries of the values that are present. `squares` is about their mean."""

    present: int
    absent: int
    mean: float
    squares: float
    total: float
    low: float
    high: float

    @property
    def variance(self) -> float:
        return self.squares / (self.present - 1) if self.present > 1 else np.nan

    def root_mean_square(self, centre: float) -> float:
        """What R's `scale` divides by: the standard deviation, if `centre` is the mean."""
        squares = self.squares + self.present * (self.mean - centre) ** 2
        return math.sqrt(squares / max(self.present - 1, 1))


class Levels(NamedTuple):
    """The levels of a factor. `rule` orders them: "text", "numbers", or the declared levels."""

    levels: tuple[str, ...]
    origin: Origin
    ordered: bool
    rule: str | tuple[str, ...]


def present(x: Floats) -> Floats:
    """The values that are not missing."""
    return x[~np.isnan(x)] if math.isnan(x.sum()) else x.ravel()


def moments(x: Floats) -> Moments:
    values = present(x)
    if not values.size:
        return Moments(0, x.size, np.nan, 0.0, 0.0, np.inf, -np.inf)
    total = float(values.sum())
    mean = total / values.size
    deviations = values - mean
    # A second pass makes the mean of equal values exact, as it is in R.
    slip = float(deviations.sum()) / values.size if math.isfinite(mean) else 0.0
    squares = float(np.square(deviations, out=deviations).sum()) - values.size * slip * slip
    low, high = float(values.min()), float(values.max())
    absent = x.size - values.size
    return Moments(values.size, absent, mean + slip, max(squares, 0.0), total, low, high)


def quantiles(x: Floats, probabilities: Floats) -> Floats:
    """Quantiles of the values that are present, by R's default rule (type 7)."""
    values = present(x)
    if not values.size:
        return np.full(len(probabilities), np.nan)
    if not all(0 <= share <= 1 for share in probabilities.tolist()):
        raise DataError("the probabilities must lie between 0 and 1")
    # As in R, the place counts from 1, which decides how it is rounded.
    places = 1 + (len(values) - 1) * probabilities
    ranks = np.array([np.floor(places), np.ceil(places)], dtype=np.intp) - 1
    below, above = np.sort(values)[ranks]
    between: Floats = (1 - places % 1) * below + places % 1 * above
    return np.asarray(np.where(below == above, below, between))


def levels_of(factor: Factor) -> Levels:
    rule = "text" if factor.is_text else factor.levels
    return Levels(factor.levels, factor.origin, factor.ordered, rule)


def used_levels_of(factor: Factor, value: Value) -> Levels:
    """The levels that occur in a factor, which was made of `value`."""
    found = levels_of(factor)._replace(levels=tuple(factor.in_order(factor.used_levels())))
    if isinstance(value, Factor | Logical):
        return found
    return found._replace(rule="text" if isinstance(value, Times) else "numbers")


def any_missing(x: Floats) -> bool:
    return bool(np.isnan(x).any())


def spelt_like(labels: Sequence[str], levels: Sequence[str]) -> list[str]:
    """Numbers in the spelling of some levels: an integer's "100000" is a float's "1e+05"."""
    if set(labels) <= set(levels):
        return list(labels)
    spelling = {Decimal(level): level for level in levels}
    return [spelling.get(Decimal(label), label) for label in labels]


def conformed(factor: Factor, known: Levels) -> Factor:
    """The factor on the fit's levels, followed by any that only the new rows have."""
    if (factor.levels, factor.origin, factor.ordered) == known[:3]:
        return factor
    if factor.origin == known.origin == "numbers":
        factor = factor.renamed(spelt_like(factor.levels, known.levels))
    seen = set(known.levels)
    unseen = [level for level in factor.used_levels() if level not in seen]
    codes = factor.with_levels((*known.levels, *unseen)).codes
    return Factor(codes, (*known.levels, *unseen), known.origin, known.ordered, None, len(unseen))


def other_rows() -> None:
    """Marks a function whose answer for a row depends on the others. New rows have none."""
