"""Estimated marginal means and slopes, as R's emmeans package."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, cast

import numpy as np

from linmod.arrays import Floats
from linmod.errors import LinmodError, check_choice, check_level, check_number
from linmod.inference import read_covariance
from linmod.means.adjust import Method
from linmod.means.basis import Basis, Combinations, check_entries, without_noise
from linmod.means.contrasts import contrast
from linmod.means.display import Display, Infer, ScaleType
from linmod.means.families import PAIRWISE, ContrastMethod
from linmod.means.grid import Cells, Grid, averaged_over
from linmod.means.groups import check_pairs
from linmod.means.reports import Names, picked
from linmod.means.specs import Reducer, grid_at, read_specs
from linmod.means.strata_basis import AnyBasis, StrataBasis
from linmod.means.tables import MarginalMeans
from linmod.means.trends import step_up
from linmod.means.units import Units, degrees_of_freedom, units_of
from linmod.means.weights import WeightsName, weighted
from linmod.models import (
    Clusters,
    CovarianceOptions,
    Fit,
    Stratified,
    VcovOption,
    model_for_means,
    refuse_absorbed,
)


class _Request(NamedTuple):
    """The means that `emmeans` or `emtrends` was asked for. `wanted` has the table's rows."""

    grid: Grid
    wanted: Cells
    by: list[str]
    method: ContrastMethod | None
    basis: AnyBasis
    notes: tuple[str, ...]


def emmeans(
    fit: Fit,
    specs: Names = None,
    *,
    by: Names = None,
    at: Mapping[str, object] | None = None,
    weights: WeightsName | Sequence[float] | None = None,
    cov_reduce: Reducer = None,
    cov_keep: Names = None,
    offset: float | Sequence[float] | None = None,
    type: ScaleType = "link",
    regrid: Literal["response"] | None = None,
    contr: ContrastMethod | None = None,
    adjust: Method | None = None,
    infer: Infer = None,
    level: float = 0.95,
    df: float | None = None,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    lag: int | None = None,
    spec: Names = None,
) -> MarginalMeans:
    """Estimated marginal means, as ``emmeans`` of R's emmeans.

    These are the fit's predictions, averaged with equal weight over the levels of the other
    factors. A covariate is held at its mean, unless it has only two values. The bins of
    ``cut(x, 3)`` are the levels of a factor, unless `at` gives values of x.

    Parameters
    ----------
    fit : LinearModel, GeneralizedLinearModel or AnovaModel
        With error strata, each estimate has its own error and Satterthwaite's degrees of freedom.
    specs : str or list of str
        ``"~ a"``, ``"~ a * b"``, or ``"~ a | b"`` for `a` within each level of `b`.
        ``"pairwise ~ a"``, or another family, also compares them, in ``.contrasts``.
    by : str or list of str, optional
        More variables to group by, as if after the ``|``.
    at : mapping, optional
        Values for some covariates, or the levels to use of some factors.
    weights : {"equal", "proportional", "outer", "cells", "flat"} or list of float, optional
        How to weigh the combinations that are averaged over: alike, by their frequencies, by
        the product of each factor's, by their frequencies within each mean, or alike if not empty.
    cov_reduce : function or False, optional
        What gives each covariate's values in place of its mean. False keeps them all.
    cov_keep : str or list of str, optional
        Covariates that keep all their values.
    offset : float or list of float, optional
        An offset in place of the model's, such as 0 for rates per unit of exposure.
    type : {"link", "response"}
        With "response", the link, and a log, a power or ``scale`` of the response, are undone.
    regrid : "response", optional
        Undo them before averaging, so that contrasts are differences of responses.
    contr : str or mapping, optional
        Contrasts to add, as the `method` of `contrast`.
    adjust : str, optional
        The adjustment of the contrasts if there are any, and otherwise of the means.
    infer : bool or two of them, optional
        Whether to show intervals, and whether to show tests.
    level : float
        The confidence level.
    df : float, optional
        Degrees of freedom to use in place of the model's.
    vcov, cluster, lag : optional
        A covariance to use in place of the classical one. See `vcov`.
    spec : optional
        Another name for `specs`.

    Returns
    -------
    MarginalMeans
        A mean that the data cannot determine, as with an empty cell, is NaN.

    Examples
    --------
    >>> emmeans(lm("breaks ~ wool + tension", warpbreaks), "~ wool")
     wool emmean   SE df lower.CL upper.CL
     A      31.0 2.24 50     26.5     35.5
     B      25.3 2.24 50     20.8     29.7
    <BLANKLINE>
    Results are averaged over the levels of: tension
    Confidence level used: 0.95
    """
    refuse_absorbed(fit, "emmeans")
    grid = grid_at(model_for_means(fit), at, cov_reduce, cov_keep)
    options = CovarianceOptions(vcov, cluster, df, lag)
    asked = _read_request(fit, grid, specs if spec is None else spec, by, weights, contr, options)
    units, name = units_of(grid.model), "emmean"
    predictions = partial(_with_offset, offset)
    if _is_regridded(regrid) and units:
        if offset is not None and np.size(offset) > 1:
            raise LinmodError("With regrid, offset must be one number.")
        matrix = _mean_responses(asked, units, partial(predictions, grid))
        name = units.label
        units = None
    else:
        matrix = predictions(asked.grid, asked.wanted)
    return _report(asked, matrix, name, units, type, adjust, infer, level)


def emtrends(
    fit: Fit,
    specs: Names = None,
    var: str | None = None,
    *,
    by: Names = None,
    at: Mapping[str, object] | None = None,
    weights: WeightsName | Sequence[float] | None = None,
    cov_reduce: Reducer = None,
    cov_keep: Names = None,
    delta_var: float | None = None,
    type: ScaleType = "link",
    regrid: Literal["response"] | None = None,
    contr: ContrastMethod | None = None,
    adjust: Method | None = None,
    infer: Infer = None,
    level: float = 0.95,
    df: float | None = None,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    lag: int | None = None,
    spec: Names = None,
) -> MarginalMeans:
    """Marginal slopes of a covariate, as ``emtrends`` of R's emmeans.

    Parameters
    ----------
    fit : LinearModel or GeneralizedLinearModel
    specs, by, at, weights, cov_reduce, cov_keep, contr, adjust, infer, level, spec
        As in `emmeans`.
    vcov, cluster, df, lag : optional
        A covariance to use in place of the classical one. See `vcov`.
    var : str
        The covariate, such as ``"x"``, or one of the formula's, such as ``"log(x)"``. As in R,
        a curve's slope is taken over the next thousandth of the covariate's range, and
        offsets don't count.
    delta_var : float, optional
        Another step to take the slope over.
    regrid : "response", optional
        Take the slopes of the response, and not of the linear predictor.
    type : {"link", "response"}
        As in R, it leaves the slopes on the model's scale. Use `regrid` to change that.

    Returns
    -------
    MarginalMeans
        The slopes, on the model's scale. `pairs`, `contrast` and `cld` compare them.

    Examples
    --------
    >>> emtrends(lm("Sepal.Width ~ Sepal.Length * Species", iris), "~ Species", "Sepal.Length")
     Species    Sepal.Length.trend     SE  df lower.CL upper.CL
     setosa                  0.799 0.1100 144    0.580    1.017
     versicolor              0.320 0.0754 144    0.171    0.469
     virginica               0.232 0.0612 144    0.111    0.353
    <BLANKLINE>
    Confidence level used: 0.95
    """
    refuse_absorbed(fit, "emtrends")
    grid = grid_at(model_for_means(fit), at, cov_reduce, cov_keep)
    options = CovarianceOptions(vcov, cluster, df, lag)
    asked = _read_request(fit, grid, specs if spec is None else spec, by, weights, contr, options)
    if _is_regridded(regrid) and (units := units_of(grid.model)):
        name, stepped, step = step_up(grid, var, delta_var)
        lower, higher = (_mean_responses(asked, units, x) for x in (grid.averages, stepped))
    else:
        name, stepped, step = step_up(asked.grid, var, delta_var)
        lower, higher = asked.grid.averages(asked.wanted), stepped(asked.wanted)
        higher[:, -1] = lower[:, -1]
    slopes = without_noise(higher - lower, np.abs(higher)) / step
    return _report(asked, slopes, f"{name}.trend", None, type, adjust, infer, level)


def _read_request(
    fit: Fit,
    grid: Grid,
    specs: Names,
    by: Names,
    weights: WeightsName | Sequence[float] | None,
    contr: ContrastMethod | None,
    options: CovarianceOptions,
) -> _Request:
    compared, within, family = read_specs(grid, specs, by)
    if family and contr is not None:
        raise LinmodError("Name the contrasts before the ~ or in contr=, not both.")
    method = cast(ContrastMethod, family) if family else contr
    wanted = grid.rows_for([*compared, *within])
    if isinstance(method, str) and method in PAIRWISE:
        check_pairs(Counter(map(tuple, wanted.of(within).tolist())).values())
    notes, df = _notes(grid, wanted.names), options.df
    if df is not None and df != math.inf:
        check_number("df", df, 1)
    method_of_df = "" if df is None else "user-specified"
    basis: AnyBasis
    if isinstance(grid.model, Stratified):
        if options._replace(df=None).is_given:
            raise LinmodError(
                "A fit with error strata has its own covariance. Leave out vcov= and cluster=."
            )
        basis = StrataBasis(grid.model.estimation, grid.model.combined, df, method_of_df)
    else:
        covariance = read_covariance(fit, *options)
        degrees = covariance.df_or(degrees_of_freedom(grid.model))
        basis = Basis(grid.model.estimation, covariance, degrees, method_of_df)
        if df is None and covariance.df is not None:  # Otherwise the printout is emmeans' own.
            notes += (covariance.note,)
    return _Request(weighted(grid, wanted.names, weights), wanted, within, method, basis, notes)


def _is_regridded(regrid: str | None) -> bool:
    check_choice("regrid", regrid, (None, "response"))
    return regrid is not None


def _with_offset(offset: float | Sequence[float] | None, grid: Grid, wanted: Cells) -> Floats:
    """The rows of L, with any offsets that were given repeated down them."""
    matrix = grid.averages(wanted)
    if offset is not None:
        given = np.ravel(offset)
        is_numeric = given.size and given.dtype.kind in "iuf" and np.isfinite(given).all()
        if not is_numeric or len(matrix) % given.size:
            raise LinmodError(f"offset must be a number, or one for each of {len(matrix)} means.")
        matrix[:, -1] = matrix[:, -1] * 0 + np.resize(given, len(matrix))
    return matrix


def _mean_responses(asked: _Request, units: Units, rows_at: Callable[[Cells], Floats]) -> Floats:
    """Undo the prediction in every cell of the grid, and only then average."""
    cells = asked.grid.cells_to_average(list(asked.grid.predictors), asked.wanted.names)
    check_entries(len(cells.codes), len(asked.grid.model.design.names) + 1)
    tangents = units.linearised(rows_at(cells), asked.basis.estimation)
    tangents[cells.weights == 0] = 0
    return averaged_over(tangents.T, cells, asked.wanted)


def _report(
    asked: _Request,
    matrix: Floats,
    name: str,
    units: Units | None,
    type: ScaleType,
    adjust: Method | None,
    infer: Infer,
    level: float,
) -> MarginalMeans:
    grid, wanted, by, method, basis, notes = asked
    levels = {
        variable: picked(grid.predictors[variable].labels, codes)
        for variable, codes in zip(wanted.names, wanted.codes.T, strict=True)
    }
    check_level(level)
    means = MarginalMeans(
        labels=grid.labels(wanted),
        levels=levels or {"1": ["overall"]},
        by=tuple(by),
        basis=basis,
        combinations=Combinations.of(matrix),
        estimates=basis.estimate(Combinations.of(matrix)),
        quantity=name,
        units=units,
        display=Display(intervals=True, tests=False),
        notes=notes,
        are_pairs=False,
        response=grid.model.spec.response.shown,
        covariates=tuple(name for name in wanted.names if grid.predictors[name].is_measured),
    ).summary(type=type, infer=infer, level=level, adjust=adjust if method is None else None)
    if method is None:
        return means
    return replace(means, paired=contrast(means, method, adjust=adjust, infer=infer, level=level))


def _notes(grid: Grid, kept: list[str]) -> tuple[str, ...]:
    over = [name for name, each in grid.predictors.items() if each.size > 1 and name not in kept]
    notes = [f"Results are averaged over the levels of: {', '.join(over)}"] if over else []
    if grid.nests:
        nests = [f"{name} %in% {'*'.join(nest.parents)}" for name, nest in grid.nests.items()]
        notes.append(f"NOTE: A nesting structure was detected: {', '.join(nests)}")
    crossed = set(over) - set(grid.nests)
    if any(term & crossed and term.intersection(kept) for term in grid.terms):
        notes.append("NOTE: Results may be misleading due to involvement in interactions")
    return tuple(notes)
