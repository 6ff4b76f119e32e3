"""Fisher scoring: each iteration is one pass of weighted least squares on a working response.

It starts and stops as R's does, since R's standard errors come from the last iteration's weights.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from operator import mul
from typing import NamedTuple, Self

import numpy as np

from linmod.arrays import Floats
from linmod.errors import DataError, check_number
from linmod.formula import Design
from linmod.language import Constant, Node
from linmod.linalg import Triangle, coefficients_of, merge, solve
from linmod.models.generalized.families import Binomial, Gaussian
from linmod.models.generalized.outcomes import Response, Survey, pooled
from linmod.models.generalized.passes import (
    Point,
    closing_pass,
    constant_problem,
    first_pass,
    unweighted_design,
    working_problem,
)
from linmod.rows import Rows

_HALVINGS, _HAIR, _ROUNDING = 40, 1e-12, 5e-14
# Estimates that run off to infinity are followed this long, or until the deviance falls so little.
_RUNAWAY_ITERATIONS, _SETTLED = 100, 1e-4


class Control(NamedTuple):
    """Stop when the deviance changes by under `epsilon` of itself, or fail after `maxit`."""

    epsilon: float = 1e-8
    maxit: int = 25

    def shown(self) -> dict[str, Node]:
        """For the call, those that are not the defaults."""
        given = zip(self._fields, self, Control(), strict=True)
        return {name: Constant(float(value)) for name, value, usual in given if value != usual}


def read_control(epsilon: float, maxit: int) -> Control:
    check_number("epsilon", epsilon, 1e-16)
    check_number("maxit", maxit, 1)
    return Control(epsilon, maxit)


class Estimate(NamedTuple):
    """The end of the iterations. The last least-squares problem was set at `before`."""

    coefficients: Floats
    before: Floats | None
    triangle: Triangle
    rank: int
    point: Point
    iterations: int
    # If not, it stopped because some rows were running off, as under separation.
    converged: bool


class Step(NamedTuple):
    """The least-squares coefficients, with zero for the aliased."""

    coefficients: Floats
    rank: int

    def revives(self, earlier: Step) -> bool:
        """Whether a column that was aliased now has a coefficient."""
        is_deficient = earlier.rank < len(earlier.coefficients)
        return is_deficient and bool(self.coefficients[earlier.coefficients == 0].any())


type Solver = Callable[[Triangle], Step]


class NotConverged(DataError):
    """The iterations found no greatest likelihood."""


@dataclass(frozen=True, eq=False)
class Scoring:
    """A generalized linear model's likelihood on some rows. Coefficients of None mean the start."""

    rows: Rows
    response: Response
    control: Control
    survey: Survey

    @classmethod
    def begin(cls, rows: Rows, response: Response, control: Control) -> tuple[Self, Point]:
        """Check the response and set the first least-squares problem, in one pass."""

        def total(parts: list[tuple[Survey, Point]]) -> tuple[Survey, Point]:
            surveys, points = zip(*parts, strict=True)
            return pooled(response.family, surveys), Point.total(points)

        found, first = rows.total(partial(first_pass, response), total)
        return cls(rows, response, control, found), first

    def with_design(self, design: Design) -> Self:
        return replace(self, rows=self.rows.changed(partial(replace, design=design)))

    def at(self, coefficients: Floats | None) -> Point:
        """The deviance, and the triangle of the next iteration."""
        return self.rows.total(partial(working_problem, self.response, coefficients), Point.total)

    def closing(self, coefficients: Floats, before: Floats | None) -> Point:
        return self.rows.total(
            partial(closing_pass, self.response, coefficients, before), Point.total
        )

    def least_squares(self, triangle: Triangle) -> Step:
        size = self.survey.totals.tally.observations
        return Step(*coefficients_of(triangle, self.rows.arguments.tol, size))

    @cached_property
    def unweighted(self) -> Triangle:
        """The design in the rows that count, all with the same weight."""
        return self.rows.total(partial(unweighted_design, self.response), merge)

    def without_aliased(self, triangle: Triangle) -> Triangle:
        """Zero the design's aliased columns, which extreme weights can make look independent."""
        size = self.survey.totals.tally.observations
        free = np.append(~solve(self.unweighted, self.rows.arguments.tol, size).aliased, True)
        return Triangle(triangle.about(0.0) * free).select(range(len(free)))

    def maximise(
        self,
        start: Floats | None = None,
        first: Point | None = None,
        step: Solver | None = None,
    ) -> Estimate:
        """Iterate from `start`, whose pass may already be done. `step` may constrain the fit.

        R lets the deviance rise, and so does the first attempt, to have R's numbers. If that
        fails, or ends above a point that is known, the second goes only downhill.
        """
        step, point = step or self.least_squares, first or self.at(start)
        if start is not None and not math.isfinite(point.deviance):
            raise NotConverged("start gives a mean that the family cannot have.")
        try:
            found = self._iterate(start, point, step, rise=math.inf)
            if not self._is_worse_than_flat(found.point.deviance, step):
                return found
        except NotConverged:
            if start is not None and not math.isfinite(self.at(self.flat(step)).deviance):
                return self._iterate(start, point, step, rise=0)
        flat = self.flat(step)
        return self._iterate(flat, self.at(flat), step, rise=0)

    def _iterate(self, here: Floats | None, point: Point, step: Solver, rise: float) -> Estimate:
        """A step may raise the deviance by under `rise`."""
        if not math.isfinite(point.deviance):
            point = self.at(here := self.flat(step))
        least, settled, first = math.inf, None, None
        for iteration in count(1):
            if (triangle := point.triangle) is None:
                raise self._failure("no coefficients were found that give valid means")
            proposed, rank = solved = step(triangle)
            if solved.revives(first := first or solved):
                proposed, rank = step(self.without_aliased(triangle))
            # Runaway rows can lose so much weight that a column which needs them looks aliased.
            if settled and rank < settled.rank:
                last = self.closing(settled.coefficients, settled.before)
                if last.runaways:
                    return settled._replace(point=last)
            before, old = here, point.deviance
            here, point = self._advance(before, point, proposed, step, rise)
            least = min(least, point.deviance)
            is_close = here is proposed and self.is_close(point.deviance, old)
            # Least squares is solved by the first step, however rounding moves its deviance.
            is_close |= iteration > 1 and here is proposed and self.response.family.is_linear
            found = Estimate(here, before, triangle, rank, point, iteration, is_close)
            settled = found if 0 <= old - point.deviance < _SETTLED else None
            is_due = is_close or iteration >= max(self.control.maxit, Control().maxit)
            if is_due and self._reaches_edge(proposed, step):
                raise self.on_edge()
            if is_close or self._has_run_off(iteration, here, before, point.deviance - old):
                if self._exceeds(point.deviance, least):
                    raise self._failure("the iterations left a better fit behind")
                # Some rows may run off while others press on the edge of the valid means.
                if here is not proposed and not math.isfinite(self.at(proposed).deviance):
                    raise self.on_edge()
                return found
            point = point if point.triangle else self.at(here)
        raise AssertionError

    def _reaches_edge(self, aim: Floats, step: Solver) -> bool:
        """Rounding can leave a mean just inside the edge, so look a hair further from the mean."""
        family = self.response.family
        if not (family.counts and family.has_edge and self.survey.mean not in family.limits):
            return False
        return not math.isfinite(self.at(aim + _HAIR * (aim - self.flat(step))).deviance)

    def _is_worse_than_flat(self, deviance: float, step: Solver) -> bool:
        """Where every mean has rounded to its limit, the deviance is still, and looks converged."""
        if not self._exceeds(deviance, self.survey.deviance):
            return False
        try:
            return self._exceeds(deviance, self.at(self.flat(step)).deviance)
        except NotConverged:
            return False

    def _exceeds(self, deviance: float, other: float) -> bool:
        return deviance - other > 100 * max(self.control.epsilon, 1e-8) * (abs(deviance) + 0.1)

    def is_close(self, new: float, old: float) -> bool:
        return abs(new - old) < self.control.epsilon * (abs(new) + self._floor)

    @cached_property
    def _floor(self) -> float:
        """R adds 0.1 whatever the units, so with tiny weights or responses it stops at once."""
        floor = min(0.1, 1e3 * self.survey.totals.tally.greatest_weight)
        family = self.response.family
        if not (family.counts or family.is_linear) and self.survey.deviance > 0:
            return min(floor, 1e3 * self.survey.deviance)
        return floor

    def _advance(
        self, here: Floats | None, old: Point, proposed: Floats, step: Solver, rise: float
    ) -> tuple[Floats, Point]:
        """Halve a step that leaves the valid means, or that raises the deviance too far."""
        assert old.triangle is not None
        gain = math.inf if here is None else promised_gain(old.triangle, proposed - here)
        # A step that will be the last needs no triangle.
        is_last = self.is_close(old.deviance - gain, old.deviance)
        is_free = is_last and step == self.least_squares and 0 not in proposed.tolist()
        if is_free and self._is_quadratic(old, gain):
            return proposed, Point(old.deviance - gain)
        point = self.closing(proposed, here) if is_last else self.at(proposed)
        is_valid = math.isfinite(point.deviance)
        for _ in range(_HALVINGS):
            is_close = self.is_close(point.deviance, old.deviance)
            if is_close and not is_valid:
                break
            if is_close or point.deviance < old.deviance + rise:
                return proposed, point
            proposed = (proposed + (self.flat(step) if here is None else here)) / 2
            point = self.at(proposed)
        raise self.on_edge()

    def _is_quadratic(self, old: Point, gain: float) -> bool:
        """Whether a step is so short that the deviance is sure to fall by `gain`, to 13 digits.

        Under a count's canonical link the weights are the deviance's curvature, and their logs
        change no faster than η. Nor can a row be running off, which would take half a unit of η.
        """
        family = self.response.family
        if not (family.known_dispersion and family.is_canonical and old.least_weight > 0):
            return False
        longest = math.sqrt(gain / old.least_weight)  # The gain is Σw·Δη².
        return longest < 0.1 and gain * longest / 2 < _ROUNDING * old.deviance

    def flat(self, step: Solver) -> Floats:
        """Coefficients that give every row the mean response, as nearly as the design can."""
        with np.errstate(all="ignore"):
            level = float(self.response.family.link.of(np.array([self.survey.mean]))[0])
        if not math.isfinite(level):
            raise self._failure("the link cannot give the mean of the response")
        triangle = self.rows.total(partial(constant_problem, level), merge)
        return step(triangle).coefficients

    def _has_run_off(
        self, iteration: int, here: Floats, before: Floats | None, change: float
    ) -> bool:
        """Past `maxit` the fit has failed, unless it is still on its way to separation."""
        if iteration < self.control.maxit:
            return False
        is_patient = Control().maxit <= iteration < _RUNAWAY_ITERATIONS and change < 0
        if not (is_patient and self.closing(here, before).runaways):
            raise self.unfinished(iteration)
        return -change < _SETTLED

    def on_edge(self) -> NotConverged:
        return self._failure("the likelihood is greatest at the edge of the valid means")

    def unfinished(self, iterations: int) -> NotConverged:
        cause = f"the deviance was still changing after {iterations} iterations"
        return self._failure(cause, "Raise maxit=")

    def _failure(self, cause: str, advice: str = "Give start=") -> NotConverged:
        family = self.response.family
        safe = "logit" if isinstance(family, Binomial) else "log"
        safe = "identity" if isinstance(family, Gaussian) else safe
        other = f', or use link="{safe}"' if family.link.name != safe else ""
        return NotConverged(f"The fit did not converge: {cause}. {advice}{other}.")


def promised_gain(triangle: Triangle, step: Floats) -> float:
    """How far the deviance would fall if it were quadratic."""
    r, centre = triangle
    first, *others = r[:, :-1].dot(step).tolist()
    if centre is not None:
        first += r.item(0) * float(centre[:-1].dot(step))
    return float(first * first + sum(map(mul, others, others, strict=False)))
