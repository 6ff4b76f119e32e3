"""Fisher scoring: each iteration is one pass of weighted least squares on a working response.

It starts and stops as R's does, since R's standard errors come from the last iteration's weights.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from operator import mul
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from linmod.arrays import Flags, Floats
from linmod.errors import DataError, check_number
from linmod.formula import Design
from linmod.language import Constant, Node
from linmod.lazy import lazy
from linmod.linalg import Triangle, coefficients_of, in_parallel, merge, solve, spans
from linmod.models.generalized.families import Binomial, Gaussian, GlmFamily, Outcome
from linmod.models.generalized.outcomes import Response, Survey, pooled, survey
from linmod.rows import Partition, Reweighted, Rows

_HALVINGS = 40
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


class Point(NamedTuple):
    """What a pass finds at some coefficients. The deviance is NaN if a mean is out of range."""

    deviance: float
    triangle: Triangle | None = None
    # With no triangle: Pearson's statistic if φ needs it, and how many rows were sent to infinity.
    pearson: float = math.nan
    runaways: int = 0

    @classmethod
    def total(cls, parts: Sequence["Point"]) -> "Point":
        if len(parts) == 1:
            return parts[0]
        deviances, triangles, pearsons, runaways = zip(*parts, strict=True)
        triangle = merge(triangles) if triangles[0] and math.isfinite(sum(deviances)) else None
        return cls(sum(deviances), triangle, sum(pearsons), sum(runaways))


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

    def revives(self, earlier: "Step") -> bool:
        """Whether a column that was aliased now has a coefficient."""
        is_deficient = earlier.rank < len(earlier.coefficients)
        return is_deficient and bool(self.coefficients[earlier.coefficients == 0].any())


Solver: TypeAlias = Callable[[Triangle], Step]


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

        found, first = rows.total(partial(_first_pass, response), total)
        return cls(rows, response, control, found), first

    def with_design(self, design: Design) -> Self:
        return replace(self, rows=self.rows.changed(partial(replace, design=design)))

    def at(self, coefficients: Floats | None) -> Point:
        """The deviance, and the triangle of the next iteration."""
        return self.rows.total(partial(_working_problem, self.response, coefficients), Point.total)

    def closing(self, coefficients: Floats, before: Floats | None) -> Point:
        return self.rows.total(partial(_closing, self.response, coefficients, before), Point.total)

    def least_squares(self, triangle: Triangle) -> Step:
        size = self.survey.totals.tally.observations
        return Step(*coefficients_of(triangle, self.rows.arguments.tol, size))

    @lazy
    def unweighted(self) -> Triangle:
        """The design in the rows that count, all with the same weight."""
        return self.rows.total(partial(_unweighted, self.response), merge)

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
            if is_close or self._has_run_off(iteration, here, before, point.deviance - old):
                if self._exceeds(point.deviance, least):
                    raise self._failure("the iterations left a better fit behind")
                # Some rows may run off while others press on the edge of the valid means.
                if here is not proposed and not math.isfinite(self.at(proposed).deviance):
                    raise self.on_edge()
                return found
            point = point if point.triangle else self.at(here)
        raise AssertionError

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

    @lazy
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

    def flat(self, step: Solver) -> Floats:
        """Coefficients that give every row the mean response, as nearly as the design can."""
        with np.errstate(all="ignore"):
            level = float(self.response.family.link.of(np.array([self.survey.mean]))[0])
        if not math.isfinite(level):
            raise self._failure("the link cannot give the mean of the response")
        triangle = self.rows.total(partial(_constant_problem, level), merge)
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
    return float(first * first + sum(map(mul, others, others)))


def linear_predictors(
    family: GlmFamily, outcome: Outcome, products: Floats | None, offset: Floats | None
) -> Floats:
    """η from X·β, or at the start if there are no coefficients yet."""
    if products is None:
        return family.link.of(family.start(outcome))
    return products if offset is None else products + offset


def predictors_of(
    family: GlmFamily, outcome: Outcome, rows: Partition, coefficients: Floats | None
) -> Floats:
    """The same for a whole partition."""
    products = None if coefficients is None else rows.times(coefficients)
    return linear_predictors(family, outcome, products, rows.offset)


def _first_pass(response: Response, rows: Partition) -> tuple[Survey, Point]:
    family, outcome = response.family, response.checked(rows)

    def of(span: slice) -> Survey:
        return survey(family, outcome.within(span), 0 if span.start else rows.frame.omitted)

    with np.errstate(all="ignore"):
        found = pooled(family, in_parallel(of, spans(rows.size, 16)))
    return found, _working_problem(response, None, rows)


@np.errstate(all="ignore")
def _working_problem(response: Response, coefficients: Floats | None, rows: Partition) -> Point:
    family, whole, deviances = response.family, response.of(rows), []

    def working(span: slice, products: "Floats | None") -> "tuple[Floats, Floats]":
        outcome, offset = whole.within(span), rows.offset_in(span)
        eta = linear_predictors(family, outcome, products, offset)
        mean = family.link.inverse(eta)
        residuals, weights = family.working(outcome, eta, mean)
        deviances.append(_deviance(family, outcome, mean, residuals))
        residuals += eta if offset is None else eta - offset
        return residuals, weights

    triangle = Reweighted(rows, coefficients, working).triangle()
    deviance = sum(sorted(deviances))  # In an order that does not depend on the threads.
    return Point(deviance, triangle if math.isfinite(deviance) else None)


def _deviance(family: GlmFamily, outcome: Outcome, mean: Floats, residuals: Floats) -> float:
    is_finite = family.counts or np.isfinite(residuals).all()
    return family.deviance(outcome, mean) if is_finite and family.allows(mean) else math.nan


def _constant_problem(level: float, rows: Partition) -> Triangle:
    def working(span: slice, _: Floats | None) -> tuple[Floats, Floats]:
        ones, offset = np.ones(span.stop - span.start), rows.offset_in(span)
        return level * ones - (0 if offset is None else offset), ones

    return Reweighted(rows, None, working).triangle()


def _unweighted(response: Response, rows: Partition) -> Triangle:
    used = np.sign(response.of(rows).weighted(np.ones(rows.size)))
    return Reweighted(rows, None, lambda span, _: (0 * used[span], used[span])).triangle()


def _closing(response: Response, now: Floats, before: Floats | None, rows: Partition) -> Point:
    family, whole = response.family, response.of(rows)
    both = np.array([now] if before is None else [now, before]).T

    def measure(span: slice, products: Floats) -> Point:
        outcome, offset = whole.within(span), rows.offset_in(span)
        eta = linear_predictors(family, outcome, products[0], offset)
        old = linear_predictors(family, outcome, None if before is None else products[1], offset)
        mean = family.link.inverse(eta)
        aims, weights = family.working(outcome, old, family.link.inverse(old))
        runaways = int(np.count_nonzero(running_off(family, outcome, eta - old, aims)))
        if family.known_dispersion:
            deviance = family.deviance(outcome, mean) if family.allows(mean) else math.nan
            return Point(deviance, runaways=runaways)
        residuals, _ = family.working(outcome, eta, mean)
        pearson = float((weights * residuals) @ residuals)
        return Point(_deviance(family, outcome, mean, residuals), None, pearson, runaways)

    with np.errstate(all="ignore"):
        return Point.total(rows.products(both, None, measure))


def running_off(family: GlmFamily, outcome: Outcome, step: Floats, aims: Floats) -> Flags:
    """Rows whose response only an infinite η can fit, and which a step takes half way to its aim.

    The aims are the working residuals. If there is no such row, the least-squares residuals all
    keep their signs, which proves that no direction separates the rows (Stiemke's lemma).
    """
    far = step / aims > 0.5
    if not np.count_nonzero(far):
        return far
    far &= np.isinf(family.link.of(outcome.y))
    return far if outcome.weights is None else far & (outcome.weights > 0)
