"""`modelsummary`: which models, coefficients and measures go in the table."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, get_args

from linmod.errors import LinmodError, check_choice, check_level, did_you_mean, matched
from linmod.models import (
    Clusters,
    CovarianceOptions,
    Fit,
    Generalized,
    VcovOption,
    any_model,
    model_of,
    named_fits,
)
from linmod.publish.model_tables import Below, ModelColumn, ModelTable, TableStyle
from linmod.tidiers import exponentiated, glance, tidy_fit

type Renaming = Sequence[str] | Mapping[str, str]

_STARS = {"+": 0.1, "*": 0.05, "**": 0.01, "***": 0.001}
# The columns of `glance`, under the labels of R's modelsummary.
_MEASURES = {
    "nobs": "Num.Obs.",
    "r.squared": "R2",
    "adj.r.squared": "R2 Adj.",
    "within.r.squared": "R2 Within",
    "AIC": "AIC",
    "BIC": "BIC",
    "logLik": "Log.Lik.",
}


def modelsummary(
    models: Fit | Sequence[Fit] | Mapping[str, Fit],
    *,
    vcov: VcovOption | Sequence[VcovOption] | Mapping[str, VcovOption] = None,
    cluster: Clusters | Mapping[str, Clusters] = None,
    df: float | None = None,
    lag: int | None = None,
    statistic: Below = "std.error",
    conf_level: float = 0.95,
    exponentiate: bool | Sequence[bool] | Mapping[str, bool] = False,
    stars: bool | Mapping[str, float] = True,
    coef_map: Renaming | None = None,
    coef_omit: str | None = None,
    coef_rename: Mapping[str, str] | None = None,
    gof_map: Renaming | None = None,
    fmt: int = 3,
    notes: str | Sequence[str] = (),
) -> ModelTable:
    """Models side by side, as R's ``modelsummary``.

    Parameters
    ----------
    models : fit, list or mapping
        Fits of any kind. A mapping's keys head the columns, and a list's are numbered.
    vcov, cluster, df, lag
        As in `vcov`, for all the models. A mapping from their headings gives each its own
        `vcov` or `cluster`, and so does a list for `vcov`.
    statistic : {"std.error", "conf.int", "statistic", "p.value"}
        What stands below each estimate. Intervals are those of `confint`.
    conf_level : float
        The level of the intervals.
    exponentiate : bool, list or mapping
        Whether to show ratios, with standard errors by the delta method.
    stars : bool or mapping
        Each mark with the p-value below which it is given, such as ``{"*": 0.05}``.
    coef_map : list or mapping, optional
        The coefficients to show, in order. A mapping renames them too.
    coef_omit : str, optional
        A regular expression for the coefficients to leave out.
    coef_rename : mapping, optional
        New names for some coefficients. Those of different models may share a row in this way.
    gof_map : list or mapping, optional
        The columns of `glance` to show, in order. A mapping labels them too.
    fmt : int
        The decimals of the estimates. One that would show only zeros gets an exponent.
    notes : str or list of str
        More lines for below the table.

    Returns
    -------
    ModelTable
        It prints as text, and exports to Markdown, HTML and booktabs LaTeX.

    Examples
    --------
    >>> fits = {"Weight": lm("mpg ~ wt", mtcars), "Power": lm("mpg ~ wt + hp", mtcars)}
    >>> modelsummary(fits, vcov="HC3", coef_omit="Intercept", gof_map=["nobs", "r.squared"])
                 Weight      Power
    ------------------------------
    wt        -5.344***  -3.878***
              (0.738)    (0.769)
    hp                   -0.032**
                         (0.009)
    ------------------------------
    Num.Obs.  32         32
    R2         0.753      0.827
    ------------------------------
    Standard errors in parentheses. Covariance: heteroskedasticity-consistent (HC3).
    + p < 0.1, * p < 0.05, ** p < 0.01, *** p < 0.001
    """
    below = matched("statistic", statistic, get_args(Below))
    check_level(conf_level, "conf_level")
    check_choice("fmt", fmt, range(21))
    fits = _headed(models)
    options = zip(
        fits.items(),
        _for_each("vcov", vcov, fits, None),
        _for_each("cluster", cluster, fits, None, takes_list=False),
        _for_each("exponentiate", exponentiate, fits, False),
        strict=True,
    )
    level = conf_level if below == "conf.int" else None
    columns = [
        _column(name, fit, CovarianceOptions(own_vcov, own_cluster, df, lag), level, ratios)
        for (name, fit), own_vcov, own_cluster, ratios in options
    ]
    labels = _coefficient_labels(columns, coef_map, coef_omit, coef_rename or {})
    return ModelTable(
        tuple(_relabelled(column, labels) for column in columns),
        tuple(dict.fromkeys(labels.values())),
        _measure_labels(columns, gof_map),
        TableStyle(below, conf_level, _read_stars(stars), fmt),
        (notes,) if isinstance(notes, str) else tuple(map(str, notes)),
    )


def _headed(models: Fit | Sequence[Fit] | Mapping[str, Fit]) -> dict[str, Fit]:
    """Each fit under its heading. Several responses get a column each."""
    names, fits = named_fits(models)
    if not isinstance(models, Mapping):
        names = [f"({at + 1})" for at in range(len(fits))]
    result: dict[str, Fit] = {}
    for name, fit in zip(names, fits, strict=True):
        responses = any_model(fit).names
        several = {f"{name} {each}": fit[each] for each in responses}
        result |= several if len(responses) > 1 else {name: fit}
    return result


def _for_each(
    option: str, given: Any, fits: Mapping[str, Fit], default: object, takes_list: bool = True
) -> list[Any]:
    if isinstance(given, Mapping):
        given = {str(name): value for name, value in given.items()}
        for name in given.keys() - fits.keys():
            raise LinmodError(f"{option} names no model {name!r}. {did_you_mean(name, fits)}")
        return [given.get(name, default) for name in fits]
    if not (takes_list and isinstance(given, list | tuple)):
        return [given] * len(fits)
    if len(given) != len(fits):
        raise LinmodError(f"{option} has {len(given)} items, for {len(fits)} models.")
    return list(given)


def _column(
    name: str, fit: Fit, options: CovarianceOptions, level: float | None, exponentiate: bool
) -> ModelColumn:
    model, (table, covariance) = model_of(fit), tidy_fit(fit, level, options)
    table = table.dropna(subset="estimate")
    if exponentiate:
        table = exponentiated(table)
        table["std.error"] *= table["estimate"]
    effects = tuple(model.terms.absorbed)
    measures = {str(name): x for name, x in glance(fit).iloc[0].dropna().items()}
    diverging = tuple(model.diverging) if isinstance(model, Generalized) else ()
    description = covariance.description
    return ModelColumn(name, table, measures, effects, description, exponentiate, diverging)


def _coefficient_labels(
    columns: Sequence[ModelColumn],
    chosen: Renaming | None,
    omit: str | None,
    renamed: Mapping[str, str],
) -> dict[str, str]:
    """The label of each coefficient that is shown, in order."""
    known = {term: term for column in columns for term in column.coefficients["term"]}
    labels = known if chosen is None else _picked("coef_map", chosen, known)
    renamed = _picked("coef_rename", renamed, known)
    try:
        unwanted = re.compile(omit or "(?!)")
    except re.error as error:
        raise LinmodError(f"coef_omit is not a regular expression: {error}.") from None
    return {term: renamed.get(term, x) for term, x in labels.items() if not unwanted.search(term)}


def _measure_labels(columns: Sequence[ModelColumn], chosen: Renaming | None) -> dict[str, str]:
    known = {name: _MEASURES.get(name, name) for column in columns for name in column.measures}
    usual = [name for name in _MEASURES if name in known]
    return _picked("gof_map", usual if chosen is None else chosen, known)


def _picked(option: str, wanted: Renaming, known: Mapping[str, str]) -> dict[str, str]:
    """A name that no model has is refused, or a slip would drop a row in silence."""
    wanted = [wanted] if isinstance(wanted, str) else wanted
    for name in wanted:
        if name not in known:
            raise LinmodError(f"No model has {name!r}, from {option}. {did_you_mean(name, known)}")
    return {x: str(wanted[x]) if isinstance(wanted, Mapping) else known[x] for x in wanted}


def _relabelled(column: ModelColumn, labels: Mapping[str, str]) -> ModelColumn:
    table = column.coefficients[column.coefficients["term"].isin(list(labels))]
    table = table.assign(term=table["term"].map(labels))
    for label in table["term"][table["term"].duplicated()]:
        raise LinmodError(f"Two coefficients of {column.name} would share the row {label!r}.")
    return column._replace(coefficients=table)


def _read_stars(stars: bool | Mapping[str, float]) -> dict[str, float]:
    marks = stars if isinstance(stars, Mapping) else _STARS if stars else {}
    for level in marks.values():
        check_level(level, "The p-value of a star")
    return {str(mark): x for mark, x in sorted(marks.items(), key=lambda pair: -pair[1])}
