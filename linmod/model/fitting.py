"""From a formula and data to a fit."""

from linmod.errors import DataError, FormulaError, warn
from linmod.formula.parse import Formula
from linmod.formula.terms import Terms
from linmod.linalg.refine import needs_refining, refine
from linmod.linalg.solve import Solution, solve
from linmod.linalg.triangle import Triangle
from linmod.model.arguments import Arguments
from linmod.model.fit import Model
from linmod.model.responses import only_response
from linmod.model.rows import Partitioned, Tally


def check_response(terms: Terms) -> None:
    if not terms.has_response:
        raise FormulaError(f'The formula needs a response, as in "y ~ {terms.formula.right.text}".')
    if terms.had_response:
        warn("the response appeared on the right-hand side and was dropped")


def fit_rows(
    kind: type[Model],
    written: Formula,
    arguments: Arguments,
    source: Partitioned,
    factored: tuple[Triangle, Tally] | None = None,
) -> Model:
    """Fit the rows, which may have been `factored` already."""
    check_response(source.design.terms)
    triangle, tally = factored or source.factor()
    if not tally.observations:
        raise DataError("There are no rows to fit: every weight is zero.")
    width = len(source.design.names)
    if len(triangle.r) == width + 1:
        solutions = [_solve(triangle, source, tally, arguments.tol)]
    else:
        solutions = [
            _solve(
                triangle.select([*range(width), column]),
                source.changed(only_response(column - width)),
                tally,
                arguments.tol,
            )
            for column in range(width, len(triangle.r))
        ]
    return kind(written, arguments, source, tally, tuple(solutions))


def _solve(triangle: Triangle, source: Partitioned, tally: Tally, tol: float) -> Solution:
    solution = solve(triangle, tol, tally.observations)
    if needs_refining(solution, tally.rows):
        solution = refine(
            solution,
            lambda estimates: [
                piece
                for part in source.gather(lambda rows: rows.gradients(estimates))
                for piece in part
            ],
        )
    return solution.exact() if solution.rank == tally.observations else solution
