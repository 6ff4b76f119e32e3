"""The tree of an R expression. Every node carries its `text`, as R would deparse it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeGuard

from linmod.data import Variables
from linmod.report import format_number

# Binding strengths, from R's ?Syntax. Any %op% binds as "%" does.
BINARY = {
    "~": 1,
    **dict.fromkeys(["|", "||"], 2),
    **dict.fromkeys(["&", "&&"], 3),
    **dict.fromkeys(["<", ">", "<=", ">=", "==", "!="], 5),
    **dict.fromkeys(["+", "-"], 6),
    **dict.fromkeys(["*", "/"], 7),
    "%": 8,
    ":": 9,
    "^": 11,
    "$": 12,
}
UNARY = {"~": 1, "!": 4, "+": 10, "-": 10}
_UNSPACED = {"/", "^", ":", "$", "%%", "%/%"}

LITERALS = {"TRUE", "FALSE", "NA", "NaN", "Inf", "NULL"}
_RESERVED = LITERALS | {"if", "else", "for", "in", "while", "repeat", "break", "next", "function"}
_PLAIN_NAME = re.compile(r"(?:[^\W\d_]|\.(?!\d))[\w.]*")
_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"})


class Node:
    """Any expression."""

    text: str
    children: Sequence[Node] = ()

    @property
    def shown(self) -> str:
        """The expression as a label, or as a key: a column's name needs no backticks there."""
        return self.text

    def is_chain(self, *operators: str) -> bool:
        return isinstance(self, Chain) and self.rest[0][0] in operators

    def walk(self) -> Iterator[Node]:
        """Every node of the tree, the innermost first."""
        for child in self.children:
            yield from child.walk()
        yield self

    def with_dot(self, by: Node, context: str = "") -> Node:
        """Put `by` for each `.`. As an operand it gets parentheses, unless it starts a sum."""
        match self:
            case Name(name="."):
                is_loose = isinstance(by, Chain) and strength(by.rest[0][0]) < BINARY["+"]
                bare = not context or (context == "+" and not is_loose)
                return by if bare or not isinstance(by, Chain | Unary) else Group(by)
            case Group():
                return Group(self.inner.with_dot(by))
            case Unary():
                return Unary(self.operator, self.operand.with_dot(by, "-"))
            case Chain():
                first = self.first.with_dot(by, self.rest[0][0])
                return Chain(first, [(op, part.with_dot(by, "-")) for op, part in self.rest])
            case Index():
                return Index(self.function, [part.with_dot(by, "-") for part in self.children])
            case Call():
                return Call(self.function, [(n, part.with_dot(by)) for n, part in self.arguments])
        return self


class Name(Node):
    """A variable."""

    def __init__(self, name: str, text: str = "") -> None:
        self.name = name
        self.text = text or quote_name(name)

    @property
    def shown(self) -> str:
        return self.name


class Constant(Node):
    """A number, a string, or a word such as TRUE (whose value is None: its text says all)."""

    def __init__(self, value: float | str | None, text: str = "") -> None:
        self.value = value
        if isinstance(value, str):
            self.text = _quote(value, '"')
        else:
            self.text = text if text or value is None else format_number(value, 15)


class Group(Node):
    """An expression in parentheses."""

    def __init__(self, inner: Node) -> None:
        self.inner, self.children = inner, (inner,)
        self.text = f"({inner.text})"


class Unary(Node):
    """A prefix operator and its operand."""

    def __init__(self, operator: str, operand: Node) -> None:
        self.operator = operator
        self.operand, self.children = operand, (operand,)
        self.text = operator + operand.text


class Chain(Node):
    """Operands joined, left to right, by operators of one strength.

    `a + b - c` is one flat node, so that thousands of terms make no deep tree.
    """

    def __init__(self, first: Node, rest: Sequence[tuple[str, Node]]) -> None:
        self.first, self.rest = first, tuple(rest)
        children, words = [first], [first.text]
        for operator, node in rest:
            children.append(node)
            words += _spaced(operator), node.text
        self.children, self.text = tuple(children), "".join(words)


class Call(Node):
    """A function and its arguments, each with its name or an empty one."""

    def __init__(self, function: str, arguments: Sequence[tuple[str, Node]]) -> None:
        self.function = function
        self.arguments = tuple(arguments)
        self.children = tuple([node for _, node in arguments])
        listed = ", ".join([_named(name) + node.text for name, node in arguments])
        self.text = f"{function}({listed})"


class Index(Call):
    """`x[i]`, `X[, j]` or `d[["x"]]`. As in R, it is a call of `[` or `[[`."""

    def __init__(self, bracket: str, parts: Sequence[Node]) -> None:
        super().__init__(bracket, [("", part) for part in parts])
        listed = ", ".join([part.text for part in parts[1:]])
        self.text = parts[0].text + bracket + listed + "]" * len(bracket)


def strength(operator: str) -> int:
    """How tightly a binary operator binds; 0 for anything else."""
    return BINARY.get("%" if operator[:1] == "%" else operator, 0)


def _spaced(operator: str) -> str:
    return operator if operator in _UNSPACED else f" {operator} "


def _named(name: str) -> str:
    return f"{quote_name(name)} = " if name else ""


def _quote(text: str, mark: str) -> str:
    return mark + text.translate(_ESCAPES).replace(mark, "\\" + mark) + mark


def quote_name(name: str) -> str:
    """A name as it is written in a formula: in backticks unless R takes it bare."""
    return name if _PLAIN_NAME.fullmatch(name) and name not in _RESERVED else _quote(name, "`")


def names_in(*nodes: Node) -> list[str]:
    """The variables that expressions mention, as R's `all.vars`."""
    found = (part.name for node in nodes for part in node.walk() if isinstance(part, Name))
    return list(dict.fromkeys(found))


def is_plain(node: Node) -> TypeGuard[Name | Chain]:
    """Whether an expression is a variable as it stands: `x` or `d$x`."""
    return isinstance(node, Name) or node.is_chain("$")


def words_in(*nodes: Node) -> set[str]:
    """The names of the variables and functions in some expressions, and the text of each part."""
    parts = [part for node in nodes for part in node.walk()]
    functions = {part.function for part in parts if isinstance(part, Call)}
    return functions | {part.text for part in parts} | {part.shown for part in parts}


def mentioned(nodes: Iterable[Node], scope: Variables) -> dict[str, object]:
    """The part of a scope that some expressions name, as variables or as functions."""
    return {name: scope[name] for name in {"__name__", *words_in(*nodes)} if name in scope}


def deparse(node: Node, cutoff: int = 60) -> str:
    """The text of a node, with a new line at the first comma or operator past `cutoff` bytes."""
    if len(node.text.encode(errors="replace")) <= cutoff:
        return node.text
    writer = _Writer(cutoff)
    writer.write(node, 0)
    return "\n".join(writer.lines)


class _Writer:
    def __init__(self, cutoff: int) -> None:
        self.cutoff = cutoff
        self.lines = [""]

    def write(self, node: Node, depth: int) -> None:
        match node:
            case Group():
                self.lines[-1] += "("
                self.write(node.inner, depth)
                self.lines[-1] += ")"
            case Unary():
                self.lines[-1] += node.operator
                self.write(node.operand, depth)
            case Chain():
                self.write(node.first, depth)
                for operator, operand in node.rest:
                    self.lines[-1] += _spaced(operator)
                    breakable = operator not in _UNSPACED
                    self.write(operand, depth + (breakable and self.wrap(depth)))
            case Call() if not isinstance(node, Index):
                self.lines[-1] += node.function + "("
                wrapped = False
                for position, (name, argument) in enumerate(node.arguments):
                    if position:
                        self.lines[-1] += ", "
                        wrapped |= self.wrap(depth)
                    self.lines[-1] += _named(name)
                    self.write(argument, depth + wrapped)
                self.lines[-1] += ")"
            case _:
                self.lines[-1] += node.text

    def wrap(self, depth: int) -> bool:
        """Start an indented line if this one is full."""
        full = len(self.lines[-1].encode(errors="replace")) > self.cutoff
        if full:
            self.lines.append("    " * min(depth + 1, 4) + "  " * max(depth - 3, 0))
        return full
