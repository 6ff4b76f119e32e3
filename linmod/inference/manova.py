"""Multivariate analysis of variance, from the triangle of `[X Y]`.

Each test is a function of the eigenvalues of E⁻¹H, where E has the residuals' cross-products and
H those that a hypothesis explains. Both are kept as roots, a row for each degree of freedom.
"""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
import scipy

from linmod.arrays import Floats
from linmod.errors import DataError, LinmodError
from linmod.inference.anova_tables import AnovaTable, anova_table, differences, nested_table
from linmod.inference.estimates import upper_f
from linmod.inference.squares import containing_columns, sum_coded_columns
from linmod.linalg import norms, reveal_rank, upper
from linmod.models import Model, Multivariate, check_comparable
from linmod.report import Column, Role

MultivariateTest = Literal["Pillai", "Wilks", "Hotelling-Lawley", "Roy"]


def manova(given: Sequence[Model | Multivariate], kind: int, test: str | None) -> AnovaTable:
    """The tests of one model's terms, or between several models."""
    models = [model for model in given if isinstance(model, Multivariate)]
    if len(models) < len(given):
        raise LinmodError(
            'A multivariate test needs several responses in every fit, as in "cbind(y1, y2) ~ x". '
            "For one response, omit test=."
        )
    if test not in (None, *get_args(MultivariateTest)):
        raise LinmodError(
            f'Several responses have the tests "Pillai", "Wilks", "Hotelling-Lawley" and "Roy". '
            f'For test="{test}", pick one response, as in fit[{models[0].names[0]!r}].'
        )
    test = test or "Pillai"
    if len(models) > 1:
        return _nested(models, test)
    return _sequential(models[0], test) if kind == 1 else _adjusted(models[0], kind, test)


def _error_root(model: Multivariate) -> Floats:
    root, df = model.residual_root, model.responses[0].estimation.df_residual
    if df < len(root):
        raise DataError(
            f"A test of {len(root)} responses needs as many residual degrees of freedom, and the "
            f"fit has {df}. Use fewer responses or fewer terms."
        )
    spread = norms(model.triangle.r[:, -len(root) :])
    lost = np.abs(root.diagonal()) <= np.maximum(1e-7 * norms(root), 1e-13 * spread)
    if lost.any():
        raise DataError(
            f"The residuals of {model.names[int(lost.argmax())]} are zero, or a combination of "
            "those of the responses before it. Leave that response out."
        )
    return root


def _whitened(root: Floats, error: Floats) -> Floats:
    """The responses in units that make E the identity."""
    return np.asarray(scipy.linalg.solve_triangular(error, root.T, trans="T").T)


def _term_tests(model: Multivariate, roots: Sequence[Floats], test: str) -> Floats:
    error, df = _error_root(model), model.responses[0].estimation.df_residual
    results = np.full((len(roots), 4), np.nan)
    for row, root in zip(results, roots, strict=True):
        if len(root):
            values = scipy.linalg.svdvals(_whitened(root, error)) ** 2
            row[:] = _approximate_f(test, values, len(error), len(root), df)
    return results


def _approximate_f(
    test: str, values: Floats, p: int, q: int, df: int
) -> tuple[float, float, float, float]:
    """The statistic, its F and that F's degrees of freedom, for p responses and q constraints."""
    s, larger = min(p, q), max(p, q)
    if test == "Pillai":
        statistic = (values / (1 + values)).sum()
        rest = (1 / (1 + np.sort(values)[-s:])).sum()  # s − V, without cancellation.
        ratio, first, second = statistic / rest, p * q, float(s * (df - p + s))
    elif test == "Wilks":  # Rao's approximation.
        power = ((p * p * q * q - 4) / (p * p + q * q - 5)) ** 0.5 if p * q > 2 else 1.0
        logarithm = np.log1p(values).sum()
        statistic, ratio = np.exp(-logarithm), np.expm1(logarithm / power)
        first, second = p * q, (df - (p - q + 1) / 2) * power - (p * q - 2) / 2
    elif test == "Hotelling-Lawley":
        statistic = values.sum()
        ratio, first, second = statistic / s, p * q, s * (df - p - 1) + 2
    else:  # An upper bound on F.
        statistic = ratio = values.max()
        first, second = larger, df - larger + q
    return statistic, ratio * second / first if second > 0 else np.nan, first, second


def _test_columns(name: str, results: Floats) -> list[Column]:
    statistics, ratios, first, second = results.T
    return [
        Column(name, statistics),
        Column("approx F", ratios),
        Column("num Df", first),
        Column("den Df", second),
        Column("Pr(>F)", upper_f(ratios, first, second), Role.P_VALUE),
    ]


def _labels(model: Multivariate) -> list[str]:
    terms = model.spec.design.terms
    return ["(Intercept)"] * terms.intercept + list(terms.labels)


def _sequential(model: Multivariate, test: str) -> AnovaTable:
    estimation = model.responses[0].estimation
    kept, effects = estimation.kept, model.rotated[: estimation.rank]
    every = [effects[(x.start <= kept) & (kept < x.stop)] for x in model.spec.design.blocks]
    roots = {label: root for label, root in zip(_labels(model), every, strict=True) if len(root)}
    results = np.vstack([_term_tests(model, list(roots.values()), test), np.full(4, np.nan)])
    dfs = np.array([*map(len, roots.values()), estimation.df_residual], float)
    columns = [Column("Df", dfs, Role.DF), *_test_columns(test, results)]
    return AnovaTable(anova_table([*roots, "Residuals"], columns), "Analysis of Variance Table\n")


def _adjusted(model: Multivariate, kind: int, test: str) -> AnovaTable:
    design, r = model.spec.design, model.triangle.about(0.0)
    labels, spans = list(design.terms.labels), design.term_columns
    absent = containing_columns(design)
    if kind == 3 or not labels:
        kind, r, labels = 3, sum_coded_columns(design, r), _labels(model)
        spans, absent = [range(x.start, x.stop) for x in design.blocks], [[] for _ in labels]
    roots = [_added(model, r, own, above) for own, above in zip(spans, absent, strict=True)]
    columns = [
        Column("Df", np.array([len(root) for root in roots], float), Role.DF),
        *_test_columns("test stat", _term_tests(model, roots, test)),
    ]
    heading = f"\nType {'I' * kind} MANOVA Tests: {test} test statistic"
    return AnovaTable(anova_table(labels, columns), heading)


def _added(model: Multivariate, r: Floats, columns: range, absent: Sequence[int]) -> Floats:
    """The root of what some columns add to all the rest but the `absent`."""
    width = len(model.spec.design.names)
    order = np.array([*sorted(set(range(width)).difference(columns, absent)), *columns], int)
    ordered = upper(r.T[[*order, -1]])
    kept = order[reveal_rank(ordered, model.spec.arguments.tol, model.rows.tally.observations)[0]]
    effects = upper(r.T[[*kept, *range(r.shape[1] - len(model.names), r.shape[1])]])[
        : len(kept), len(kept) :
    ]
    return effects[np.isin(kept, columns)]


def _nested(models: Sequence[Multivariate], test: str) -> AnovaTable:
    for other in models[1:]:
        if len(other.responses) != len(models[0].responses):
            raise LinmodError("anova compares fits of the same responses, and these have others.")
        for pair in zip(models[0].responses, other.responses, strict=True):
            check_comparable(*pair)
    dfs = np.array([model.responses[0].estimation.df_residual for model in models], float)
    error, gained = _error_root(models[int(dfs.argmin())]), differences(dfs)
    roots = [model.residual_root for model in models]
    products = [x.T @ x for x in (_whitened(root, error) for root in roots)]
    results = np.full((len(models), 4), np.nan)
    for at in np.flatnonzero(np.abs(gained) > 0):
        values = np.linalg.eigvalsh((products[at - 1] - products[at]) * np.sign(gained[at]))
        if values[0] > -1e-8 * max(values[-1], 1):  # Or neither model lies within the other.
            q, df = int(abs(gained[at])), int(dfs.min())
            results[at] = _approximate_f(test, np.maximum(values, 0), len(error), q, df)
    variances = np.exp([2 * np.log(np.abs(root.diagonal())).mean() for root in roots]) / dfs
    columns = [
        Column("Res.Df", dfs, Role.RESIDUAL_DF),
        Column("Df", 0 - gained, Role.DF),
        Column("Gen.var.", variances),
        *_test_columns(test, results),
    ]
    return nested_table("Analysis of Variance Table", models, columns)
