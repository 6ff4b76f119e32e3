"""What follows from the end of the iterations: dispersion, likelihood and null deviance."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.data import Matrix
from linmod.errors import DataError, LinmodError, some, warn
from linmod.linalg import solve
from linmod.models.estimation import Estimation, Likelihood
from linmod.models.generalized.families import Binomial
from linmod.models.generalized.outcomes import Response, rounded, survey
from linmod.models.generalized.passes import predictors_of
from linmod.models.generalized.scoring import Estimate, NotConverged, Scoring
from linmod.models.generalized.separation import divergent_directions, has_sunk
from linmod.rows import Partition


def read_start(start: ArrayLike | None, names: Sequence[str]) -> Floats | None:
    if start is None:
        return None
    if isinstance(start, pd.Series) and set(start.index) == set(names):
        start = start[list(names)].fillna(0)
    values = np.asarray(start).ravel()
    if len(values) != len(names) or values.dtype.kind not in "fiu":
        raise LinmodError(f"start needs a number for each coefficient: {some(names)}.")
    return values.astype(float)


def check_counts(scoring: Scoring) -> None:
    family, frame, found = scoring.response.family, scoring.rows.frame, scoring.survey
    name = frame.terms.variables[0].text
    if not found.totals.tally.observations:
        raise DataError(f"There are no rows to fit: {name} has no trials.")
    if found.fraction <= 1e-3:
        return
    is_binomial = isinstance(family, Binomial)
    if is_binomial and not (isinstance(frame.values[0], Matrix) or frame.weights is not None):
        raise DataError(
            f"The response {name} has proportions, whose precision depends on their numbers of "
            'trials. Give those as weights=, or use family="quasibinomial".'
        )
    what = "numbers of successes" if is_binomial else "counts"
    warn(
        f"{name} has non-integer {what}, so its likelihood has no meaning. The standard errors "
        f'hold only if the variance is the {family.name} one: consider family="quasi{family.name}".'
    )


def null_deviance_of(scoring: Scoring) -> float:
    """With an intercept and no offset, the null model's mean is the response's own."""
    design = scoring.rows.design
    has_offset = design.terms.offsets or "offset" in scoring.rows.arguments.extras
    if design.terms.intercept and not has_offset:
        return scoring.survey.deviance
    null = scoring.with_design(design.keeping(range(design.terms.intercept)))
    if not design.terms.intercept:
        return null.rows.total(partial(_deviance_of_offset, scoring.response), math.fsum)
    try:
        return null.maximise().point.deviance
    except NotConverged:
        return math.nan


def _deviance_of_offset(response: Response, rows: Partition) -> float:
    """The offset alone may give means on the edge of their range, or past it."""
    family, outcome = response.family, response.of(rows)
    with np.errstate(all="ignore"):
        mean = family.link.inverse(np.zeros(rows.size) if rows.offset is None else rows.offset)
        low, high = family.limits
        if family.counts and ((mean < low) | (mean > high)).any():
            return math.nan
        shares = outcome.weighted(family.unit_deviance(outcome.y, mean))
    return float(shares[outcome.weighted(np.ones(rows.size)) > 0].sum())


def estimation_of(scoring: Scoring, found: Estimate) -> Estimation:
    family, tally = scoring.response.family, scoring.survey.totals.tally
    solution = solve(found.triangle, scoring.rows.arguments.tol, tally.observations)
    if found.rank < solution.width and not found.coefficients[solution.kept].all():
        pinned = scoring.without_aliased(found.triangle)
        solution = solve(pinned, scoring.rows.arguments.tol, tally.observations)
        solution = replace(solution, triangle=found.triangle)
    df = tally.observations - solution.rank
    known, estimated = family.known_dispersion, found.point.pearson / df if df else math.nan
    parameters = solution.rank + (not family.counts)
    divergent = divergent_directions(scoring, found, solution.kept)
    if divergent is None and not found.converged:
        raise scoring.unfinished(found.iterations)
    if divergent is None and has_sunk(scoring, found):
        raise scoring.on_edge()
    return Estimation(
        solution,
        tally,
        1.0 if known else estimated,
        df,
        math.inf if known else df,
        found.point.deviance,
        Likelihood(_log_likelihood(scoring, found), parameters),
        family.link,
        divergent,
    )


def _log_likelihood(scoring: Scoring, found: Estimate) -> float:
    family = scoring.response.family
    if scoring.survey.fraction < 1e-10 * min(1, scoring.survey.totals.tally.greatest_weight):
        return family.log_likelihood(found.point.deviance, scoring.survey.totals)
    if not isinstance(family, Binomial):
        return -math.inf
    return scoring.rows.total(partial(_of_rounded, scoring.response, found.coefficients), math.fsum)


def _of_rounded(response: Response, coefficients: Floats, rows: Partition) -> float:
    family, outcome = response.family, rounded(response.of(rows))
    eta = predictors_of(family, outcome, rows, coefficients)
    deviance = family.deviance(outcome, family.link.inverse(eta))
    return family.log_likelihood(deviance, survey(family, outcome).totals)


def separation_note(names: Sequence[str]) -> str:
    return (
        f"Separation: there is no finite estimate for {some(names)}, since the predictors fit "
        "some rows perfectly. Their Wald tests are NaN. Likelihood-ratio tests and profile "
        "intervals still hold."
    )
