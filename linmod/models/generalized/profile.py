"""Profile-likelihood limits: where the deviance, least over the other coefficients, has risen."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import scipy

from linmod.arrays import Floats
from linmod.linalg import Triangle
from linmod.models.generalized.damping import descend
from linmod.models.generalized.model import Generalized
from linmod.models.generalized.scoring import NotConverged, Step

_STRIDES, _HAIR = 40, 1e-11
# Under separation, a limit is infinite if far out the root is still below this.
_FLAT = 0.1


def profile_limits(model: Generalized, column: int, level: float) -> tuple[float, float]:
    """As in R, the cut-off is the normal one for every family."""
    estimation = model.estimation
    if estimation.aliased[column] or not estimation.dispersion > 0:
        return math.nan, math.nan
    # If separation leaves no residuals, an estimated dispersion is only what the last step left.
    is_perfect = model.family.is_quasi and model.scoring.is_close(estimation.deviance / 1e3, 0)
    if is_perfect and not estimation.has_error[column]:
        return math.nan, math.nan
    cutoff = -float(scipy.special.ndtri((1 - level) / 2))
    return _limit(model, column, -cutoff), _limit(model, column, cutoff)


def _limit(model: Generalized, column: int, cutoff: float) -> float:
    is_separated = model.estimation.divergent is not None
    limit = math.nan if is_separated else _Profile(model, column, cutoff).limit()
    return _DampedProfile(model, column, cutoff).limit() if math.isnan(limit) else limit


class _Profile:
    """The signed root of the rise in scaled deviance, as one coefficient moves."""

    # How many fits may fail. Near the edge of the valid means, many do.
    patience = _STRIDES

    def __init__(self, model: Generalized, column: int, cutoff: float) -> None:
        estimation, root = model.estimation, model.estimation.unscaled_root()
        self.estimation, self.column, self.cutoff = estimation, column, cutoff
        # Far from the maximum, scoring with a link that is not canonical is slow.
        control = model.history.control
        self.scoring = replace(model.scoring, control=control._replace(maxit=4 * control.maxit))
        self.others = [int(at) for at in estimation.kept if at != column]
        best = estimation.coefficients(aliased=0)
        self.estimate, self.diverges = float(best[column]), not estimation.has_error[column]
        # If the deviance were quadratic, the other coefficients would follow this line.
        self.line = root @ root[column] / (root[column] @ root[column])
        self.error = float(estimation.standard_errors()[column])
        self.known = {self.estimate: (0.0, best)}

    def limit(self) -> float:
        """Step out until the root passes the cut-off, then close in."""
        cutoff = self.cutoff
        near, stride, failures = self.estimate, self.first_stride(), 0
        for _ in range(_STRIDES):
            far = self.next_value(near, stride)
            try:
                if (root := self.root(far)) >= abs(cutoff):
                    return self.crossing(near, far, abs(cutoff))
            except NotConverged:  # Past the valid means, or too far to start from the last fit.
                is_stuck = abs(far - near) < 1e-4 * self.error
                if is_stuck or (failures := failures + 1) > self.patience:
                    break
                stride = (far - near) / 4
                continue
            if (root < _FLAT and self.is_far_out(far)) or self.has_levelled(far):
                return math.copysign(math.inf, cutoff)
            near, stride = far, (far - near) * (2 if self.diverges else 1.2)
        return math.nan

    @cached_property
    def unit(self) -> float:
        """A change in the coefficient that moves its rows' linear predictors by about 1."""
        squares = float(np.square(self.scoring.unweighted.about(0.0)[:, self.column]).sum())
        return math.sqrt(self.estimation.tally.observations / squares)

    def first_stride(self) -> float:
        if self.diverges:
            return math.copysign(abs(self.estimate) / 2 + self.unit / 4, self.cutoff)
        return 1.1 * self.cutoff * self.error

    def next_value(self, near: float, stride: float) -> float:
        """On the way back from infinity, a leap past zero would leave no fit to start from."""
        leaps = self.diverges and abs(near) > self.unit and (near + stride) / near < 0.25
        return near / 4 if leaps else near + stride

    def is_far_out(self, value: float) -> bool:
        return self.diverges and abs(value) > 8 * (abs(self.estimate) + self.unit)

    def has_levelled(self, value: float) -> bool:
        """Whether the root has stayed as it is over the outer half of a long way."""
        reach = abs(value - self.estimate)
        outer = [x for at, (x, _) in self.known.items() if abs(at - self.estimate) > reach / 2]
        is_long = not self.diverges and reach > 20 * self.error and len(outer) > 2
        return is_long and max(outer) - min(outer) < 1e-5

    def crossing(self, near: float, far: float, cutoff: float) -> float:
        close = 1e-7 * abs(far - near)
        return float(scipy.optimize.brentq(lambda x: self.root(x) - cutoff, near, far, xtol=close))

    def root(self, value: float) -> float:
        if value not in self.known:
            coefficients, deviance = self.fit(value)
            rise = (deviance - self.estimation.deviance) / self.estimation.dispersion
            self.known[value] = math.sqrt(max(rise, 0)), coefficients
        return self.known[value][0]

    def fit(self, value: float) -> tuple[Floats, float]:
        for start in self.starts(value):
            if math.isfinite((first := self.scoring.at(start)).deviance):
                break
        found = self.scoring.maximise(start, first, partial(self.step, value))
        return found.coefficients, found.point.deviance

    def nearest(self, value: float) -> list[float]:
        return sorted(self.known, key=lambda known: abs(known - value))

    def starts(self, value: float) -> Iterator[Floats]:
        """Follow the line or the last two fits, move the predictors least, or move it alone."""
        near, *others = self.nearest(value)
        here = self.known[near][1]
        yield here + (value - near) * self.line
        if others:
            yield here + (value - near) / (others[0] - near) * (self.known[others[0]][1] - here)
        yield here + self.step(value - near, self.scoring.unweighted).coefficients
        yield np.where(np.arange(len(here)) == self.column, value, here)

    def step(self, value: float, triangle: Triangle) -> Step:
        """Least squares for the others, with this coefficient's share taken from the response."""
        r, centre = triangle.r.copy(order="K"), triangle.centre
        r[:, -1] -= value * r[:, self.column]
        if centre is not None:
            centre = np.append(centre[:-1], centre[-1] - value * centre[self.column])
        rest = self.scoring.least_squares(Triangle(r, centre).select([*self.others, len(r) - 1]))
        coefficients = np.zeros(len(r) - 1)
        coefficients[self.others], coefficients[self.column] = rest.coefficients, value
        return Step(coefficients, rest.rank)


class _DampedProfile(_Profile):
    """For separation, or a link that is not canonical, where plain scoring can run wild."""

    patience = 4

    def fit(self, value: float) -> tuple[Floats, float]:
        starts = ((start, self.scoring.at(start)) for start in map(self.inside, self.starts(value)))
        here, point = min(starts, key=lambda each: np.nan_to_num(each[1].deviance, nan=np.inf))
        # A root this far below the cut-off need not be known exactly.
        rise = min(_FLAT, abs(self.cutoff)) ** 2 / 4
        flat = self.estimation.deviance + rise * self.estimation.dispersion
        step = partial(self.step, value)
        with suppress(NotConverged):
            lowest = descend(self.scoring, here, point, partial(self.step_inside, value), flat)
            if lowest.is_settled:
                return lowest.coefficients, lowest.deviance
        # Means that have rounded to the wrong limit give no slope to follow.
        found = self.scoring.maximise(step=step)
        if found.point.deviance > point.deviance:
            raise self.scoring.unfinished(found.iterations)
        return found.coefficients, found.point.deviance

    @cached_property
    def interior(self) -> Floats | None:
        """Coefficients far from the edge of the valid means, if a count's can lie on that edge."""
        scoring, family = self.scoring, self.scoring.response.family
        can_press = family.counts and family.has_edge and scoring.survey.mean not in family.limits
        return scoring.flat(scoring.least_squares) if can_press else None

    def starts(self, value: float) -> Iterator[Floats]:
        """Or slide along the edge: the last fit's weights hold the rows that press on it."""
        yield from super().starts(value)
        near = self.nearest(value)[0]
        here = self.known[near][1]
        if self.interior is not None and (last := self.scoring.at(here).triangle):
            slope = self.step(value, last).coefficients - self.step(near, last).coefficients
            yield here + slope

    def inside(self, point: Floats) -> Floats:
        """Keep a mean that presses on the edge a hair away, or rounding would carry it over."""
        return point if self.interior is None else point + _HAIR * (self.interior - point)

    def step_inside(self, value: float, triangle: Triangle) -> Step:
        coefficients, rank = self.step(value, triangle)
        return Step(self.inside(coefficients), rank)
