"""The value of an expression on some data, by walking its tree."""

from collections.abc import Callable
from enum import Enum
from functools import partial
from types import FunctionType
from typing import Self, TypeVar, cast

import numpy as np
import pandas as pd

from linmod.data import (
    NO_ROWS,
    Duration,
    Factor,
    Hidden,
    Logical,
    Table,
    Times,
    Value,
    Variables,
    is_variable,
    length,
    read,
    take,
    text,
    visible,
)
from linmod.errors import DataError, FormulaError, LinmodError, did_you_mean
from linmod.language.functions.arithmetic import cbind
from linmod.language.functions.conversions import same_kind
from linmod.language.functions.registry import FUNCTIONS
from linmod.language.operators import binary, call_ufunc, unary
from linmod.language.state import Key, TransformState, conformed, levels_of, other_rows
from linmod.language.syntax import Call, Chain, Constant, Group, Name, Node, Unary
from linmod.language.user_functions import Sample, call_own, check_row_by_row, sample_of, to_python

_CONSTANTS: dict[str, Value] = {
    **dict.fromkeys(["TRUE", "T", "True"], Logical(np.ones(1))),
    **dict.fromkeys(["FALSE", "F", "False"], Logical(np.zeros(1))),
    **dict.fromkeys(["NaN", "np.nan"], np.array([np.nan])),
    **dict.fromkeys(["Inf", "np.inf"], np.array([np.inf])),
    **dict.fromkeys(["pi", "np.pi"], np.array([np.pi])),
    "np.e": np.exp([1.0]),
    "NA": Logical(np.array([np.nan])),
}
Result = TypeVar("Result")
_NO_NUMBERS = np.empty(0)
# Options that are on the scale of the data, and so keep their units.
_MEASURED = ("breaks", "knots", "boundary_knots", "center")
_PACKAGES = ("base::", "stats::", "splines::")


class Use(Enum):
    """What a value is wanted for."""

    ROWS = "one element for each row"
    SUMMARY = "a summary of a column, such as its mean"
    OPTION = "an option, such as knots"


class Evaluator:
    """Evaluates expressions on the fit's own rows, and fills in a copy of the transform state."""

    def __init__(self, table: Table, scope: Variables, state: TransformState | None = None):
        self.table, self.scope, self.use = table, scope, Use.ROWS
        self.state = TransformState() if state is None else state.copy()

    def used_for(self, use: Use) -> Self:
        """An evaluator for a part of an expression. It shares this one's state."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), use=use if self.use is not Use.SUMMARY else self.use)
        return other

    def variable(self, node: Node) -> Value:
        """A value with one element for each row."""
        if isinstance(node, Name):
            value = self.name(node)
            self.state.inputs.setdefault(node.name, _NO_NUMBERS)  # Even if there is one row.
        else:
            with np.errstate(all="ignore"):
                value = self.value(node)
        self.table.check_length(node.text, value)
        return value

    def value(self, node: Node) -> Value:
        match node:
            case Name():
                return self.name(node)
            case Constant():
                return _literal(node)
            case Group():
                return self.value(node.inner)
            case Unary() if node.operator != "~":
                return _blame(node, unary, node.operator, self.value(node.operand))
            case Chain() if node.is_chain("$"):
                return self.name(node)
            case Chain():
                result = self.value(node.first)
                for operator, operand in node.rest:
                    whole = operator in ("%in%", "%*%")
                    right = self.constant(operand) if whole else self.value(operand)
                    result = _blame(node, binary, operator, result, right)
                return result
            case Call():
                return self.call(node)
        raise FormulaError(f"{node.text} is a formula, where a value is needed.")

    def constant(self, node: Node, use: Use = Use.OPTION) -> Value:
        """A value that does not go with the rows, so that new rows do not change it."""
        key = node.text, "value", 0
        if key not in self.state.learnt:
            inner = self.used_for(use)
            is_summary = use is Use.SUMMARY and isinstance(node, Call)
            self.state.learnt[key] = inner.run(node) if is_summary else inner.value(node)  # type: ignore[arg-type]
        return cast(Value, self.state.learnt[key])

    def name(self, node: Name | Chain) -> Value:
        """A variable: `x`, or `d$x`."""
        value = self.look_up(node.shown, node)
        if isinstance(value, Factor):
            value = conformed(value, self.recall(node, {}, levels_of, value))
        return value

    def look_up(self, name: str, node: Name | Chain) -> Value:
        if name in self.table.keys:
            value = self.table.column(name)
        else:
            value = self.outside(name, node)
            if length(value) == 1:
                return value
        if self.use is Use.ROWS:
            is_number = type(value) is np.ndarray
            self.state.inputs[name] = _NO_NUMBERS if is_number else take(value, NO_ROWS)
        return value

    def outside(self, name: str, node: Name | Chain) -> Value:
        """A variable from the caller's scope, or one of R's constants."""
        table, captured, by_row = self.table, self.state.captured, self.use is Use.ROWS
        if name in table.outside:
            return table.outside[name]
        if name in captured and (not by_row or length(captured[name]) == 1):
            return captured[name]
        if isinstance(node, Chain):
            thing = _member(node, self.scope)
        elif name in self.scope and is_variable(name, self.scope[name]):
            thing = visible(name, self.scope[name])
        elif name in _CONSTANTS:
            return _CONSTANTS[name]
        else:
            raise table.not_found(name, self.scope)
        value = table.aligned(name, thing) if by_row else read(name, thing)
        if not by_row or length(value) == 1:
            captured[name] = value
        elif table.given and table.data is None:  # An unpickled frame may have had this column.
            raise table.not_found(name, self.scope)
        else:
            table.outside[name] = value
            captured.pop(name, None)
        return value

    def recall(
        self, node: Node, asked: dict[str, int], statistic: Callable[..., Result], *data: object
    ) -> Result:
        """A statistic of the fit's rows. `asked` tells apart the requests of one call."""
        name = statistic.__name__
        asked[name] = asked.get(name, -1) + 1
        key = node.text, name, asked[name]
        if key not in self.state.learnt or name == other_rows.__name__:
            self.state.learnt[key] = self.learn(key, statistic, *data)
        return cast(Result, self.state.learnt[key])

    def learn(self, key: Key, statistic: Callable[..., Result], *data: object) -> Result:
        return statistic(*data)

    def call(self, node: Call) -> Value:
        name = _bare_name(node)
        if own := self.own_function(name):
            return self.call_own(node, own)
        if name in FUNCTIONS:
            return self.constant(node, Use.SUMMARY) if FUNCTIONS[name].summary else self.run(node)
        if name == "cbind":
            named = [(key or getattr(x, "name", ""), self.value(x)) for key, x in node.arguments]
            return _blame(node, cbind, named)
        ufunc = vars(np).get(name.partition(".")[2]) if name.startswith(("np.", "numpy.")) else None
        if isinstance(ufunc, np.ufunc):
            return _blame(node, call_ufunc, ufunc, [self.value(x) for _, x in node.arguments])
        known = [*FUNCTIONS, "cbind", *(key for key, x in self.scope.items() if callable(x))]
        advice = did_you_mean(name.removeprefix("np."), known)
        raise FormulaError(f"There is no function {name!r} that a formula can call. {advice}")

    def own_function(self, name: str) -> Callable[..., object] | None:
        """The caller's function. It hides R's of that name only if the caller wrote it."""
        if name not in self.state.functions:
            thing = None if name.startswith("__") else self.scope.get(name)
            if isinstance(thing, Hidden) and (thing.is_function or name not in FUNCTIONS):
                visible(name, thing)
            if not callable(thing):
                return None
            home = getattr(thing, "__module__", None)
            written = isinstance(thing, FunctionType) and self.scope.get("__name__", home) == home
            if name in FUNCTIONS and (not written or str(home).startswith("linmod.")):
                return None
            self.state.functions[name] = thing
        return self.state.functions[name]

    def call_own(self, node: Call, function: Callable[..., object]) -> Value:
        arguments = [(name, self.value(argument)) for name, argument in node.arguments]
        result = call_own(node, function, arguments, self.table.size)
        self.check_own(node, function, sample_of(arguments, result, self.table.size))
        if isinstance(result, Factor):
            return conformed(result, self.recall(node, {}, levels_of, result))
        return result

    def check_own(self, node: Call, function: Callable[..., object], sample: Sample | None) -> None:
        """Keep a sample of the function's answers, to check later that it works row by row."""
        self.state.learnt[node.text, "sample", 0] = sample

    def run(self, node: Call) -> Value:
        function = FUNCTIONS[_bare_name(node)]
        listed: list[object] = []
        named: dict[str, object] = {}
        if function.learns:
            listed.append(partial(self.recall, node, {}))
        for name, argument in _blame(node, function.match, node.arguments):
            if not name:
                listed.append(self.value(argument))
            elif not function.is_option(name):
                named[name] = self.value(argument)
            elif argument.text not in ("NULL", "None"):
                named[name] = self.option(name, argument)
        result: Value = _blame(node, partial(function.run, *listed, **named))
        return result

    def option(self, name: str, node: Node) -> object:
        if name == "contr" and f"contr.{node.text.removeprefix('contr.')}" in FUNCTIONS:
            return node.text
        value = self.constant(node)
        has_unit = name in _MEASURED and isinstance(value, Times | Duration)
        return value if has_unit else to_python(value)


class NewDataEvaluator(Evaluator):
    """Takes every per-row variable from the new data, and all else from the transform state."""

    def __init__(self, table: Table, state: TransformState) -> None:
        super().__init__(table, {}, state)

    def can_evaluate(self, node: Node) -> bool:
        """Whether the new data has every per-row variable of an expression."""
        return self.state.inputs_of([node]).keys() <= self.table.keys.keys()

    def look_up(self, name: str, node: Name | Chain) -> Value:
        if name not in self.state.inputs:
            return self.outside(name, node)
        if name not in self.table.keys:
            advice = did_you_mean(name, self.table.keys)
            if isinstance(node, Chain):
                advice = "Fit the model with data= and plain column names."
            raise DataError(f"The new data has no column {name!r}, which the model uses. {advice}")
        return same_kind(name, self.table.column(name), self.state.inputs[name])

    def learn(self, key: Key, statistic: Callable[..., Result], *data: object) -> Result:
        if statistic.__name__ == other_rows.__name__:
            raise DataError("it depends on the other rows, so make it a column of the data")
        return statistic(*data)

    def check_own(self, node: Call, function: Callable[..., object], sample: Sample | None) -> None:
        fitted = self.state.learnt.get((node.text, "sample", 0))
        check_row_by_row(node, function, [fitted, sample], "to new rows")


def is_row_by_row(node: Node) -> bool:
    """Whether an expression's value for a row is sure not to depend on the other rows."""
    names = [_bare_name(part) for part in node.walk() if isinstance(part, Call)]
    return all(x == "ifelse" or (x in FUNCTIONS and not FUNCTIONS[x].learns) for x in names)


def _bare_name(call: Call) -> str:
    """The function's name, without the package of R's that it is in."""
    name = call.function
    return name.partition("::")[2] if name.startswith(_PACKAGES) else name


def _literal(node: Constant) -> Value:
    if isinstance(node.value, str):
        return text([node.value])
    return _CONSTANTS.get(node.text, np.empty(0)) if node.value is None else np.array([node.value])


def _blame(node: Node, function: Callable[..., Result], *arguments: object) -> Result:
    """Run a function, and name the expression in whatever goes wrong."""
    try:
        return function(*arguments)
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as error:
        cause = None if isinstance(error, LinmodError) else error
        problem = str(error).rstrip(".")
        raise DataError(f"Cannot evaluate {node.text}: {problem}.") from cause


def _member(node: Chain, scope: Variables) -> object:
    """The column that `d$x` names. Only frames and mappings have members."""
    owner, field = node.first, node.rest[0][1]
    name = field.value if isinstance(field, Constant) else getattr(field, "name", None)
    if not isinstance(owner, Name) or not isinstance(name, str) or len(node.rest) > 1:
        raise FormulaError(f"Cannot read {node.text}: write a frame's name, $ and a column's name.")
    if owner.name not in scope or not is_variable(owner.name, scope[owner.name]):
        raise Table().not_found(owner.name, scope)
    other = Table(visible(owner.name, scope[owner.name]))
    frame, keys = other.data, other.keys
    if name not in keys:
        raise FormulaError(f"{owner.name} has no column {name!r}. {did_you_mean(name, keys)}")
    return frame.iloc[:, keys[name]] if isinstance(frame, pd.DataFrame) else frame[name]
