"""A fitted linear model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.errors import LinmodError, did_you_mean
from linmod.formula.deparse import deparse
from linmod.formula.design import Design
from linmod.formula.parse import Formula
from linmod.formula.terms import Terms
from linmod.lazy import lazy
from linmod.linalg.solve import Solution
from linmod.model.arguments import Arguments
from linmod.model.responses import only_response, response_names, response_nodes
from linmod.model.rows import Partitioned, Rows, Tally
from linmod.text.layout import matrix, named_vector
from linmod.text.numbers import format_numbers
from linmod.text.report import Report

Result = TypeVar("Result")
Options = ParamSpec("Options")


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Report):
    """What `lm` finds. There is one solution for each response."""

    written: Formula
    arguments: Arguments
    source: Partitioned
    tally: Tally
    solutions: tuple[Solution, ...]

    @property
    def coefficients(self) -> "pd.Series[float] | Any":
        """The estimates, NaN where aliased. Several responses give a column each."""
        columns = [each.spread(each.estimates, np.nan) for each in self.solutions]
        if len(columns) == 1:
            return pd.Series(columns[0], self.design.index, copy=False)
        return pd.DataFrame(np.array(columns).T, self.design.index, self.responses)

    @property
    def residuals(self) -> "pd.Series[float] | Any":
        """The response less the fitted values."""
        return self.each(lambda fit: fit.labelled(fit.by_response(lambda one: one.errors)))

    @property
    def fitted_values(self) -> "pd.Series[float] | Any":
        """The fitted means, with any offset."""
        return self.each(
            lambda fit: fit.labelled(fit.by_response(lambda one: one.rows.y - one.errors))
        )

    @property
    def weights(self) -> "pd.Series[float] | Any":
        """The weights, or None if the fit has none."""
        return self.each(lambda fit: fit.labelled(fit.row_weights)) if self.is_weighted else None

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased."""
        return self.solutions[0].rank

    @property
    def df_residual(self) -> int:
        """The residual degrees of freedom."""
        return self.tally.observations - self.solutions[0].rank

    @property
    def call(self) -> str:
        """The call, as R would show it."""
        return deparse(self.arguments.call(self.written.node))

    @property
    def formula(self) -> str:
        """The formula, with any dot spelt out."""
        return self.terms.formula.node.text

    def __getitem__(self, response: str) -> Self:
        """The fit of one response, by its name."""
        names = self.responses
        if response not in names:
            raise LinmodError(
                f"The fit has no response {response!r}. {did_you_mean(response, names)}"
            )
        return self.singles[names.index(response)]

    __iter__ = None  # Or Python would iterate by calling fit[0].

    def __repr__(self) -> str:
        if not self.design.names:
            return f"\nCall:\n{self.call}\n\nNo coefficients\n"
        values = self.coefficients
        if len(self.solutions) > 1:
            cells = np.reshape(
                format_numbers(values.to_numpy().T.ravel().tolist(), 4), values.shape[::-1]
            )
            names = self.source.frame.values[0].names or [
                f"[,{at + 1}]" for at in range(len(cells))
            ]
            body = matrix(self.design.names, names, cells.tolist(), gap=2, right=False)
        else:
            body = named_vector(self.design.names, format_numbers(values.tolist(), 4), gap=2)
        return f"\nCall:\n{self.call}\n\nCoefficients:\n{body}\n"

    def _sections(self) -> list[str | pd.DataFrame]:
        values = self.coefficients
        table = values.to_frame("Estimate") if isinstance(values, pd.Series) else values
        return [f"Call: {self.arguments.call(self.written.node).text}", table]

    # What follows serves linmod's own functions.

    @property
    def design(self) -> Design:
        return self.source.design

    @property
    def terms(self) -> Terms:
        return self.source.design.terms

    @property
    def is_weighted(self) -> bool:
        return "weights" in self.arguments.extras

    @property
    def responses(self) -> list[str]:
        return response_names(self.source.frame)

    @property
    def solution(self) -> Solution:
        if len(self.solutions) > 1:
            raise LinmodError(
                f"This needs one response, and the fit has {len(self.solutions)}. "
                f"Pick one, as in fit[{self.responses[0]!r}]."
            )
        return self.solutions[0]

    @property
    def variance(self) -> float:
        """σ̂², the residual mean square."""
        return self.solution.rss / self.df_residual if self.df_residual else np.nan

    @property
    def rows(self) -> Rows:
        if not isinstance(self.source, Rows):
            raise LinmodError(
                "This needs all the rows in memory, and the fit's are in a Dask frame. "
                "Fit the model to a sample, such as data.sample(frac=0.01).compute()."
            )
        return self.source

    @lazy
    def errors(self) -> Floats:
        """The residuals of the model's rows. Callers must not write to them."""
        solution, rows = self.solution, self.rows
        y = rows.y if rows.offset is None else rows.y - rows.offset
        errors: Floats = y - solution.centre[-1]
        errors -= rows.times(solution.centred_estimates, solution.centre)
        if not solution.rss:
            errors[self.row_weights > 0] = 0
        errors.flags.writeable = False
        return errors

    @property
    def row_weights(self) -> Floats:
        weights = self.rows.weights
        return np.ones(self.rows.size) if weights is None else weights

    @property
    def weighted_errors(self) -> Floats:
        return self.errors * np.sqrt(self.row_weights) if self.is_weighted else self.errors

    @property
    def singles(self) -> list[Self]:
        """An ordinary fit for each response."""
        return [self] if len(self.solutions) == 1 else self._singles

    @lazy
    def _singles(self) -> list[Self]:
        return [
            replace(
                self,
                written=Formula(node, self.terms.formula.right),
                source=self.source.changed(only_response(column)),
                solutions=(self.solutions[column],),
            )
            for column, node in enumerate(response_nodes(self.source.frame))
        ]

    def by_response(self, function: Callable[[Self], Floats]) -> Floats:
        results = [function(one) for one in self.singles]
        return results[0] if len(results) == 1 else np.array(results)

    def labelled(
        self,
        values: Floats,
        columns: Sequence[str] | pd.Index | None = None,
        *,
        fill: Any = np.nan,
        observed_only: bool = False,
    ) -> Any:
        """Values for the model's rows (along the last axis) as a Series or frame.

        With `na_action="exclude"`, rows that were dropped come back holding `fill`.
        With `observed_only`, rows of weight zero are left out.
        """
        names = self.responses if columns is None and values.ndim == 2 else columns
        keep = self.row_weights > 0 if observed_only and not self.tally.least_weight else None
        return self.rows.frame.labelled(
            values, names, self.arguments.na_action == "exclude", fill, keep
        )

    def gather(self, function: Callable[[Self], Result]) -> list[Result]:
        """A small result from the fit's rows in each partition."""
        return self.source.gather(self.on_partition(function))

    def each(self, function: Callable[[Self], Any]) -> Any:
        """A per-row result, which is lazy if the rows are not in memory."""
        return self.source.each(self.on_partition(function))

    def on_partition(self, function: Callable[[Self], Result]) -> Callable[[Rows], Result]:
        if isinstance(self.source, Rows):
            return lambda rows: function(self)
        light = without_rows(self)
        return lambda rows: function(replace(light, source=rows))


def without_rows(fit: "Model") -> "Model":
    """The fit, small enough to send to every worker. It serves only what needs no rows."""
    return replace(fit, source=Rows(fit.design, fit.source.frame.emptied()))


def per_row(
    verb: Callable[Concatenate[Any, Options], Result],
) -> Callable[Concatenate[Fit, Options], Result]:
    """Let a function of rows in memory serve a fit whose rows are in partitions."""

    @wraps(verb)
    def on_any_rows(fit: Fit, /, *args: Options.args, **kwargs: Options.kwargs) -> Result:
        result: Result = check_fit(fit).each(lambda part: verb(part, *args, **kwargs))
        return result

    return on_any_rows


Model = TypeVar("Model", bound=Fit)


def check_fit(fit: Model) -> Model:
    if not isinstance(fit, Fit):
        raise LinmodError(f"A fit from lm() is needed, not a {type(fit).__name__}.")
    return fit
