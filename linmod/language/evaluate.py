"""The value of an expression on some data, by walking its tree."""

from collections.abc import Callable
from enum import Enum
from functools import partial
from types import FunctionType
from typing import Self, cast

import numpy as np
import pandas as pd

from linmod.data import (
    NO_ROWS,
    Duration,
    Factor,
    Hidden,
    Logical,
    Matrix,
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
from linmod.errors import DataError, FormulaError, LinmodError
from linmod.language.advice import is_from_linmod, unknown_function
from linmod.language.functions.arithmetic import cbind
from linmod.language.functions.registry import CODINGS, FUNCTIONS, Function
from linmod.language.indexing import (
    ROWS_ADVICE,
    matrix_columns,
    member,
    positions,
    row_count,
    table_columns,
    table_named,
)
from linmod.language.operators import binary, call_ufunc, unary
from linmod.language.other_fits import Answer, Request, already_borrowed, borrow, request_in
from linmod.language.state import Key, TransformState, conformed, levels_of, other_rows
from linmod.language.syntax import Call, Chain, Constant, Group, Index, Name, Node, Unary
from linmod.language.user_functions import Sample, call_own, sample_of, to_python

_CONSTANTS: dict[str, Value] = {
    **dict.fromkeys(["TRUE", "T", "True"], Logical(np.ones(1))),
    **dict.fromkeys(["FALSE", "F", "False"], Logical(np.zeros(1))),
    **dict.fromkeys(["NaN", "np.nan"], np.array([np.nan])),
    **dict.fromkeys(["Inf", "np.inf"], np.array([np.inf])),
    **dict.fromkeys(["pi", "np.pi"], np.array([np.pi])),
    "np.e": np.exp([1.0]),
    "NA": Logical(np.array([np.nan])),
}
_NO_NUMBERS = np.empty(0)
# Options that are on the scale of the data, and so keep their units.
_MEASURED = ("breaks", "knots", "boundary_knots", "center")
_PACKAGES = ("base::", "stats::", "splines::")


class Use(Enum):
    """What a value is wanted for."""

    ROWS = "one element for each row"
    SUMMARY = "a summary of a column, such as its mean"
    LEARNING = "one element for each of the fit's rows, which new rows need not have"
    OPTION = "an option, such as knots"


class Evaluator:
    """Evaluates expressions on the fit's own rows, and fills in a copy of the transform state."""

    def __init__(self, table: Table, scope: Variables, state: TransformState | None = None):
        self.table, self.scope, self.use = table, scope, Use.ROWS
        self.state = TransformState() if state is None else state.copy()
        self.enclosing: Node | None = None  # The innermost summary or option under way.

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
            value = self.quiet_value(node)
        self.table.check_length(node.text, value)
        return value

    @np.errstate(all="ignore")
    def quiet_value(self, node: Node) -> Value:
        """As in R, an undefined result is just a missing value."""
        return self.value(node)

    def identifier(self, node: Node) -> Value:
        """A variable that only groups rows. A column's levels, often millions, are not learnt."""
        if not (isinstance(node, Name) and node.name in self.table.keys):
            return self.variable(node)
        value = self.look_up(node.name, node)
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
            case Index():
                return self.index(node)
            case Call():
                return self.call(node)
        raise FormulaError(f"{node.text} is a formula, where a value is needed.")

    def constant(self, node: Node, use: Use = Use.OPTION) -> Value:
        """A value that does not go with the rows, so that new rows do not change it."""
        key = node.text, "value", 0
        if key not in self.state.learnt:
            inner = self.used_for(use)
            inner.enclosing = node
            is_summary = use is Use.SUMMARY and isinstance(node, Call)
            self.state.learnt[key] = inner.run(node) if is_summary else inner.value(node)  # type: ignore[arg-type]
        return cast(Value, self.state.learnt[key])

    def name(self, node: Node) -> Value:
        """A variable: `x`, `d$x`, or what another fit gives."""
        value = self.look_up(node.shown, node)
        if isinstance(value, Factor):
            value = conformed(value, self.recall(node, {}, levels_of, value))
        return value

    def look_up(self, name: str, node: Node) -> Value:
        if name in self.table.keys:
            value = self.table.column(name)
        else:
            value = self.outside(name, node)
            if length(value) == 1 or (name in self.state.borrowed and name in self.state.captured):
                return value
        if self.use is Use.ROWS:
            is_number = type(value) is np.ndarray
            self.state.inputs[name] = _NO_NUMBERS if is_number else take(value, NO_ROWS)
        return value

    def outside(self, name: str, node: Node) -> Value:
        """A variable from the caller's scope, or one of R's constants."""
        table, captured = self.table, self.state.captured
        by_row = self.use in (Use.ROWS, Use.LEARNING)
        if (borrowed := self.borrowed(name, node)) is not None:
            return borrowed
        if name in table.outside:
            return table.outside[name]
        if name in captured and (not by_row or length(captured[name]) == 1):
            return captured[name]
        if isinstance(node, Chain):
            thing = member(node, self.scope)
        elif isinstance(node, Index) and (other := table_named(node.children[0], self.scope)):
            thing = _blame(node, table_columns, other, self.constant(node.children[-1]))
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

    def borrowed(self, name: str, node: Node) -> Value | None:
        """What another fit gives, if that is what a variable stands for."""
        table = None if self.is_summary_of_one_fit() else self.table
        if (known := already_borrowed(name, self.state, table)) is not None:
            return known
        if request := request_in(node, self.scope):
            return borrow(name, request, self.answer(node, request), self.state, table)
        if name in self.state.borrowed and name not in self.table.outside:
            raise Table().not_found(self.state.borrowed[name], self.scope)
        return None

    def answer(self, node: Node, request: Request) -> Answer:
        return _blame(node, request.answer, self.scope, lambda x: to_python(self.constant(x)))

    def is_summary_of_one_fit(self) -> bool:
        """As in `sd(resid(m))`, where the fit's rows meet no others, and so need no matching."""
        if self.enclosing is None:
            return False
        parts = [
            x.children[0] if x.children else x
            for x in TransformState().variables_in([self.enclosing])
        ]
        return len({x.text for x in parts} - _CONSTANTS.keys()) == 1

    def index(self, node: Index) -> Value:
        """Columns of a table or a matrix, or elements that do not go with the rows."""
        target, *subscripts = node.children
        if not subscripts[-1].text or [x.text for x in subscripts[:-1]] not in ([], [""]):
            raise FormulaError(f"Cannot evaluate {node.text}: {ROWS_ADVICE}.")
        is_known = node.text in self.state.inputs or node.text in self.state.captured
        if is_known or (target.shown not in self.table.keys and table_named(target, self.scope)):
            return self.name(node)
        if len(subscripts) == 2:
            columns = self.value(target), self.constant(subscripts[1])
            return _blame(node, matrix_columns, *columns, target)
        key = node.text, "value", 0
        if key not in self.state.learnt:
            whole = self.used_for(Use.OPTION)
            whole.use, whole.enclosing = Use.OPTION, node
            self.state.learnt[key] = whole.elements(node, target, subscripts[0])
        chosen = cast(Value, self.state.learnt[key])
        if self.enclosing is None and self.use is not Use.OPTION and length(chosen) != 1:
            raise FormulaError(f"Cannot evaluate {node.text}: {ROWS_ADVICE}.")
        return chosen

    def elements(self, node: Index, target: Node, subscript: Node) -> Value:
        value, index, named = self.value(target), self.value(subscript), None
        if isinstance(index, Factor):
            request = request_in(target, self.scope)
            named = self.answer(target, request)[0] if request else self.scope.get(target.shown)
        names = list(map(str, named.index)) if isinstance(named, pd.Series) else []
        if isinstance(value, Matrix):
            raise FormulaError(
                f"For a column of a matrix, write {target.text}[, {subscript.text}]."
            )
        return take(value, _blame(node, positions, index, length(value), names))

    def recall[Result](
        self, node: Node, asked: dict[str, int], statistic: Callable[..., Result], *data: object
    ) -> Result:
        """A statistic of the fit's rows. `asked` tells apart the requests of one call."""
        name = statistic.__name__
        asked[name] = asked.get(name, -1) + 1
        key = node.text, name, asked[name]
        if key not in self.state.learnt or name == other_rows.__name__:
            self.state.learnt[key] = self.learn(key, statistic, *data)
        return cast(Result, self.state.learnt[key])

    def learn[Result](self, key: Key, statistic: Callable[..., Result], *data: object) -> Result:
        return statistic(*data)

    def call(self, node: Call) -> Value:
        name = _bare_name(node)
        if name not in FUNCTIONS and (
            node.text in self.state.borrowed or request_in(node, self.scope)
        ):
            return self.name(node)
        if own := self.own_function(name):
            return self.call_own(node, own)
        if name in ("nrow", "NROW") and (size := self.rows_of_table(node)) is not None:
            return size
        if name in FUNCTIONS:
            return self.constant(node, Use.SUMMARY) if FUNCTIONS[name].summary else self.run(node)
        if name == "cbind":
            named = [(key or getattr(x, "name", ""), self.value(x)) for key, x in node.arguments]
            return _blame(node, cbind, named)
        ufunc = vars(np).get(name.partition(".")[2]) if name.startswith(("np.", "numpy.")) else None
        if isinstance(ufunc, np.ufunc):
            return _blame(node, call_ufunc, ufunc, [self.value(x) for _, x in node.arguments])
        raise unknown_function(node, self.scope)

    def rows_of_table(self, node: Call) -> Value | None:
        """`nrow(d)`, where d is a table in the caller's scope."""
        for argument in node.children[:1]:
            if table := table_named(argument, self.scope):
                self.state.borrowed[node.text] = argument.shown
                self.state.captured.setdefault(node.text, np.array([float(row_count(table))]))
        return self.state.captured.get(node.text)

    def own_function(self, name: str) -> Callable[..., object] | None:
        """The caller's function. It hides R's of that name only if the caller wrote it."""
        if name not in self.state.functions:
            thing = None if name.startswith("__") else self.scope.get(name)
            if isinstance(thing, Hidden) and (thing.is_function or name not in FUNCTIONS):
                visible(name, thing)
            if not callable(thing) or is_from_linmod(thing):
                return None
            home = getattr(thing, "__module__", None)
            written = isinstance(thing, FunctionType) and self.scope.get("__name__", home) == home
            if name in FUNCTIONS and not written:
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

    def run(self, node: Call, function: Function | None = None) -> Value:
        function = function or FUNCTIONS[_bare_name(node)]
        listed: list[object] = []
        named: dict[str, object] = {}
        if function.learns:
            listed.append(partial(self.recall, node, {}))
        for name, argument in _blame(node, function.match, node.arguments):
            if not name:
                listed.append(self.value(argument))
            elif name == function.deferred:
                named[name] = partial(self.used_for(Use.LEARNING).value, argument)
            elif not function.is_option(name):
                named[name] = self.value(argument)
            elif argument.text not in ("NULL", "None"):
                named[name] = self.option(name, argument)
        result: Value = _blame(node, partial(function.run, *listed, **named))
        return result

    def option(self, name: str, node: Node) -> object:
        if name == "contr" and f"contr.{node.text.removeprefix('contr.')}" in FUNCTIONS:
            return node.text
        if name == "contr" and (coding := getattr(node, "function", node.text)) in CODINGS:
            return self.run(node if isinstance(node, Call) else Call(coding, []), CODINGS[coding])
        if name == "fun":
            return node.text.strip('"').removeprefix("np.")
        value = self.constant(node)
        has_unit = name in _MEASURED and isinstance(value, Times | Duration)
        return value if has_unit else to_python(value)


def is_row_by_row(node: Node) -> bool:
    """Whether an expression's value for a row is sure not to depend on the other rows."""
    names = [_bare_name(part) for part in node.walk() if isinstance(part, Call)]
    return all(
        x in ("ifelse", "if_else") or (x in FUNCTIONS and not FUNCTIONS[x].learns) for x in names
    )


def _bare_name(call: Call) -> str:
    """The function's name, without the package of R's that it is in."""
    name = call.function
    return name.partition("::")[2] if name.startswith(_PACKAGES) else name


def _literal(node: Constant) -> Value:
    if isinstance(node.value, str):
        return text([node.value])
    return _CONSTANTS.get(node.text, np.empty(0)) if node.value is None else np.array([node.value])


def _blame[Result](node: Node, function: Callable[..., Result], *arguments: object) -> Result:
    """Run a function, and name the expression in whatever goes wrong."""
    try:
        return function(*arguments)
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as error:
        cause = None if isinstance(error, LinmodError) else error
        problem = str(error).rstrip(".")
        raise DataError(f"Cannot evaluate {node.text}: {problem}.") from cause
