"""The value of an expression on some data, by walking its tree."""

from collections.abc import Callable, Mapping
from functools import partial
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

from linmod.errors import DataError, FormulaError, LinmodError, did_you_mean
from linmod.formula import bases, factors, summaries  # noqa: F401  (they register functions)
from linmod.formula.arithmetic import cbind
from linmod.formula.contrasts import FAMILIES
from linmod.formula.foreign import Sample, call_own, call_ufunc, member, sample_of, to_python
from linmod.formula.learnt import Statistic, conformed, levels_of
from linmod.formula.memory import Memory
from linmod.formula.operators import binary, unary
from linmod.formula.registry import FUNCTIONS, Function
from linmod.formula.source import Hidden, Table, is_variable, not_found, read, visible
from linmod.formula.syntax import Call, Chain, Group, Literal, Name, Node, Unary, is_chain
from linmod.formula.values import (
    NO_ROWS,
    Duration,
    Factor,
    Logical,
    Times,
    Value,
    length,
    take,
    text,
)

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


class Evaluator:
    """Evaluates expressions on the fit's own rows, and fills `memory` as it goes."""

    def __init__(self, table: Table, scope: Mapping[str, Any], memory: Memory | None = None):
        self.table = table
        self.scope = scope
        self.memory = memory or Memory()
        self.by_row = True

    def variable(self, node: Node) -> Value:
        """A value with one element for each row."""
        if isinstance(node, Name):
            value = self.name(node)
            self.memory.inputs.setdefault(node.name, _NO_NUMBERS)  # Even if there is one row.
        else:
            with np.errstate(all="ignore"):
                value = self.value(node)
        self.table.check_length(node.text, value)
        return value

    def value(self, node: Node) -> Value:
        match node:
            case Name():
                return self.name(node)
            case Literal():
                return _literal(node)
            case Group():
                return self.value(node.inner)
            case Unary() if node.operator != "~":
                return _blame(node, unary, node.operator, self.value(node.operand))
            case Chain() if is_chain(node, "$"):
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

    def constant(self, node: Node, evaluate: Callable[[], Value] | None = None) -> Value:
        """A value that does not go with the rows, such as knots. New rows do not change it."""
        if node.text not in self.memory.constants:
            by_row, self.by_row = self.by_row, False
            try:
                self.memory.constants[node.text] = evaluate() if evaluate else self.value(node)
            finally:
                self.by_row = by_row
        return self.memory.constants[node.text]

    def name(self, node: Name | Chain) -> Value:
        """A variable: `x`, or `d$x`."""
        name = node.name if isinstance(node, Name) else node.text
        value = self.look_up(name, node)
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
        if self.by_row:
            self.memory.inputs[name] = (
                _NO_NUMBERS if type(value) is np.ndarray else take(value, NO_ROWS)
            )
        return value

    def outside(self, name: str, node: Name | Chain) -> Value:
        """A variable from the caller's scope, or one of R's constants."""
        known = (
            self.memory.outside
            if self.by_row or name in self.memory.inputs
            else self.memory.options
        )
        if name not in known:
            if isinstance(node, Chain):
                thing = member(node, self.table, self.scope)
            elif name in self.scope and is_variable(name, self.scope[name]):
                thing = visible(name, self.scope[name])
            elif name in _CONSTANTS:
                return _CONSTANTS[name]
            else:
                raise not_found(name, self.table, self.scope)
            known[name] = self.table.aligned(name, thing) if self.by_row else read(name, thing)
            # A pickle does not say which columns its frame had, and this may have been one.
            unpickled = self.table.given and self.table.data is None
            if unpickled and self.by_row and length(known[name]) > 1:
                raise not_found(name, self.table, self.scope)
        return known[name]

    def recall(
        self, node: Node, asked: dict[str, int], statistic: Statistic[Any], *data: Any
    ) -> Any:
        """A statistic of the fit's rows. `asked` tells apart the requests of one call."""
        name = statistic.__name__
        asked[name] = asked.get(name, -1) + 1
        key = node.text, name, asked[name]
        if key not in self.memory.statistics or statistic is summaries.other_rows:
            self.memory.statistics[key] = self.learn(key, statistic, *data)
        return self.memory.statistics[key]

    def learn(self, key: tuple[str, str, int], statistic: Statistic[Any], *data: Any) -> Any:
        return statistic(*data)

    def call(self, node: Call) -> Value:
        name = node.function
        name = name.partition("::")[2] if name.startswith(_PACKAGES) else name
        if own := self.own_function(name):
            return self.call_own(node, own)
        if name in FUNCTIONS:
            run = partial(self.run, node, FUNCTIONS[name])
            return self.constant(node, run) if FUNCTIONS[name].summary else run()
        if name == "cbind":
            named = [
                (given or getattr(x, "name", ""), self.value(x)) for given, x in node.arguments
            ]
            return _blame(node, cbind, named)
        ufunc = vars(np).get(name.partition(".")[2]) if name.startswith(("np.", "numpy.")) else None
        if isinstance(ufunc, np.ufunc):
            return _blame(node, call_ufunc, ufunc, [self.value(x) for _, x in node.arguments])
        known = [
            *FUNCTIONS,
            "cbind",
            *(key for key, thing in self.scope.items() if callable(thing)),
        ]
        advice = did_you_mean(name.removeprefix("np."), known)
        raise FormulaError(f"There is no function {name!r} that a formula can call. {advice}")

    def own_function(self, name: str) -> Callable[..., Any] | None:
        """The caller's function. It hides R's of that name only if the caller wrote it."""
        if name not in self.memory.functions:
            thing = None if name.startswith("__") else self.scope.get(name)
            if isinstance(thing, Hidden) and (thing.is_function or name not in FUNCTIONS):
                visible(name, thing)
            if not callable(thing):
                return None
            home = getattr(thing, "__module__", None)
            written = isinstance(thing, FunctionType) and self.scope.get("__name__", home) == home
            if name in FUNCTIONS and (not written or str(home).startswith("linmod.")):
                return None
            self.memory.functions[name] = thing
        return self.memory.functions[name]

    def call_own(self, node: Call, function: Callable[..., Any]) -> Value:
        arguments = [(name, self.value(argument)) for name, argument in node.arguments]
        result = call_own(node, function, arguments, self.table.size)
        self.check_own(node, function, sample_of(arguments, result, self.table.size))
        if isinstance(result, Factor):
            return conformed(result, self.recall(node, {}, levels_of, result))
        return result

    def check_own(self, node: Call, function: Callable[..., Any], sample: Sample | None) -> None:
        """On the fit's own rows any function will do. Keep the means to test it for others."""
        self.memory.statistics[node.text, "sample", 0] = sample

    def run(self, node: Call, function: Function) -> Value:
        listed: list[Any] = []
        named: dict[str, Any] = {}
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

    def option(self, name: str, node: Node) -> Any:
        if name == "contr" and node.text.removeprefix("contr.") in FAMILIES:
            return node.text
        value = self.constant(node)
        has_unit = name in _MEASURED and isinstance(value, Times | Duration)
        return value if has_unit else to_python(value)


def _literal(node: Literal) -> Value:
    if isinstance(node.value, str):
        return text([node.value])
    return _CONSTANTS.get(node.text, np.empty(0)) if node.value is None else np.array([node.value])


def _blame(node: Node, function: Callable[..., Result], *arguments: Any) -> Result:
    """Run a function, and name the expression in whatever goes wrong."""
    try:
        return function(*arguments)
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as error:
        cause = None if isinstance(error, LinmodError) else error
        problem = str(error).rstrip(".")
        raise DataError(f"Cannot evaluate {node.text}: {problem}.") from cause
