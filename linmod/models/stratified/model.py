"""The model with error strata: a least-squares fit in each, with an error of its own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

from linmod.arrays import Floats
from linmod.data import Variables
from linmod.errors import DataError, FormulaError, LinmodError, called
from linmod.language import Formula, Node
from linmod.models.estimation import Estimation, Likelihood
from linmod.models.linear import check_numeric_response, check_rows
from linmod.models.model import Model
from linmod.models.specification import Specification
from linmod.models.stratified.combining import Combined, combine_strata
from linmod.models.stratified.error_term import read_error_term
from linmod.models.stratified.strata import Stratum, fit_strata
from linmod.models.stratified.units import grand_mean_weights, read_units
from linmod.rows import Rows


@dataclass(frozen=True, eq=False, init=False)
class Stratified(Model):
    """It has no one σ, residual or likelihood, so `any_model` keeps it from the other verbs."""

    strata: Sequence[Stratum]
    # The means of the columns of `[X y]`.
    centre: Floats
    grand_mean_weights: Floats

    kind = "fit with error strata"

    def __init__(self, written: Formula, rows: Rows) -> None:
        check_rows(rows)
        check_numeric_response(rows.frame)
        _check_supported(rows)
        if (partition := rows.resident) is None:
            raise DataError("Error() needs all the rows in memory. Pass data.compute().")
        units = read_units(read_error_term(written).units, partition.frame)
        centre, strata = fit_strata(partition, units, rows.arguments.tol)
        vars(self).update(
            spec=Specification.of("aov", written, rows),
            rows=rows,
            strata=strata,
            centre=centre,
            grand_mean_weights=grand_mean_weights(units),
        )

    @cached_property
    def combined(self) -> Combined:
        tol = self.spec.arguments.tol
        return combine_strata(self.design, self.strata, self.centre, self.grand_mean_weights, tol)

    @cached_property  # type: ignore[misc]
    def estimation(self) -> Estimation:
        """The coefficients that means are made from. Whatever would need one error is NaN."""
        nan = math.nan
        return Estimation(
            self.combined.solution, self.rows.tally, nan, 0, nan, nan, Likelihood(nan, 0)
        )

    def refit(self, written: Formula, rows: Rows) -> Stratified:
        return Stratified(written, rows)

    @property
    def score(self) -> NoReturn:
        raise needs_one_error()

    def scores(self, submodels: Sequence[Sequence[int]]) -> NoReturn:
        raise needs_one_error()

    def search(self, additions: Sequence[Node], scope: Variables) -> NoReturn:
        raise needs_one_error()


def _check_supported(rows: Rows) -> None:
    if "weights" in rows.arguments.extras:
        raise LinmodError(
            "Weights would unbalance the strata of Error(). Leave them out, or fit a mixed model."
        )
    if not rows.design.terms.intercept:
        raise FormulaError("A formula with Error() needs its intercept. Remove the 0 or the - 1.")
    if rows.resident and rows.resident.responses > 1:
        raise FormulaError("A formula with Error() takes one response. Fit each in turn.")
    if rows.tally.rows < 2:
        raise DataError("One row has no strata: Error() needs at least two.")


def needs_one_error(name: str = "") -> LinmodError:
    return LinmodError(
        f"{name or called()} has no meaning for a {Stratified.kind}, each with its own error. "
        "Use summary() or tidy() for the tests, and emmeans() and pairs() for estimates. "
        "To check the lowest stratum's residuals, fit lm() with the units as ordinary terms."
    )
