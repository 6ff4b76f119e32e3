"""The response of a generalized linear model, in any of the forms that R takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from linmod.arrays import Floats
from linmod.data import Factor, Logical, Matrix
from linmod.errors import DataError, some
from linmod.language import Constant
from linmod.models.generalized.families import Binomial, GlmFamily, Outcome, Totals
from linmod.models.linear import check_numeric_response
from linmod.report import format_number
from linmod.rows import Partition, Rows, Tally, tally_weights


@dataclass(frozen=True)
class Response:
    """How to read the response of any partition. A factor's `levels` are failure and success."""

    family: GlmFamily
    levels: tuple[str, ...] = ()

    def of(self, rows: Partition) -> Outcome:
        value = rows.frame.kept(rows.frame.values[0])
        if type(value) is np.ndarray:
            return Outcome(value.astype(float, copy=False), rows.weights)
        if isinstance(value, Factor) and self.levels:
            return Outcome(value.lookup(x == self.levels[1] for x in value.levels), rows.weights)
        y = np.asarray(rows.y, dtype=float)
        if y.ndim == 1:
            return Outcome(y, rows.weights)
        trials = y[0] + y[1]
        proportions = y[0] / np.where(trials > 0, trials, 1)
        return Outcome(proportions, Outcome(y, rows.weights).weighted(trials), trials)

    def checked(self, rows: Partition) -> Outcome:
        """The same, or an error that shows a value which the family cannot have."""
        family, name = self.family, rows.frame.terms.variables[0].text
        if rows.responses == 2 and (rows.y < 0).any():
            raise DataError(
                f"{name} has a negative count. Its columns must be the successes and the "
                "failures, as in cbind(y, n - y)."
            )
        outcome, (low, high) = self.of(rows), family.limits
        y = outcome.y
        wrong = (y < low) | (y > high) if family.counts else y <= low
        if np.count_nonzero(wrong):
            at = int(wrong.argmax())
            raise DataError(
                f"The response {name} is {format_number(y[at])} in row "
                f"{rows.frame.index[at]}, {_wanted(family)}"
            )
        return outcome


class Proportions(Response):
    """A response as R hands it to a submodel: its trials are left only in the weights.

    That changes where the iterations start, and so their last digits.
    """

    def of(self, rows: Partition) -> Outcome:
        return super().of(rows)._replace(trials=None)


def _wanted(family: GlmFamily) -> str:
    if isinstance(family, Binomial):
        return (
            "but a binomial response lies between 0 and 1. For counts, write "
            "cbind(successes, failures). For two codes, write factor(y)."
        )
    if family.counts:
        return f"but the {family.name} family has no negative values."
    return f"but the {family.name} family has only positive values: none is zero or negative."


def read_response(family: GlmFamily, rows: Rows) -> Response:
    value, name = rows.frame.values[0], rows.frame.terms.variables[0].text
    is_binomial = isinstance(family, Binomial)
    if isinstance(value, Matrix) and len(value.values) > 1 + is_binomial:
        raise DataError(
            f"The response {name} has {len(value.values)} columns. glm takes one, or for a "
            "binomial family cbind(successes, failures)."
        )
    if is_binomial and isinstance(value, Logical):
        return Response(family, ("FALSE", "TRUE"))
    if not (is_binomial and isinstance(value, Factor)):
        check_numeric_response(rows.frame)
        return Response(family)
    if value.origin == "logical":
        return Response(family, value.levels)
    used = rows.total(_used_levels, lambda parts: set().union(*parts))
    levels = tuple(value.in_order(tuple(level for level in value.levels if level in used)))
    if len(levels) != 2:
        raise DataError(
            f"The response {name} has {len(levels)} level{'s' * (len(levels) > 1)} "
            f"({some(levels)}), and a binomial response needs two levels. Say which is the "
            f"success, as in I({name} == {Constant(levels[-1]).text})."
        )
    return Response(family, levels)


def _used_levels(rows: Partition) -> set[str]:
    return set(rows.frame.factor(0).used_levels(rows.frame.rows))


def rounded(outcome: Outcome) -> Outcome:
    """Binomial counts as whole numbers, which is how R finds their likelihood."""
    y, weights, trials = outcome
    if weights is None:
        return outcome._replace(y=np.round(y))
    size = weights if trials is None else trials
    whole = np.round(size)
    shares = weights * whole / np.where(size > 0, size, 1)
    return Outcome(np.round(size * y) / np.maximum(whole, 1), shares, whole)


class Survey(NamedTuple):
    """What some rows' response says by itself. `deviance` is about its own `mean`."""

    totals: Totals
    mean: float
    deviance: float
    # How far any count is from a whole number.
    fraction: float


def survey(family: GlmFamily, outcome: Outcome, omitted: int = 0) -> Survey:
    tally = tally_weights(len(outcome.y), outcome.weights, omitted)
    if outcome.weights is not None and not tally.least_weight:
        outcome = outcome.within(outcome.weights > 0)
    y, weights, trials = outcome
    if not y.size:
        return Survey(Totals(tally, 0, 0), 0, 0, 0)
    distinct = _tabulated(outcome) if family.counts else outcome
    weight = len(y) if distinct.weights is None else float(distinct.weights.sum())
    mean = distinct.total(distinct.y) / weight
    varies = y[0] != y[-1] or y.min() < y.max()
    deviance = family.deviance(distinct, np.array([mean])) if varies else 0.0
    fraction = 0.0
    if family.known_dispersion and (distinct is outcome or weights is not None):
        counts = outcome.weighted(y) if trials is None else trials * y
        counts = counts if isinstance(family, Binomial) else y
        sizes = weights if trials is None else trials
        fraction = _fraction(counts)
        if isinstance(family, Binomial) and sizes is not None:
            fraction = max(fraction, _fraction(sizes))
    constant = math.nan if family.is_quasi else family.constant(distinct)
    return Survey(Totals(tally, weight, constant), mean, deviance, fraction)


def _tabulated(outcome: Outcome) -> Outcome:
    """Many small, whole counts as their distinct values, each with the weight of all its rows."""
    y = outcome.y
    if len(y) > 500 and y.max() < len(y) / 4:
        whole = y.astype(np.intp)
        if (whole == y).all():
            values = np.flatnonzero(frequencies := np.bincount(whole, outcome.weights))
            return Outcome(values.astype(float), frequencies[values].astype(float))
    return outcome


def _fraction(counts: Floats) -> float:
    parts = counts - np.rint(counts)
    return float(np.abs(parts).max()) if parts.dot(parts) else 0.0


def pooled(family: GlmFamily, parts: Sequence[Survey]) -> Survey:
    """A deviance splits between and within groups, as a sum of squares does."""
    if len(parts) == 1:
        return parts[0]
    tallies, weights, constants = zip(*(part.totals for part in parts), strict=True)
    totals = Totals(Tally.total(tallies), sum(weights), sum(constants))
    groups = Outcome(np.array([part.mean for part in parts]), np.array(weights, dtype=float))
    between = survey(replace(family, name="quasi"), groups)
    within = sum(part.deviance for part in parts)
    return Survey(totals, between.mean, within + between.deviance, max(x.fraction for x in parts))
