"""Reports, and their exports to Markdown, LaTeX and HTML."""

import pickle
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from linmod.report.escapes import escape_html, escape_latex, escape_markdown, markdown_line
from linmod.report.report import Report, TableReport
from linmod.report.tables import NumberTable, Role

AWKWARD = ["[1,2)", "*a*", "<none>", "a|b", "5% & $x_1^2$", "~`\\{#}", "a\nb", "β ≤ é", "北京", "þ"]


@dataclass(frozen=True, repr=False)
class Note(Report):
    text: str

    def _layout(self):
        return [self.text]


def report_of(frame, *text, roles=None):
    roles = roles or [Role.NUMBER if x.kind in "iuf" else Role.TEXT for x in frame.dtypes]
    return TableReport(NumberTable.of(frame, roles), *text)


def cells(table, roles=None):
    """The heading and the rows of a table's Markdown."""
    heading, _, *rows = report_of(table, roles=roles).to_markdown().splitlines()
    return [[cell.strip() for cell in row[1:-1].split("|")] for row in (heading, *rows)]


def test_repr_leaves_out_what_is_empty():
    table = pd.DataFrame({"x": [1.5]}, ["a"])
    assert repr(report_of(table)) == "    x\na 1.5"
    assert repr(report_of(table, "Top", "End")) == "Top\n    x\na 1.5\nEnd"


@pytest.mark.parametrize("report", [Note("text"), report_of(pd.DataFrame({"x": [1]}), "Top")])
def test_reports_pickle(report):
    copy = pickle.loads(pickle.dumps(report))
    assert (repr(copy), copy._repr_html_()) == (repr(report), report.to_html())


def test_each_column_has_its_own_format():
    table = pd.DataFrame(
        {
            "Df": [100000, np.nan],
            "n": pd.array([None, 12], "Int64"),
            "Estimate": [-1.23456, 142.857142],
            "p.value": [1e-30, 0.0123456],
            "level": ["007", "1e5"],
        }
    )
    roles = Role.DF, Role.NUMBER, Role.ESTIMATE, Role.P_VALUE, Role.TEXT
    assert cells(table, roles) == [
        list(table.columns),
        ["100000", "", "-1.235", "<0.001", "007"],
        ["", "12", "142.857", "0.012", "1e5"],
    ]


def test_a_heading_does_not_decide_the_format():
    assert cells(pd.DataFrame({"p.value": [1e-30]}))[1] == ["1e-30"]


def test_labels_can_repeat():
    table = pd.DataFrame([[1, 2], [3, 4]], ["01", "01"], ["x", "x"])
    assert cells(table) == [["", "x", "x"], ["01", "1", "2"], ["01", "3", "4"]]


def test_each_level_of_the_row_labels_is_a_column():
    table = pd.DataFrame({"g": ["a"], "dose": [0.5], "n": [3]}).set_index(["g", "dose"])
    assert cells(table) == [["g", "dose", "n"], ["a", "0.5", "3"]]


def test_a_table_with_no_rows_keeps_its_heading():
    assert cells(pd.DataFrame(columns=["a", "b"]))[0] == ["a", "b"]


def test_paragraphs_keep_their_line_breaks():
    note = Note("\nCall:\nlm(y ~ x)\n\nEnd\n")
    assert note.to_markdown() == "Call:  \nlm(y ~ x)\n\nEnd"
    assert "<p>Call:<br>\nlm(y ~ x)</p>\n<p>End</p>" in note.to_html()
    assert "Call:\\\\\nlm(y \\textasciitilde{} x)\n\n" in note.to_latex()


@pytest.mark.parametrize(
    ("escape", "text", "expected"),
    [
        (escape_markdown, "*a*_b_|`c`", r"\*a\*\_b\_\|\`c\`"),
        (escape_markdown, "<none> &lt; < 2", "&lt;none> &amp;lt; < 2"),
        (escape_markdown, "[a](b) $x$ ~y~", r"[a\](b) \$x\$ \~y\~"),
        (escape_markdown, "a\r\nb\\", "a<br>b&#92;"),
        (markdown_line, "---", r"\---"),
        (markdown_line, "# a", r"\# a"),
        (markdown_line, "12. a", r"12\. a"),
        (markdown_line, "12.5 a", "12.5 a"),
        (escape_html, "<b>&\n", "&lt;b&gt;&amp;"),
        (escape_html, r"$x \(", r"<span>$</span>x <span>\</span>("),
        (escape_latex, "5% & $x_{1}#", r"5\% \& \$x\_\{1\}\#"),
        (escape_latex, "<|>", r"\textless{}\textbar{}\textgreater{}"),
        (escape_latex, "a--b\\", r"a-{}-b\textbackslash{}"),
        (escape_latex, "β é", r"$\beta$ é"),
        (escape_latex, "北", r"\ifdefined\Umathcode{}北\else{}(U+5317)\fi{}"),
    ],
)
def test_text_stays_text(escape, text, expected):
    assert escape(text) == expected


def test_headings_labels_and_cells_are_all_escaped():
    report = report_of(pd.DataFrame({"<i>": ["<i>"]}, ["<i>"]), "<i>", "<i>")
    assert report.to_html().count("&lt;i&gt;") == 5
    assert report.to_markdown().count("&lt;i>") == 5
    assert report.to_latex().count(r"\textless{}i\textgreater{}") == 5


def test_a_latex_row_cannot_start_with_an_option():
    latex = report_of(pd.DataFrame({"x": [1, 2]}, ["[1,2)", "*a"])).to_latex()
    assert " {}[1,2) " in latex
    assert " {}*a " in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    latex = report_of(pd.DataFrame({"a_b": AWKWARD}, AWKWARD), "\n".join(AWKWARD)).to_latex()
    document = f"\\documentclass{{article}}\\begin{{document}}\n{latex}\n\\end{{document}}"
    (tmp_path / "report.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "report.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stdout
