"""The options of exports, tables of text, and what a notebook shows."""

import html
import random
import re
import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from recorded.records import load

from linmod import LinmodError, datasets, glm, lm, summary
from linmod.report import Prose, Report
from linmod.report.exports import Document
from linmod.report.text_tables import TextColumn, TextTable

EXPORTS = ["to_markdown", "to_latex", "to_html"]
FIT = lm("dist ~ speed", datasets.load("cars"))
PIECES = [*"*_`~$^[]()<>&|\\#!:-+=.@{}1a ", " ", "**", "<b>", "&lt;", "](x)", "http://a.b", "<!--"]


class SideBySide(Report):
    def _layout(self):
        columns = [
            TextColumn("", ["x_1", "", "n"], "left"),
            TextColumn("A", ["1.5*", "(0.2)", "50"], "center"),
        ]
        return [Prose("printed", TextTable(columns, rules=[2], note="* p < 0.05\n5% & more"))]


def plain_text(report):
    shown = []
    report._repr_pretty_(SimpleNamespace(text=shown.append), False)
    return "".join(shown)


def test_markdown_renders_any_text_as_itself():
    rng, renderer = random.Random(0), MarkdownIt().enable(["table", "strikethrough"])
    for _ in range(1500):
        text = " ".join("".join(rng.choices(PIECES, k=rng.randint(1, 7))).split()) or "a"
        table = TextTable([TextColumn(text, [text]), TextColumn("b", [text])], note=text)
        page = renderer.render(Document([[text, text], table], text).markdown())
        page = re.sub(r"</?(p|br|table|thead|tbody|tr|th|td)\b[^>]*>", "", page)
        assert "<" not in page, text
        wanted = [text, text, f"Table: {text}", text, "b", text, text, text]
        assert [x for x in html.unescape(page).splitlines() if x] == wanted


def test_markdown_source_is_readable():
    d = datasets.load("cars").rename(columns={"speed": "top_speed"})
    text = lm("dist ~ I(top_speed^2) + cut(top_speed, c(0, 15, 30))", d).summary().to_markdown()
    assert "| I(top_speed^2) " in text
    assert "(15,30] " in text
    assert "&" not in text


@pytest.mark.parametrize("export", [*EXPORTS, "_repr_html_"])
def test_stars_and_their_legend_are_kept(export):
    text = getattr(FIT.anova(), export)()
    assert re.search(r"0\.001\s*(\||&|</td><td>)\s*(\{\})?\*\*\*", text)
    assert "Signif. codes" in text
    assert "e-12" not in text


def test_digits_are_decimals_but_spare_counts_and_p_values():
    row = FIT.anova().to_markdown(digits=1).splitlines()[-4]
    assert row.replace("|", " ").split() == [
        "speed",
        "1",
        "21185.5",
        "21185.5",
        "89.6",
        "<0.001",
        "***",
    ]
    assert " 0.01232 " in FIT.summary().to_markdown(digits=5)


def test_captions_and_labels():
    report, options = FIT.summary(), {"caption": "<b> 5% *a*", "label": "tab:a_1"}
    markdown, latex, page = (getattr(report, export)(**options) for export in EXPORTS)
    assert markdown.startswith('<a id="tab:a_1"></a>')
    assert re.search(r"Table: &lt;b> 5% \\\*a\\\*\n\n\|\s+\|\s+Estimate", markdown)
    assert "\\caption{\\textless{}b\\textgreater{} 5\\% *a*}\n\\label{tab:a_1}" in latex
    assert page.count("<caption>&lt;b&gt; 5% *a*</caption>") == page.count(' id="tab:a_1"') == 1
    assert "\\begin{table}" not in report.to_latex()


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize(
    "option", [{"digits": -1}, {"digits": 2.5}, {"caption": 3}, {"label": 'a}"'}]
)
def test_bad_options_are_refused(export, option):
    with pytest.raises(LinmodError, match=next(iter(option))):
        getattr(FIT, export)(**option)


def test_a_table_of_text_has_rules_and_a_note():
    report = SideBySide()
    assert re.search(r"\\hline\n n ", report.to_latex())
    assert re.findall(r"\\(\w+)rule", report.to_latex(booktabs=True)) == [
        "top",
        "mid",
        "mid",
        "bottom",
    ]
    assert re.search(r'<tr style="border-top[^>]*><td>n', report.to_html())
    assert "* p &lt; 0.05<br>5% &amp; more</td></tr></tfoot>" in report.to_html()
    assert report.to_markdown().endswith("\\* p < 0.05  \n5% & more")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_floats_compile_with_no_package(tmp_path):
    options = {"caption": '[a] 5% "β" 北 \\ #', "label": "tab:a_1"}
    body = FIT.summary().to_latex(**options) + SideBySide().to_latex(label="b")
    opening = "\\documentclass{article}\\begin{document}\\listoftables"
    (tmp_path / "a.tex").write_text(
        f"{opening}\n{body}\n\\end{{document}}",
        "utf-8",
    )
    for _ in range(2):  # The second run reads the captions back.
        command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "a.tex"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True)
        assert run.returncode == 0, run.stdout


def test_a_report_gives_its_columns():
    fit = lm("breaks ~ tension", datasets.load("warpbreaks"))
    for report, name in [
        (fit.anova(), "Pr(>F)"),
        (fit.emmeans("~ tension"), "SE"),
        (fit.tukey_hsd(), "p adj"),
        (fit.boxcox(), "logLik"),
        (fit.bptest(), "p-value"),
    ]:
        pd.testing.assert_series_equal(report[name], report.table[name])
    counts = glm("breaks ~ tension", datasets.load("warpbreaks"), family="poisson").summary()
    pd.testing.assert_series_equal(counts["z value"], counts.coefficients["z value"])


@pytest.mark.parametrize(
    ("key", "message"),
    [("Pr(>f)", r"mean 'Pr\(>F\)'"), ("speed", r"\.table\.loc"), (0, "one column's name")],
)
def test_a_wrong_column_gets_advice(key, message):
    with pytest.raises(LinmodError, match=message):
        FIT.anova()[key]


def test_the_summary_of_influence_is_as_in_r():
    for case in load("describe", "influence"):
        d = pd.DataFrame(case["data"])
        measures = lm(case["formula"], d).influence_measures()
        assert repr(measures.summary()) == repr(summary(measures)) == case["answer"]


def test_a_notebook_shows_only_the_influential_rows_and_no_grid():
    measures = FIT.influence_measures()
    assert measures._repr_html_().count("<tr>") == 7
    assert "5 of 50 rows" in plain_text(measures)
    assert measures.to_html().count("<tr>") == 52
    assert FIT.boxcox()._repr_html_().count("<tr>") == 2
    assert plain_text(FIT.summary()) == repr(FIT.summary())


def test_a_notebook_view_is_bounded():
    rng = np.random.default_rng(0)
    fit = lm("y ~ factor(g)", {"y": rng.standard_t(2, 600), "g": np.arange(600) % 120})
    pairs = fit.emmeans("~ g").pairs(adjust="none")
    for report in (fit, fit.summary(correlation=True), fit.influence_measures(), pairs):
        page = report._repr_html_()
        assert "Part of" in page
        assert len(page) < 60_000
        assert plain_text(report).count("\n") <= 300
    assert "7,140 rows" in pairs._repr_html_()
    assert pairs.to_html().count("<tr>") == 7141
