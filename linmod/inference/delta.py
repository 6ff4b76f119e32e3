"""The delta method: a smooth function of the coefficients, taken as linear near the estimates."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from linmod.arrays import Floats
from linmod.errors import FormulaError, LinmodError, check_number
from linmod.inference.covariance_choice import read_covariance
from linmod.inference.equations import in_positions
from linmod.inference.estimates import Estimates, tidy_estimates
from linmod.inference.intervals import limits_table, percentages
from linmod.language import Call, Chain, Constant, Group, Name, Node, Unary, names_in, parse
from linmod.models import Clusters, Fit, Model, VcovOption, model_of
from linmod.report import Column, Role, TableReport, TestTable

_EXAMPLE = 'Write a function of the coefficients, such as "a/b" or "exp(a) - 1".'
# f(x + ih) has the imaginary part h·f′(x), with no difference to lose digits in.
_STEP = 1e-100
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
}
_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    **{name: getattr(np, name) for name in ("exp", "expm1", "log", "log2", "log10", "sqrt")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan")},
    "abs": lambda x: x * np.sign(x.real),
    "log1p": lambda x: scipy.special.log1p(x),
    "plogis": lambda x: 1 / (1 + np.exp(-x)),
    "pnorm": lambda x: scipy.special.ndtr(x),
    "dnorm": lambda x: np.exp(-x * x / 2) / math.sqrt(2 * math.pi),
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DeltaMethod(TableReport):
    """Functions of the coefficients with their standard errors and limits, in ``.table``."""

    level: float
    _estimates: Estimates
    _null: float

    def _confint(self, level: float | None) -> pd.DataFrame:
        return limits_table(self._estimates, self._numbers.index, level or self.level)

    def _tidy(self, level: float | None) -> pd.DataFrame:
        found = self._estimates
        limits = None if level is None else found.interval(level)
        departures = found._replace(value=found.value - self._null)
        table = tidy_estimates(list(self._numbers.index), departures, limits)
        return table.assign(estimate=found.value)


def delta_method(
    fit: Fit,
    g: str | Sequence[str],
    *,
    level: float = 0.95,
    rhs: float | None = None,
    vcov: VcovOption = None,
    cluster: Clusters = None,
    df: float | None = None,
    lag: int | None = None,
) -> DeltaMethod:
    """A function of the coefficients and its standard error, as car's ``deltaMethod``.

    Parameters
    ----------
    fit : fit
    g : str or list of str
        An expression in the coefficients' names, such as ``"-x / (2 * I(x^2))"``. It may use
        arithmetic, ``exp``, ``log``, ``sqrt``, ``abs``, ``plogis``, ``pnorm`` and trigonometry.
    level : float
        The level of the limits. As in car they are normal, unless there are clusters or `df`.
    rhs : float, optional
        A value to test against.
    vcov, cluster, df, lag : optional
        A covariance to use in place of the classical one. See `vcov`.

    Returns
    -------
    DeltaMethod

    Examples
    --------
    >>> delta_method(lm("mpg ~ hp + I(hp^2)", mtcars), "-hp / (2 * I(hp^2))").table.round(1)
                         Estimate    SE  2.5 %  97.5 %
    -hp / (2 * I(hp^2))     253.4  21.2  211.8   295.1
    """
    model, texts = model_of(fit), np.ravel(np.asarray(g, dtype=object)).tolist()
    if not texts or not all(isinstance(text, str) for text in texts):
        raise LinmodError(f"g must be text, or a list of texts. {_EXAMPLE}")
    if rhs is not None:
        check_number("rhs", rhs, -math.inf)
    rows = np.array([_linearised(text, model) for text in texts])
    values, gradients = rows[:, 0], rows[:, 1:]
    covariance = read_covariance(fit, vcov, cluster, df, lag)
    errors = covariance.standard_errors((gradients @ covariance.root).T)
    found = Estimates(values, errors, covariance.df_of(gradients, math.inf))
    table = TestTable(texts, _columns(found, level, rhs), 5)
    return DeltaMethod(table, "", covariance.note, level=level, _estimates=found, _null=rhs or 0)


def _columns(found: Estimates, level: float, rhs: float | None) -> list[Column]:
    """The roles are those by which car prints: all in one format, up to the last or the test."""
    limits = found.interval(level)
    names, values = ["Estimate", "SE", *percentages(level)], [*found[:2], *limits]
    columns = [Column(name, x, Role.ESTIMATE) for name, x in zip(names, values, strict=True)]
    if rhs is None:
        return [*columns[:-1], columns[-1]._replace(role=Role.STATISTIC)]
    null = Column("Hypothesis", np.full(len(found.value), float(rhs)), Role.ESTIMATE)
    return [*columns, null, *found._replace(value=found.value - rhs).columns()[2:]]


def _linearised(text: str, model: Model) -> Floats:
    """An expression's value at the estimates, and then its gradient."""
    names, estimation = model.design.names, model.estimation
    # car drops the parentheses, so that the name reads as a variable.
    alias = ["Intercept"] * (model.terms.intercept and "Intercept" not in names)
    try:
        node = parse(in_positions(text, [*names, *alias], _FUNCTIONS))
        places = {x: int(x[1:]) % len(names) for x in names_in(node)}
        _check_used(text, model, list(places.values()))
        centre = estimation.coefficients()[list(places.values())]
        steps = _STEP * np.where(centre, np.abs(centre), 1)
        moved = centre[:, None] + 1j * np.diag(steps)
        with np.errstate(all="ignore"):
            value = _value(node, dict(zip(places, centre, strict=True)))
            slopes = _value(node, dict(zip(places, moved, strict=True))).imag / steps
    except FormulaError:
        raise LinmodError(f"The expression {text!r} is malformed. {_EXAMPLE}") from None
    row = np.append(value, np.bincount(list(places.values()), slopes, len(names)))
    if not np.isfinite(row).all():
        raise LinmodError(f"{text!r} has no finite value or slope at the estimates.")
    return row


def _check_used(text: str, model: Model, used: Sequence[int]) -> None:
    if not used:
        raise LinmodError(f"The expression {text!r} involves no coefficient. {_EXAMPLE}")
    for at in used:
        if not model.estimation.has_error[at]:
            cause = "is aliased" if model.estimation.aliased[at] else "diverges under separation"
            raise LinmodError(f"{text!r} has no estimate, since {model.design.names[at]} {cause}.")


def _value(node: Node, coefficients: dict[str, Any]) -> Any:
    match node:
        case Name():
            return coefficients[node.name]
        case Constant() if isinstance(node.value, float | int):
            return np.float64(node.value)
        case Group():
            return _value(node.inner, coefficients)
        case Unary():
            return _value(node.operand, coefficients) * (-1 if node.operator == "-" else 1)
        case Chain() if all(sign in _OPERATORS for sign, _ in node.rest):
            result = _value(node.first, coefficients)
            for sign, operand in node.rest:
                result = _OPERATORS[sign](result, _value(operand, coefficients))
            return result
        case Call() if node.function in _FUNCTIONS and len(node.children) == 1:
            return _FUNCTIONS[node.function](_value(node.children[0], coefficients))
    raise FormulaError(node.text)
