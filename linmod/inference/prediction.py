"""Predictions, with their standard errors and intervals."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, cast, get_args

import numpy as np
import pandas as pd

from linmod.arrays import Flags, Floats
from linmod.data import Factor, RowValues, Variables, caller_scope, missing
from linmod.errors import LinmodError, check_choice, check_level, did_you_mean, matched, warn
from linmod.formula import Frame, Given, on_all_rows, prediction_weights
from linmod.inference.covariance import Covariance, classical
from linmod.inference.estimates import Estimates
from linmod.language import Node, mentioned, parse
from linmod.linalg import in_parallel, spans
from linmod.models import (
    IDENTITY,
    Estimation,
    FittedRows,
    Generalized,
    Linear,
    Link,
    Model,
    Specification,
)
from linmod.rows import Partition, Unseen, map_new_data

Interval = Literal["none", "confidence", "prediction"]
type Weights = RowValues | None


class Wanted(NamedTuple):
    """What is asked for beside each estimate. `weights` are those of the observations to come."""

    interval: Interval
    level: float
    se_fit: bool
    weights: object
    # Only what the weights mention, since this may travel to Dask's workers.
    scope: Variables
    # The link to undo.
    scale: Link
    unseen: Unseen

    @classmethod
    def of(
        cls,
        interval: Interval,
        level: float,
        se_fit: bool,
        weights: object,
        scale: Link = IDENTITY,
        unseen: Unseen = "error",
    ) -> Wanted:
        interval = matched("interval", interval, get_args(Interval))
        check_level(level)
        check_choice("unseen", unseen, get_args(Unseen))
        weights = weights if interval == "prediction" else None
        weights = parse(weights) if isinstance(weights, str) else weights
        scope = mentioned([weights], caller_scope()) if isinstance(weights, Node) else {}
        return cls(interval, level, se_fit, weights, scope, scale, unseen)

    @property
    def is_plain(self) -> bool:
        return self.interval == "none" and not self.se_fit

    def on_rows[Result](
        self,
        model: Model,
        newdata: object,
        own: Callable[[FittedRows], Result],
        new: Callable[[object], Result],
    ) -> Result:
        """`own` of the model's rows, or `new` of `newdata`. For a Dask frame it is lazy."""
        if newdata is not None:
            return map_new_data(new, newdata, self.weights)
        if self.weights is not None:
            model = model.also_reading("weights", [self.weights], caller_scope())
        return model.map(own)

    def weights_of(self, frame: Frame) -> Floats | None:
        given = self.weights
        if given is None:
            return frame.kept(frame.weights)
        extra = given if isinstance(given, Node) else Given(on_all_rows("weights", given, frame))
        return frame.kept(prediction_weights(frame, extra, self.scope))


class Prediction(ABC):
    """Tabulates predictions. It holds no data, so it is cheap to send to a Dask worker."""

    def __init__(self, model: Model, wanted: Wanted, covariance: Covariance | None = None) -> None:
        if wanted.interval == "prediction" and isinstance(model, Generalized):
            raise LinmodError(
                'A glm has no prediction interval. interval="confidence" gives one for the mean, '
                "and simulate draws new responses."
            )
        self.spec, self.estimation, self.wanted = model.spec, model.estimation, wanted
        self.covariance = covariance or classical(model.estimation)

    @abstractmethod
    def table(self, rows: Partition, unknown: Flags | None, pad: bool) -> pd.DataFrame:
        """The predictions, which are NaN in the `unknown` rows."""

    def on_own_rows(self, rows: FittedRows) -> pd.DataFrame:
        return self.table(rows.partition, None, self.spec.arguments.na_action == "exclude")

    def on_new_rows(self, data: object) -> pd.DataFrame:
        wanted = self.wanted
        if self.spec.is_weighted and wanted.interval == "prediction" and wanted.weights is None:
            raise LinmodError(
                "The fit is weighted, so a prediction interval needs the new rows' weights. "
                "Pass weights=, as an expression, a number or an array."
            )
        rows = self.spec.on(data, wanted.unseen)
        return self.table(rows, _undetermined(self.estimation, rows), pad=True)

    def df_of(self, combinations: Callable[[], Floats]) -> float | Floats:
        """The rows of L are built only if an interval needs the degrees of freedom of each."""
        if self.covariance.satterthwaite and self.wanted.interval != "none":
            return self.covariance.satterthwaite(combinations())
        return self.covariance.df_or(self.estimation.reference_df)

    def parts(self, estimates: Estimates, frame: Frame) -> dict[str, Floats]:
        wanted, parts, errors = self.wanted, {"fit": estimates.value}, estimates.standard_error
        if wanted.interval == "prediction":
            weights = wanted.weights_of(frame)
            with np.errstate(divide="ignore"):
                noise = self.estimation.dispersion / (1 if weights is None else weights)
            estimates = estimates._replace(standard_error=np.sqrt(errors**2 + noise))
        if wanted.interval != "none":
            parts["lwr"], parts["upr"] = estimates.interval(wanted.level)
        parts |= {"se.fit": errors} if wanted.se_fit else {}
        return parts if wanted.scale == IDENTITY else _on_response_scale(parts, wanted.scale)


@np.errstate(all="ignore")
def _on_response_scale(parts: dict[str, Floats], link: Link) -> dict[str, Floats]:
    """Limits are carried back through the link, and standard errors by the delta method."""
    eta = parts["fit"]
    parts["fit"] = link.inverse(eta)
    if "lwr" in parts:
        parts["lwr"], parts["upr"] = link.limits(eta, parts["lwr"], parts["upr"])
    if "se.fit" in parts:
        parts["se.fit"] = parts["se.fit"] * np.abs(link.slope(eta, parts["fit"]))
    return parts


class MeanPrediction(Prediction):
    """L·β̂ where L is the model matrix, taken block by block."""

    def table(self, rows: Partition, unknown: Flags | None, pad: bool) -> pd.DataFrame:
        estimation = self.estimation
        if self.wanted.is_plain:
            value, errors = estimation.linear_predictor(rows), np.empty(0)
        elif self.covariance.is_classical:
            value, errors = estimation.linear_predictor_and_errors(rows)
        else:
            value, errors = estimation.linear_predictor(rows), self.standard_errors(rows)
        df = self.df_of(lambda: rows.block(slice(0, rows.size)).T)
        parts = self.parts(Estimates(value, errors, df), rows.frame)
        values = _blanked(np.array(list(parts.values())), unknown)
        return self.covariance.noted(rows.frame.labelled(values, list(parts), pad))

    def standard_errors(self, rows: Partition) -> Floats:
        def of_block(span: slice) -> Floats:
            block = rows.block(span)
            errors = self.covariance.standard_errors(self.covariance.root.T @ block)
            return np.where(self.estimation.diverges(block.T), np.nan, errors)

        return np.concatenate(in_parallel(of_block, spans(rows.size, len(self.covariance.root))))


class TermPrediction(Prediction):
    """Each term's columns, centred, times their coefficients."""

    def __init__(
        self,
        model: Model,
        wanted: Wanted,
        terms: str | Sequence[str] | None = None,
        covariance: Covariance | None = None,
    ) -> None:
        super().__init__(model, wanted, covariance)
        self.means, known = _column_means(model), model.terms.labels
        self.labels = known if terms is None else np.atleast_1d(terms).tolist()
        for name in set(self.labels).difference(known):
            raise LinmodError(f"The fit has no term {name!r}. {did_you_mean(name, known)}")
        self.chosen = [known.index(name) for name in self.labels]

    def table(self, rows: Partition, unknown: Flags | None, pad: bool) -> pd.DataFrame:
        if rows.responses == 0:  # In new rows, a missing value spoils only the terms that use it.
            if unknown is not None:
                unknown = rows.frame.labelled(unknown, None, pad=True, fill=False).to_numpy()
            rows = Partition(rows.design, replace(rows.frame, complete=None))
        parts, terms = self.parts(self.estimates(rows), rows.frame), self.labels
        plain = self.wanted.is_plain
        columns = terms if plain else pd.MultiIndex.from_product([list(parts), list(terms)])
        values = parts["fit"] if plain else np.concatenate(list(parts.values()))
        result: pd.DataFrame = rows.frame.labelled(_blanked(values, unknown), columns, pad)
        result.attrs["constant"] = float(self.means @ self.estimation.coefficients(aliased=0))
        return self.covariance.noted(result)

    def estimates(self, rows: Partition) -> Estimates:
        """A row for each term."""
        design, aliased = self.spec.design, self.estimation.aliased
        spans_of_terms = design.term_columns
        terms = [[at for at in spans_of_terms[term] if not aliased[at]] for term in self.chosen]
        coefficients, covariance = self.estimation.coefficients(), self.covariance
        with_errors = [] if self.wanted.is_plain else terms
        root = covariance.root if with_errors else np.empty(0)
        roots = [root[columns].T for columns in with_errors]
        roots = (
            [np.asarray(np.linalg.qr(x, "r")) for x in roots] if covariance.is_classical else roots
        )
        value, errors = np.empty((2, len(terms), rows.size))  # Unused errors take no memory.

        def store(span: slice) -> None:
            block = rows.block(span)
            block -= self.means[:, None]
            for at, columns in enumerate(terms):
                value[at, span] = coefficients[columns] @ block[columns]
                if roots:
                    errors[at, span] = covariance.standard_errors(roots[at] @ block[columns])
                if roots and self.estimation.divergent is not None:
                    errors[at, span][self.estimation.diverges(_only(columns, block.T))] = np.nan

        in_parallel(store, spans(rows.size, len(self.means)))
        for at, term in enumerate(self.chosen):
            for variable in (rows.frame.values[each] for each in design.terms.terms[term]):
                if terms[at] and isinstance(variable, Factor):
                    absent = missing(rows.frame.kept(variable))
                    value[at, absent] = errors[at, absent] = np.nan
        df = self.df_of(partial(self.combinations, rows, terms))
        return Estimates(
            value, errors, df.reshape(value.shape) if isinstance(df, np.ndarray) else df
        )

    def combinations(self, rows: Partition, terms: list[list[int]]) -> Floats:
        """L, with the rows of one term after those of another."""
        centred = rows.block(slice(0, rows.size)).T - self.means
        return np.vstack([_only(columns, centred) for columns in terms])


def _only(columns: list[int], rows: Floats) -> Floats:
    """Zero in the other columns, even where their values are missing."""
    return np.where(np.isin(range(rows.shape[1]), columns), rows, 0.0)


def plain_means(
    spec: Specification,
    estimations: list[Estimation],
    names: list[str],
    wanted: Wanted,
    data: object,
) -> "pd.Series[float] | pd.DataFrame":
    rows = spec.on(data, wanted.unseen)
    with np.errstate(all="ignore"):
        means = [wanted.scale.inverse(each.linear_predictor(rows)) for each in estimations]
    unknown = _undetermined(estimations[0], rows)
    values = _blanked(np.array(means) if len(means) > 1 else means[0], unknown)
    return cast(pd.DataFrame, rows.frame.labelled(values, names, pad=True))


def _column_means(model: Model) -> Floats:
    """R centres terms on the plain means of the columns, if the model has an intercept."""
    width = len(model.design.names)
    if not model.terms.intercept:
        return np.zeros(width)
    if isinstance(model, Linear) and not model.spec.is_weighted:
        first: Floats = model.solution.triangle.about(0.0)[0]
        return first[:width] / float(first[0])

    def totals(rows: Partition) -> Floats:
        return np.asarray(sum(rows.block(span).sum(axis=1) for span in spans(rows.size, width)))

    return np.asarray(np.sum(model.rows.collect(totals), axis=0) / model.rows.tally.rows)


def _undetermined(estimation: Estimation, rows: Partition) -> Flags | None:
    """The new rows whose means a rank-deficient fit cannot determine."""
    if estimation.rank == len(rows.design.names):
        return None
    unknown = ~estimation.determines(rows)
    if unknown.any():
        warn(
            f"The fit is rank-deficient and cannot determine {unknown.sum()} row(s), which are NaN."
        )
    return unknown


def _blanked(values: Floats, unknown: Flags | None) -> Floats:
    if unknown is not None:
        values[..., unknown] = np.nan
    return values
