"""Paragraphs and tables of plain text, written as Markdown, LaTeX or HTML."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

lazy from tabulate import tabulate

from linmod.errors import LinmodError
from linmod.report.escapes import escape_html, escape_latex, escape_markdown, markdown_line
from linmod.report.text_tables import TextTable

# A paragraph, as its lines, or a table.
type Part = list[str] | TextTable


@dataclass(frozen=True)
class Document:
    """The parts of a report, with a caption, and a label by which other text refers to it."""

    parts: Sequence[Part]
    caption: str | None = None
    label: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.caption, str | None):
            raise LinmodError(f"caption must be text, not {self.caption!r}.")
        # A label cannot be escaped, since a reference must spell it in the same way.
        is_plain = isinstance(self.label, str) and re.fullmatch(r"[\w:./-]+", self.label, re.ASCII)
        if self.label is not None and not is_plain:
            raise LinmodError(
                "label must be made of ASCII letters, digits and the signs : . / _ -, "
                f"such as 'tab:fit', not {self.label!r}."
            )

    def markdown(self) -> str:
        """Pipe tables, which have no rules between rows. The caption is in Pandoc's form."""
        blocks = list(map(_markdown, self.parts))
        if self.caption:
            blocks.insert(self._main_table() or 0, f"Table: {escape_markdown(self.caption)}")
        anchor = [f'<a id="{self.label}"></a>'] if self.label else []
        return "\n\n".join(anchor + blocks)

    def latex(self, booktabs: bool) -> str:
        """A fragment, or with a caption or a label, a numbered float."""
        rules = ("\\toprule", "\\midrule", "\\bottomrule") if booktabs else ("\\hline",) * 3
        body = "\n\n\\medskip\n".join(_latex(part, *rules) for part in self.parts)
        if not (self.caption or self.label):
            return body
        # Only a caption gives the float the number that a label stands for.
        title = f"\\caption{{{escape_latex(self.caption or '')}}}"
        title += f"\n\\label{{{self.label}}}" if self.label else ""
        return f"\\begin{{table}}[htbp]\n\\centering\n{title}\n\\medskip\n{body}\n\\end{{table}}"

    def html(self) -> str:
        """A fragment that a notebook's MathJax leaves alone."""
        blocks = list(map(_html, self.parts))
        if self.caption and (main := self._main_table()) is not None:
            opening = f"<table>\n<caption>{escape_html(self.caption)}</caption>"
            blocks[main] = blocks[main].replace("<table>", opening, 1)
        elif self.caption:
            blocks.insert(0, _html([self.caption]))
        name = f' id="{self.label}"' if self.label else ""
        return "\n".join(
            [f'<div class="linmod tex2jax_ignore mathjax_ignore"{name}>', *blocks, "</div>"]
        )

    def _main_table(self) -> int | None:
        """The first table with row labels, which passes over a summary's row of residuals."""
        tables = {at: x for at, x in enumerate(self.parts) if isinstance(x, TextTable)}
        return min(tables, key=lambda at: tables[at].columns[0].align != "left", default=None)


def _markdown(part: Part) -> str:
    if isinstance(part, list):
        return "  \n".join(map(markdown_line, part))  # Two blanks keep the line break.
    table = "\n".join(_lines(part, "pipe", escape_markdown))
    return f"{table}\n\n{_markdown(part.note.splitlines())}" if part.note else table


def _latex(part: Part, top: str, middle: str, bottom: str) -> str:
    if isinstance(part, list):
        return "\\noindent " + "\\\\\n".join(map(_latex_line, part))
    begin, _, heading, _, *rows, _, end = _lines(part, "latex_raw", _latex_line)
    body = [f"{middle}\n{row}" if at and at in part.rules else row for at, row in enumerate(rows)]
    lines = ["\\noindent", begin, top, heading, middle, *body, bottom, end]
    if part.note:
        note = _latex(part.note.splitlines(), top, middle, bottom)
        lines.append(f"\n\\smallskip\n{{\\footnotesize{note}\\par}}")
    return "\n".join(lines)


def _latex_line(text: str) -> str:
    """After the `\\\\` that ends a line, LaTeX would take `[` or `*` for an option."""
    line = escape_latex(text)
    return "{}" + line if line.lstrip().startswith(("[", "*")) else line


def _html(part: Part) -> str:
    if isinstance(part, list):
        return "<p>" + "<br>\n".join(map(escape_html, part)) + "</p>"
    *lines, end = _lines(part, "unsafehtml", escape_html)
    first = lines.index("<tbody>") + 1
    for at in part.rules:
        lines[first + at] = lines[first + at].replace("<tr>", '<tr style="border-top: 1px solid">')
    if part.note:
        cell = f'<td colspan="{len(part.columns)}" style="text-align: left;">'
        lines.append(f"<tfoot><tr>{cell}{escape_html(part.note)}</td></tr></tfoot>")
    return "\n".join([*lines, end])


def _lines(table: TextTable, style: str, escape: Callable[[str], str]) -> list[str]:
    """tabulate's lines, of which each row is one: no escape leaves a line break."""
    names, cells, alignments = zip(*table.columns, strict=True)
    rows = [list(map(escape, row)) for row in zip(*cells, strict=True)]
    return tabulate(
        rows or [[""] * len(names)],  # tabulate loses the columns of a table with no rows.
        headers=list(map(escape, names)),
        tablefmt=style,
        colalign=alignments,
        disable_numparse=True,
    ).split("\n")
