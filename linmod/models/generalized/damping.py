"""Damped scoring (Marquardt, 1963), for fits that lie near separation.

There some weights are all but zero, and a plain step can be of any length. Damping adds to every
row a little weight that holds its linear predictor where it is.
"""

import math

import numpy as np

from linmod.arrays import Floats
from linmod.linalg import Triangle, merge
from linmod.models.generalized.scoring import Point, Scoring, Solver, promised_gain

# A stall is a pass that does not lower the deviance.
_PASSES, _STALLS = 200, 25
# The added weight, as a share of the mean prior weight.
_FIRST, _SLIGHT, _LEAST = 1e-4, 1e-8, 1e-20


def descend(
    scoring: Scoring, here: Floats, point: Point, step: Solver, enough: float
) -> tuple[Floats, float]:
    """The coefficients and the deviance at its least, or as soon as it is under `enough`."""
    damping, stalls, settled = _FIRST, 0, False
    for _ in range(_PASSES):
        if point.triangle is None or stalls > _STALLS:
            break
        if point.deviance < enough:
            return here, point.deviance
        problem = merge([point.triangle, _anchor(scoring, here, damping)])
        proposed = step(problem).coefficients
        gain = promised_gain(problem, proposed - here)
        if scoring.is_close(point.deviance + gain, point.deviance):
            # Rows in a heavy tail may have more to give, if they are held less tightly.
            if damping <= _LEAST or (settled and stalls > 2):
                return here, point.deviance
            settled, damping = settled or damping < _SLIGHT, max(damping / 1e4, _LEAST)
            continue
        found = scoring.at(proposed)
        is_level = scoring.is_close(found.deviance, point.deviance)
        has_fallen = found.deviance < point.deviance and not is_level
        stalls, settled = stalls + (not has_fallen), settled and not has_fallen
        if is_level or has_fallen:
            here, point, damping = proposed, found, max(damping / 10, _LEAST)
        else:
            damping *= 30
    if settled:
        return here, point.deviance
    raise scoring.unfinished(_PASSES)


def _anchor(scoring: Scoring, here: Floats, damping: float) -> Triangle:
    """A least-squares problem that `here` solves exactly."""
    (r, centre), totals = scoring.unweighted, scoring.survey.totals
    r = r * math.sqrt(damping * totals.weight / totals.tally.observations)
    r[:, -1] = r[:, :-1] @ here
    return Triangle(r, None if centre is None else np.append(centre[:-1], centre[:-1] @ here))
