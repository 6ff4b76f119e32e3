"""The effect of dropping or adding each single term."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy

from linmod.errors import LinmodError, check_choice, check_number, did_you_mean, warn
from linmod.formula.deparse import deparse
from linmod.formula.design import Design
from linmod.formula.parse import parse_formula
from linmod.formula.syntax import Node
from linmod.formula.terms import Terms, updated
from linmod.inference.anova import Anova
from linmod.inference.estimates import upper_f
from linmod.inference.submodels import Submodel, information, submodel
from linmod.labels import labels
from linmod.linalg.triangle import Triangle
from linmod.model.fit import Fit, check_fit
from linmod.model.scope import caller_scope
from linmod.selection.search import Search, changed

Test = Literal["none", "F", "Chisq"]
Change = tuple[float, float, float, float]
_COLUMNS = ("Df", "Sum of Sq", "RSS", "AIC")


def drop1(
    fit: Fit, scope: str | Sequence[str] | None = None, *, test: Test = "none", k: float = 2
) -> Anova:
    """Try dropping each term on its own, as R's ``drop1``.

    Parameters
    ----------
    fit : LinearModel
    scope : str or list of str, optional
        The terms to try, as a formula or by name. The default is those that no other contains.
    test : {"none", "F", "Chisq"}
    k : float
        The AIC's penalty for each coefficient.

    Returns
    -------
    Anova

    Examples
    --------
    >>> drop1(lm("Volume ~ Girth + Height", trees), test="F")
    Single term deletions
    <BLANKLINE>
    Model:
    Volume ~ Girth + Height
           Df Sum of Sq    RSS     AIC  F value  Pr(>F)
    <none>               421.9  86.936
    Girth   1    4783.0 5204.9 162.824 317.4129 < 2e-16 ***
    Height  1     102.4  524.3  91.671   6.7943 0.01449 *
    ---
    Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
    """
    terms, solution = check_fit(fit).terms, fit.solution
    if scope is None:
        tried = droppable(terms, ())
    else:
        wanted = scope_terms(terms, scope)
        tried = [position(terms, *pair) for pair in zip(wanted.sets, wanted.labels, strict=True)]
    models = without_each(fit, fit.design, solution.triangle, tried)
    labels = [terms.labels[at] for at in tried]
    return _report(fit, "deletions", Submodel(fit.rank, solution.rss), labels, models, test, k)


def add1(
    fit: Fit,
    scope: str | Sequence[str],
    *,
    test: Test = "none",
    k: float = 2,
    env: Mapping[str, Any] | None = None,
) -> Anova:
    """Try adding each term on its own, as R's ``add1``.

    Parameters
    ----------
    fit : LinearModel
    scope : str or list of str
        The largest model, such as ``"~ .^2"``, or the names of the terms to try. From a
        formula, a term is tried only if the fit has the terms that it contains.
    test : {"none", "F", "Chisq"}
    k : float
        The AIC's penalty for each coefficient.
    env : mapping, optional
        As in `lm`.

    Returns
    -------
    Anova

    Examples
    --------
    >>> add1(lm("mpg ~ wt", mtcars), "~ . + hp + qsec")
    Single term additions
    <BLANKLINE>
    Model:
    mpg ~ wt
           Df Sum of Sq    RSS    AIC
    <none>              278.32 73.217
    hp      1    83.274 195.05 63.840
    qsec    1    82.858 195.46 63.908
    """
    _ = check_fit(fit).solution
    upper = scope_terms(fit.terms, scope)
    tried = addable(fit.terms, upper) if "~" in scope else list(range(len(upper.terms)))
    if not tried:
        raise LinmodError("The scope has no term to add: the fit has them all.")
    nodes = [upper.node(upper.terms[at]) for at in tried]
    search = Search(fit, nodes, caller_scope(env))
    current, *models = with_each(search, fit.terms, nodes, [upper.sets[at] for at in tried])
    return _report(fit, "additions", current, [upper.labels[at] for at in tried], models, test, k)


def scope_terms(terms: Terms, scope: str | Sequence[str]) -> Terms:
    """A scope's terms. In a formula, a dot stands for the model's."""
    text = scope if isinstance(scope, str) else " + ".join(map(str, scope)) or "1"
    return updated(terms, parse_formula(text if "~" in text else f"~ {text}")._replace(left=None))


def position(terms: Terms, variables: frozenset[str], label: str) -> int:
    if variables not in terms.sets:
        raise LinmodError(
            f"{label} is not a term of the model. {did_you_mean(label, terms.labels)}"
        )
    return terms.sets.index(variables)


def droppable(terms: Terms, kept: Collection[frozenset[str]]) -> list[int]:
    """The terms, other than those to be kept, that are not marginal to another."""
    free = [at for at, term in enumerate(terms.sets) if term not in kept]
    larger = [terms.sets[at] for at in free if len(terms.sets[at]) > 1]
    return [at for at in free if not any(terms.sets[at] < other for other in larger)]


def addable(terms: Terms, upper: Terms) -> list[int]:
    """The terms of `upper` that the model lacks, and whose marginal terms it does not lack."""
    present = set(terms.sets)
    absent = {at: term for at, term in enumerate(upper.sets) if term not in present}
    return [at for at, term in absent.items() if not any(other < term for other in absent.values())]


def without_each(fit: Fit, design: Design, triangle: Triangle, tried: list[int]) -> list[Submodel]:
    every, spans = range(len(design.names)), design.term_columns
    return [
        _fitted(fit, triangle, [*every[: spans[at].start], *every[spans[at].stop :]])
        for at in tried
    ]


def with_each(
    search: Search, terms: Terms, nodes: Sequence[Node], sets: Sequence[frozenset[str]]
) -> list[Submodel]:
    """The model, and then the model with each term. As in R, all are coded as one model."""
    design = search.design(changed(terms, "+", nodes))
    triangle = search.factor(design)
    columns = dict(zip(design.terms.sets, design.term_columns, strict=True))
    own = {*range(terms.intercept), *(at for term in terms.sets for at in columns[term])}
    additions = [(), *(columns[term] for term in sets)]
    return [_fitted(search.fit, triangle, sorted(own.union(added))) for added in additions]


def _fitted(fit: Fit, triangle: Triangle, columns: list[int]) -> Submodel:
    return submodel(triangle, columns, fit.arguments.tol, fit.tally.observations)


def changes(
    current: Submodel, models: Sequence[Submodel], adding: bool, rows: int, k: float
) -> list[Change]:
    """The table's row for no change, and then one for each model."""
    result = [(np.nan, np.nan, current.rss, information(current, rows, k))]
    for model in models:
        df = abs(model.rank - current.rank)
        if not df and abs(model.rss - current.rss) <= 1e-11 * current.rss:
            model = current  # It is the same model, and the difference is rounding.
        squares = current.rss - model.rss if adding else model.rss - current.rss
        result.append((df, squares, model.rss, information(model, rows, k)))
    return result


def change_table(rows: Sequence[Change], names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(np.array(rows), labels(names), labels(_COLUMNS))


def warn_if_perfect(fit: Fit) -> None:
    if fit.solution.is_nearly_exact:
        warn("attempting model selection on an essentially perfect fit is nonsense")


def _report(
    fit: Fit,
    kind: str,
    current: Submodel,
    labels: list[str],
    models: list[Submodel],
    test: str,
    k: float,
) -> Anova:
    check_choice("test", test, ("none", "F", "Chisq"))
    check_number("k", k)
    warn_if_perfect(fit)
    rows = changes(current, models, kind == "additions", fit.tally.rows, k)
    table = change_table(rows, ["<none>", *labels])
    df, squares, rss, _ = table.to_numpy().T
    df = np.where(df > 0, df, np.nan)
    with np.errstate(all="ignore"):
        if test == "F":
            # The larger model of each pair gives the error variance.
            left = fit.df_residual - (df if kind == "additions" else 0)
            ratios = squares / df / (np.minimum(rss, current.rss) / left)
            table = table.assign(**{"F value": ratios, "Pr(>F)": upper_f(ratios, df, left)})
        elif test == "Chisq":
            statistics = fit.tally.rows * np.abs(np.log(rss / current.rss))
            table["Pr(>Chi)"] = np.where(df > 0, scipy.special.chdtrc(df, statistics), np.nan)
    undefined = table.isna().to_numpy() & ~np.isnan(df)[:, None]
    heading = f"Single term {kind}\n\nModel:\n{deparse(fit.terms.formula.node)}"
    return Anova(table, heading, undefined=tuple(map(tuple, undefined.tolist())))
