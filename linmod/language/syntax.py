"""The tree of an R expression. Every node carries its `text`, as R would deparse it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias, TypeGuard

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
UNSPACED = {"/", "^", ":", "$", "%%", "%/%"}

LITERALS = {"TRUE", "FALSE", "NA", "NaN", "Inf", "NULL"}
_RESERVED = LITERALS | {"if", "else", "for", "in", "while", "repeat", "break", "next", "function"}
_PLAIN_NAME = re.compile(r"(?:[^\W\d_]|\.(?!\d))[\w.]*")
_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"})


class Name:
    """A variable."""

    __slots__ = ("name", "text")

    def __init__(self, name: str) -> None:
        self.name = name
        self.text = quote_name(name)


class Constant:
    """A number, a string, or a word such as TRUE (whose value is None: its text says all)."""

    __slots__ = ("text", "value")

    def __init__(self, value: float | str | None, text: str = "") -> None:
        self.value = value
        if isinstance(value, str):
            self.text = quote(value, '"')
        else:
            self.text = text if text or value is None else format_number(value, 15)


class Group:
    """An expression in parentheses."""

    __slots__ = ("inner", "text")

    def __init__(self, inner: "Node") -> None:
        self.inner = inner
        self.text: str = f"({inner.text})"


class Unary:
    """A prefix operator and its operand."""

    __slots__ = ("operand", "operator", "text")

    def __init__(self, operator: str, operand: "Node") -> None:
        self.operator = operator
        self.operand = operand
        self.text: str = operator + operand.text


class Chain:
    """Operands joined, left to right, by operators of one strength.

    `a + b - c` is one flat node, so that thousands of terms make no deep tree.
    """

    __slots__ = ("first", "rest", "text")

    def __init__(self, first: "Node", rest: Sequence[tuple[str, "Node"]]) -> None:
        self.first = first
        self.rest = tuple(rest)
        self.text: str = first.text + "".join([spaced(op) + node.text for op, node in rest])


class Call:
    """A function and its arguments, each with its name or an empty one."""

    __slots__ = ("arguments", "function", "text")

    def __init__(self, function: str, arguments: Sequence[tuple[str, "Node"]]) -> None:
        self.function = function
        self.arguments = tuple(arguments)
        listed = ", ".join([named(name) + node.text for name, node in arguments])
        self.text: str = f"{function}({listed})"


Node: TypeAlias = Name | Constant | Group | Unary | Chain | Call


def strength(operator: str) -> int:
    """How tightly a binary operator binds; 0 for anything else."""
    return BINARY.get("%" if operator[:1] == "%" else operator, 0)


def spaced(operator: str) -> str:
    return operator if operator in UNSPACED else f" {operator} "


def named(name: str) -> str:
    return f"{quote_name(name)} = " if name else ""


def quote(text: str, mark: str) -> str:
    return mark + text.translate(_ESCAPES).replace(mark, "\\" + mark) + mark


def quote_name(name: str) -> str:
    """A name as it is written in a formula: in backticks unless R takes it bare."""
    return name if _PLAIN_NAME.fullmatch(name) and name not in _RESERVED else quote(name, "`")


def joined(operator: str, nodes: Sequence[Node]) -> Node:
    """`a + b + c` from the operator and its operands."""
    return Chain(nodes[0], [(operator, node) for node in nodes[1:]]) if nodes[1:] else nodes[0]


def is_chain(node: Node | None, *operators: str) -> bool:
    return isinstance(node, Chain) and node.rest[0][0] in operators


def children(node: Node) -> list[Node]:
    match node:
        case Group():
            return [node.inner]
        case Unary():
            return [node.operand]
        case Chain():
            return [node.first, *(operand for _, operand in node.rest)]
        case Call():
            return [argument for _, argument in node.arguments]
    return []


def walk(node: Node) -> Iterator[Node]:
    """Every node of a tree, the innermost first."""
    for child in children(node):
        yield from walk(child)
    yield node


def names_in(*nodes: Node) -> list[str]:
    """The variables that expressions mention, as R's `all.vars`."""
    found = (part.name for node in nodes for part in walk(node) if isinstance(part, Name))
    return list(dict.fromkeys(found))


def replace_dot(node: Node, by: Node, context: str = "") -> Node:
    """Put `by` in place of each `.`. As an operand it gets parentheses, unless it starts a sum."""
    match node:
        case Name(name="."):
            bare = context in ("", "+") and not (context and _looser_than_sum(by))
            return by if bare or not isinstance(by, Chain | Unary) else Group(by)
        case Group():
            return Group(replace_dot(node.inner, by))
        case Unary():
            return Unary(node.operator, replace_dot(node.operand, by, "-"))
        case Chain():
            first = replace_dot(node.first, by, node.rest[0][0])
            return Chain(first, [(op, replace_dot(part, by, "-")) for op, part in node.rest])
        case Call():
            return Call(node.function, [(n, replace_dot(part, by)) for n, part in node.arguments])
    return node


def _looser_than_sum(node: Node) -> bool:
    return isinstance(node, Chain) and strength(node.rest[0][0]) < BINARY["+"]


def is_plain(node: Node) -> TypeGuard[Name | Chain]:
    """Whether an expression is a variable as it stands: `x` or `d$x`."""
    return isinstance(node, Name) or is_chain(node, "$")


def shown(node: Node) -> str:
    """An expression as a label, or as a key: a column's name needs no backticks there."""
    return node.name if isinstance(node, Name) else node.text


def words_in(*nodes: Node) -> set[str]:
    """The names of the variables and functions in some expressions, and the text of each part."""
    parts = [part for node in nodes for part in walk(node)]
    functions = {part.function for part in parts if isinstance(part, Call)}
    return functions | {part.text for part in parts} | set(map(shown, parts))


def mentioned(nodes: Iterable[Node], scope: Variables) -> dict[str, object]:
    """The part of a scope that some expressions name, as variables or as functions."""
    return {name: scope[name] for name in {"__name__", *words_in(*nodes)} if name in scope}
