"""Stepwise selection by AIC."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from linmod.data import Variables, caller_scope
from linmod.errors import LinmodError, check_number, matched
from linmod.formula import Terms
from linmod.inference import anova_table, equivalent_aic
from linmod.language import Node, deparse
from linmod.models import Fit, Model, Search, model_of, refuse_absorbed
from linmod.progress import counted
from linmod.report import Column, NumberTable, Role, Section, format_number, round_decimals
from linmod.selection.single_terms import (
    Change,
    Scope,
    addable,
    change_columns,
    changes,
    droppable,
    moved,
    position,
    scope_terms,
    warn_of_nonsense,
    with_each,
    without_each,
)


def step[AnyFit: Fit](
    fit: AnyFit,
    scope: Scope | Mapping[str, Scope] | None = None,
    *,
    direction: Literal["both", "backward", "forward"] | None = None,
    trace: bool = True,
    steps: int = 1000,
    k: float = 2,
    env: Variables | None = None,
) -> AnyFit:
    """Drop or add one term at a time while the AIC falls, as R's ``step``.

    Parameters
    ----------
    fit : LinearModel
        The model to start from.
    scope : str, fit or mapping, optional
        The largest model, such as ``"~ .^2"``, or ``{"lower": "~ x", "upper": "~ x * z"}``.
        A fit stands for its formula. The default is the fit's own model.
    direction : {"both", "backward", "forward"}, optional
        The default is "both" with a scope, and "backward" without.
    trace : bool
        Whether to print each step's table.
    steps : int
        The most steps to take.
    k : float
        The penalty for each coefficient: 2 for AIC, or log(n) for BIC.
    env : mapping, optional
        As in `lm`.

    Returns
    -------
    fit
        Its ``.path`` lists the steps.

    Examples
    --------
    >>> step(lm("mpg ~ .", mtcars), trace=False).formula
    'mpg ~ wt + qsec + am'
    """
    refuse_absorbed(fit, "step")
    direction = matched("direction", direction, (None, "both", "backward", "forward"))
    check_number("k", k)
    check_number("steps", steps)
    direction = direction or ("backward" if scope is None else "both")
    model = model_of(fit)
    if model.score.misfit == -math.inf:
        raise LinmodError("The fit is exact, so its AIC is minus infinity and cannot be improved.")
    if math.isnan(model.score.misfit) or model.score.misfit == math.inf:
        raise LinmodError(
            "The fit has no likelihood, and so no AIC for step to compare. Choose terms by "
            'drop1(fit, test="F").'
        )
    warn_of_nonsense(model)
    lower, upper = _bounds(model.terms, scope)
    upper = None if direction == "backward" else upper
    search = model.search(_absent(model.terms, upper) if upper else [], caller_scope(env))
    walk = _Walk(search, None if direction == "forward" else lower, upper, k)
    last = search.finish(walk.run(model.terms, int(steps)))
    if trace:
        print("\n".join(part if isinstance(part, str) else part.text() for part in walk.trace))
    return type(fit)(last, walk.table())


def _absent(terms: Terms, upper: Terms) -> list[Node]:
    present, pairs = set(terms.sets), zip(upper.terms, upper.sets, strict=True)
    return [upper.node(term) for term, variables in pairs if variables not in present]


def _bounds(
    terms: Terms, scope: Scope | Mapping[str, Scope] | None
) -> tuple[set[frozenset[str]], Terms | None]:
    """The terms that must stay, and the largest model if any may be added."""
    if scope is None:
        return set(), terms
    bounds = {"upper": scope} if isinstance(scope, str | Fit) else scope
    if not isinstance(bounds, Mapping) or not set(bounds) <= {"lower", "upper"}:
        raise LinmodError(
            'scope must be a formula or a fit, or {"lower": formula, "upper": formula}.'
        )
    lower = scope_terms(terms, bounds.get("lower", "~ 1"))
    for pair in zip(lower.sets, lower.labels, strict=True):
        position(terms, *pair)
    upper = scope_terms(terms, bounds["upper"]) if "upper" in bounds else None
    for variables, label in zip(terms.sets, terms.labels, strict=True):
        if upper and variables not in upper.sets:
            raise LinmodError(
                f'The upper scope lacks the fit\'s term {label}. Start it with "~ . +".'
            )
    return set(lower.sets), upper


@dataclass
class _Walk:
    """The search itself. `lower` is None if no term may go, and `upper` if none may come."""

    search: Search
    lower: set[frozenset[str]] | None
    upper: Terms | None
    k: float
    trace: list[Section] = field(default_factory=list)
    # The residual degrees of freedom, deviance and AIC of each model, and the moves between them.
    path: list[tuple[int, float, float]] = field(default_factory=list)
    moves: list[str] = field(default_factory=list)

    def table(self) -> NumberTable:
        df, deviance, aic = np.array(self.path).T
        columns = [
            Column("Step", np.array(["", *self.moves], dtype=object), Role.TEXT),
            Column("Df", np.diff(df, prepend=np.nan)),
            Column("Deviance", np.abs(np.diff(deviance, prepend=np.nan))),
            *map(Column, ["Resid. Df", "Resid. Dev", "AIC"], [df, deviance, aic], strict=False),
        ]
        return NumberTable(pd.RangeIndex(1, len(df) + 1), columns)

    def run(self, terms: Terms, steps: int) -> Model:
        here = self.visit(terms, "Start")
        for _ in counted(range(steps), "steps"):
            if (better := self.best_change(here)) is None:
                break
            before, here = here, self.visit(better, "\nStep")
            if here.score.criterion(self.k) >= before.score.criterion(self.k) + 1e-7:
                break
        return here

    def visit(self, terms: Terms, title: str) -> Model:
        model = self.search.model(terms)
        criterion = equivalent_aic(model, self.k).aic
        self.path.append((model.estimation.df_residual, model.estimation.deviance, criterion))
        aic = format_number(round_decimals([criterion], 2)[0])
        self.trace.append(f"{title}:  AIC={aic}\n{deparse(terms.formula.node)}\n")
        return model

    def best_change(self, here: Model) -> Terms | None:
        terms, upper = here.terms, self.upper
        going = [] if self.lower is None else droppable(terms, self.lower)
        scores = without_each(here, going)
        moves = [("-", terms, at) for at in going]
        redundant = [at for at, x in zip(going, scores, strict=True) if x.rank == here.score.rank]
        if redundant:  # An aliased term goes at once, with no table.
            self.moves.append(f"- {terms.labels[redundant[-1]]}")
            return moved(terms, "-", [terms.node(terms.terms[redundant[-1]])])
        rows = changes(here.score, scores, self.k, -1) if going else []
        if upper is not None and (coming := addable(terms, upper)):
            current, *others = with_each(self.search, here, upper, coming)
            rows += changes(current, others, self.k, 1)[bool(going) :]
            moves += [("+", upper, at) for at in coming]
        if not moves:
            return None
        labels = ["<none>", *(f"{sign} {among.labels[at]}" for sign, among, at in moves)]
        if not (best := self.ranked(here, rows, labels)):
            return None
        sign, among, at = moves[best - 1]
        self.moves.append(labels[best])
        return moved(terms, sign, [among.node(among.terms[at])])

    def ranked(self, here: Model, rows: list[Change], labels: list[str]) -> int:
        """The row of least AIC, among those that change the model. Row 0 is no change."""
        order = sorted(
            (at for at, row in enumerate(rows) if row.df != 0), key=lambda at: rows[at].aic
        )
        columns = change_columns(here, [rows[at] for at in order])
        self.trace.append(anova_table([labels[at] for at in order], columns))
        return order[0]
