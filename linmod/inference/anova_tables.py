"""The report that every analysis of variance or of deviance gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linmod.arrays import Floats
from linmod.inference.estimates import chisq_p_values, f_test
from linmod.language import deparse
from linmod.models import Model, Multivariate
from linmod.report import Column, TableReport, TestTable

_BROOM_NAMES = {"Deviance": "deviance", "Resid. Dev": "residual.deviance", "LR Chisq": "statistic"}
_BROOM_NAMES |= {"approx F": "approx.F", "num Df": "num.Df", "den Df": "den.Df"}


@dataclass(frozen=True, eq=False, repr=False)
class AnovaTable(TableReport):
    """An analysis-of-variance table. Its numbers are in ``.table``."""

    # The formulas, where the rows are models.
    _models: tuple[str, ...] = ()

    def _tidy(self, level: float | None) -> pd.DataFrame:
        table = super()._tidy(level).rename(columns=_BROOM_NAMES)
        return table.assign(term=self._models) if self._models else table


def anova_table(
    rows: Sequence[str] | pd.Index, columns: list[Column], tested: ArrayLike = False
) -> TestTable:
    """As R prints one. A missing number is blank, but NaN in a `tested` row or cell."""
    shape = len(rows), len(columns)
    return TestTable(
        rows, columns, 5, np.broadcast_to(np.atleast_2d(np.transpose(tested)).T, shape)
    )


def nested_table(
    title: str,
    models: Sequence[Model | Multivariate],
    columns: list[Column],
    tested: ArrayLike = False,
) -> AnovaTable:
    """A row for each model, under their formulas."""
    formulas, width = [model.terms.formula.node for model in models], len(str(len(models)))
    lines = [f"Model {at:{width}}: {deparse(node)}" for at, node in enumerate(formulas, 1)]
    return AnovaTable(
        anova_table(pd.RangeIndex(1, len(models) + 1), columns, tested),
        "\n".join([title, "", *lines]),
        _models=tuple(node.text for node in formulas),
    )


def differences(values: Floats) -> Floats:
    """How much each model lowers the degrees of freedom or the deviance of the one before."""
    return -np.diff(values, prepend=np.nan) + 0


def explained_by(df: Floats, deviance: Floats) -> Floats:
    """The same for the deviance, which is zero between two spellings of one model."""
    falls = differences(deviance)
    return np.where((differences(df) == 0) & (np.abs(falls) < 1e-14 * deviance), 0.0, falls)


def nested_test(
    test: str, explained: Floats, gained: Floats, dispersion: float, df: float
) -> list[Column]:
    """The F or χ² test of each drop in deviance, on the largest model's dispersion."""
    with np.errstate(all="ignore"):
        ratios = explained / gained / dispersion
    ratios[(gained == 0) | (ratios < 0)] = np.nan
    if test == "F":
        return f_test(ratios, np.abs(gained), df, "F")
    return [] if test == "none" else [chisq_p_values(ratios * np.abs(gained), np.abs(gained))]
