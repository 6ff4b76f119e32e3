"""Vectors and matrices laid out as R prints them, 80 columns wide."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

LINE_WIDTH = 80

_ESCAPES = dict(zip("\\\a\b\f\n\r\t\v\0", "\\abfnrtv0", strict=True))
_UNPRINTABLE = {"Cc", "Cn", "Cs", "Zl", "Zp"}
_ZERO_WIDTH = {"Mn", "Me", "Cf"}


def named_vector(names: Iterable[object], cells: Iterable[str], *, gap: int = 1) -> str:
    """R's `print(x, quote=FALSE, print.gap=gap)` of a named character vector.

    >>> print(named_vector(["(Intercept)", "DBH"], ["-69.485", "3.277"], gap=2))
    (Intercept)          DBH
        -69.485        3.277
    """
    top, bottom = _escaped(names), _escaped(cells)
    if not bottom:
        return "named character(0)"
    padded, width = _justified(top + bottom, right=True)
    top, bottom = padded[: len(top)], padded[len(top) :]
    per_line = max(1, LINE_WIDTH // (width + gap))
    space = " " * gap
    return "\n".join(
        space.join(row[start : start + per_line]) + space
        for start in range(0, len(bottom), per_line)
        for row in (top, bottom)
    )


def matrix(
    row_names: Iterable[object],
    column_names: Iterable[object],
    columns: Iterable[Sequence[str]],
    *,
    gap: int = 1,
    right: bool = True,
) -> str:
    """R's `print(x, quote=FALSE, print.gap=gap, right=right)` of a character matrix.

    >>> print(matrix(["a", "b"], ["n", "mean"], [["3", "12"], ["1.5", "2.0"]]))
       n mean
    a  3  1.5
    b 12  2.0
    """
    labels, label_width = _justified(_escaped(["", *row_names]), right=False)
    padded = [
        _justified(_escaped([name, *cells]), right=right)
        for name, cells in zip(column_names, columns, strict=True)
    ]
    if len(labels) == 1:
        if not padded:
            return "<0 x 0 matrix>"
        labels, label_width = ["    "], 4  # R leaves room for the label "[1,]".
    space = " " * gap
    return "\n".join(
        space.join(row)
        for block in _blocks(padded, LINE_WIDTH - label_width, gap)
        for row in zip(labels, *block, strict=True)
    )


def display_width(text: str) -> int:
    """R's `nchar(text, "width")`: the columns that a terminal gives to the text."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


def _blocks(columns: list[tuple[list[str], int]], room: int, gap: int) -> Iterator[list[list[str]]]:
    """Runs of columns that fit beside the row labels. A run holds at least one, however wide."""
    block: list[list[str]] = []
    used = 0
    for cells, width in columns:
        if block and used + gap + width >= room:
            yield block
            block, used = [], 0
        block.append(cells)
        used += gap + width
    yield block


def _justified(cells: list[str], *, right: bool) -> tuple[list[str], int]:
    """The cells padded to one display width, and that width."""
    pad = str.rjust if right else str.ljust
    if "".join(cells).isascii():
        width = max(map(len, cells))
        return [pad(cell, width) for cell in cells], width
    widths = list(map(display_width, cells))
    width = max(widths)
    return [pad(c, len(c) + width - w) for c, w in zip(cells, widths, strict=True)], width


def _escaped(values: Iterable[object]) -> list[str]:
    """R's `encodeString()`: backslashes and control characters are spelt out."""
    cells = list(map(str, values))
    joined = "".join(cells)
    if joined.isprintable() and "\\" not in joined:
        return cells
    return ["".join(map(_escaped_character, cell)) for cell in cells]


def _escaped_character(character: str) -> str:
    if character in _ESCAPES:
        return "\\" + _ESCAPES[character]
    if unicodedata.category(character) not in _UNPRINTABLE:
        return character
    code = ord(character)
    if code < 0x80:
        return f"\\{code:03o}"
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{{{code:06x}}}"


def _character_width(character: str) -> int:
    if unicodedata.category(character) in _ZERO_WIDTH and character != "\N{SOFT HYPHEN}":
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
