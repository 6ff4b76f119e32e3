"""What Fisher scoring asks of each partition of the rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linmod.arrays import Flags, Floats
from linmod.linalg import Triangle, in_parallel, merge, spans
from linmod.models.generalized.families import GlmFamily, Outcome
from linmod.models.generalized.outcomes import Response, Survey, pooled, survey
from linmod.rows import Partition, Reweighted

# Under a link with no edge, a row that runs off aims to move its η by over twice this.
_SHORT_STEP = 0.005


class Point(NamedTuple):
    """What a pass finds at some coefficients. The deviance is NaN if a mean is out of range."""

    deviance: float
    triangle: Triangle | None = None
    # With no triangle: Pearson's statistic if φ needs it, and how many rows were sent to infinity.
    pearson: float = math.nan
    runaways: int = 0
    # With a triangle: the least of its working weights.
    least_weight: float = 0.0

    @classmethod
    def total(cls, parts: Sequence[Point]) -> Point:
        if len(parts) == 1:
            return parts[0]
        deviances, triangles, pearsons, runaways, weights = zip(*parts, strict=True)
        triangle = merge(triangles) if triangles[0] and math.isfinite(sum(deviances)) else None
        return cls(sum(deviances), triangle, sum(pearsons), sum(runaways), min(weights))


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


def first_pass(response: Response, rows: Partition) -> tuple[Survey, Point]:
    family, outcome = response.family, response.checked(rows)

    def of(span: slice) -> Survey:
        return survey(family, outcome.within(span), 0 if span.start else rows.frame.omitted)

    with np.errstate(all="ignore"):
        found = pooled(family, in_parallel(of, spans(rows.size, 8)))
    return found, working_problem(response, None, rows)


@np.errstate(all="ignore")
def working_problem(response: Response, coefficients: Floats | None, rows: Partition) -> Point:
    family, whole = response.family, response.of(rows)
    deviances: dict[int, float] = {}
    least = [math.inf]

    def working(span: slice, products: Floats | None) -> tuple[Floats, Floats]:
        outcome, offset = whole.within(span), rows.offset_in(span)
        eta = linear_predictors(family, outcome, products, offset)
        is_start = products is None and not family.has_edge  # Its means are then valid as they are.
        mean = family.start(outcome) if is_start else family.link.inverse(eta)
        residuals, weights = family.working(outcome, eta, mean)
        # The solver may also ask for a sample of the rows, and for a block twice.
        if len(weights) and span.step is None:
            deviances[span.start] = _deviance(family, outcome, mean, residuals)
            least.append(weights.item(weights.argmin()))
        residuals += eta if offset is None else eta - offset
        return residuals, weights

    triangle = Reweighted(rows, coefficients, working).triangle()
    deviance = sum(sorted(deviances.values()))  # In an order that does not depend on the threads.
    return Point(deviance, triangle if math.isfinite(deviance) else None, math.nan, 0, min(least))


def _deviance(family: GlmFamily, outcome: Outcome, mean: Floats, residuals: Floats) -> float:
    is_finite = family.counts or np.isfinite(residuals).all()
    return family.deviance(outcome, mean) if is_finite and family.allows(mean) else math.nan


def constant_problem(level: float, rows: Partition) -> Triangle:
    def working(span: slice, _: Floats | None) -> tuple[Floats, Floats]:
        ones, offset = np.ones(len(range(rows.size)[span])), rows.offset_in(span)
        return level * ones - (0 if offset is None else offset), ones

    return Reweighted(rows, None, working).triangle()


def unweighted_design(response: Response, rows: Partition) -> Triangle:
    used = np.sign(response.of(rows).weighted(np.ones(rows.size)))
    return Reweighted(rows, None, lambda span, _: (0 * used[span], used[span])).triangle()


def closing_pass(response: Response, now: Floats, before: Floats | None, rows: Partition) -> Point:
    family, whole = response.family, response.of(rows)
    both = np.array([now] if before is None else [now, before]).T

    def measure(span: slice, products: Floats) -> Point:
        outcome, offset = whole.within(span), rows.offset_in(span)
        eta = linear_predictors(family, outcome, products[0], offset)
        old = linear_predictors(family, outcome, None if before is None else products[1], offset)
        mean = family.link.inverse(eta)
        step, is_simple = eta - old, family.known_dispersion and not family.has_edge
        if is_simple and np.abs(step).max(initial=0) < _SHORT_STEP:
            return Point(family.deviance(outcome, mean))
        aims, weights = family.working(outcome, old, family.link.inverse(old))
        runaways = int(np.count_nonzero(running_off(family, outcome, step, aims)))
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
