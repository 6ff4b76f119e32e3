"""The linear model: least squares, once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from linmod.arrays import Floats
from linmod.data import Factor, Variables, numbers
from linmod.errors import DataError, FormulaError, warn
from linmod.formula import Design, Frame, Terms, recoding
from linmod.language import Formula, Node
from linmod.linalg import (
    Solution,
    Triangle,
    needs_refining,
    refine,
    solve,
    with_columns,
    without_columns,
)
from linmod.models.candidates import Candidates
from linmod.models.estimation import Estimation, Likelihood, normal_log_likelihood
from linmod.models.fitted_rows import FittedRows
from linmod.models.model import Model, Multivariate, Score, Search
from linmod.models.responses import only_response, response_nodes
from linmod.models.specification import Specification
from linmod.rows import Partition, Rows, Tally


class LinearRows(FittedRows):
    @property
    def fitted(self) -> Floats:
        offset = self.partition.offset
        if offset is not None and not self.estimation.solution.rank:
            return offset.copy()  # Beside a far larger y, a difference would lose its digits.
        return self.partition.y - self.residuals

    @cached_property
    def residuals(self) -> Floats:
        residuals = _residuals(self.estimation.solution, self.partition)
        residuals.flags.writeable = False
        return residuals

    @property
    def weights(self) -> Floats | None:
        return self.partition.weights


def _residuals(solution: Solution, rows: Partition) -> Floats:
    residuals = rows.residuals(solution.centred_estimates, solution.centre)
    if not solution.rss:
        residuals[rows.observed] = 0
    return residuals


def _scaled_residuals(solution: Solution, rows: Partition) -> Floats:
    residuals = _residuals(solution, rows)
    return residuals if rows.weights is None else residuals * np.sqrt(rows.weights)


class ResidualDigest(NamedTuple):
    """The quartiles of the weighted residuals, or all of them by label if there are few."""

    names: Sequence[str]
    values: Floats


@dataclass(frozen=True, eq=False)
class Linear(Model):
    """Its `solution` holds the triangle of `[X y]`, which gives sums of squares with no pass."""

    # A model from a file has no rows to find it from.
    saved_digest: ResidualDigest | None = None

    kind = "linear model"
    fitted_rows = LinearRows

    @property
    def solution(self) -> Solution:
        return self.estimation.solution

    def residual_digest(self) -> ResidualDigest:
        if self.saved_digest is not None:
            return self.saved_digest
        if self.estimation.df_residual > 5:
            values = self.rows.quartiles(partial(_scaled_residuals, self.solution))
            return ResidualDigest(("Min", "1Q", "Median", "3Q", "Max"), values)
        parts = self.collect(lambda rows: (rows.partition.frame.index, rows.weighted_residuals))
        names = [str(label) for index, _ in parts for label in index]
        return ResidualDigest(names, np.concatenate([values for _, values in parts]))

    def refit(self, written: Formula, rows: Rows) -> Linear | Multivariate:
        return fit_linear(self.spec.function, written, rows)

    @property
    def score(self) -> Score:
        return least_squares_score(self.solution.rank, self.solution.rss, self.estimation.tally)

    @property
    def equivalent_df(self) -> int:
        return self.estimation.tally.rows - self.estimation.df_residual

    def scores(self, dropped: Sequence[Sequence[int]]) -> list[Score]:
        tally = self.estimation.tally
        found = without_columns(self.solution, dropped, self.spec.arguments.tol, tally.observations)
        return [least_squares_score(rank, rss, tally) for rank, rss in found]

    def search(self, additions: Sequence[Node], scope: Variables) -> Search:
        return _TriangleSearch(self, Candidates(self, additions, scope))


def least_squares_score(rank: int, rss: float, tally: Tally) -> Score:
    """As in R's `extractAIC`, n counts the rows of weight zero too."""
    rss = 0.0 if rank == tally.observations else rss
    return Score(rank, rss, tally.rows * math.log(rss / tally.rows) if rss else -math.inf)


def fit_linear(function: str, written: Formula, rows: Rows) -> Linear | Multivariate:
    """Least squares for each response, from one triangle."""
    check_rows(rows)
    check_numeric_response(rows.frame)
    spec, triangle, width = (
        Specification.of(function, written, rows),
        rows.triangle(),
        len(rows.design.names),
    )
    if len(triangle.r) == width + 1:
        return _solved(spec, rows, triangle)
    responses = []
    for column, node in enumerate(response_nodes(rows.frame)):
        own = rows.changed(partial(only_response, column))
        named = Specification.of(function, Formula(node, own.design.terms.formula.right), own)
        responses.append(_solved(named, own, triangle.select([*range(width), width + column])))
    headings = getattr(rows.frame.values[0], "names", ())
    return Multivariate(spec, rows, tuple(responses), headings, triangle)


def check_rows(rows: Rows) -> None:
    """What any kind of model needs of its formula and its rows."""
    terms = rows.design.terms
    if not terms.has_response:
        raise FormulaError(f'The formula needs a response, as in "y ~ {terms.formula.right.text}".')
    if not rows.tally.observations:
        raise DataError("There are no rows to fit: every weight is zero.")
    if terms.had_response:
        warn("the response appeared on the right-hand side and was dropped")


def check_numeric_response(frame: Frame) -> None:
    if isinstance(frame.values[0], Factor):
        try:
            numbers(frame.values[0])
        except DataError as error:
            raise DataError(
                f"The response {frame.terms.variables[0].text} is not numeric: {error}. "
                "Numbers stored as text must be converted first."
            ) from None


def _solved(spec: Specification, rows: Rows, triangle: Triangle) -> Linear:
    solution = solve(triangle, spec.arguments.tol, rows.tally.observations)
    if needs_refining(solution, rows.tally.rows):
        solution = refine(solution, partial(_gradients, rows))
    return Linear(spec, least_squares_estimation(solution, rows.tally), rows)


def _gradients(rows: Rows, estimates: Floats) -> list[Floats]:
    return list(chain(*rows.collect(lambda partition: partition.gradients(estimates))))


def least_squares_estimation(solution: Solution, tally: Tally, absorbed: int = 0) -> Estimation:
    """σ̂² is the residual mean square, and the likelihood is the normal one."""
    df = tally.observations - solution.rank - absorbed
    solution = solution if df else solution.exact()
    rss = solution.rss
    likelihood = Likelihood(normal_log_likelihood(rss, tally), solution.rank + absorbed + 1)
    return Estimation(solution, tally, rss / df if df else math.nan, df, df, rss, likelihood)


class _TriangleSearch(Search):
    """One pass, for the triangle of the largest model with an indicator for every level.

    However R would code a smaller model, its columns are combinations of those.
    """

    def __init__(self, start: Linear, candidates: Candidates) -> None:
        self.start, self.candidates = start, candidates
        self.whole = candidates.design(candidates.rows.design.terms, indicators=True)
        self.triangle = candidates.rows.changed(partial(replace, design=self.whole)).triangle()

    def model(self, terms: Terms) -> Linear:
        design, tally = self.candidates.design(terms), self.start.estimation.tally
        solution = solve(self.coded_as(design), self.start.spec.arguments.tol, tally.observations)
        spec = replace(self.start.spec, written=terms.formula, design=design)
        return Linear(spec, least_squares_estimation(solution, tally), self.start.rows)

    def scores(
        self, here: Model, design: Design, own: Sequence[int], added: Sequence[Sequence[int]]
    ) -> list[Score]:
        tally, tol = self.start.estimation.tally, self.start.spec.arguments.tol
        found = with_columns(self.coded_as(design), own, added, tol, tally.observations)
        return [least_squares_score(rank, rss, tally) for rank, rss in found]

    def coded_as(self, design: Design) -> Triangle:
        change = recoding(self.whole, design)
        assert change is not None
        return self.triangle.recoded(change)

    def finish(self, model: Model) -> Linear:
        rows = self.candidates.rows_of(model.terms)
        spec = Specification.of(model.spec.function, model.spec.written, rows)
        return _solved(spec, rows, model.estimation.solution.triangle)
