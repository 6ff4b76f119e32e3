"""Linear equations in a fit's coefficients, read from text and written back."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from linmod.arrays import Floats
from linmod.errors import FormulaError, LinmodError, did_you_mean
from linmod.language import Chain, Constant, Group, Name, Node, Unary, parse
from linmod.report import format_number

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_EXAMPLE = 'Write a linear equation in the coefficients, such as "a - 2*b = 1".'


def read_equation(text: str, names: Sequence[str]) -> Floats:
    """The row (l, c) of l·β = c. Text with no equals sign is set equal to 0.

    >>> read_equation("2 x - 1 = factor(g)b / 2", ["x", "factor(g)b"]).tolist()
    [2.0, -0.5, 1.0]
    """
    sides = in_positions(text, names).split("=")
    if len(sides) > 2:
        raise LinmodError(f"The hypothesis {text!r} has more than one =. Give a list of equations.")
    try:
        left, *right = [_linear(parse(side), len(names)) for side in sides]
    except FormulaError:
        raise LinmodError(f"The hypothesis {text!r} is malformed. {_EXAMPLE}") from None
    except ArithmeticError:
        raise LinmodError(f"The hypothesis {text!r} is not linear. {_EXAMPLE}") from None
    row = left - sum(right)
    equation: Floats = np.append(row[:-1], -row[-1]) + 0.0
    return equation


def write_equation(row: Floats, names: Sequence[str]) -> str:
    """The text of the row (l, c)."""
    terms = [
        ("- " if x < 0 else "+ ") + ("" if abs(x) == 1 else format_number(abs(x)) + " ") + name
        for x, name in zip(row[:-1].tolist(), names, strict=True)
        if x
    ]
    return f"{' '.join(terms).removeprefix('+ ') or 0} = {format_number(row[-1])}"


def in_positions(text: str, names: Sequence[str], functions: Collection[str] = ()) -> str:
    """The text with b0, b1, … for the names, which may hold anything, as `g(1,5]:x` does."""
    packed = text.replace(" ", "").replace("`", "")
    mentioned = [name for name in names if name and re.sub("[ `]", "", name) in packed]
    mentioned.sort(key=len, reverse=True)
    spellings = [
        "(`?" + re.escape(name).replace(r"\ ", " *").replace("`", "`?") + r"`?)(?![\w.:]| *\()"
        for name in mentioned
    ]
    signs = "|".join([r"==?|[-+*/()^]", *(rf"{name}(?= *\()" for name in functions)])
    token = re.compile("|".join([*spellings, f"({_NUMBER})", f"({signs})", r"([^\s=+*/-]+)"]))
    what = "expression" if functions else "hypothesis"
    words: list[str] = []
    for match in token.finditer(text):
        at, word = (match.lastindex or 0) - 1, match.group()
        if at < len(mentioned):
            if names.count(mentioned[at]) > 1:
                raise LinmodError(f"Several coefficients are named {word!r}. Use a matrix.")
            after_number = bool(words) and re.fullmatch(_NUMBER, words[-1])
            # The parentheses of "(Intercept)" may also be those of a call.
            word = f"{'* ' if after_number else ''}(b{names.index(mentioned[at])})"
        elif at == len(mentioned) + 2:
            raise LinmodError(
                f"The {what} {text!r} uses {word!r}, which is not a coefficient. "
                + (did_you_mean(word, names) if re.search(r"\w", word) else _EXAMPLE)
            )
        words.append("=" if word == "==" else word)
    return " ".join(words)


def _linear(node: Node, width: int) -> Floats:
    """An expression's multiple of each coefficient, and then its constant."""
    row = np.zeros(width + 1)
    match node:
        case Name():
            row[int(node.name[1:])] = 1
        case Constant():
            row[-1] = node.value
        case Group():
            row = _linear(node.inner, width)
        case Unary():
            row = _linear(node.operand, width) * (-1 if node.operator == "-" else 1)
        case Chain():
            row = _linear(node.first, width)
            for operator, operand in node.rest:
                row = _combined(row, operator, _linear(operand, width))
        case _:
            raise FormulaError(node.text)
    return row


def _combined(left: Floats, operator: str, right: Floats) -> Floats:
    if operator in "+-":
        return left + right if operator == "+" else left - right
    if operator == "*" and not left[:-1].any():
        return np.asarray(right * left[-1])
    if operator == "^" or right[:-1].any():
        raise ArithmeticError
    return left * (float(right[-1]) if operator == "*" else 1 / float(right[-1]))
