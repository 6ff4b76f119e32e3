"""What a transform learns from a whole column, and applies again to new rows."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from linmod.arrays import Floats
from linmod.data import Factor, Logical, Origin, Times, Value, in_order

Learnt = TypeVar("Learnt")


class Recall(Protocol):
    """Gives `statistic(*data)` as it was on the fit's rows, whatever rows `data` now holds."""

    def __call__(self, statistic: "Statistic[Learnt]", /, *data: Any) -> Learnt: ...


Learnt_co = TypeVar("Learnt_co", covariant=True)


class Statistic(Protocol[Learnt_co]):
    __name__: str

    def __call__(self, *args: Any, **kwargs: Any) -> Learnt_co: ...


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
    return x[~np.isnan(x)] if np.isnan(x.sum()) else x.ravel()


def moments(x: Floats) -> Moments:
    values = present(x)
    if not values.size:
        return Moments(0, x.size, np.nan, 0.0, 0.0, np.inf, -np.inf)
    total = float(values.sum())
    mean = total / values.size
    deviations = values - mean
    # A second pass makes the mean of equal values exact, as it is in R.
    slip = float(deviations.sum()) / values.size if np.isfinite(mean) else 0.0
    squares = float(np.square(deviations, out=deviations).sum()) - values.size * slip * slip
    low, high = float(values.min()), float(values.max())
    return Moments(
        values.size, x.size - values.size, mean + slip, max(squares, 0.0), total, low, high
    )


def quantiles(x: Floats, probabilities: Floats) -> Floats:
    """Quantiles of the values that are present, by R's default rule (type 7)."""
    values = present(x)
    if not values.size:
        return np.full(len(probabilities), np.nan)
    return np.asarray(np.quantile(values, probabilities))


def levels_of(factor: Factor) -> Levels:
    rule = "text" if factor.is_text else factor.levels
    return Levels(factor.levels, factor.origin, factor.ordered, rule)


def used_levels_of(factor: Factor, value: Value) -> Levels:
    """The levels that occur in a factor, which was made of `value`."""
    found = levels_of(factor)._replace(levels=tuple(in_order(factor, factor.used_levels())))
    if isinstance(value, Factor | Logical):
        return found
    return found._replace(rule="text" if isinstance(value, Times) else "numbers")


def any_missing(x: NDArray[Any]) -> bool:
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
        factor = factor.recoded(
            labels := spelt_like(factor.levels, known.levels), list(dict.fromkeys(labels))
        )
    seen = set(known.levels)
    unseen = [level for level in factor.used_levels() if level not in seen]
    codes = factor.with_levels((*known.levels, *unseen)).codes
    return Factor(codes, (*known.levels, *unseen), known.origin, known.ordered, None, len(unseen))


def other_rows(name: str) -> None:
    """Marks a function whose answer for a row depends on the others. New rows have none."""
