"""An analysis of variance as the user holds it, printed as R prints an `aov`."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from linmod.formula import Design
from linmod.language import deparse
from linmod.linalg import norms
from linmod.models.fit import Fit, call_section, omitted_note
from linmod.models.model import Model
from linmod.models.stratified.model import Stratified, needs_one_error
from linmod.models.stratified.strata import Stratum
from linmod.models.term_squares import Squares, sequential_squares
from linmod.report import (
    Column,
    NumberTable,
    Prose,
    Section,
    format_number,
    format_numbers,
    matrix,
    zapsmall,
)


class AovFit(Fit):
    """A fit from `aov`, whose print and summary are about terms and not coefficients."""

    def _layout(self) -> list[Section]:
        model = self._model
        call, strata = model.spec.call, [only_stratum(each) for each in model.responses]
        return [
            Prose(f"Call:\n   {deparse(call)}", f"Call: {call.text}"),
            "",
            *_stratum_sections(model.spec.design, strata, model.names),
            *(note.strip(" ()") for note in omitted_note(model.rows.tally)),
        ]


def _refused(name: str) -> Any:
    def refuse(fit: Fit) -> NoReturn:
        raise needs_one_error(f".{name}")

    return property(refuse)


class StratifiedFit(AovFit):
    """A fit from `aov` with `Error()`."""

    _model: Stratified

    coefficients = _refused("coefficients")
    residuals = _refused("residuals")
    fitted_values = _refused("fitted_values")
    effects = _refused("effects")
    rank = _refused("rank")
    df_residual = _refused("df_residual")

    @property
    def formula(self) -> str:
        """The formula, with its `Error()` term."""
        return self._model.spec.written.node.text

    def _layout(self) -> list[Section]:
        model = self._model
        mean = format_number(model.centre[-1])
        sections: list[Section] = ["", call_section(model.spec.call), "", f"Grand Mean: {mean}"]
        for number, stratum in enumerate(model.strata, 1):
            sections += ["", f"Stratum {number}: {stratum.name}", ""]
            sections += _stratum_sections(model.design, [stratum], model.names)
        return sections


def only_stratum(model: Model) -> Stratum:
    return Stratum.of(model.estimation.solution, model.estimation.df_residual)


def stratum_squares(design: Design, stratum: Stratum) -> list[tuple[str, Squares]]:
    """The lines of a stratum's table: the terms that it has a share of, and any residuals."""
    terms = sequential_squares(design, stratum.kept, stratum.effects).items()
    lines = [*terms, ("Residuals", Squares(stratum.rss, stratum.df_residual))]
    return [(label, squares) for label, squares in lines if squares.df]


def _stratum_sections(
    design: Design, responses: Sequence[Stratum], names: Sequence[str]
) -> list[Section]:
    first, is_single = responses[0], len(responses) == 1
    sections = ["Terms:", _squares_table(design, responses, names), ""]
    if first.df_residual:
        errors = " ".join(format_number(each.mean_square**0.5) for each in responses)
        sections.append(f"Residual standard error{'' if is_single else 's'}: {errors}")
    return [*sections, *_balance_notes(design, first)]


def _squares_table(design: Design, responses: Sequence[Stratum], names: Sequence[str]) -> Section:
    lines = [stratum_squares(design, each) for each in responses]
    labels, dfs = [label for label, _ in lines[0]], [x.df for _, x in lines[0]]
    sums = np.array([[x.total for _, x in each] for each in lines])
    shown = sums.ravel().tolist() if len(labels) == 1 else zapsmall(sums.ravel(), 7)
    cells = np.reshape(format_numbers(shown, 7), sums.shape).T.tolist()
    width = len(str(max(dfs, default=0)))
    columns = [[*column, f"{df:{width}}"] for column, df in zip(cells, dfs, strict=True)]
    rows = [*(names if len(names) > 1 else ["Sum of Squares"]), "Deg. of Freedom"]
    exported = NumberTable(rows, list(map(Column, labels, np.vstack([sums, dfs]).T, strict=False)))
    return Prose(matrix(rows, labels, columns), exported)


def _balance_notes(design: Design, stratum: Stratum) -> list[str]:
    """R calls the effects balanced if the columns are orthogonal."""
    rank, r = len(stratum.kept), stratum.r[:, :-1]
    if rank <= (design.terms.intercept and not stratum.name):
        return []
    present = int(np.count_nonzero(norms(r))) if stratum.name else len(design.names)
    lost = present - rank
    notes = [f"{lost} out of {present} effects not estimable"] if lost else []
    products = np.abs(r[:, stratum.kept].T @ r[:, stratum.kept])
    is_balanced = np.triu(products, 1).sum() <= 1.5e-8 * products.trace()
    return [*notes, f"Estimated effects {'are balanced' if is_balanced else 'may be unbalanced'}"]
