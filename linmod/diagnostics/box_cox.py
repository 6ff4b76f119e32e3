"""The Box-Cox profile likelihood, for choosing a power of the response.

The transformed response is a very smooth function of λ. So it is regressed on X at a few evenly
spaced λ, and the residuals at any other are an interpolation of those. The whole profile, its
peak and its interval then take three passes over the rows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.errors import DataError, LinmodError, check_level, warn
from linmod.linalg import Triangle, in_parallel, merge, spans, triangle_of
from linmod.models import Fit, Linear, linear_model
from linmod.report import Column, NumberTable, OnePanel, Prose, Report, Section, format_number
from linmod.rows import Partition

# With this many nodes, this far apart in λ·log(y), interpolation keeps about 12 digits.
_STENCIL = 16
_SPACING = 0.35
_BARYCENTRIC = np.array([(-1) ** k * math.comb(_STENCIL - 1, k) for k in range(_STENCIL)], float)
# Beyond exp of this, sums of squares overflow.
_MAX_EXPONENT = 300
# The default range of λ grows no further than this.
_MAX_LAMBDA = 10_000


class Profile(NamedTuple):
    """The log-likelihood at any λ among the `nodes`, from the triangle of their residuals."""

    nodes: Floats
    residuals: Floats
    observations: int

    def __call__(self, lambdas: Floats) -> Floats:
        places = (lambdas - self.nodes[0]) / (self.nodes[1] - self.nodes[0])
        first = np.clip(places.astype(int) - _STENCIL // 2 + 1, 0, len(self.nodes) - _STENCIL)
        nearest = first[:, None] + np.arange(_STENCIL)
        distances = places[:, None] - nearest
        terms = _BARYCENTRIC / np.where(distances == 0, 1e-100, distances)
        weights = np.zeros((len(lambdas), len(self.nodes)))
        np.put_along_axis(weights, nearest, terms / terms.sum(axis=1, keepdims=True), axis=1)
        squares = np.square(weights @ self.residuals.T).sum(axis=1)
        with np.errstate(divide="ignore"):
            return np.asarray(-self.observations / 2 * np.log(squares))


@dataclass(frozen=True, eq=False, repr=False)
class BoxCox(Report, OnePanel):
    """A Box-Cox profile. ``.table`` has ``logLik`` at each ``lambda`` that was asked for."""

    table: pd.DataFrame
    ends: tuple[float, float]
    level: float
    response: str
    profile: Profile

    @cached_property
    def _peak(self) -> float:
        return _zoom(lambda x: int(self.profile(x).argmax()), *self.ends)

    @cached_property
    def best(self) -> float:
        """The λ of greatest likelihood."""
        best = self._peak
        if self._is_an_end(best):
            warn(f"The likelihood is greatest at the end of the range, {best:g}. Widen lambdas=.")
        return best

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The likelihood-ratio interval for λ. A limit beyond the range of `lambdas` is NaN."""
        lower, upper = (_limit(self.profile, self.cutoff, end, self.best) for end in self.ends)
        return lower, upper

    @cached_property
    def cutoff(self) -> float:
        """The log-likelihood at the interval's limits, or NaN if the peak is out of range."""
        if self._is_an_end(self.best):
            return math.nan
        peak = self.profile(np.array([self.best]))[0]
        return float(peak - scipy.special.chdtri(1, 1 - self.level) / 2)

    def _is_an_end(self, power: float) -> bool:
        low, high = self.ends
        return min(power - low, high - power) <= 1e-5 * (high - low)

    def _layout(self) -> list[Section]:
        title = f"Box-Cox transformation of {self.response}\n"
        best, level = f"Best lambda: {self.best:.3f}", f"{100 * self.level:g}%"
        if math.isnan(self.cutoff):
            return [title, f"{best}, at the end of the range"]
        lower, upper = (
            f"{side} {format_number(end)}" if math.isnan(limit) else f"{limit:.3f}"
            for limit, side, end in zip(self.interval, ("below", "above"), self.ends, strict=True)
        )
        text = f"{best}\n{level} interval: {lower} to {upper}"
        if np.isnan(self.interval).any():
            return [title, text]
        names = "Best lambda", f"Lower {level}", f"Upper {level}"
        columns = map(Column, names, np.array([self.best, *self.interval])[:, None], strict=False)
        return [title, Prose(text, NumberTable(pd.RangeIndex(1), list(columns)))]

    def _tidy(self, level: float | None) -> pd.DataFrame:
        return self.table.copy()


def boxcox(fit: Fit, *, lambdas: ArrayLike | None = None, level: float = 0.95) -> BoxCox:
    """The profile likelihood of λ in (y^λ − 1)/λ, as ``boxcox`` of R's MASS.

    Parameters
    ----------
    fit : LinearModel
        With a positive response and no offset. Its weights count.
    lambdas : array, optional
        The powers to list. The default is −2 to 2 in steps of 0.1, doubled until it holds the
        best λ. That and its interval are sought over the whole range, not only at these points.
    level : float
        The interval's confidence level.

    Returns
    -------
    BoxCox
        With ``.table``, ``.best`` and ``.interval``. `plot` draws it.

    Examples
    --------
    >>> boxcox(lm("Volume ~ Girth + Height", trees))
    Box-Cox transformation of Volume
    <BLANKLINE>
    Best lambda: 0.307
    95% interval: 0.118 to 0.492
    """
    model = linear_model(fit, "boxcox")
    check_level(level)
    if lambdas is not None:
        return _over(model, _read_lambdas(lambdas), level)
    found = _over(model, np.arange(-20, 21) / 10, level)
    while found._is_an_end(found._peak):
        found = _widened(model, found)
    return found


def _widened(model: Linear, found: BoxCox) -> BoxCox:
    """The profile over twice the range, if it can still be worked out there."""
    end = 2 * found._peak
    if abs(end) < _MAX_LAMBDA and abs(end) * _log_range(model)[1] < _MAX_EXPONENT:
        wider = _over(model, 2 * found.table["lambda"].to_numpy(), found.level)
        if not _is_rounding(model, wider.profile, end):
            return wider
    raise LinmodError(
        f"The likelihood is still rising at λ = {found._peak:g}, so no power is best. "
        "To see the profile, give lambdas=."
    )


def _is_rounding(model: Linear, profile: Profile, power: float) -> bool:
    """Whether the residuals at this power are only rounding errors, which fake a peak."""
    least, greatest, _ = np.array(model.rows.collect(_extremes)).T
    logs = np.log([least.min(), greatest.max()]) - _log_range(model)[0]
    largest = np.abs(_transformed(np.array([power]), logs)).max()
    residual = math.exp(-profile(np.array([power]))[0] / profile.observations)
    return bool(residual < 1e-10 * largest * math.sqrt(model.rows.tally.greatest_weight))


def _over(model: Linear, powers: Floats, level: float) -> BoxCox:
    low, high = float(powers.min()), float(powers.max())
    profile = _profile(model, low, high)
    table = pd.DataFrame({"lambda": powers, "logLik": profile(powers)})
    return BoxCox(table, (low, high), level, model.spec.response.text, profile)


def _read_lambdas(lambdas: ArrayLike) -> Floats:
    try:
        powers = np.ravel(lambdas)
    except ValueError:  # Lists of unequal lengths.
        powers = np.empty(0)
    if powers.dtype.kind not in "iuf" or not powers.size or not np.isfinite(powers).all():
        raise LinmodError("lambdas must be finite numbers, such as np.linspace(-1, 1, 21).")
    return powers.astype(np.float64)


def _limit(profile: Profile, cutoff: float, end: float, best: float) -> float:
    """Where the profile first reaches the cutoff, on the way from one end to the peak."""
    if not profile(np.array([end]))[0] < cutoff:
        return math.nan
    return _zoom(lambda x: int(np.append(profile(x[:-1]) >= cutoff, True).argmax()), end, best)


def _zoom(choose: Callable[[Floats], int], start: float, stop: float) -> float:
    """The point that `choose` picks from ever finer grids. A grid costs about what a point does."""
    for _ in range(5):
        grid = start + (stop - start) * np.arange(65) / 64
        at = choose(grid)
        start, stop = grid[max(at - 1, 0)], grid[min(at + 1, 64)]
    return float(grid[at])


def _profile(model: Linear, low: float, high: float) -> Profile:
    centre, reach = _log_range(model)
    if reach * max(abs(low), abs(high)) > _MAX_EXPONENT:
        raise LinmodError("The response overflows at these powers. Narrow lambdas=.")
    step = _SPACING / reach
    nodes = low + step * np.arange(1 - _STENCIL // 2, (high - low) / step + _STENCIL // 2 + 1)
    solution = model.solution
    sums = model.rows.collect(partial(_cross_products, nodes, centre, solution.centre))
    # An error in these coefficients reaches the sums of squares only as its square.
    inverse = solution.centred_inverse
    estimates = inverse @ (inverse.T @ np.sum(sums, axis=0))
    parts = model.rows.collect(partial(_residuals, nodes, centre, solution.centre, estimates))
    return Profile(nodes, merge(parts).r, model.rows.tally.observations)


def _log_range(model: Linear) -> tuple[float, float]:
    """The mean of log y, and the furthest that any lies from it."""
    name = model.spec.response.text
    if model.spec.has_offset:
        raise LinmodError(
            f"The offset is on the scale of {name}, which boxcox changes. Refit without it."
        )
    if not model.estimation.df_residual:
        raise LinmodError(
            "The fit has no residual degrees of freedom, so every power fits exactly."
        )
    least, greatest, totals = np.array(model.rows.collect(_extremes)).T
    if least.min() <= 0:
        raise DataError(
            f"The response must be positive for boxcox, and {name} is as low as "
            f"{format_number(least.min())}. Add a constant to it first."
        )
    if least.min() == greatest.max():
        raise DataError(f"The response {name} is constant, so no power of it fits better.")
    centre = totals.sum() / model.rows.tally.observations
    return centre, max(centre - math.log(least.min()), math.log(greatest.max()) - centre)


def _extremes(rows: Partition) -> tuple[float, float, float]:
    y = rows.y if rows.weights is None else rows.y[rows.weights > 0]
    with np.errstate(all="ignore"):
        return y.min(initial=np.inf), y.max(initial=-np.inf), np.log(y).sum()


def _logs(rows: Partition, centre: float) -> Floats:
    """log of y over its geometric mean, which takes the Jacobian out of the likelihood."""
    y = rows.y if rows.weights is None else np.where(rows.weights > 0, rows.y, math.exp(centre))
    return np.log(y / math.exp(centre))


def _transformed(nodes: Floats, logs: Floats) -> Floats:
    """(y^λ − 1)/λ, a row for each λ. A tiny λ stands in for 0, and gives log y exactly."""
    powers = np.where(nodes == 0, 2.0**-100, nodes)[:, None]
    result = powers * logs
    np.expm1(result, out=result)
    result /= powers
    return result


def _cross_products(nodes: Floats, centre: float, means: Floats, rows: Partition) -> Floats:
    logs, width = _logs(rows, centre), len(rows.design.names)

    def share(span: slice) -> Floats:
        block, weights = rows.block(span), rows.weights_in(span)
        block -= means[:width, None]
        weighted = block if weights is None else block * weights
        products: Floats = weighted @ _transformed(nodes, logs[span]).T
        return products

    return np.asarray(sum(in_parallel(share, spans(rows.size, width + len(nodes)))))


def _residuals(
    nodes: Floats, centre: float, means: Floats, estimates: Floats, rows: Partition
) -> Triangle:
    logs = _logs(rows, centre)

    def share(span: slice, fitted: Floats) -> Triangle:
        fitted -= _transformed(nodes, logs[span])
        return triangle_of(fitted, rows.weights_in(span), intercept=False)

    return merge(rows.products(estimates, means, share))
