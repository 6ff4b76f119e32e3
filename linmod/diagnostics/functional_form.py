"""Ramsey's test of whether powers of the fit, or of its predictors, would improve it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Literal, get_args

import numpy as np

from linmod.arrays import Floats
from linmod.data import Matrix
from linmod.diagnostics.assumptions import SingleTest, fit_name, with_residuals
from linmod.errors import LinmodError, matched
from linmod.formula import Design, Shape, build_design
from linmod.inference import dropping_test, read_covariance, upper_f
from linmod.language import Name
from linmod.linalg import Triangle, fold, merge, norms, tall_spans, triangle_of
from linmod.models import Clusters, CovarianceOptions, Fit, Linear, Model, VcovOption
from linmod.rows import Partition

ResetType = Literal["fitted", "regressor", "princomp"]


def resettest(
    fit: Fit,
    *,
    power: int | Sequence[int] = (2, 3),
    type: ResetType = "fitted",
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> SingleTest:
    """Ramsey's RESET test of the functional form, as ``resettest`` of R's lmtest.

    Parameters
    ----------
    fit : LinearModel
        Its weights and offset are kept in the larger model.
    power : int or list of int
        The powers to add, each from 2 to 10.
    type : {"fitted", "regressor", "princomp"}
        Whose powers: the fitted values', each numeric predictor's, or those of the predictors'
        first principal component.
    vcov, cluster, df, lag : optional
        A covariance for the larger model, by name or as a function. See `vcov`.

    Returns
    -------
    SingleTest
        Its ``.df`` is a pair.

    Examples
    --------
    >>> test = resettest(lm("Volume ~ Girth + Height", trees))
    >>> round(test.statistic, 3), test.df
    (17.885, (2, 26))
    """
    model, powers = with_residuals(fit, "resettest"), _read_powers(power)
    if CovarianceOptions(vcov).is_matrix:
        raise LinmodError('resettest fits a larger model, so name its covariance: vcov="HC3".')
    larger = _with_powers(model, matched("type", type, get_args(ResetType)), powers)
    estimation = larger.estimation
    if estimation.rank == model.estimation.rank:
        raise LinmodError(
            "The powers add nothing to the model's own columns, as when it has only factors. "
            "resettest needs a numeric predictor."
        )
    if not estimation.df_residual:
        raise LinmodError("The powers leave no residual degrees of freedom. Ask for fewer.")
    covariance = read_covariance(replace(fit, _model=larger), vcov, cluster, df, lag)
    added = [at for at in estimation.kept if at >= len(model.design.names)]
    ratio, first, second = dropping_test(estimation, covariance, added)
    p_value, name = float(upper_f(ratio, first, second)), fit_name(fit)
    return SingleTest(
        "RESET test", name, "RESET", ratio, p_value, (first, second), _note=covariance.note
    )


def _read_powers(power: object) -> list[int]:
    powers = np.ravel(np.asarray(power, dtype=object)).tolist()
    if not powers or not all(isinstance(x, Integral) and 2 <= int(x) <= 10 for x in powers):
        raise LinmodError(f"power must be whole numbers from 2 to 10, not {power!r}.")
    return sorted(set(powers))


def _with_powers(model: Linear, kind: str, powers: list[int]) -> Model:
    """The fit with one more term, which holds the powers."""
    solution, terms = model.solution, model.terms
    directions = _directions(model, kind)
    # As in lmtest, fitted values are centred. With every lower power the predictors can be too,
    # which spans the same and keeps the digits.
    is_centred = terms.intercept and (kind == "fitted" or powers[-1] == len(powers) + 1)
    r = solution.triangle.about(0.0)[:, :-1]
    centre = r[0] / r[0, 0] * (np.arange(len(r.T)) > 0) if is_centred else 0 * r[0]
    directions[0] *= not is_centred
    sizes = norms((r - np.outer(r[:, 0], centre)) @ directions) / norms(r[:, :1])
    directions /= np.where(sizes > 0, sizes, 1)
    variables = (*terms.variables, Name("(powers)"))
    terms = replace(terms, variables=variables, terms=(*terms.terms, (len(variables) - 1,)))
    shape = Shape(tuple(map(str, range(directions.shape[1] * len(powers)))))
    design = build_design(terms, (*model.design.shapes.values(), shape))
    rows = model.rows.changed(partial(_added, design, directions, centre, powers))
    return model.refit(model.spec.written, rows).responses[0]


def _directions(model: Linear, kind: str) -> Floats:
    """The combinations of the model's columns whose powers are added, one in each column."""
    design, solution = model.design, model.solution
    if kind == "fitted":
        return model.estimation.coefficients(aliased=0)[:, None]
    numeric = [x for x in design.blocks if len(x.parts) == 1 and x.parts[0].table is None]
    columns = [at for block in numeric for at in range(block.start, block.stop)]
    if not columns:
        raise LinmodError(f'type="{kind}" needs a numeric predictor that is a term by itself.')
    chosen = np.eye(solution.width)[:, columns]
    if kind == "regressor":
        return chosen
    deviations = merge(model.rows.collect(partial(_about_means, columns))).r[1:, 1:]
    return np.asarray(chosen @ np.linalg.svd(deviations)[2][:1].T)


def _about_means(columns: list[int], rows: Partition) -> Triangle:
    def of_block(span: slice) -> Triangle:
        block = np.vstack([np.ones(span.stop - span.start), rows.block(span)[columns]])
        return triangle_of(block, rows.weights_in(span), True)

    return fold(of_block, tall_spans(rows.size, len(rows.design.names)))


def _added(
    design: Design, directions: Floats, centre: Floats, powers: list[int], rows: Partition
) -> Partition:
    frame, width = rows.frame, directions.shape[1]
    bases = np.zeros((width, frame.table.size or 0))
    if rows.size:
        kept = slice(None) if frame.rows is None else frame.rows
        bases[:, kept] = rows.per_row(directions, centre, lambda product: product, width)
    values = np.empty((len(powers), *bases.shape))
    for out, power in zip(values, powers, strict=True):
        out[:] = bases
        for _ in range(power - 1):  # Several times quicker than numpy's power.
            out *= bases
    added = {len(design.terms.variables) - 1: Matrix(np.concatenate(values))}
    return Partition(design, replace(frame.with_values(added), terms=design.terms))
