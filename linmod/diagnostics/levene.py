"""Levene's test that groups have one variance."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from linmod.data import Data, Factor, Variables, caller_scope
from linmod.errors import DataError, LinmodError, check_choice
from linmod.formula import read_arguments
from linmod.inference import anova_table, f_test
from linmod.language import parse_formula
from linmod.models import Classification, Fit, check_numeric_response, check_rows, linear_model
from linmod.report import Column, Role, TableReport
from linmod.rows import Partition, read_rows


@dataclass(frozen=True, eq=False, repr=False)
class LeveneTest(TableReport):
    """The F test of the absolute deviations. Its numbers are in ``.table``."""

    def _tidy(self, level: float | None) -> pd.DataFrame:
        (df, statistic, p_value), (residual_df, _, _) = self.table.to_numpy()
        row = {"statistic": statistic, "p.value": p_value, "df": df, "df.residual": residual_df}
        return pd.DataFrame([row])


def levene_test(
    fit: Fit | str,
    data: Data | None = None,
    *,
    center: Literal["median", "mean"] = "median",
    env: Variables | None = None,
) -> LeveneTest:
    """Test that the response varies as much in every group, as car's ``leveneTest``.

    Parameters
    ----------
    fit : LinearModel or str
        A fit or a formula whose predictors are all factors. Each combination of their levels is
        a group.
    data, env
        With a formula, as in `lm`.
    center : {"median", "mean"}
        What the deviations are taken from. The median is Brown and Forsythe's robust form.

    Returns
    -------
    LeveneTest

    Examples
    --------
    >>> levene_test("weight ~ group", plant_growth)
    Levene's Test for Homogeneity of Variance (center = median)
          Df F value Pr(>F)
    group  2  1.1192 0.3412
          27
    """
    check_choice("center", center, ("median", "mean"))
    if isinstance(fit, str):
        scope = caller_scope(env)
        rows = read_rows(parse_formula(fit), data, read_arguments(scope, data=data), scope)
        check_rows(rows)
        check_numeric_response(rows.frame)
    elif data is not None:
        raise LinmodError("A fit brings its own data. Give data only with a formula.")
    else:
        rows = linear_model(fit, "levene_test").rows
    partition = rows.in_memory()
    groups = _groups(partition)
    y = partition.y if partition.offset is None else partition.y - partition.offset
    centres = pd.Series(y).groupby(groups.codes).transform(center).to_numpy()
    deviations = np.abs(y - centres)
    means = groups.means(deviations[None])[0]
    between = groups.sizes @ (means - deviations.mean()) ** 2
    within = ((deviations - means[groups.codes]) ** 2).sum()
    dfs = np.array([len(groups) - 1, len(y) - len(groups)], float)
    with np.errstate(all="ignore"):
        ratios = np.array([between / dfs[0] / (within / dfs[1]), np.nan])
    columns = [Column("Df", dfs, Role.DF), *f_test(ratios, dfs, dfs[1])]
    heading = f"Levene's Test for Homogeneity of Variance (center = {center})"
    return LeveneTest(anova_table(["group", ""], columns), heading)


def _groups(rows: Partition) -> Classification:
    frame, terms = rows.frame, rows.frame.terms
    if rows.weights is not None or rows.responses > 1 or not terms.predictors:
        raise LinmodError('levene_test needs one response, groups and no weights, as in "y ~ g".')
    for at in terms.predictors:
        if not isinstance(frame.values[at], Factor):
            name = terms.variables[at].text
            raise DataError(
                f"levene_test compares groups, and {name} is numeric. If it labels groups, write "
                f"factor({name}). For a variance that changes with a covariate, use bptest()."
            )
    codes = (frame.kept(frame.factor(at)).codes for at in terms.predictors)
    groups = Classification.by_all(codes, rows.size)
    if len(groups) < 2 or groups.sizes.max() < 3:
        raise DataError(
            "levene_test needs two groups, and some group of three rows: two rows are equally "
            "far from their centre. Name fewer factors, or use bptest()."
        )
    return groups
