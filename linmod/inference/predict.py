"""Predictions, with their standard errors and intervals."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from linmod.arrays import Flags, Floats
from linmod.errors import DataError, LinmodError, check_choice, check_level, warn
from linmod.formula.arithmetic import ifelse
from linmod.formula.framing import prediction_weights
from linmod.formula.parse import parse
from linmod.formula.registry import FUNCTIONS
from linmod.formula.source import as_table, is_dask
from linmod.formula.syntax import Call, Node, names_in, walk
from linmod.formula.values import Factor, missing
from linmod.inference.covariance import Covariance
from linmod.inference.estimates import Estimates, estimable
from linmod.linalg.solve import norms
from linmod.linalg.threads import in_parallel, spans
from linmod.model.arguments import Given, on_all_rows
from linmod.model.fit import Fit, check_fit, without_rows
from linmod.model.rows import Rows, new_rows
from linmod.model.scope import caller_scope, mentioned


def predict(
    fit: Fit,
    newdata: Any = None,
    *,
    interval: Literal["none", "confidence", "prediction"] = "none",
    level: float = 0.95,
    se_fit: bool = False,
    type: Literal["response", "terms"] = "response",
    weights: Any = None,
) -> Any:
    """Predict from a fit, as R's ``predict.lm``.

    Parameters
    ----------
    fit : LinearModel
    newdata : frame or mapping, optional
        The rows to predict. The default is the fit's own.
    interval : {"none", "confidence", "prediction"}
        An interval for the mean, or for one new observation.
    level : float
        The interval's level.
    se_fit : bool
        Whether to give the standard error of each mean.
    type : {"response", "terms"}
        With "terms", each term's centred contribution. What is left is in
        ``.attrs["constant"]``.
    weights : str, number or array, optional
        The weights of the new rows, which a weighted fit needs for a prediction interval.

    Returns
    -------
    Series or DataFrame
        One row for each row of `newdata`: NaN where a predictor is missing, or where a
        rank-deficient fit cannot determine it. With an interval or standard errors, the
        columns are ``fit``, ``lwr``, ``upr`` and ``se.fit``.

    Examples
    --------
    >>> fit = lm("dist ~ speed", cars)
    >>> predict(fit, {"speed": [10, 20]}, interval="prediction").round(2)
         fit    lwr    upr
    0  21.74  -9.81  53.30
    1  61.07  29.60  92.54
    """
    check_choice("interval", interval, ("none", "confidence", "prediction"))
    check_choice("type", type, ("response", "terms"))
    check_level(level)
    request = _Request(check_fit(fit), interval, level, se_fit, type, weights)
    return on_rows(fit, newdata, weights, request.on_own_rows, request.on_new_rows)


def on_rows(
    fit: Fit, newdata: Any, weights: Any, own: Callable[[Fit], Any], new: Callable[[Any], Any]
) -> Any:
    """`own` of the fit's rows, or `new` of `newdata`. For a Dask frame, lazily by partition."""
    if newdata is None:
        if not isinstance(fit.source, Rows):
            _check_row_by_row(weights)
        elif isinstance(weights, str):
            namesake = fit.arguments.namesake(caller_scope())
            fit = replace(fit, source=fit.source.also_reading(names_in(parse(weights)), namesake))
        return fit.each(own)
    if not is_dask(newdata):
        return new(newdata if isinstance(newdata, pd.Series) else as_table(newdata))
    _check_row_by_row(weights)
    return newdata.map_partitions(new, meta=new(newdata._meta))


def _check_row_by_row(weights: Any) -> None:
    """Each partition works out its weights alone, so they cannot depend on the other rows."""
    if weights is None or isinstance(weights, int | float):
        return
    parts = walk(parse(weights)) if isinstance(weights, str) else None
    called = [FUNCTIONS.get(part.function) for part in parts or () if isinstance(part, Call)]
    if parts is None or any(
        not known or (known.learns and known.run is not ifelse) for known in called
    ):
        raise DataError(
            "With a Dask frame, weights must be a number, or arithmetic on its columns."
        )


class _Request:
    """What `predict` was asked for, to be worked out on any rows."""

    def __init__(
        self, fit: Fit, interval: str, level: float, se_fit: bool, kind: str, weights: Any
    ) -> None:
        self.interval, self.level, self.se_fit = interval, level, se_fit
        self.weights = weights if interval == "prediction" else None
        # Only what the weights mention is kept, since a request may travel to Dask's workers.
        self.scope = mentioned([parse(weights)], caller_scope()) if isinstance(weights, str) else {}
        self.plain = interval == "none" and not se_fit
        if not self.plain or kind == "terms":
            _ = fit.solution  # These need one response.
        self.means = _column_means(fit) if kind == "terms" else None
        self.fit = without_rows(fit)

    def on_own_rows(self, fit: Fit) -> Any:
        if self.plain and self.means is None:
            return fit.fitted_values
        weights = fit.rows.weights
        if self.weights is not None:
            weights = fit.rows.frame.kept(self.read_weights(fit.rows))
        return self.answer(fit.rows, weights, None, fit.arguments.na_action == "exclude")

    def on_new_rows(self, data: Any) -> Any:
        fit, offset = self.fit, self.fit.arguments.extras.get("offset")
        if fit.is_weighted and self.interval == "prediction" and self.weights is None:
            raise LinmodError(
                "The fit is weighted, so a prediction interval needs the new rows' weights. "
                "Pass weights=, as an expression, a number or an array."
            )
        if offset is not None and not isinstance(offset, Node):
            raise DataError(
                "The fit's offset was an array, so the new rows have none. "
                'Fit with offset="..." or offset() in the formula.'
            )
        rows = new_rows(fit.source, data, {"offset": offset})
        unknown = _undetermined(fit, rows)
        if self.means is not None:  # A missing value spoils only the terms that use it.
            if unknown is not None:
                unknown = rows.frame.labelled(unknown, None, pad=True, fill=False).to_numpy()
            rows = Rows(rows.design, replace(rows.frame, complete=None))
        weights = None if self.weights is None else rows.frame.kept(self.read_weights(rows))
        return self.answer(rows, weights, unknown, pad=True)

    def read_weights(self, rows: Rows) -> Floats:
        given = (
            parse(self.weights)
            if isinstance(self.weights, str)
            else Given(on_all_rows("weights", self.weights, rows.frame))
        )
        return prediction_weights(rows.frame, given, self.scope)

    def answer(self, rows: Rows, weights: Floats | None, unknown: Flags | None, pad: bool) -> Any:
        fit = self.fit
        if self.means is not None:
            parts = self.parts(_terms(fit, rows, self.means, not self.plain), weights)
            labels = fit.terms.labels
            columns: Any = (
                labels if self.plain else pd.MultiIndex.from_product([list(parts), labels])
            )
            values = parts["fit"] if self.plain else np.concatenate(list(parts.values()))
        elif self.plain:
            columns, values = (
                fit.responses,
                fit.by_response(lambda one: _means(one, rows, False).value),
            )
        else:
            parts = self.parts(_means(fit, rows, True), weights)
            columns, values = list(parts), np.array(list(parts.values()))
        if unknown is not None:
            values[..., unknown] = np.nan
        result = rows.frame.labelled(values, columns, pad)
        if self.means is not None:
            result.attrs["constant"] = float(
                self.means @ fit.solution.spread(fit.solution.estimates)
            )
        return result

    def parts(self, estimates: Estimates, weights: Floats | None) -> dict[str, Floats]:
        parts, spread = {"fit": estimates.value}, estimates
        if self.interval == "prediction":
            with np.errstate(divide="ignore"):
                noise = self.fit.variance / (1 if weights is None else weights)
            spread = estimates._replace(error=np.sqrt(estimates.error**2 + noise))
        if self.interval != "none":
            parts["lwr"], parts["upr"] = spread.interval(self.level)
        return parts | ({"se.fit": estimates.error} if self.se_fit else {})


def _means(fit: Fit, rows: Rows, with_errors: bool) -> Estimates:
    """L·β̂ where L is the model matrix of `rows`, taken block by block."""
    solution = fit.solution
    if with_errors:
        spread = Covariance(solution.centred_inverse * fit.variance**0.5)
        matrix = np.column_stack([solution.centred_estimates, spread.root])
        value, error = rows.per_row(
            matrix, solution.centre, lambda x: (x[0], spread.errors(x[1:])), 2
        )
    else:
        value, error = rows.times(solution.centred_estimates, solution.centre), np.empty(0)
    value += solution.centre[-1] if rows.offset is None else solution.centre[-1] + rows.offset
    return Estimates(value, error, fit.df_residual)


def _terms(fit: Fit, rows: Rows, means: Floats, with_errors: bool) -> Estimates:
    """Each term's columns, centred, times their coefficients: a row for each term."""
    solution, aliased = fit.solution, fit.solution.aliased
    terms = [[at for at in columns if not aliased[at]] for columns in fit.design.term_columns]
    estimates = solution.spread(solution.estimates)
    spread = Covariance(solution.spread(solution.inverse) * fit.variance**0.5)
    roots = [np.linalg.qr(spread.root[columns].T, "r") for columns in terms] if with_errors else []
    value, error = np.empty((2, len(terms), rows.size))  # Memory is taken only when written.

    def store(span: slice) -> None:
        block = rows.block(span)
        block -= means[:, None]
        for at, columns in enumerate(terms):
            value[at, span] = estimates[columns] @ block[columns]
            if with_errors:
                error[at, span] = spread.errors(roots[at] @ block[columns])

    in_parallel(store, spans(rows.size, len(means)))
    for at, term in enumerate(fit.terms.terms):
        for variable in (rows.frame.values[each] for each in term):
            if terms[at] and isinstance(variable, Factor):
                absent = missing(rows.frame.kept(variable))
                value[at, absent] = error[at, absent] = np.nan
    return Estimates(value, error, fit.df_residual)


def _column_means(fit: Fit) -> Floats:
    """R centres terms on the plain means of the columns, if the model has an intercept."""
    width = len(fit.design.names)
    if not fit.terms.intercept:
        return np.zeros(width)
    if not fit.is_weighted:
        first: Floats = fit.solution.triangle.about(0.0)[0]
        return first[:width] / float(first[0])

    def totals(rows: Rows) -> Floats:
        return np.asarray(sum(rows.block(span).sum(axis=1) for span in spans(rows.size, width)))

    return np.asarray(np.sum(fit.source.gather(totals), axis=0) / fit.tally.rows)


def _undetermined(fit: Fit, rows: Rows) -> Flags | None:
    """The new rows whose means a rank-deficient fit cannot determine."""
    one, width = fit.singles[0], len(fit.design.names)
    if fit.rank == width:
        return None
    # An aliased column is only nearly a combination of the others, even in the fit's own rows.
    slack = norms(one.solution.triangle.about(0.0)[:, :-1] @ one.solution.null_space)
    slack *= 1.001 / (fit.tally.least_weight or fit.tally.greatest_weight) ** 0.5
    known = in_parallel(
        lambda span: estimable(one, rows.block(span).T, slack), spans(rows.size, width)
    )
    unknown: Flags = ~np.concatenate(known)
    if unknown.any():
        warn(
            f"The fit is rank-deficient and cannot determine {unknown.sum()} row(s), which are NaN."
        )
    return unknown
