"""Average marginal effects: how the mean moves with each variable, averaged over the rows.

One pass sums each effect and its gradient in the coefficients. The delta method does the rest.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import scipy

from linmod.arrays import Floats, Integers
from linmod.data import Factor, Logical, Matrix, Value, caller_scope, label, take
from linmod.errors import LinmodError, check_level, did_you_mean, matched, some
from linmod.formula import Frame
from linmod.inference import Estimates, Way, estimate, percentages, read_covariance, read_grouping
from linmod.labels import plain_frame
from linmod.language import Name, Node, parse
from linmod.linalg import one_blas_thread, spans
from linmod.means.counterfactuals import Linearised, RowBlock, variables_using
from linmod.means.predictors import Predictor, binned_factors, find_predictors
from linmod.models import IDENTITY, Clusters, Fit, Link, Model, VcovOption, unabsorbed_model
from linmod.report import (
    Column,
    NumberTable,
    Report,
    Role,
    Section,
    format_numbers,
    format_p_values,
    matrix,
)
from linmod.rows import Partition

_SEVERAL = "has several columns, and so no one slope. Make each a variable"
_PRINTED = {"term": "Term", "contrast": "Contrast"}


class _Slope(NamedTuple):
    """A numeric variable. `extent` is its range."""

    name: str
    extent: float

    @property
    def contrasts(self) -> list[str]:
        return ["dY/dX"]


class _Change(NamedTuple):
    """A variable that goes from its first value to each other one.

    `values` are those of a variable of the data, or else the position of a factor of the design.
    """

    name: str
    levels: Sequence[str]
    values: Value | int

    @property
    def contrasts(self) -> list[str]:
        return [f"{level} - {self.levels[0]}" for level in self.levels[1:]]

    def settings(self, block: RowBlock) -> Iterator[Linearised]:
        for code in range(len(self.levels)):
            if isinstance(self.values, int):
                yield block.at_level(self.values, code)
            else:
                yield block.at_value(self.name, take(self.values, slice(code, code + 1)))


@dataclass(frozen=True, eq=False, repr=False)
class AverageSlopes(Report):
    """Average marginal effects. ``.table`` has marginaleffects' columns."""

    _labels: pd.DataFrame
    _estimates: Estimates
    level: float
    _footer: str

    _indexed = "table"

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each slope or contrast, in each group."""
        return self._tidy(self.level)

    def _tidy(self, level: float | None) -> pd.DataFrame:
        columns = self._columns(level or self.level)
        numbers = plain_frame({each.broom_name: each.values.copy() for each in columns})
        return pd.concat([self._labels, numbers.rename(columns={"S": "s.value"})], axis=1)

    def _confint(self, level: float | None) -> AverageSlopes:
        check_level(level := self.level if level is None else level)
        return AverageSlopes(self._labels, self._estimates, level, self._footer)

    def _columns(self, level: float) -> list[Column]:
        found = self._estimates
        columns = found.columns()
        with np.errstate(divide="ignore"):
            surprise = Column("S", -np.log2(columns[-1].values))
        limits = map(
            Column,
            percentages(level),
            found.interval(level),
            (Role.LOWER, Role.UPPER),
            strict=False,
        )
        own_df = [Column("df", found.df, Role.DF)] if isinstance(found.df, np.ndarray) else []
        return [*columns, surprise, *limits, *own_df]

    def _layout(self) -> list[Section]:
        text = [
            Column(_PRINTED.get(str(name), str(name)), np.array(list(map(label, x))), Role.TEXT)
            for name, x in self._labels.items()
        ]
        columns = [each for each in self._columns(self.level) if each.name != "S"]
        return [_SlopeTable(pd.RangeIndex(len(self._labels)), text + columns, 3), "", self._footer]


class _SlopeTable(NumberTable):
    def text(self) -> str:
        return matrix([""] * len(self.rows), self.names, list(map(self._cells, self.columns)))

    def _cells(self, column: Column) -> list[str]:
        values = column.values.tolist()
        if column.role is Role.TEXT:
            return list(values)
        format_ = format_p_values if column.role is Role.P_VALUE else format_numbers
        return format_(values, self.digits)


def avg_slopes(
    fit: Fit,
    *,
    variables: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    type: Literal["response", "link"] = "response",
    wts: bool = False,
    conf_level: float = 0.95,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> AverageSlopes:
    """Average marginal effects, as ``avg_slopes`` of R's marginaleffects.

    A numeric variable gets the slope of the mean, through every transform and interaction that it
    is in. A factor, a logical or a 0/1 variable gets the change from its first value to each other.

    Parameters
    ----------
    fit : fit
    variables : str or list of str, optional
        The data's variables, such as the ``"x"`` of ``log(x)``. The default is all the predictors.
        One that enters only by steps, as in ``cut(x, 3)``, is named by that factor.
    by : str or list of str, optional
        Columns, within each combination of which to average.
    type : {"response", "link"}
        For a glm, the scale of the effects.
    wts : bool
        Whether to weight the average by the fit's weights. Rows of weight zero never count.
    conf_level : float
        The level of the limits. Tests and limits are normal, unless there are clusters or `df`.
    vcov, cluster, df, lag : optional
        A covariance to use in place of the classical one. See `vcov`.

    Returns
    -------
    AverageSlopes
        An effect that the data cannot determine is NaN.

    Examples
    --------
    >>> fit = lm("mpg ~ log(hp) * am", mtcars)
    >>> avg_slopes(fit).table[["term", "contrast", "estimate", "std.error"]].round(3)
      term contrast  estimate  std.error
    0   am    1 - 0     4.202      1.008
    1   hp    dY/dX    -0.077      0.009
    """
    model = unabsorbed_model(fit, "avg_slopes")
    estimation = model.estimation
    check_level(conf_level, "conf_level")
    if not isinstance(wts, bool):
        raise LinmodError("wts must be True, for the fit's own weights, or False.")
    scale = matched("type", type, ("response", "link"))
    link = estimation.link if scale == "response" else IDENTITY
    covariance, effects = read_covariance(fit, vcov, cluster, df, lag), _effects(model, variables)
    model, groups = (model, None) if by is None else _read_groups(model, by)
    offset = model.spec.arguments.extras.get("offset")
    offset = offset if isinstance(offset, Node) else None
    adder = _Adder(effects, estimation.coefficients(aliased=0), link, groups, wts, offset)
    keys, means = _averages(model.numeric_rows.collect(adder.totals), len(model.design.names) + 1)
    found = estimate(estimation, means[:, 1:], covariance)
    values = np.where(np.isnan(found.value), np.nan, means[:, 0])
    found = Estimates(values, found.standard_error, found.df if covariance.df else math.inf)
    footer = "\n".join(filter(None, [f"Type: {scale}", covariance.note]))
    names, order = _labels(effects, keys, groups)
    return AverageSlopes(names, found.take(order), conf_level, footer)


def _effects(model: Model, wanted: str | Sequence[str] | None) -> list[_Slope | _Change]:
    """What to move: the variables that are `wanted`, or all."""
    design, frame = model.design, model.rows.frame
    known: dict[str, _Slope | _Change] = {}
    reasons = {}
    for name, predictor in find_predictors(model, (), binned_factors(model)).items():
        using = variables_using(frame, name)
        if isinstance(predictor.values, Matrix):
            if wanted is None:
                raise LinmodError(f"{name} {_SEVERAL}, or name the others in variables=.")
            reasons[name] = _SEVERAL
        elif not predictor.is_measured or _is_binary(predictor):
            if using and predictor.size > 1:
                known[name] = _Change(name, predictor.labels, _as_input(predictor, name, frame))
        elif any(not design.shapes[at].is_factor for at in using):
            known[name] = _Slope(name, predictor.extent or 1.0)
        elif using:
            steps = {design.terms.variables[at].text: at for at in using}
            known |= {x: _Change(x, design.shapes[at].names, at) for x, at in steps.items()}
            reasons[name] = f"enters only by steps, and has no slope. Ask for {some(steps)}"
    names = list(known) if wanted is None else np.ravel(np.asarray(wanted, object)).tolist()
    for name in names:
        if not isinstance(name, str) or name not in known:
            advice = f"is not a variable of the model. {did_you_mean(name, known)}".rstrip(". ")
            raise LinmodError(f"{name!r} {reasons.get(str(name), advice)}.".replace("?.", "?"))
    if not names:
        raise LinmodError("avg_slopes needs a model with a predictor, and at least one variable.")
    return [known[name] for name in dict.fromkeys(names)]


def _is_binary(predictor: Predictor) -> bool:
    return isinstance(predictor.values, np.ndarray) and predictor.values.tolist() == [0, 1]


def _as_input(predictor: Predictor, name: str, frame: Frame) -> Value:
    values = predictor.values
    if isinstance(frame.state.inputs[name], Logical) and isinstance(values, Factor):
        return Logical(values.codes.astype(np.float64))
    return values


def _read_groups(model: Model, by: object) -> tuple[Model, Way]:
    names = np.ravel(np.asarray(by, dtype=object)).tolist()
    if not names or not all(isinstance(name, str) for name in names) or len({*names}) < len(names):
        raise LinmodError('by must name columns, each once, as in "g" or ["g", "h"].')
    columns = model.rows.column_names()
    nodes = tuple(Name(name) if name in columns else parse(name) for name in names)
    return read_grouping(model, "by", nodes, caller_scope())


class _Adder(NamedTuple):
    """Sums the effects over a partition. It holds no rows, since it may go to Dask's workers."""

    effects: Sequence[_Slope | _Change]
    coefficients: Floats
    link: Link
    groups: Way | None
    is_weighted: bool
    offset: Node | None

    def totals(self, rows: Partition) -> pd.DataFrame:
        """A row for each group: its weight, then the sum of each effect and of its gradient."""
        codes: Integers
        codes, keys = np.zeros(rows.size, np.intp), pd.Index([0])
        if self.groups is not None:
            codes, keys = self.groups.codes(rows)
        width = len(self.coefficients) + 1
        totals = np.zeros((len(keys), 1 + width * sum(len(x.contrasts) for x in self.effects)))
        with np.errstate(all="ignore"), one_blas_thread():
            for span in spans(rows.size, width):
                self._add(totals, rows, span, codes[span])
        return pd.DataFrame(totals, keys)[totals[:, 0] > 0]

    def _add(self, totals: Floats, rows: Partition, span: slice, codes: Integers) -> None:
        positions = span if rows.frame.rows is None else rows.frame.rows[span]
        weights = np.ones(len(codes))
        if rows.weights is not None:
            counted = np.flatnonzero(rows.weights[span] > 0)
            positions = np.r_[positions][counted]
            codes, weights = codes[counted], rows.weights[span][counted] ** self.is_weighted
        if not len(codes):
            return
        inner, present = pd.factorize(codes)
        block = RowBlock(rows, positions, len(codes), self.offset)
        total = partial(_group_sums, inner, len(present), weights)
        sums = [total(np.ones((1, len(codes))), 1.0)]
        for effect in self.effects:
            if isinstance(effect, _Slope):
                sums.append(self._slope(block, effect, total))
            else:
                first, *others = [self._mean(each, total) for each in effect.settings(block)]
                sums += [each - first for each in others]
        totals[present] += np.hstack(sums)

    def _mean(self, rows: Linearised, total: partial[Floats]) -> Floats:
        eta = rows.times(self.coefficients)
        mean = self.link.inverse(eta)
        return np.hstack([total(mean[None], 1.0), total(rows.columns, self.link.slope(eta, mean))])

    def _slope(self, block: RowBlock, effect: _Slope, total: partial[Floats]) -> Floats:
        """The effect is μ′(η)·η′, so its gradient is μ′(η)·x′ + μ″(η)·η′·x."""
        slopes = block.slopes(effect.name, effect.extent)
        eta, rate = block.observed.times(self.coefficients), slopes.times(self.coefficients)
        first = self.link.slope(eta, self.link.inverse(eta))
        gradient = total(slopes.columns, first)
        if self.link != IDENTITY:
            gradient += total(block.observed.columns, self.link.bend(eta) * rate)
        return np.hstack([total(rate[None], first), gradient])


def _group_sums(
    codes: Integers, count: int, weights: Floats, values: Floats, factors: Floats | float
) -> Floats:
    """For each group, the weighted sum of each row of `values` times the `factors`."""
    weights = weights * factors
    if count == 1:
        return np.asarray(values @ weights)[None]
    members = scipy.sparse.csc_array((weights, codes, np.arange(len(codes) + 1)))
    return np.asarray(members @ values.T)


def _averages(parts: list[pd.DataFrame], width: int) -> tuple[pd.Index, Floats]:
    """The groups in order, and each effect in each group followed by its gradient."""
    totals = pd.concat([part for part in parts if len(part)])
    totals = totals.groupby(level=list(range(totals.index.nlevels)), observed=True).sum(min_count=1)
    sums = totals.to_numpy()
    means = (sums[:, 1:] / sums[:, :1]).reshape(len(sums), -1, width)
    return totals.index, means.swapaxes(0, 1).reshape(-1, width)


def _labels(
    effects: Sequence[_Slope | _Change], keys: pd.Index, groups: Way | None
) -> tuple[pd.DataFrame, Integers]:
    """The rows' labels, sorted as text as in marginaleffects, and the estimate that each has."""
    rows = [(effect.name, contrast) for effect in effects for contrast in effect.contrasts]
    order = np.repeat(sorted(range(len(rows)), key=rows.__getitem__), len(keys))
    within = np.tile(np.arange(len(keys)), len(rows))
    table = pd.DataFrame([rows[at] for at in order], columns=["term", "contrast"])
    if groups is not None:
        named = keys[within].to_frame(index=False).set_axis(groups.names, axis=1)
        table = pd.concat([table, named], axis=1)
    return table, order * len(keys) + within
