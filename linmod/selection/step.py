"""Stepwise selection by AIC."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from linmod.errors import LinmodError, check_choice, check_number
from linmod.formula.deparse import deparse
from linmod.formula.design import Design
from linmod.formula.terms import Terms
from linmod.inference.submodels import Submodel, information, submodel
from linmod.linalg.triangle import Triangle
from linmod.model.fit import Model, check_fit
from linmod.model.fitting import fit_rows
from linmod.model.scope import caller_scope
from linmod.selection.search import Search, changed, check_same_rows
from linmod.selection.single_terms import (
    Change,
    addable,
    change_table,
    changes,
    droppable,
    position,
    scope_terms,
    warn_if_perfect,
    with_each,
    without_each,
)
from linmod.text.coefficients import anova_table
from linmod.text.numbers import format_number, round_decimals


def step(
    fit: Model,
    scope: str | Mapping[str, str] | None = None,
    *,
    direction: Literal["both", "backward", "forward"] | None = None,
    trace: bool = True,
    steps: int = 1000,
    k: float = 2,
    env: Mapping[str, Any] | None = None,
) -> Model:
    """Drop or add one term at a time while the AIC falls, as R's ``step``.

    Parameters
    ----------
    fit : LinearModel
        The model to start from.
    scope : str or mapping, optional
        The largest model, such as ``"~ .^2"``, or ``{"lower": "~ x", "upper": "~ x * z"}``.
        The default is the fit's own model.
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
    LinearModel

    Examples
    --------
    >>> step(lm("mpg ~ .", mtcars), trace=False).formula
    'mpg ~ wt + qsec + am'
    """
    check_choice("direction", direction, (None, "both", "backward", "forward"))
    check_number("k", k)
    check_number("steps", steps)
    direction = direction or ("backward" if scope is None else "both")
    if not check_fit(fit).solution.rss:
        raise LinmodError("The fit is exact, so its AIC is minus infinity and cannot be improved.")
    warn_if_perfect(fit)
    lower, upper = _bounds(fit.terms, scope)
    upper = None if direction == "backward" else upper
    new = (
        []
        if upper is None
        else [
            upper.node(term)
            for term, variables in zip(upper.terms, upper.sets, strict=True)
            if variables not in fit.terms.sets
        ]
    )
    variables = caller_scope(env)
    walk = _Walk(
        Search(fit, new, variables), None if direction == "forward" else lower, upper, k, trace
    )
    last = walk.run(fit.terms, int(steps))
    source = fit.source.with_terms(
        last.design.terms, fit.arguments, variables, walk.search.frame.memory
    )
    check_same_rows(fit.source, source, "Dropping")
    if trace:
        print("\n".join(walk.lines))
    return fit_rows(
        type(fit), last.design.terms.formula, fit.arguments, source, (last.triangle, fit.tally)
    )


def _bounds(
    terms: Terms, scope: str | Mapping[str, str] | None
) -> tuple[set[frozenset[str]], Terms | None]:
    """The terms that must stay, and the largest model if any may be added."""
    if scope is None:
        return set(), terms
    bounds = {"upper": scope} if isinstance(scope, str) else scope
    if not isinstance(bounds, Mapping) or not set(bounds) <= {"lower", "upper"}:
        raise LinmodError('scope must be a formula, or {"lower": formula, "upper": formula}.')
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


class _Stop(NamedTuple):
    """A model on the way."""

    design: Design
    triangle: Triangle
    model: Submodel
    aic: float


class _Walk:
    """The search itself. `lower` is None if no term may go, and `upper` if none may come."""

    def __init__(
        self,
        search: Search,
        lower: set[frozenset[str]] | None,
        upper: Terms | None,
        k: float,
        trace: bool,
    ) -> None:
        self.search, self.lower, self.upper, self.k, self.trace = search, lower, upper, k, trace
        self.lines: list[str] = []

    def run(self, terms: Terms, steps: int) -> _Stop:
        here = self.visit(terms, "Start")
        for _ in range(steps):
            better = self.best_change(here)
            if better is None:
                break
            before, here = here, self.visit(better, "\nStep")
            if here.aic >= before.aic + 1e-7:
                break
        return here

    def visit(self, terms: Terms, title: str) -> _Stop:
        fit, design = self.search.fit, self.search.design(terms)
        triangle = self.search.factor(design)
        model = submodel(
            triangle, range(len(design.names)), fit.arguments.tol, fit.tally.observations
        )
        aic = information(model, fit.tally.rows, self.k)
        # R's headings count rows of weight zero as coefficients; its tables do not.
        shown = aic + self.k * (fit.tally.rows - fit.tally.observations)
        heading = f"{title}:  AIC={format_number(round_decimals([shown], 2)[0])}"
        self.lines.append(f"{heading}\n{deparse(terms.formula.node)}\n")
        return _Stop(design, triangle, model, aic)

    def best_change(self, here: _Stop) -> Terms | None:
        terms, fit, upper = here.design.terms, self.search.fit, self.upper
        going = [] if self.lower is None else droppable(terms, self.lower)
        models = without_each(fit, here.design, here.triangle, going)
        moves = [("-", terms.node(terms.terms[at]), terms.labels[at]) for at in going]
        redundant = [
            move for move, model in zip(moves, models, strict=True) if model.rank == here.model.rank
        ]
        if redundant:  # An aliased term goes at once, with no table.
            return changed(terms, "-", [redundant[-1][1]])
        rows = changes(here.model, models, False, fit.tally.rows, self.k) if going else []
        if upper is not None and (coming := addable(terms, upper)):
            nodes = [upper.node(upper.terms[at]) for at in coming]
            base, *models = with_each(self.search, terms, nodes, [upper.sets[at] for at in coming])
            rows += changes(base, models, True, fit.tally.rows, self.k)[bool(going) :]
            moves += [("+", node, upper.labels[at]) for node, at in zip(nodes, coming, strict=True)]
        if not moves:
            return None
        best = self.ranked(rows, ["<none>", *(f"{sign} {label}" for sign, _, label in moves)])
        return changed(terms, moves[best - 1][0], [moves[best - 1][1]]) if best else None

    def ranked(self, rows: list[Change], labels: list[str]) -> int:
        """The row of least AIC, among those that change the model. Row 0 is no change."""
        order = sorted(
            (at for at, row in enumerate(rows) if row[0] != 0), key=lambda at: rows[at][3]
        )
        if self.trace:
            table = change_table([rows[at] for at in order], [labels[at] for at in order])
            self.lines.append(anova_table(table))
        return order[0]
