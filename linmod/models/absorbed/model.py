"""The linear model with absorbed fixed effects: its estimation, its rows and its predictions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import Variables
from linmod.errors import FormulaError
from linmod.language import Formula, Node
from linmod.models.absorbed.effects import Effects
from linmod.models.absorbed.fitting import absorb
from linmod.models.absorbed.levels import absorbed_rows
from linmod.models.absorbed.nesting import nested_factors
from linmod.models.covariance_options import CovarianceOptions, Grouping
from linmod.models.estimation import Estimation
from linmod.models.fit import without_effects
from linmod.models.fitted_rows import FittedRows
from linmod.models.linear import (
    check_numeric_response,
    check_rows,
    least_squares_estimation,
    least_squares_score,
)
from linmod.models.model import Model, Score, Search
from linmod.models.responses import response_nodes
from linmod.models.specification import Specification
from linmod.rows import Partition, Rows, Within, level_codes


class AbsorbedRows(FittedRows):
    def __init__(
        self, spec: Specification, estimation: Estimation, partition: Partition, effects: Effects
    ) -> None:
        super().__init__(spec, estimation, partition)
        self.effects = effects

    @property
    def fitted(self) -> Floats:
        return self.partition.y - self.residuals

    @cached_property
    def residuals(self) -> Floats:
        rows = self.partition
        residuals = absorbed_means(self.estimation, self.effects, rows)
        np.subtract(rows.y, residuals, out=residuals)
        if not self.estimation.deviance:
            residuals[:] = 0
        residuals.flags.writeable = False
        return residuals

    @property
    def weights(self) -> Floats | None:
        return self.partition.weights

    def q_blocks[Result](
        self, use: Callable[[slice, Floats], Result], in_order: bool = False
    ) -> list[Result]:
        """Those of X within the effects. They do not give a row's whole leverage."""
        within = Within(self.partition, self.effects.of_columns)
        return within.q_blocks(self.estimation.solution, use, in_order)


def absorbed_means(estimation: Estimation, effects: Effects, rows: Partition) -> Floats:
    """X·β̂, the effects and the offset, for rows that are on the fit's levels."""
    means = estimation.linear_predictor(rows)
    means += effects.total(level_codes(rows))
    return means


@dataclass(frozen=True, eq=False)
class Absorbed(Model):
    """Its design, coefficients and triangle are those of the slopes alone."""

    effects: Effects
    # The covariance that was asked for with the fit, and its matrix, which then needs no rows.
    asked: CovarianceOptions = CovarianceOptions()  # noqa: RUF009  (it is immutable)
    covariance: pd.DataFrame | None = None

    kind = "model with absorbed effects"
    has_leverages = False

    def row_maker(self) -> Callable[[Partition], FittedRows]:
        return partial(AbsorbedRows, self.spec, self.estimation, effects=self.effects)

    def refit(self, written: Formula, rows: Rows) -> Absorbed:
        return fit_absorbed(written, rows)

    @property
    def equivalent_df(self) -> int:
        return self.estimation.rank + self.effects.rank

    @property
    def default_covariance(self) -> CovarianceOptions:
        return CovarianceOptions(self.covariance)

    def parameters_under(self, clusters: Sequence[Grouping]) -> int:
        """As in fixest, the effects that are nested in the clusters do not count."""
        return self.estimation.rank + self.effects.rank_without(nested_factors(self.rows, clusters))

    def cluster_correction(self, count: int, fewest: int) -> float:
        return fewest / (fewest - 1)

    @property
    def score(self) -> Score:
        estimation = self.estimation
        return least_squares_score(self.equivalent_df, estimation.deviance, estimation.tally)

    def scores(self, dropped: Sequence[Sequence[int]]) -> list[Score]:
        raise without_effects("Choosing terms")

    def search(self, additions: Sequence[Node], scope: Variables) -> Search:
        raise without_effects("Choosing terms")


def fit_absorbed(written: Formula, rows: Rows) -> Absorbed:
    check_rows(rows)
    check_numeric_response(rows.frame)
    if len(response_nodes(rows.frame)) > 1:
        raise FormulaError("feols takes one response. Fit a model for each.")
    kept, levels = absorbed_rows(rows)
    solution, effects, tally = absorb(kept, levels, rows.tally)
    estimation = least_squares_estimation(solution, tally, effects.rank)
    return Absorbed(
        Specification.of("feols", written, rows), estimation, kept.counted(tally), effects
    )
