"""Separation: directions in which the likelihood rises for ever.

The rows that the last step sent towards infinity are set aside, and the step is taken again
without them, until none runs off. Whatever the remaining rows cannot determine diverges.
"""

from functools import partial

import numpy as np

from linmod.arrays import Floats, Integers
from linmod.linalg import Triangle, merge, solve
from linmod.models.generalized.families import Gaussian
from linmod.models.generalized.outcomes import Response
from linmod.models.generalized.scoring import (
    Estimate,
    Point,
    Scoring,
    linear_predictors,
    running_off,
)
from linmod.rows import Partition, Reweighted

# A fitted mean this close to its limit has too little weight for a step to say where it is going.
_REACHED = 1e-10


def divergent_directions(scoring: Scoring, estimate: Estimate, kept: Integers) -> Floats | None:
    """A column for each direction in which the `kept` coefficients have no finite estimate."""
    if not estimate.point.runaways:
        return None
    steps, aside, width = [estimate.coefficients], -1, len(estimate.coefficients)
    while True:
        remaining = partial(_remaining, scoring.response, estimate.before, np.array(steps).T)
        point = scoring.rows.total(remaining, Point.total)
        assert point.triangle is not None
        if point.runaways == aside:
            break
        aside = point.runaways
        steps.append(scoring.least_squares(point.triangle).coefficients)
    size = scoring.survey.totals.tally.observations - aside
    solution = solve(point.triangle.select([*kept, width]), scoring.rows.arguments.tol, size)
    if solution.rank == len(kept):
        return None
    directions = np.zeros((width, len(kept) - solution.rank))
    directions[kept] = solution.null_space
    return directions


def has_sunk(scoring: Scoring, estimate: Estimate) -> bool:
    """Whether a log link has chased negative responses so far that only they fix a coefficient."""
    family = scoring.response.family
    if not (isinstance(family, Gaussian) and family.link.name == "log" and estimate.rank):
        return False
    triangle = scoring.rows.total(partial(_afloat, estimate.coefficients), merge)
    return scoring.least_squares(triangle).rank < estimate.rank


def _afloat(coefficients: Floats, rows: Partition) -> Triangle:
    """The design, without the rows whose mean has rounded to zero."""
    eta = rows.times(coefficients, 0 * coefficients) + (0 if rows.offset is None else rows.offset)
    weights = (eta > np.log(np.finfo(float).eps)) * (1.0 if rows.weights is None else rows.weights)
    return Reweighted(rows, None, lambda span, _: (eta[span], weights[span])).triangle()


def _remaining(response: Response, before: Floats | None, steps: Floats, rows: Partition) -> Point:
    """The last iteration's problem, without the rows that ran off under any of the steps."""
    family, outcome, origin = response.family, response.of(rows), np.zeros(len(steps))
    offset = 0.0 if rows.offset is None else rows.offset
    with np.errstate(all="ignore"):
        products = None if before is None else rows.times(before, origin)
        eta = linear_predictors(family, outcome, products, rows.offset)
        mean = family.link.inverse(eta)
        aims, weights = family.working(outcome, eta, mean)
        aside = running_off(family, outcome, aims * (np.abs(outcome.y - mean) < _REACHED), aims)
        for coefficients in steps.T:
            step = rows.times(coefficients, origin) + offset - eta
            aside |= running_off(family, outcome, step, aims)
    working, weights = eta - offset + aims, np.where(aside, 0, weights)
    problem = Reweighted(rows, None, lambda span, _: (working[span], weights[span]))
    return Point(0.0, problem.triangle(), runaways=int(aside.sum()))
