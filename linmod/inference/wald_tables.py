"""Wald tests under any covariance: of one fit's terms, or between nested fits."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy

from linmod.arrays import Floats
from linmod.errors import LinmodError
from linmod.formula import DEFAULT_TOL
from linmod.inference.anova_tables import AnovaTable, anova_table, differences, nested_table
from linmod.inference.covariance import Covariance
from linmod.inference.covariance_choice import read_covariance
from linmod.inference.estimates import wald_columns
from linmod.inference.squares import containing_columns, recoded_columns, sum_recoding
from linmod.linalg import reveal_rank, upper
from linmod.models import CovarianceOptions, Estimation, Fit, Generalized, Model, model_of
from linmod.report import Column, Role


class WaldTest(NamedTuple):
    """A Wald statistic over its `df`, and the degrees of freedom of an F test's denominator."""

    ratio: float
    df: int
    residual_df: float


def dropping_test(
    estimation: Estimation,
    covariance: Covariance,
    columns: Sequence[int],
    absent: Sequence[int] = (),
    change: Floats | None = None,
) -> WaldTest:
    """Test that some columns of X, or of X·`change`, add nothing to the rest but the `absent`."""
    tested, given = _restrictions(estimation, columns, absent, change)
    if len(given) and len(tested):
        tested = _uncorrelated(tested, given, covariance)
    ratio = math.nan
    if len(tested) and not estimation.diverges(tested).any():
        ratio = covariance.wald(tested @ estimation.coefficients(aliased=0), tested) / len(tested)
    return WaldTest(ratio, len(tested), covariance.joint_df(tested, estimation.df_residual))


def _restrictions(
    estimation: Estimation, columns: Sequence[int], absent: Sequence[int], change: Floats | None
) -> tuple[Floats, Floats]:
    """The rows of L·β = 0 that drop `columns` once the `absent` are gone, and those for them."""
    solution = estimation.solution
    width = solution.width if change is None else change.shape[1]
    if solution.rank == solution.width == width:
        rows: Floats = np.eye(width) if change is None else scipy.linalg.inv(change)
        return rows[list(columns)], rows[list(absent)]
    # In the coordinates of Q, a column tests the direction that it adds to those before it.
    rest = sorted(set(range(width)).difference(columns, absent))
    whole = np.eye(solution.width)
    whole[:, solution.aliased] -= solution.null_space
    design = solution.r @ whole[solution.kept]
    recoded = design if change is None else recoded_columns(design, change)
    ordered = recoded[:, [*rest, *columns, *absent]]
    padded = np.vstack([ordered.T, np.zeros(solution.rank)])
    kept = reveal_rank(upper(padded), DEFAULT_TOL, solution.rank)[0]
    rows = np.linalg.qr(ordered[:, kept])[0].T @ design
    is_absent = kept >= len(rest) + len(columns)
    return rows[(kept >= len(rest)) & ~is_absent], rows[is_absent]


def _uncorrelated(tested: Floats, given: Floats, covariance: Covariance) -> Floats:
    """What is left of some combinations after their regression on others, as in car's type II."""
    basis, r = np.linalg.qr((given @ covariance.root).T)
    weighted = basis.T if covariance.middle is None else basis.T @ covariance.middle
    if not (np.isfinite(weighted).all() and np.isfinite(r).all() and r.diagonal().all()):
        return tested * np.nan
    slopes = np.linalg.lstsq(weighted @ basis, weighted @ (tested @ covariance.root).T, 1e-13)[0]
    return np.asarray(tested - np.linalg.solve(r, slopes).T @ given)


def usual_test(model: Model, covariance: Covariance) -> str:
    """A glm's Wald tests are asymptotic, unless the covariance has degrees of freedom."""
    return "Chisq" if isinstance(model, Generalized) and covariance.df is None else "F"


def wald_table(model: Model, covariance: Covariance, kind: int, test: str) -> AnovaTable:
    """Each term's test of type II or III, as car's ``Anova`` lays it out."""
    design, estimation = model.design, model.estimation
    names, change = list(model.terms.labels), None
    pairs: list[tuple[range, Sequence[int]]]
    if kind == 3 or not names:
        kind, names = 3, ["(Intercept)"] * model.terms.intercept + names
        if (coded := design.sum_coded()) is not design:
            change = sum_recoding(design, coded)
        pairs = [(range(block.start, block.stop), ()) for block in coded.blocks]
    else:
        pairs = list(zip(design.term_columns, containing_columns(design), strict=True))
    tests = [dropping_test(estimation, covariance, *pair, change) for pair in pairs]
    is_tested = [each.df > 0 for each in tests]
    ratios, df, residual_df = np.reshape(tests, (-1, 3)).T
    own_df = test == "F" and covariance.satterthwaite is not None
    if test == "F" and not own_df:
        shared = covariance.df_or(estimation.df_residual)
        names, is_tested = [*names, "Residuals"], [*is_tested, False]
        ratios, df = np.append(ratios, np.nan), np.append(df, shared)
        residual_df = np.append(residual_df, shared)
    columns = [Column("Df", df, Role.DF), *[_denominators(residual_df)] * own_df]
    columns += wald_columns(test, ratios, df, residual_df)
    heading = f"Analysis of Deviance Table (Type {'I' * kind} tests)"
    table = anova_table(names, columns, np.array(is_tested, dtype=bool))
    return AnovaTable(table, f"{heading}\n\nResponse: {model.terms.names[0]}", covariance.note)


def nested_wald(fits: Sequence[Fit], options: CovarianceOptions, test: str) -> AnovaTable:
    """Each fit against the one before, under the larger's covariance, as lmtest's ``waldtest``."""
    if len(fits) > 2 and options.is_matrix:
        raise LinmodError(
            'A matrix is the covariance of one fit. For three or more, give vcov="HC3", '
            "cluster=, or a function of the fit."
        )
    tests, covariances = [WaldTest(math.nan, 0, math.nan)], []
    for pair in pairwise(fits):
        smaller, larger = sorted(pair, key=lambda fit: -fit.df_residual)
        model, covariance = model_of(larger), read_covariance(larger, *options)
        found = dropping_test(model.estimation, covariance, _added(model_of(smaller), model))
        if found.df != smaller.df_residual - larger.df_residual:
            raise _not_nested(model_of(smaller), model)
        tests.append(found)
        covariances.append(covariance)
    ratios, df, residual_df = np.array(tests).T
    own = np.array([fit.df_residual for fit in fits], dtype=float)
    columns = [Column("Res.Df", own, Role.RESIDUAL_DF), Column("Df", differences(own), Role.DF)]
    if test == "F" and any(each.df is not None for each in covariances):
        columns.append(_denominators(residual_df))
    columns += wald_columns(test, ratios, df, residual_df)
    table = nested_table("Wald test", list(map(model_of, fits)), columns, df > 0)
    notes = dict.fromkeys(each.note for each in covariances)
    return replace(table, _footer="\n".join(filter(None, notes)))


def _denominators(df: Floats) -> Column:
    return Column("Den Df", df)


def _added(smaller: Model, larger: Model) -> list[int]:
    """The columns that only the larger model has."""
    known = {smaller.design.names[at] for at in smaller.estimation.kept}
    if not known <= set(larger.design.names) or _fixed_parts(smaller) != _fixed_parts(larger):
        raise _not_nested(smaller, larger)
    return [at for at, name in enumerate(larger.design.names) if name not in known]


def _fixed_parts(model: Model) -> tuple[object, ...]:
    offsets = {model.terms.variables[at].text for at in model.terms.offsets}
    given = getattr(model.spec.arguments.extras.get("offset"), "text", None)
    effects = {frozenset(model.terms.names[at] for at in x) for x in model.terms.absorbed.values()}
    return model.estimation.link.name, model.spec.has_offset, offsets, given, effects


def _not_nested(smaller: Model, larger: Model) -> LinmodError:
    formulas = [each.terms.formula.node.text for each in (smaller, larger)]
    return LinmodError(
        f"A Wald test needs {formulas[0]} to be {formulas[1]} less some coefficients, with the "
        "same link and offset, and any absorbed effects. State other restrictions in "
        "linear_hypothesis."
    )
