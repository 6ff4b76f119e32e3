"""Damped scoring (Marquardt, 1963), for fits that lie near separation.

There some weights are all but zero, and a plain step can be of any length. Damping adds to every
row a little weight that holds its linear predictor where it is.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from linmod.arrays import Floats
from linmod.linalg import Triangle, merge
from linmod.models.generalized.passes import Point
from linmod.models.generalized.scoring import NotConverged, Scoring, Solver, promised_gain
from linmod.models.generalized.separation import at_limit

# A stall is a pass that does not lower the deviance.
_PASSES, _STALLS, _HALVINGS = 200, 25, 8
# The added weight, as a share of the mean prior weight.
_FIRST, _SLIGHT, _LEAST = 1e-4, 1e-8, 1e-20


class Descent(NamedTuple):
    coefficients: Floats
    deviance: float
    # If not, it stalled where the slope promised more.
    is_settled: bool


def least_deviance(scoring: Scoring) -> tuple[int, float]:
    """A submodel's rank and deviance, which hold even where its estimates run off."""
    try:
        found = scoring.maximise()
    except NotConverged:
        if scoring.response.family.has_edge:
            raise
        step = scoring.least_squares
        flat = scoring.flat(step)
        # From there no mean can round to the wrong limit, so only rounding error can stall it.
        here, deviance, _ = descend(scoring, flat, scoring.at(flat), step, -math.inf)
        if not sum(scoring.rows.collect(partial(at_limit, scoring.response, here))):
            raise
        return step(scoring.unweighted).rank, deviance
    return found.rank, found.point.deviance


def descend(scoring: Scoring, here: Floats, point: Point, step: Solver, enough: float) -> Descent:
    """Go down until the deviance is least, or under `enough`, or no step lowers it."""
    damping, stalls, settled = _FIRST, 0, False
    for _ in range(_PASSES):
        if point.triangle is None:
            break
        if stalls > _STALLS:
            return Descent(here, point.deviance, settled)
        if point.deviance < enough:
            return Descent(here, point.deviance, True)
        problem = merge([point.triangle, _anchor(scoring, here, damping)])
        proposed = step(problem).coefficients
        gain = promised_gain(problem, proposed - here)
        if scoring.is_close(point.deviance + gain, point.deviance):
            # Rows in a heavy tail may have more to give, if they are held less tightly.
            if damping <= _LEAST or (settled and stalls > 2):
                return Descent(here, point.deviance, True)
            settled, damping = settled or damping < _SLIGHT, max(damping / 1e4, _LEAST)
            continue
        proposed, found = _within_edge(scoring, here, proposed)
        is_level = scoring.is_close(found.deviance, point.deviance)
        has_fallen = found.deviance < point.deviance and not is_level
        stalls, settled = stalls + (not has_fallen), settled and not has_fallen
        if is_level or has_fallen:
            here, point, damping = proposed, found, max(damping / 10, _LEAST)
        else:
            damping *= 30
    if settled:
        return Descent(here, point.deviance, True)
    raise scoring.unfinished(_PASSES)


def _within_edge(scoring: Scoring, here: Floats, proposed: Floats) -> tuple[Floats, Point]:
    """Halve a step that leaves the valid means. A row at the edge has too much weight to damp."""
    found = scoring.at(proposed)
    for _ in range(_HALVINGS if scoring.response.family.has_edge else 0):
        if math.isfinite(found.deviance):
            break
        found = scoring.at(proposed := (here + proposed) / 2)
    return proposed, found


def _anchor(scoring: Scoring, here: Floats, damping: float) -> Triangle:
    """A least-squares problem that `here` solves exactly."""
    (r, centre), totals = scoring.unweighted, scoring.survey.totals
    r = r * math.sqrt(damping * totals.weight / totals.tally.observations)
    r[:, -1] = r[:, :-1] @ here
    return Triangle(r, None if centre is None else np.append(centre[:-1], centre[:-1] @ here))
