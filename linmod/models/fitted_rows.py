"""One partition of a model's rows, together with the estimates."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linmod.arrays import Flags, Floats
from linmod.models.estimation import Estimation
from linmod.models.specification import Specification
from linmod.rows import Partition


class FittedRows(ABC):
    """Each kind of model says what its rows' means, residuals and weights are."""

    def __init__(self, spec: Specification, estimation: Estimation, partition: Partition) -> None:
        self.spec, self.estimation, self.partition = spec, estimation, partition

    @property
    @abstractmethod
    def fitted(self) -> Floats:
        """The fitted means."""

    @property
    @abstractmethod
    def residuals(self) -> Floats:
        """The residuals of the least-squares problem. Callers must not write to them."""

    @property
    @abstractmethod
    def weights(self) -> Floats | None:
        """The weights of the least-squares problem."""

    @property
    def response_residuals(self) -> Floats:
        return self.residuals

    @property
    def weighted_residuals(self) -> Floats:
        """The signed roots of each row's share of the deviance."""
        return self.residuals if self.weights is None else self.residuals * np.sqrt(self.weights)

    @property
    def pearson_residuals(self) -> Floats:
        return self.weighted_residuals

    @property
    def observed(self) -> Flags | slice:
        """The rows whose weight is not zero."""
        return slice(None) if self.weights is None else self.weights > 0

    @property
    def scores(self) -> Floats:
        """What each row's x is multiplied by in the estimating equations."""
        return self.residuals if self.weights is None else self.residuals * self.weights

    def weights_in(self, span: slice) -> Floats | None:
        return None if self.weights is None else self.weights[span]

    def q_blocks[Result](
        self, use: Callable[[slice, Floats], Result], in_order: bool = False
    ) -> list[Result]:
        """`use(span, q)` for each block of X·R⁻¹, transposed."""
        return self.partition.q_blocks(self.estimation.solution, use, in_order)

    def labelled(
        self,
        values: Floats,
        columns: Sequence[str] | pd.Index | None = None,
        *,
        fill: ArrayLike = np.nan,
        observed_only: bool = False,
    ) -> Any:
        """Values for the model's rows (along the last axis) as a Series or frame.

        With `na_action="exclude"`, rows that were dropped come back holding `fill`.
        With `observed_only`, rows of weight zero are left out.
        """
        has_zeros = observed_only and not self.estimation.tally.least_weight
        keep = np.asarray(self.observed) if has_zeros else None
        pad = self.spec.arguments.na_action == "exclude"
        return self.partition.frame.labelled(values, columns, pad, fill, keep)
