"""Polynomial and spline bases: R's `poly`, `bs` and `ns`."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import scipy
lazy from formulaic.transforms import basis_spline

from linmod.arrays import Floats
from linmod.data import Matrix, Value, length, numbers
from linmod.errors import DataError, warn
from linmod.language.functions.registry import MAX_COUNT, count, function
from linmod.language.operators import check_lengths, vector
from linmod.language.state import Recall, moments, present, quantiles
from linmod.language.units import on_scale_of

_MAX_DEGREE = 50
_BLOCK_ROWS = 16_384


@function("poly", "polym")
def poly(
    recall: Recall,
    *values: Value,
    degree: float | None = None,
    raw: bool = False,
    simple: bool = False,
) -> Matrix:
    """`simple` only spares R some attributes."""
    if degree is None and len(values) == 2 and length(values[1]) == 1:
        degree = float(vector(values[1])[0])
        values = values[:1]
    degree = count(1 if degree is None else degree, "the degree")
    check_lengths(*values)
    columns = [column for value in values for column in np.atleast_2d(numbers(value))]
    if degree > _MAX_DEGREE or (degree + 1) ** len(columns) > 100 * MAX_COUNT:
        raise DataError(f"the degree is too high: the limit is {_MAX_DEGREE} for one variable")
    bases = [_powers(x, degree) if raw else _orthogonal(recall, x, degree) for x in columns]
    if len(bases) == 1:
        return Matrix(bases[0])
    every = (powers[::-1] for powers in product(range(degree + 1), repeat=len(bases)))
    wanted = [powers for powers in every if 0 < sum(powers) <= degree]
    products = [
        np.prod([basis[power - 1] for basis, power in zip(bases, powers, strict=True) if power], 0)
        for powers in wanted
    ]
    return Matrix(np.array(products), tuple(".".join(map(str, powers)) for powers in wanted))


def _powers(x: Floats, degree: int) -> Floats:
    return np.array([x**power for power in range(1, degree + 1)])


def _orthogonal(recall: Recall, x: Floats, degree: int) -> Floats:
    centre, reach, terms = recall(recurrence, x, degree)
    alpha, norms = terms["alpha"], terms["norms2"]
    x, basis = (x - centre) / reach, np.ones((degree + 1, len(x)))
    for order in range(degree):
        np.multiply(x - alpha[order], basis[order], out=basis[order + 1])
        if order:
            basis[order + 1] -= norms[order] / norms[order - 1] * basis[order - 1]
    basis[1:] /= np.sqrt([norms[order + 1] for order in range(degree)])[:, None]
    return basis[1:]


def recurrence(
    x: Floats, degree: int, weights: Floats | None = None
) -> tuple[float, float, dict[str, dict[int, float]]]:
    """A centre and scale for x, and the three-term recurrence of its orthogonal polynomials."""
    check_defined(x)
    if len(set(x[: 10 * degree].tolist())) <= degree and len(pd.unique(x)) <= degree:
        raise DataError(f"the degree must be less than the {len(pd.unique(x))} distinct values")
    centre = float(x.sum() / len(x) if weights is None else np.average(x, weights=weights))
    reach = float(np.abs(x - centre).max())
    alpha, norms = three_terms((x - centre) / reach, degree, weights)
    return centre, reach, {"alpha": dict(enumerate(alpha)), "norms2": dict(enumerate(norms))}


def check_defined(x: Floats) -> None:
    if np.isfinite(x).all():
        return
    if np.isnan(x).any():
        raise DataError("poly does not allow missing values: drop those rows, or add raw = TRUE")
    raise DataError("some values are infinite")


def three_terms(x: Floats, degree: int, weights: Floats | None) -> tuple[list[float], list[float]]:
    """Stieltjes' procedure: the shifts and squared norms of the monic orthogonal polynomials."""
    alpha: list[float] = []
    norms: list[float] = []
    before = current = np.ones(len(x))
    for order in range(degree + 1):
        squares = current * current if weights is None else current * current * weights
        norms.append(squares.sum())
        alpha.append((squares * x).sum() / norms[-1])
        if order < degree:
            following = (x - alpha[-1]) * current
            if order:
                following -= norms[-1] / norms[-2] * before
            before, current = current, following
    return alpha, norms


@function("bs")
def bs(
    recall: Recall,
    x: Value,
    *,
    df: float | None = None,
    knots: Any = None,
    degree: float = 3,
    intercept: bool = False,
    boundary_knots: Any = None,
) -> Matrix:
    order = count(degree, "the degree", most=_MAX_DEGREE) + 1
    inner = 0 if df is None else count(df, "df") - order + 1 - intercept
    values, sequence = vector(x), _knots(recall, x, inner, knots, boundary_knots, order)
    if ((values < sequence[0]) | (values > sequence[-1])).any():
        warn(
            "some 'x' values beyond boundary knots may cause ill-conditioned bases. "
            "bs continues its last polynomial there, and ns a straight line."
        )
    return Matrix(_b_splines(values, sequence, order)[1 - intercept :])


def _b_splines(x: Floats, sequence: Floats, order: int) -> Floats:
    state = {"knots": sequence.tolist(), "lower_bound": sequence[0], "upper_bound": sequence[-1]}
    options = {"degree": order - 1, "include_intercept": True, "extrapolation": "extend"}
    basis = np.empty((len(sequence) - order, len(x)))
    # formulaic holds two arrays for every spline, so it is given the rows in blocks.
    for start in range(0, len(x), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        basis[:, rows] = list(basis_spline(x[rows], **options, _state=state).values())
    return basis


@function("ns")
def ns(
    recall: Recall,
    x: Value,
    *,
    df: float | None = None,
    knots: Any = None,
    intercept: bool = False,
    boundary_knots: Any = None,
) -> Matrix:
    values = vector(x)
    inner = 0 if df is None else count(df, "df") - 1 - intercept
    sequence = _knots(recall, x, inner, knots, boundary_knots, 4)
    splines = scipy.interpolate.BSpline.construct_fast  # The knots are already checked.
    cubic = splines(sequence, np.eye(len(sequence) - 4), 3)
    # Natural splines are the combinations with no curvature at the boundary knots.
    ends, first = sequence[[0, -1]], 1 - intercept
    natural = _complement(cubic(ends, nu=2)[:, first:].T)
    spline = splines(sequence, cubic.c[:, first:] @ natural, 3)
    inside = values.clip(*ends)
    basis = np.ascontiguousarray(spline(inside).T)
    for end, beyond in zip(ends, (values < ends[0], values > ends[1]), strict=True):
        if beyond.any():
            basis[:, beyond] += np.outer(spline(end, nu=1), values[beyond] - end)
    return Matrix(basis)


def _complement(columns: Floats) -> Floats:
    """The rest of the complete Q of some columns, for a fifth of the cost of numpy's `qr`."""
    lapack, (size, count) = scipy.linalg.lapack, columns.shape
    packed, tau = lapack.dgeqrf(columns)[:2]
    rest: Floats = lapack.dormqr("L", "N", packed, tau, np.eye(size)[:, count:], size)[0]
    return rest


def _knots(recall: Recall, value: Value, inner: int, knots: Any, ends: Any, order: int) -> Floats:
    """The whole knot sequence. Without `knots`, `inner` of them go at quantiles of x."""
    x = vector(value)
    knots, ends = (None if each is None else on_scale_of(value, each) for each in (knots, ends))
    if ends is None:
        found = recall(moments, x)
        ends = found.low, found.high
    low, high = sorted(ends)
    if knots is None and inner > 0:
        knots = recall(quantile_knots, x, inner, low, high)
    interior = np.sort(np.atleast_1d(np.asarray([] if knots is None else knots, dtype=float)))
    inside = (low <= interior) & (interior <= high)
    if not (np.isfinite(high - low) and low < high and inside.all()):
        raise DataError(
            f"the knots must lie between distinct boundary knots, here {low} and {high}"
        )
    return np.array([*[low] * order, *interior, *[high] * order])


def quantile_knots(x: Floats, inner: int, low: float, high: float) -> Floats:
    values = present(x)
    probabilities = np.arange(1, inner + 1, dtype=np.float64) * (1 / (inner + 1))
    knots = quantiles(values[(low <= values) & (values <= high)], probabilities)
    # R moves a knot that falls on the boundary an eighth of the way to the next one.
    for end, nearest in ((low, np.min), (high, np.max)):
        if end in knots.tolist():
            on_end = knots == end
            if on_end.all():
                raise DataError("all the knots fall on a boundary: give knots = c(...)")
            knots[on_end] += (nearest(knots[~on_end]) - end) / 8
    return knots
