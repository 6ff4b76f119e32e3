"""A fitted model of one response: a specification, an estimation and rows.

Verbs are written against this class. Each kind of model is a subclass of it, and of no other.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from linmod.arrays import Floats
from linmod.data import Variables
from linmod.formula import Design, Terms
from linmod.language import Formula, Node
from linmod.linalg import Triangle
from linmod.models.covariance_options import CovarianceOptions, Grouping, VcovType
from linmod.models.estimation import Estimation
from linmod.models.fitted_rows import FittedRows
from linmod.models.responses import by_responses, only_response
from linmod.models.specification import Specification
from linmod.rows import Partition, Rows

if TYPE_CHECKING:
    from linmod.models.candidates import Candidates


class Score(NamedTuple):
    """How well a submodel fits. `misfit` is −2 log-likelihood, up to a constant."""

    rank: int
    deviance: float
    misfit: float

    def criterion(self, k: float) -> float:
        """The criterion of R's `extractAIC`."""
        return self.misfit + k * self.rank


@dataclass(frozen=True, eq=False)
class Model:
    spec: Specification
    estimation: Estimation
    rows: Rows

    kind: ClassVar[str]
    fitted_rows: ClassVar[type[FittedRows]]
    # The type of covariance that `cluster=` alone asks for.
    clustered_type: ClassVar[VcovType] = "HC1"
    # Whether the rows of `FittedRows.q_blocks` give the leverages.
    has_leverages: ClassVar[bool] = True

    @abstractmethod
    def refit(self, written: Formula, rows: Rows) -> Model | Multivariate:
        """A model of the same kind on other rows, or with another formula."""

    @property
    @abstractmethod
    def score(self) -> Score:
        """How well this model fits."""

    @abstractmethod
    def scores(self, dropped: Sequence[Sequence[int]]) -> list[Score]:
        """How well the model fits without each set of whole terms' columns."""

    @abstractmethod
    def search(self, additions: Sequence[Node], scope: Variables) -> Search:
        """The models within this one and some more terms."""

    @property
    def equivalent_df(self) -> int:
        """The number of parameters that R's `extractAIC` counts."""
        return self.estimation.rank

    @property
    def default_covariance(self) -> CovarianceOptions:
        """What a verb uses if it is given neither `vcov=` nor `cluster=`."""
        return CovarianceOptions()

    def parameters_under(self, clusters: Sequence[Grouping]) -> int:
        """The k of a clustered covariance's factor (n − 1)/(n − k)."""
        return self.estimation.tally.observations - self.estimation.df_residual

    def cluster_correction(self, count: int, fewest: int) -> float:
        """The factor for a sum over `count` clusters, where the coarsest way has `fewest`."""
        return count / (count - 1)

    @property
    def numeric_rows(self) -> Rows:
        """The rows with their response as one number, and their prior weights."""
        return self.rows

    @property
    def design(self) -> Design:
        return self.spec.design

    @property
    def terms(self) -> Terms:
        return self.spec.design.terms

    @property
    def responses(self) -> tuple[Self]:
        return (self,)

    @property
    def names(self) -> list[str]:
        """The response's name, in a list as for several."""
        return [(self.spec.written.left or self.spec.response).shown]

    def in_memory(self) -> FittedRows:
        self.rows.in_memory()
        return self._resident

    def collect[Result](self, function: Callable[[FittedRows], Result]) -> list[Result]:
        """A small result from each partition."""
        return self.rows.collect(self.on_partition(function))

    def map[Result](self, function: Callable[[FittedRows], Result]) -> Result:
        """A per-row result, which is lazy if the rows are not in memory."""
        return self.rows.map(self.on_partition(function))

    def per_row(self, values: Callable[[FittedRows], Floats]) -> Any:
        """A number for each row, as a Series."""
        return self.map(lambda rows: rows.labelled(values(rows)))

    def row_maker(self) -> Callable[[Partition], FittedRows]:
        """It goes to Dask's workers, so it holds none of the model's rows."""
        return partial(self.fitted_rows, self.spec, self.estimation)

    def on_partition[Result](
        self, function: Callable[[FittedRows], Result]
    ) -> Callable[[Partition], Result]:
        if self.rows.resident is not None:
            return lambda _: function(self._resident)
        fitted = self.row_maker()
        return lambda partition: function(fitted(partition))

    def also_reading(self, argument: str, given: Sequence[object], scope: Variables) -> Self:
        """The model with the columns that an argument's expressions name."""
        return replace(self, rows=self.rows.also_reading(argument, given, scope))

    @cached_property
    def _resident(self) -> FittedRows:
        """Kept, so that the residuals are worked out only once."""
        assert self.rows.resident is not None
        return self.row_maker()(self.rows.resident)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_resident"}


class Search(ABC):
    """The models within a largest one, on the same rows."""

    candidates: "Candidates"

    @abstractmethod
    def model(self, terms: Terms) -> Model:
        """A model to score. Its rows are not its own until it is passed to `finish`."""

    @abstractmethod
    def scores(
        self, here: Model, design: Design, own: Sequence[int], added: Sequence[Sequence[int]]
    ) -> list[Score]:
        """How well its `own` columns of a design fit, and then those with each set of others."""

    @abstractmethod
    def finish(self, model: Model) -> Model:
        """That model as an ordinary fit."""


@dataclass(frozen=True, eq=False)
class Multivariate:
    """Several responses on one design. Each is an ordinary model, but they share their passes."""

    spec: Specification
    rows: Rows
    responses: tuple[Model, ...]
    # The names that `cbind` gave the columns, if it gave any.
    headings: tuple[str, ...]
    # Of `[X Y]`, which has the cross-products of the responses' residuals.
    triangle: Triangle

    @property
    def names(self) -> list[str]:
        return [model.names[0] for model in self.responses]

    @property
    def terms(self) -> Terms:
        return self.spec.design.terms

    @cached_property
    def rotated(self) -> Floats:
        """QᵀY: the effects of the columns that are not aliased, then the residuals' triangle."""
        kept, width = self.responses[0].estimation.kept, len(self.spec.design.names)
        columns = [*kept, *range(width, len(self.triangle.r))]
        return self.triangle.select(columns).about(0.0)[:, len(kept) :]

    @property
    def residual_root(self) -> Floats:
        return self.rotated[-len(self.responses) :]

    def covariance(self) -> pd.DataFrame:
        """Of all the responses' coefficients: Σ̂ ⊗ (XᵀWX)⁻¹."""
        first = self.responses[0].estimation
        root = first.solution.with_aliased(first.solution.inverse, np.nan)
        residual = self.residual_root.T @ self.residual_root / (first.df_residual or np.nan)
        names = by_responses(self.names, self.spec.design.names)
        return pd.DataFrame(np.kron(residual, root @ root.T), names, names.view(), copy=False)

    def refit(self, written: Formula, rows: Rows) -> Model | Multivariate:
        return self.responses[0].refit(written, rows)

    def per_row(self, values: Callable[[FittedRows], Floats]) -> Any:
        """A number for each row and response, as a frame."""
        names, pad = self.names, self.spec.arguments.na_action == "exclude"
        each = [model.on_partition(values) for model in self.responses]

        def on_partition(rows: Partition) -> Any:
            columns = [of(only_response(at, rows)) for at, of in enumerate(each)]
            return rows.frame.labelled(np.array(columns), names, pad)

        return self.rows.map(on_partition)

    def map[Result](self, function: Callable[[FittedRows], Result]) -> Any:
        """Each response's per-row result side by side, with R's names such as `y:x` for columns."""
        names, each = self.names, [model.on_partition(function) for model in self.responses]

        def on_partition(rows: Partition) -> pd.DataFrame:
            parts: list[Any] = [of(only_response(at, rows)) for at, of in enumerate(each)]
            joined: pd.DataFrame = pd.concat(parts, axis=1)
            own = parts[0].columns if parts[0].ndim == 2 else None
            return joined.set_axis(names if own is None else by_responses(names, own), axis=1)

        return self.rows.map(on_partition)
