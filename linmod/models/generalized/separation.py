"""Separation: directions in which the likelihood rises for ever.

The rows that the last step sent towards infinity are set aside, and the step is taken again
without them, until none runs off. Whatever the remaining rows cannot determine diverges.
"""

import math
from functools import partial

import numpy as np

from linmod.arrays import Floats, Integers
from linmod.linalg import Solution, Triangle, merge, solve
from linmod.models.generalized.families import Gaussian, GlmFamily
from linmod.models.generalized.outcomes import Response
from linmod.models.generalized.passes import Point, predictors_of, running_off
from linmod.models.generalized.scoring import Estimate, Scoring
from linmod.rows import Partition, Reweighted

# A fitted mean this close to its limit has too little weight for a step to say where it is going.
_REACHED = 1e-10


def divergent_directions(scoring: Scoring, estimate: Estimate, kept: Integers) -> Floats | None:
    """A column for each direction in which the `kept` coefficients have no finite estimate."""
    if not estimate.point.runaways:
        return None
    steps, aside, width = [estimate.coefficients], -1, len(estimate.coefficients)
    # The work is done where the design is orthonormal. Elimination, column by column, would lose
    # the directions among polynomial contrasts of high degree.
    whole = solve(scoring.unweighted.select([*kept, width]), 0, len(kept))
    while True:
        remaining = partial(_remaining, scoring.response, estimate.before, np.array(steps).T)
        point = scoring.rows.total(remaining, Point.total)
        assert point.triangle is not None
        if point.runaways == aside:
            break
        aside = point.runaways
        steps.append(np.zeros(width))
        steps[-1][kept] = _shortest_solution(point.triangle.select([*kept, width]), whole)
    left = scoring.rows.total(partial(remaining, weighted=False), Point.total).triangle
    assert left is not None
    free = _undetermined(left.select([*kept, width]), whole)
    if not free.size:
        return None
    directions = np.zeros((width, free.shape[1]))
    directions[kept] = free
    return directions


def _shortest_solution(part: Triangle, whole: Solution) -> Floats:
    """Of the least-squares solutions, the one whose linear predictors are least in the `whole`."""
    r, noise = part.about(whole.centre), min(1e-13 * whole.condition, 1e-6)
    effects = np.linalg.lstsq(r[:, :-1] @ whole.centred_inverse, r[:, -1], rcond=noise)[0]
    return whole.with_aliased(whole.inverse @ effects)


def _undetermined(part: Triangle, whole: Solution) -> Floats:
    """The directions that the `whole` design determines, and `part` does not."""
    noise = min(max(1e-9, 1e-14 * whole.condition), 1e-4)
    shares = part.about(whole.centre)[:, :-1] @ whole.centred_inverse
    _, sizes, axes = np.linalg.svd(shares, full_matrices=False)
    free = whole.inverse @ axes[sizes <= noise].T
    # Collinearity elsewhere inflates a coefficient's error, so its true part in these may be tiny.
    parts = np.linalg.norm(free, axis=1) / whole.unscaled_errors
    free[parts < min(max(1e-12, 1e-15 * whole.condition), parts.max())] = 0
    return whole.with_aliased(free)


@np.errstate(all="ignore")
def at_limit(response: Response, coefficients: Floats, rows: Partition) -> int:
    """How many rows are fitted perfectly, though that takes an infinite η."""
    family, outcome = response.family, response.of(rows)
    mean = family.link.inverse(predictors_of(family, outcome, rows, coefficients))
    return int((np.isinf(family.link.of(outcome.y)) & (np.abs(outcome.y - mean) < _REACHED)).sum())


def has_sunk(scoring: Scoring, estimate: Estimate) -> bool:
    """Whether gaussian means have run so near to zero that only such rows fix a coefficient."""
    family, found, least = scoring.response.family, scoring.survey, math.ulp(1.0)
    is_reciprocal = family.link.name in ("inverse", "1/mu^2")
    can_sink = isinstance(family, Gaussian) and (is_reciprocal or family.link.name == "log")
    if not (can_sink and estimate.rank):
        return False
    if is_reciprocal:
        least = _REACHED * math.sqrt(found.mean**2 + found.deviance / found.totals.weight)
    afloat = partial(_afloat, family, least, estimate.coefficients)
    return scoring.least_squares(scoring.rows.total(afloat, merge)).rank < estimate.rank


def _afloat(family: GlmFamily, least: float, coefficients: Floats, rows: Partition) -> Triangle:
    """The design, without the rows whose mean has rounded to zero."""
    eta = rows.times(coefficients) + (0 if rows.offset is None else rows.offset)
    is_afloat = np.abs(family.link.inverse(eta)) > least
    weights = np.where(is_afloat, 1.0 if rows.weights is None else rows.weights, 0.0)
    return Reweighted(rows, None, lambda span, _: (eta[span], weights[span])).triangle()


def _remaining(
    response: Response, before: Floats | None, steps: Floats, rows: Partition, weighted: bool = True
) -> Point:
    """The last iteration's problem, without the rows that ran off under any of the steps."""
    family, outcome = response.family, response.of(rows)
    offset = 0.0 if rows.offset is None else rows.offset
    with np.errstate(all="ignore"):
        eta = predictors_of(family, outcome, rows, before)
        mean = family.link.inverse(eta)
        aims, weights = family.working(outcome, eta, mean)
        aside = running_off(family, outcome, aims * (np.abs(outcome.y - mean) < _REACHED), aims)
        for coefficients in steps.T:
            step = predictors_of(family, outcome, rows, coefficients) - eta
            aside |= running_off(family, outcome, step, aims)
    working, weights = (
        eta - offset + aims,
        np.where(aside, 0, weights if weighted else np.sign(weights)),
    )
    problem = Reweighted(rows, None, lambda span, _: (working[span], weights[span]))
    return Point(0.0, problem.triangle(), runaways=int(aside.sum()))
