"""A fitted model as the user holds it, and how a verb gets at the model inside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import FitData, caller_scope, name_of
from linmod.errors import LinmodError, did_you_mean
from linmod.formula import Family, Shape, coding
from linmod.language import Call, deparse
from linmod.models.hints import HintsAtNames, not_a_fit
from linmod.models.linear import Linear
from linmod.models.model import Model, Multivariate
from linmod.models.rotation import orthogonal_effects
from linmod.models.stratified.model import Stratified, needs_one_error
from linmod.report import (
    CoefficientMatrix,
    Column,
    NamedVector,
    NumberTable,
    Prose,
    Report,
    Role,
    Section,
)
from linmod.rows import Tally

# With several responses a per-response result is a frame, which no type checker can foresee.
type PerResponse = pd.Series[float] | Any


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Report, HintsAtNames):
    """The documented attributes of a fit. A subclass binds the verbs as methods."""

    _model: Model | Multivariate
    _path: NumberTable | None = None

    @property
    def coefficients(self) -> PerResponse:
        """The estimates, NaN where aliased. Several responses give a column each."""
        model, index = self._model, self._model.spec.design.index
        if isinstance(model, Model):
            return pd.Series(model.estimation.coefficients(), index, copy=False)
        columns = [each.estimation.coefficients() for each in model.responses]
        return pd.DataFrame(np.array(columns).T, index, model.names)

    @property
    def residuals(self) -> PerResponse:
        """The response less the fitted values, or for a glm the working residuals."""
        return self._model.per_row(lambda rows: rows.residuals)

    @property
    def fitted_values(self) -> PerResponse:
        """The fitted means, with any offset."""
        return self._model.per_row(lambda rows: rows.fitted)

    @property
    def weights(self) -> PerResponse:
        """The weights, or None if the fit has none."""
        first = self._model.responses[0]
        return (
            first.per_row(lambda rows: cast(Floats, rows.weights))
            if first.spec.is_weighted
            else None
        )

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased."""
        return self._model.responses[0].estimation.rank

    @property
    def df_residual(self) -> int:
        """The residual degrees of freedom."""
        return self._model.responses[0].estimation.df_residual

    @property
    def call(self) -> str:
        """The call, as R would show it."""
        return deparse(self._model.spec.call)

    @property
    def formula(self) -> str:
        """The formula, with any dot spelt out."""
        return self._model.spec.design.terms.formula.node.text

    @property
    def model(self) -> pd.DataFrame:
        """The model frame: the variables, on the rows that were used."""
        return self._model.rows.map(lambda rows: rows.frame.as_pandas(rows.frame.rows))

    @property
    def xlevels(self) -> dict[str, list[str]]:
        """The levels of each factor or text predictor."""
        factors = self._factors().items()
        return {name: list(x.names) for name, x in factors if x.names != ("FALSE", "TRUE")}

    @property
    def contrasts(self) -> dict[str, str | pd.DataFrame]:
        """How each factor is coded: the name of a family of contrasts, or their matrix."""
        return {name: _coding(shape) for name, shape in self._factors().items()}

    @property
    def assign(self) -> "pd.Series[int]":
        """The term of each coefficient, counted from 1. The intercept has 0."""
        design = self._model.spec.design
        terms = np.arange(len(design.blocks)) + (not design.terms.intercept)
        widths = [block.width for block in design.blocks]
        return pd.Series(np.repeat(terms, widths), design.index, dtype=int)

    @property
    def effects(self) -> "pd.Series[float]":
        """Qᵀy. The square of each named one is what its column adds to the sum of squares."""
        model = model_of(self)
        values, kept = orthogonal_effects(model.in_memory()), model.estimation.kept
        names = [model.design.names[at] for at in kept]
        return pd.Series(values, names + [""] * (len(values) - len(kept)))

    @property
    def path(self) -> pd.DataFrame | None:
        """The steps that `step` took to reach this fit, as R's ``fit$anova``, or else None."""
        return None if self._path is None else self._path.frame()

    def _factors(self) -> dict[str, Shape]:
        design = self._model.spec.design
        return {design.terms.names[at]: x for at, x in design.shapes.items() if x.is_factor}

    def __getitem__(self, response: str) -> Self:
        """The fit of one response, by its name."""
        name = str(response).replace(".", "_")
        if response not in self._model.names and name in dir(self):
            raise LinmodError(f"Brackets pick a response. R's fit${response} is fit.{name}.")
        return type(self)(self._model.responses[response_position(self._model.names, response)])

    __iter__ = None  # Or Python would iterate by calling fit[0].

    def _fit_data(self) -> FitData:
        """The rows that per-row results belong to, for a formula that uses this fit."""
        frame = self._model.rows.in_memory().frame
        return FitData(frame.table, frame.result_rows())

    def _layout(self) -> list[Section]:
        has_any = self._model.spec.design.names
        body = self._coefficient_sections() if has_any else ["", "No coefficients"]
        return ["", call_section(self._model.spec.call), *body, ""]

    def _coefficient_sections(self) -> list[Section]:
        model, names = self._model, self._model.spec.design.names
        values = [each.estimation.coefficients() for each in model.responses]
        table: Section = NamedVector(names, [Column("Estimate", values[0], Role.ESTIMATE)], 4)
        if isinstance(model, Multivariate):
            headings = model.headings or [f"[,{x + 1}]" for x in range(len(values))]
            printed = map(Column, headings, values, strict=False)
            exported = NumberTable(names, list(map(Column, model.names, values, strict=False)))
            table = Prose(CoefficientMatrix(names, list(printed), 4).text(), exported)
        return [Prose("\nCoefficients:", ""), table]


def _coding(shape: Shape) -> str | pd.DataFrame:
    contrasts = shape.contrasts
    assert contrasts is not None
    if isinstance(contrasts, Family) and contrasts == Family(contrasts.name):
        return f"contr.{contrasts.name}"
    table, suffixes = coding(contrasts, shape.names)
    return pd.DataFrame(table.T, list(shape.names), list(suffixes), copy=True)


def omitted_note(tally: Tally) -> list[str]:
    count = tally.omitted
    return [f"  ({count} observation{'s' * (count > 1)} deleted due to missingness)"] * bool(count)


def call_section(call: Call) -> Prose:
    return Prose(f"Call:\n{deparse(call)}", f"Call: {call.text}")


def response_position(names: Sequence[str], response: str) -> int:
    if response not in names:
        raise LinmodError(f"The fit has no response {response!r}. {did_you_mean(response, names)}")
    return names.index(response)


def held_model(fit: Fit) -> Model | Multivariate:
    """The model of any fit at all, for the few verbs that know of error strata."""
    if not isinstance(fit, Fit):
        raise not_a_fit(fit)
    return fit._model


def any_model(fit: Fit) -> Model | Multivariate:
    """The model of a fit with any number of responses, and one error for each."""
    if isinstance(model := held_model(fit), Stratified):
        raise needs_one_error()
    return model


def model_of(fit: Fit) -> Model:
    """The model of a fit with one response, of any kind."""
    model = any_model(fit)
    if isinstance(model, Multivariate):
        raise several_responses(model.names)
    return model


def model_for_means(fit: Fit) -> Model:
    """The same, even if it has error strata."""
    return model if isinstance(model := held_model(fit), Stratified) else model_of(fit)


def linear_model(fit: Fit, verb: str) -> Linear:
    """The model, for a verb that has a meaning only under ordinary least squares."""
    model_of(fit)
    return linear_responses(fit, verb)[0]


def linear_responses(fit: Fit, verb: str) -> tuple[Linear, ...]:
    """The same for each of any number of responses."""
    first, *_ = responses = any_model(fit).responses
    if not isinstance(first, Linear):
        raise no_meaning(verb, first)
    return cast(tuple[Linear, ...], responses)


def unabsorbed_model(fit: Fit, verb: str) -> Model:
    """The model, for a verb that needs a column for every parameter."""
    refuse_absorbed(fit, verb)
    return model_of(fit)


def refuse_absorbed(fit: Fit, verb: str) -> None:
    if held_model(fit).spec.design.terms.absorbed:
        raise without_effects(verb)


def without_effects(what: str) -> LinmodError:
    return LinmodError(
        f"{what} is not available for a fit from feols(), whose absorbed effects have no columns. "
        "Fit the model with lm(), with the effects as factors, as in y ~ x + factor(firm)."
    )


def no_meaning(verb: str, model: Model) -> LinmodError:
    if model.terms.absorbed:
        return without_effects(verb)
    return LinmodError(f"{verb} is for a fit from lm(), and has no meaning for a {model.kind}.")


def several_responses(names: Sequence[str]) -> LinmodError:
    return LinmodError(
        f"This needs one response, and the fit has {len(names)}. Pick one, as in fit[{names[0]!r}]."
    )


def named_fits(
    given: Fit | Sequence[Fit] | Mapping[str, Fit], others: Sequence[Fit] = ()
) -> tuple[list[str], list[Fit]]:
    """Fits one after another, in a list or in a mapping, under the caller's names for them."""
    if isinstance(given, Mapping) and not others:
        names, fits = list(map(str, given)), list(given.values())
    else:
        fits = [*(given if isinstance(given, list | tuple) else [given]), *others]
        scope = caller_scope()
        names = [name_of(x, scope) or any_model(x).spec.written.node.text for x in fits]
    if not fits:
        raise LinmodError("There is no fit. Give one or more.")
    return names, fits
