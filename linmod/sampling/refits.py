"""A statistic of a model that is fitted again to each resample."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linmod.arrays import Floats, Integers
from linmod.errors import DataError, LinmodError, LinmodWarning, some
from linmod.models import Fit, Model, any_model, model_of
from linmod.rows import Rows, with_cases, with_response

# It takes a fit of the caller's own kind.
type FitStatistic = Callable[[Any], ArrayLike | Mapping[str, float]]


class Refits:
    """The coefficients, or a function of the fit. `troubles` counts the resamples that went wrong.

    A value that a resample cannot give is NaN. One that separation sends off is infinite.
    """

    def __init__(self, fit: Fit, statistic: FitStatistic | None) -> None:
        self.fit, self.statistic, self.model = fit, statistic, any_model(fit)
        self.first = model_of(fit) if statistic is None else self.model.responses[0]
        self.rows, self.arguments = self.model.rows.in_memory(), self.model.rows.arguments
        self.observed = np.arange(self.rows.size)[self.first.in_memory().observed]
        self.troubles = Counter[str]()
        if statistic is None:
            self.original = pd.Series(self._coefficients(self.first), self.first.design.index)
            return
        if not callable(statistic):
            raise LinmodError(
                f"statistic must be a function of a fit, such as sigma, not {statistic!r}."
            )
        if self.first.estimation.divergent is not None:
            raise LinmodError(
                "The fit is separated, so a function of it may have no finite value. "
                "Remove the terms in fit.diverging, or bootstrap the coefficients."
            )
        self.original = _named(statistic(fit))

    def of_cases(self, picks: Iterable[Integers]) -> Floats:
        """A row of values for each set of positions among the observed rows."""
        return self._values(with_cases(self.rows, self.arguments, self.observed[x]) for x in picks)

    def of_errors(self, errors: Iterable[Floats]) -> Floats:
        """A row of values for each set of weighted errors about the fitted values."""
        fitted, weights = self.first.in_memory().fitted, self.rows.weights
        roots = 1.0 if weights is None else np.sqrt(weights[self.observed])

        def rows(drawn: Floats) -> Rows:
            y = fitted.copy()
            y[self.observed] += drawn / roots
            return with_response(self.rows, self.arguments, y)

        return self._values(map(rows, errors))

    def _values(self, resamples: Iterable[Rows]) -> Floats:
        with warnings.catch_warnings(action="ignore", category=LinmodWarning):
            found, separated = map(np.array, zip(*map(self._value, resamples), strict=True))
        if self.statistic is not None and separated.any():
            # Nothing says which values diverge. Any beyond those of all other resamples may.
            regular = np.vstack([found[~separated], self.original])
            found[separated[:, None] & (found > np.fmax.reduce(regular))] = np.inf
            found[separated[:, None] & (found < np.fmin.reduce(regular))] = -np.inf
        return found

    def _value(self, rows: Rows) -> tuple[Floats, bool]:
        """The values on some rows, and whether those are separated."""
        unknown = np.full(len(self.original), np.nan)
        try:
            model = self.model.refit(self.model.spec.written, rows)
        except DataError:
            self.troubles["failed"] += 1
            return unknown, False
        first = model.responses[0]
        is_deficient = first.estimation.rank < self.first.estimation.rank
        is_separated = first.estimation.divergent is not None
        self.troubles.update(deficient=int(is_deficient), separated=int(is_separated))
        if self.statistic is None:
            return self._coefficients(first), is_separated
        if is_deficient:  # Without a baseline level, the coefficients mean something else.
            return unknown, False
        values = _named(self.statistic(type(self.fit)(model)))
        if not values.index.equals(self.original.index):
            raise LinmodError(
                f"statistic gave {some(self.original.index)} for the fit, and "
                f"{some(values.index)} for a resample. It must always give the same quantities."
            )
        self.troubles["undefined"] += int((values.isna() & self.original.notna()).any())
        return np.asarray(values), is_separated

    def _coefficients(self, model: Model) -> Floats:
        estimation, own = model.estimation, self.first.estimation
        values = estimation.coefficients()
        values = np.where(estimation.has_error, values, np.copysign(np.inf, values))
        lost = estimation.aliased & ~own.aliased
        undetermined = estimation.solution.null_space[:, lost[estimation.aliased]].any(axis=1)
        return np.where(undetermined | estimation.aliased | own.aliased, np.nan, values)


def _named(result: object) -> "pd.Series[float]":
    """What a statistic returned, as numbers with names."""
    if isinstance(result, pd.DataFrame):
        names = [f"{row}:{column}" for column in result.columns for row in result.index]
        result = pd.Series(result.to_numpy().ravel(order="F"), names)
    result = pd.Series(result) if isinstance(result, Mapping) else result
    try:
        values = np.asarray(result, dtype=float).ravel()
    except TypeError, ValueError:
        values = np.empty(0)
    if result is None or not values.size:
        raise LinmodError(
            "statistic must return a number, or an array, Series or mapping of numbers, "
            f"not this {type(result).__name__}."
        )
    if isinstance(result, pd.Series):
        return pd.Series(values, [str(name) for name in result.index])
    return pd.Series(values, [f"V{at + 1}" for at in range(len(values))])
