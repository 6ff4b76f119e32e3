"""What an expression can take from another fit: `resid(m)`, `m$fitted.values`, `sigma(m)`.

Models are built on this package, so a fit is known here only by its methods and attributes.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from linmod.data import FitData, Table, Value, Variables, matched_result, read, visible
from linmod.errors import DataError, FormulaError, did_you_mean
from linmod.language.state import TransformState
from linmod.language.syntax import Call, Chain, Constant, Name, Node

# R's functions of a fit, and the method or attribute that gives the same.
VERBS = {
    **{name: name for name in ("resid", "fitted", "predict", "rstandard", "rstudent")},
    **{name: name for name in ("hatvalues", "dffits", "dfbeta", "dfbetas", "covratio")},
    **{name: name for name in ("coef", "sigma", "nobs", "deviance")},
    **dict.fromkeys(["fitted.values", "fitted_values"], "fitted"),
    **dict.fromkeys(["cooks.distance", "cooks_distance"], "cooks_distance"),
    **dict.fromkeys(["df.residual", "df_residual"], "df_residual"),
    "residuals": "resid",
    "weights": "prior_weights",
    "coefficients": "coef",
}
# What may follow `m$`.
_PARTS = (
    "coefficients",
    "residuals",
    "fitted.values",
    "weights",
    "rank",
    "df.residual",
    "deviance",
    "prior.weights",
    "linear.predictors",
)
_NOT_BY_ROW = {"coef", "coefficients", "sigma", "nobs", "deviance", "rank", "df_residual"}

# A Series, a frame or a number, and the new data that it is for, if that was given.
type Answer = tuple[Any, Table | None]


@runtime_checkable
class OtherFit(Protocol):
    def _fit_data(self) -> FitData: ...


class Request(NamedTuple):
    """An attribute or method of the fit that the caller knows as `owner`."""

    owner: str
    fit: OtherFit
    member: str
    arguments: Sequence[tuple[str, Node]] = ()

    @property
    def is_by_row(self) -> bool:
        return self.member not in _NOT_BY_ROW

    def answer(self, scope: Variables, option: Callable[[Node], object]) -> Answer:
        """The fit's own answer. `option` gives the value of an argument."""
        result = getattr(self.fit, self.member, None)
        if self.member == "prior_weights" and not hasattr(self.fit, self.member):
            result = getattr(self.fit, "weights", None)  # Only a glm has two kinds.
        if result is None:
            raise DataError(f"{self.owner} has no {self.member.removeprefix('prior_')}")
        given: dict[str, object] = {}
        if inspect.ismethod(result):
            # R takes these by position too, as in resid(m, "pearson").
            unnamed = ["newdata" if self.member == "predict" else "type"]
            for name, node in self.arguments:
                if not (name or unnamed):
                    raise DataError("name the arguments after the second")
                name = name.replace(".", "_") or unnamed.pop()
                if name not in inspect.signature(result).parameters:
                    raise DataError(f"there is no argument {name!r}")
                given[name] = _table(node, scope) if name == "newdata" else option(node)
            result = result(**given)
        elif self.arguments:
            raise DataError("there are too many arguments")
        if hasattr(type(result), "compute"):
            raise DataError(f"the rows of {self.owner} are in a Dask frame: make this a column")
        if not isinstance(result, pd.Series | pd.DataFrame | float | int | np.number):
            raise DataError("it must give numbers")
        return result, Table(given["newdata"]) if "newdata" in given else None


def already_borrowed(name: str, state: TransformState, table: Table | None) -> Value | None:
    """What was taken from a fit before, which stands even if its name has passed to another."""
    if name not in state.borrowed:
        return None
    return state.captured.get(name, None if table is None else table.outside.get(name))


def borrow(
    name: str, request: Request, answer: Answer, state: TransformState, table: Table | None
) -> Value:
    """Keep a fit's answer. One for each row is matched to the table's rows, if there is a table."""
    result, newdata = answer
    if not request.is_by_row:
        state.borrowed[name] = request.owner
        return state.captured.setdefault(name, read(name, result))
    if table is None:
        return read(name, result)
    if newdata is not None:
        newdata.check_length(name, np.empty(len(result)))
    source = FitData(newdata, [np.arange(len(result))]) if newdata else request.fit._fit_data()
    table.outside[name] = matched_result(name, result, source, table)
    state.borrowed[name] = request.owner
    return table.outside[name]


def request_in(node: Node, scope: Variables) -> Request | None:
    """What an expression asks of a fit in the caller's scope, if it is such an expression."""
    match node:
        case Call(
            function=verb, arguments=[("" | "object" | "model", Name(name=owner)), *rest]
        ) if verb.removeprefix("stats::") in VERBS:
            member = VERBS[verb.removeprefix("stats::")]
        case Call(function=dotted, arguments=rest) if dotted.rpartition(".")[2] in VERBS:
            owner, _, member = dotted.rpartition(".")  # Python's m.fitted()
        case Name(name=dotted) if dotted.rpartition(".")[2] in VERBS:
            (owner, _, member), rest = dotted.rpartition("."), ()
        case Chain(
            first=Call(function="summary", arguments=[("", Name(name=owner))]),
            rest=[("$", Name(name="sigma"))],
        ):
            member, rest = "sigma", ()
        case Chain(first=Name(name=owner), rest=[("$", Name(name=part) | Constant(value=part))]):
            fit = _fit_named(owner, scope)
            return Request(owner, fit, _part(owner, str(part))) if fit else None
        case _:
            return None
    fit = _fit_named(owner, scope)
    return Request(owner, fit, member, rest) if fit else None


def _fit_named(name: str, scope: Variables) -> OtherFit | None:
    thing = visible(name, scope.get(name)) if name else None
    return thing if isinstance(thing, OtherFit) else None


def _part(owner: str, given: str) -> str:
    """The attribute that `m$given` stands for. R lets the name be cut short, as in `m$res`."""
    matches = [part for part in _PARTS if part.startswith(given.replace("_", "."))]
    if len(matches) != 1:
        raise FormulaError(f"A formula cannot use {owner}${given}. {did_you_mean(given, _PARTS)}")
    return matches[0].replace(".", "_")


def _table(node: Node, scope: Variables) -> object:
    if not isinstance(node, Name) or node.name not in scope:
        raise DataError("newdata must be the name of a table")
    return visible(node.name, scope[node.name])
