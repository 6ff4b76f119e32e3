"""The generalized linear model: its estimation, its rows and its submodels."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from linmod.arrays import Floats
from linmod.data import Matrix, Variables
from linmod.errors import LinmodWarning, warn
from linmod.formula import Design, Terms
from linmod.language import Formula, Node
from linmod.models.candidates import Candidates
from linmod.models.estimation import Estimation
from linmod.models.fitted_rows import FittedRows
from linmod.models.generalized.damping import least_deviance
from linmod.models.generalized.families import Gaussian, GlmFamily
from linmod.models.generalized.fitting import (
    check_counts,
    estimation_of,
    null_deviance_of,
    separation_note,
)
from linmod.models.generalized.outcomes import Proportions, Response, Survey, read_response
from linmod.models.generalized.passes import predictors_of
from linmod.models.generalized.scoring import Control, Scoring
from linmod.models.linear import check_rows
from linmod.models.model import Model, Score, Search
from linmod.models.specification import Specification
from linmod.progress import counted
from linmod.rows import Partition, Rows

# R's glm asks less than lm of a column before it calls it aliased, since weights can be tiny.
GLM_TOL = 1e-11


class GeneralizedRows(FittedRows):
    """As in R, the working weights are those of the last iteration, set at `before`."""

    def __init__(
        self,
        spec: Specification,
        estimation: Estimation,
        partition: Partition,
        response: Response,
        before: Floats | None,
    ) -> None:
        super().__init__(spec, estimation, partition)
        self.family, self.before, self.outcome = response.family, before, response.of(partition)

    @cached_property
    def linear_predictor(self) -> Floats:
        return _frozen(self.estimation.linear_predictor(self.partition))

    @cached_property
    def fitted(self) -> Floats:
        with np.errstate(all="ignore"):
            return _frozen(self.family.link.inverse(self.linear_predictor))

    @cached_property
    def residuals(self) -> Floats:
        with np.errstate(all="ignore"):
            return _frozen(self.family.working(self.outcome, self.linear_predictor, self.fitted)[0])

    @cached_property
    def weights(self) -> Floats:
        rows, family = self.partition, self.family
        with np.errstate(all="ignore"):
            eta = predictors_of(family, self.outcome, rows, self.before)
            return _frozen(family.working(self.outcome, eta, family.link.inverse(eta))[1])

    @property
    def prior_weights(self) -> Floats:
        return self.outcome.weighted(np.ones(self.partition.size))

    @property
    def response_residuals(self) -> Floats:
        return self.outcome.y - self.fitted

    @cached_property
    def weighted_residuals(self) -> Floats:
        shares = self.outcome.weighted(self.family.unit_deviance(self.outcome.y, self.fitted))
        roots = np.sqrt(np.maximum(shares, 0)) * bool(self.estimation.df_residual)
        return _frozen(np.copysign(roots, self.response_residuals))

    @property
    def pearson_residuals(self) -> Floats:
        precisions = self.outcome.weighted(1 / self.family.variance(self.fitted))
        return np.asarray(self.response_residuals * np.sqrt(precisions))


def _frozen(values: Floats) -> Floats:
    values.flags.writeable = False
    return values


class History(NamedTuple):
    """What the iterations leave besides the estimation. It holds no rows."""

    response: Response
    control: Control
    survey: Survey
    start: Floats | None
    before: Floats | None
    iterations: int
    null_deviance: float


@dataclass(frozen=True, eq=False)
class Generalized(Model):
    history: History

    kind = "generalized linear model"
    clustered_type = "HC0"

    @property
    def family(self) -> GlmFamily:
        return self.history.response.family

    @property
    def df_null(self) -> int:
        return self.estimation.tally.observations - self.terms.intercept

    @property
    def diverging(self) -> list[str]:
        """The names of the coefficients that have no finite estimate."""
        estimation = self.estimation
        if estimation.divergent is None:
            return []
        return list(compress(self.design.names, ~(estimation.has_error | estimation.aliased)))

    @property
    def scoring(self) -> Scoring:
        history = self.history
        if self.rows.resident is not None:
            self.rows.in_memory()  # The iterations do not check the rows again.
        return Scoring(self.rows, history.response, history.control, history.survey)

    @property
    def numeric_rows(self) -> Rows:
        return self.rows.changed(partial(_as_numbers, self.history.response))

    def row_maker(self) -> Callable[[Partition], FittedRows]:
        response, before = self.history.response, self.history.before
        return partial(
            GeneralizedRows, self.spec, self.estimation, response=response, before=before
        )

    def with_family(self, family: GlmFamily) -> Self:
        """A model that will be refitted under another family."""
        return replace(self, history=self.history._replace(response=Response(family), start=None))

    def refit(self, written: Formula, rows: Rows) -> Generalized:
        start = self.history.start if rows.design.names == self.design.names else None
        return fit_generalized(written, rows, self.family, self.history.control, start)

    @property
    def score(self) -> Score:
        rank, (value, parameters) = self.estimation.rank, self.estimation.likelihood
        return Score(rank, self.estimation.deviance, 2 * (parameters - rank - value))

    def scores(self, dropped: Sequence[Sequence[int]]) -> list[Score]:
        every = range(len(self.design.names))
        kept = [[at for at in every if at not in columns] for columns in dropped]
        return self.scores_within(self.scoring, kept)

    def scores_within(self, larger: Scoring, submodels: Sequence[Sequence[int]]) -> list[Score]:
        result = []
        for columns in counted(submodels, "fits"):
            design = larger.rows.design.keeping(set(columns))
            is_own = design.names == self.design.names
            result.append(self.score if is_own else self.score_of(larger.with_design(design)))
        return result

    def score_of(self, other: Scoring) -> Score:
        """As in R, the misfit is this model's own, plus the change in scaled deviance."""
        own, response = self.score, Proportions(self.family, other.response.levels)
        rank, deviance = least_deviance(replace(other, response=response))
        return Score(rank, deviance, own.misfit + self.scaled_change(own.deviance, deviance))

    def scaled_change(self, old: float, new: float) -> float:
        """The likelihood-ratio statistic between two deviances."""
        with np.errstate(all="ignore"):
            if isinstance(self.family, Gaussian):
                return float(self.estimation.tally.rows * np.log(np.divide(new, old)))
            return float(np.divide(new - old, self.estimation.dispersion))

    def search(self, additions: Sequence[Node], scope: Variables) -> Search:
        return _RefittingSearch(self, Candidates(self, additions, scope))


def fit_generalized(
    written: Formula, rows: Rows, family: GlmFamily, control: Control, start: Floats | None
) -> Generalized:
    check_rows(rows)
    response = read_response(family, rows)
    scoring, first = Scoring.begin(rows, response, control)
    check_counts(scoring)
    found = scoring.maximise(start, first if start is None else None)
    if found.point.triangle is not None:
        found = found._replace(point=scoring.closing(found.coefficients, found.before))
    iterations = found.iterations if rows.design.names else 0
    history = History(
        response,
        control,
        scoring.survey,
        start,
        found.before,
        iterations,
        null_deviance_of(scoring),
    )
    spec = Specification.of("glm", written, rows)
    # A refit with other coefficients has lost its start.
    if start is None and spec.arguments.shown.get("start"):
        spec = replace(spec, arguments=spec.arguments.showing(start=None))
    model = Generalized(spec, estimation_of(scoring, found), rows, history)
    warn_of_separation(model)
    return model


def warn_of_separation(model: Generalized) -> None:
    if model.estimation.divergent is not None:
        warn(separation_note(model.diverging))


def _as_numbers(response: Response, rows: Partition) -> Partition:
    frame, outcome = rows.frame, response.of(rows)
    y, weights = np.zeros((2, frame.table.size or 0))
    at = slice(None) if frame.rows is None else frame.rows
    y[at], weights[at] = outcome.y, outcome.weighted(np.ones(rows.size))
    return Partition(rows.design, replace(frame.with_values({0: y}), weights=weights))


class _RefittingSearch(Search):
    """Each model has its own weights, so each is a fit of its own."""

    def __init__(self, start: Generalized, candidates: Candidates) -> None:
        self.start, self.candidates = start, candidates

    def model(self, terms: Terms) -> Generalized:
        if terms is self.start.terms:
            return replace(self.start, spec=replace(self.start.spec, written=terms.formula))
        with warnings.catch_warnings(action="ignore", category=LinmodWarning):
            return self.start.refit(terms.formula, self.candidates.rows_of(terms))

    def scores(
        self, here: Model, design: Design, own: Sequence[int], added: Sequence[Sequence[int]]
    ) -> list[Score]:
        assert isinstance(here, Generalized)
        # A variable that the formula removes still drops its incomplete rows.
        used = {variable.text for variable in design.terms.variables}
        removed = [variable for variable in here.terms.variables if variable.text not in used]
        rows = self.candidates.rows_of(design.terms.changed("-", removed))
        larger = replace(here.scoring, rows=rows)
        scores = here.scores_within(larger, [[*own, *more] for more in [(), *added]])
        if "weights" in rows.arguments.extras and isinstance(rows.frame.values[0], Matrix):
            # The submodels start elsewhere than the fit did, so R fits it again as one of them.
            scores[0] = here.score_of(larger.with_design(rows.design.keeping(set(own))))
        return scores

    def finish(self, model: Model) -> Model:
        assert isinstance(model, Generalized)
        warn_of_separation(model)
        return model
