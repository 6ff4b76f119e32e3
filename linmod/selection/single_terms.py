"""The effect of dropping or adding each single term."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple, get_args

import numpy as np

from linmod.arrays import Floats
from linmod.data import Variables, caller_scope
from linmod.errors import LinmodError, check_number, did_you_mean, matched, warn
from linmod.formula import Design, Terms, expand
from linmod.inference import AnovaTable, Test, anova_table, chisq_p_values, f_test
from linmod.language import Node, deparse, parse_formula
from linmod.models import Fit, Generalized, Linear, Model, Score, Search, unabsorbed_model
from linmod.report import Column, Role

type Scope = str | Sequence[str] | Fit


def drop1(fit: Fit, scope: Scope | None = None, *, test: Test = "none", k: float = 2) -> AnovaTable:
    """Try dropping each term on its own, as R's ``drop1``.

    Parameters
    ----------
    fit : LinearModel
    scope : str or list of str, optional
        The terms to try, as a formula or by name. The default is those that no other contains.
    test : {"none", "F", "Chisq", "LRT"}
    k : float
        The AIC's penalty for each coefficient.

    Returns
    -------
    AnovaTable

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
    model = unabsorbed_model(fit, "drop1")
    terms = model.terms
    if scope is None:
        tried = droppable(terms, ())
    else:
        wanted = scope_terms(terms, scope)
        tried = [
            position(terms, wanted.sets[at], wanted.labels[at])
            for at in _as_listed(terms, wanted, scope)
        ]
    labels = [terms.labels[at] for at in tried]
    return _report(
        model, "deletions", labels, changes(model.score, without_each(model, tried), k, -1), test
    )


def add1(
    fit: Fit,
    scope: Scope,
    *,
    test: Test = "none",
    k: float = 2,
    env: Variables | None = None,
) -> AnovaTable:
    """Try adding each term on its own, as R's ``add1``.

    Parameters
    ----------
    fit : LinearModel
    scope : str, fit or list of str
        The largest model, such as ``"~ .^2"``, or the names of the terms to try. From a
        formula, a term is tried only if the fit has the terms that it contains.
    test : {"none", "F", "Chisq", "LRT"}
    k : float
        The AIC's penalty for each coefficient.
    env : mapping, optional
        As in `lm`.

    Returns
    -------
    AnovaTable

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
    model = unabsorbed_model(fit, "add1")
    upper = scope_terms(model.terms, scope)
    is_model = isinstance(scope, Fit) or "~" in scope
    tried = addable(model.terms, upper) if is_model else _as_listed(model.terms, upper, scope)
    if not tried:
        raise LinmodError("The scope has no term to add: the fit has them all.")
    search = model.search([upper.node(upper.terms[at]) for at in tried], caller_scope(env))
    current, *others = with_each(search, model, upper, tried)
    labels = [upper.labels[at] for at in tried]
    return _report(model, "additions", labels, changes(current, others, k, 1), test)


def scope_terms(terms: Terms, scope: Scope) -> Terms:
    """A scope's terms. In a formula, a dot stands for the model's."""
    scope = scope.formula if isinstance(scope, Fit) else scope
    text = scope if isinstance(scope, str) else " + ".join(map(str, scope)) or "1"
    return terms.updated(parse_formula(text if "~" in text else f"~ {text}")._replace(left=None))


def _as_listed(terms: Terms, wanted: Terms, scope: Scope) -> list[int]:
    """The places of the `wanted` terms. A formula sorts them by degree, and a list does not."""
    items = [] if isinstance(scope, str | Fit) else map(str, scope)
    listed = dict.fromkeys(term for item in items for term in scope_terms(terms, item).sets)
    places = {term: at for at, term in enumerate(wanted.sets)}
    return [places[term] for term in listed if term in places] or list(places.values())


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
    return [
        at
        for at, term in absent.items()
        if len(term) == 1 or not any(other < term for other in absent.values())
    ]


def moved(terms: Terms, sign: str, nodes: Sequence[Node]) -> Terms:
    """The terms with some added ("+") or dropped ("-"), as R's `update` would write them."""
    return expand(terms.changed(sign, nodes).simplified())


def without_each(model: Model, tried: list[int]) -> list[Score]:
    spans = model.design.term_columns
    return model.scores([spans[at] for at in tried])


def with_each(search: Search, here: Model, upper: Terms, tried: list[int]) -> list[Score]:
    """The model, and then the model with each term. Where it is the same, all are coded as one."""
    terms, own = here.terms, here.score
    added = {at: upper.node(upper.terms[at]) for at in tried}
    largest = search.candidates.design(moved(terms, "+", list(added.values())))
    columns = dict(zip(largest.terms.sets, largest.term_columns, strict=True))
    present = sorted([*range(terms.intercept), *(at for x in terms.sets for at in columns[x])])
    first, *others = search.scores(here, largest, present, [columns[upper.sets[x]] for x in tried])
    recoded = _coded_by_others(terms, largest) if len(tried) > 1 else ()

    def alone(at: int) -> Score:
        design = search.candidates.design(moved(terms, "+", [added[at]]))
        return search.scores(here, design, range(len(design.names)), [])[0]

    is_same = math.isclose(first.deviance, own.deviance, rel_tol=1e-10, abs_tol=1e-20)
    if first.rank == own.rank and (is_same or _is_exact(here)):
        pairs = zip(tried, others, strict=True)
        return [first, *(alone(at) if upper.sets[at] in recoded else x for at, x in pairs)]
    # A new term changed the coding of an old one, as x does that of g:x.
    return [own, *map(alone, tried)]


def _coded_by_others(terms: Terms, largest: Design) -> list[frozenset[str]]:
    """Terms in which a factor may have contrasts only because another new term is there."""
    factors = {largest.terms.variables[at].text for at, x in largest.shapes.items() if x.is_factor}
    # The intercept is the term of no variables.
    margins = {*terms.sets, frozenset()} if terms.intercept else set(terms.sets)
    return [x for x in largest.terms.sets if any(x - {name} not in margins for name in x & factors)]


def _is_exact(model: Model) -> bool:
    return isinstance(model, Linear) and model.solution.is_nearly_exact


class Change(NamedTuple):
    """A row of the table. `gain` is the deviance that the larger model of the pair explains."""

    df: float
    gain: float
    deviance: float
    aic: float


def changes(current: Score, others: Sequence[Score], k: float, sign: int) -> list[Change]:
    """The row for no change, then one for each addition (`sign` is 1) or deletion (-1)."""
    check_number("k", k)
    result = [Change(np.nan, np.nan, current.deviance, current.criterion(k))]
    for other in others:
        df, difference = other.rank - current.rank, current.deviance - other.deviance
        if not df and abs(difference) <= 1e-9 * current.deviance:
            other, difference = current, 0.0  # It is the same model, but for rounding.
        # Both are negative if a new term makes nearly collinear columns count as aliased.
        result.append(
            Change(sign * df, sign * difference + 0.0, other.deviance, other.criterion(k))
        )
    return result


def change_columns(model: Model, rows: Sequence[Change]) -> list[Column]:
    df, gain, deviance, aic = np.array(rows).T
    if isinstance(model, Generalized):
        has_aic = not (model.family.is_quasi or math.isnan(model.scaled_change(1, 1)))
        criteria = [Column("AIC", aic)] if has_aic else []
        return [Column("Df", df, Role.DF), Column("Deviance", deviance), *criteria]
    return [
        Column("Df", df, Role.DF),
        Column("Sum of Sq", gain, Role.SUM_OF_SQUARES),
        Column("RSS", deviance, Role.RSS),
        Column("AIC", aic),
    ]


def _likelihood_ratios(model: Model, deviance: Floats, gain: Floats, df: Floats) -> list[Column]:
    if not isinstance(model, Generalized):
        statistics = model.estimation.tally.rows * np.abs(np.log(deviance / deviance[0]))
        return [chisq_p_values(statistics, df)]
    statistics = np.abs([np.nan, *(model.scaled_change(deviance[0], x) for x in deviance[1:])])
    statistics[gain < 0] = 0  # The larger fit stopped short of the smaller.
    name = "LRT" if model.family.known_dispersion else "scaled dev."
    return [Column(name, statistics), chisq_p_values(statistics, df)]


def warn_of_nonsense(model: Model) -> None:
    if _is_exact(model):
        warn("attempting model selection on an essentially perfect fit is nonsense")


def _report(
    model: Model, kind: str, labels: list[str], rows: list[Change], test: Test
) -> AnovaTable:
    test = matched("test", test, get_args(Test))
    if test == "F" and isinstance(model, Generalized) and model.family.known_dispersion:
        warn(f"F test assumes 'quasi{model.family.name}' family")
    warn_of_nonsense(model)
    columns, estimation = change_columns(model, rows), model.estimation
    df, gain, deviance, _ = np.array(rows).T
    df = np.where(df > 0, df, np.nan)
    with np.errstate(all="ignore"):
        if test == "F":
            # The larger model of each pair gives the error variance.
            left = estimation.df_residual - (df if kind == "additions" else 0)
            variance = np.minimum(deviance, deviance[0]) / left
            columns += f_test(np.maximum(gain, 0) / df / variance, df, left)
        elif test != "none":
            columns += _likelihood_ratios(model, deviance, gain, df)
    heading = f"Single term {kind}\n\nModel:\n{deparse(model.terms.formula.node)}"
    return AnovaTable(anova_table(["<none>", *labels], columns, ~np.isnan(df)), heading)
