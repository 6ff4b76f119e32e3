"""Text to tree, by R's grammar. Nothing here runs the text."""

import re
from typing import NamedTuple

from linmod.caching import cache_if
from linmod.errors import FormulaError
from linmod.language.syntax import (
    BINARY,
    LITERALS,
    UNARY,
    Call,
    Chain,
    Constant,
    Group,
    Index,
    Name,
    Node,
    Unary,
    strength,
)

MAX_DEPTH = 100

_WORD = r"(?:[^\W\d]|\.)[\w.]*"
_TOKEN = re.compile(
    rf"""(?=\S)(?:(?P<number>(?:0[xX][0-9a-fA-F]{{1,16}}
        |(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)L?)
    |(?P<name>{_WORD}(?:::{_WORD})?)
    |(?P<quoted>`(?:[^`\\]|\\.)*`)
    |(?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<mark>%[^%\s]*%|\*\*|[<>=!]=|&&|\|\||[-+*/^:~!&|<>$=(),\[\]])
    |(?P<stray>\S))""",
    re.VERBOSE | re.DOTALL,
)
_UNESCAPED = {"n": "\n", "t": "\t", "r": "\r"}


class Formula(NamedTuple):
    """The two sides of a formula. A one-sided formula has no `left`."""

    left: Node | None
    right: Node

    @property
    def node(self) -> Node:
        return Chain(self.left, [("~", self.right)]) if self.left else Unary("~", self.right)


def parse_formula(text: str) -> Formula:
    """Read `left ~ right` or `~ right`, as R's `as.formula`."""
    if not isinstance(text, str):
        raise FormulaError(f'The formula must be a string such as "y ~ x", not {type(text)}.')
    node = parse(text)
    if isinstance(node, Unary) and node.operator == "~":
        formula = Formula(None, node.operand)
    elif isinstance(node, Chain) and node.is_chain("~"):
        formula = Formula(node.first, node.rest[0][1])
    else:
        raise FormulaError(f'A formula needs a ~, as in "y ~ x", and {text!r} has none.')
    if text.count("~") > 1 and [token[0] for token in _TOKEN.finditer(text)].count("~") > 1:
        raise FormulaError(f"A formula has one ~, and {text!r} has more.")
    return formula


@cache_if(lambda node: len(node.text) <= 2000)
def parse(text: str) -> Node:
    """Read one R expression, as R's `str2lang`.

    >>> parse("y~log( x,base=10 )+I(z**2)").text
    'y ~ log(x, base = 10) + I(z^2)'
    """
    parser = _Parser(text)
    node = parser.expression(0)
    parser.expect("", "an operator such as + or ~")
    return node


class _Parser:
    """Precedence climbing over the tokens of one expression."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = list(_TOKEN.finditer(text))
        self.words = [*["^" if (word := token[0]) == "**" else word for token in self.tokens], ""]
        self.strengths = list(map(_strength, self.words))
        self.at = 0
        self.depth = 0

    def peek(self, ahead: int = 0) -> str:
        return self.words[self.at + ahead]

    def token(self) -> tuple[str | None, str]:
        """The next token's kind and text."""
        if self.at == len(self.tokens):
            return "end", ""
        token = self.tokens[self.at]
        return token.lastgroup, token[0]

    def expression(self, weakest: int) -> Node:
        """Operands joined by operators that bind more tightly than `weakest`."""
        outer = self.depth
        self.deeper()
        node = self.operand()
        while (level := self.strengths[self.at]) > weakest:
            node = self.index(node) if self.peek() == "[" else self.chain(node, level)
            self.deeper()
        self.depth = outer
        return node

    def index(self, target: Node) -> Node:
        bracket = "[[" if self.peek(1) == "[" else "["
        self.at += len(bracket)
        parts = [target, self.subscript()]
        while self.peek() == ",":
            self.at += 1
            parts.append(self.subscript())
        for _ in bracket:
            self.expect("]", "a closing ]")
        return Index(bracket, parts)

    def subscript(self) -> Node:
        if self.peek() == ":":
            raise self.error("Indexing is R's, and counts from 1: the first column is X[, 1].")
        return Constant(None) if self.peek() in (",", "]") else self.expression(0)

    def deeper(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.error(f"The formula is nested more than {MAX_DEPTH} deep.")

    def chain(self, first: Node, level: int) -> Node:
        rest: list[tuple[str, Node]] = []
        while self.strengths[self.at] == level and (operator := self.words[self.at]) != "[":
            if rest and level == BINARY["<"]:
                raise self.error("Comparisons cannot be chained. Write a < x & x < b.")
            self.at += 1
            # Only ^ groups from the right.
            rest.append((operator, self.expression(level - (operator == "^"))))
        return Chain(first, rest)

    def operand(self) -> Node:
        kind, word = self.token()
        if kind in ("mark", "stray", "end") and word not in UNARY and word not in ("(", "["):
            raise self.unexpected("a variable")
        self.at += 1
        if kind == "name" and self.words[self.at] != "(":
            return Constant(None, word) if word in LITERALS else Name(word)
        if word in UNARY:
            return Unary(word, self.expression(UNARY[word]))
        if word == "(":
            inner = self.expression(0)
            self.expect(")", "a closing )")
            return Group(inner)
        if word == "[":
            return Call("c", self.arguments("]"))
        if kind == "name":
            self.at += 1
            return _call(word, self.arguments(")"))
        return _atom(kind, word)

    def arguments(self, closer: str) -> list[tuple[str, Node]]:
        arguments: list[tuple[str, Node]] = []
        while self.peek() != closer:
            if arguments:
                self.expect(",", f"a comma or a closing {closer}")
            kind, word = self.token()
            name = ""
            if kind in ("name", "quoted", "string") and self.peek(1) == "=":
                name = word if kind == "name" else _unquote(word)
                self.at += 2
            arguments.append((name, self.expression(0)))
        self.at += 1
        return arguments

    def expect(self, word: str, wanted: str) -> None:
        if self.peek() != word:
            raise self.unexpected(wanted)
        self.at += 1

    def unexpected(self, wanted: str) -> FormulaError:
        kind, word = self.token()
        if word in ("'", '"', "`"):
            return self.error(f"This {word} is never closed.")
        found = "the end" if kind == "end" else repr(word)
        hint = {"=": " To compare, write ==.", "%": " The remainder is %%."}.get(word, "")
        if kind in ("name", "number", "stray") and not hint:
            hint = " A name with spaces or symbols goes in backticks: `my column`."
        return self.error(f"Expected {wanted}, but found {found}.{hint}")

    def error(self, problem: str) -> FormulaError:
        """The problem, over the stretch of text around it and a caret."""
        is_end = self.at == len(self.tokens)
        position = len(self.text.rstrip()) if is_end else self.tokens[self.at].start()
        start = max(0, position - 60)
        line = re.sub(r"\s", " ", self.text[start : position + 30])
        return FormulaError(f"{problem}\n    {line}\n    {' ' * (position - start)}^")


def _strength(word: str) -> int:
    """How tightly a token binds to what came before it. `[` binds as `$` does."""
    return 0 if word == "%" else strength("$" if word == "[" else word)


def _call(function: str, arguments: list[tuple[str, Node]]) -> Call:
    match function, arguments:
        case "Q", [("", Constant(value=str(name), text=text))]:  # Q("my column") is a variable.
            return Call(function, [("", Name(name, text))])
    return Call(function, arguments)


def _atom(kind: str | None, word: str) -> Node:
    if kind == "number" and len(word) < 5 and word.isdigit():  # R shows these as they are.
        return Constant(float(word), str(int(word)))
    if kind == "number":
        digits = word.removesuffix("L")
        value = float(int(digits, 16)) if digits[:2].lower() == "0x" else float(digits)
        whole = word.endswith("L") and value.is_integer() and value < 2**31
        return Constant(value, f"{value:.0f}L" if whole else "")
    return Constant(_unquote(word)) if kind == "string" else Name(_unquote(word))


def _unquote(word: str) -> str:
    return re.sub(r"\\(.)", lambda m: _UNESCAPED.get(m[1], m[1]), word[1:-1], flags=re.DOTALL)
