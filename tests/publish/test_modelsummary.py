"""Models side by side: each cell is the number that tidy or glance gives."""

import re

import numpy as np
import pytest

from linmod import LinmodError, aov, glm, lm, modelsummary


@pytest.fixture
def fits(d):
    return {"A": lm("y ~ x + g", d), "B": glm("l ~ z + x", d, family="binomial")}


def rows(table):
    lines = table.to_markdown().split("\n\n")[0].splitlines()
    return [[x.strip().replace("\\", "") for x in line.split("|")[1:-1]] for line in lines]


def cells(table, label):
    every = rows(table)
    at = [row[0] for row in every].index(label)
    return every[at][1:], every[(at + 1) % len(every)][1:]


def test_estimates_errors_and_measures(fits):
    table = modelsummary(fits)
    a, b = (fit.tidy().set_index("term").loc["x"] for fit in fits.values())
    assert cells(table, "x") == (
        [f"{a['estimate']:.3f}***", f"{b['estimate']:.3f}"],
        [f"({a['std.error']:.3f})", f"({b['std.error']:.3f})"],
    )
    assert cells(table, "z")[0][0] == ""
    assert cells(table, "R2")[0] == [f"{fits['A'].summary().r_squared:.3f}", ""]
    assert cells(table, "AIC")[0] == [f"{fit.aic():.1f}" for fit in fits.values()]
    assert cells(table, "Num.Obs.")[0] == ["48", "48"]
    assert "Covariance: classical" in repr(table)


def test_each_model_may_have_its_own_covariance(fits):
    table = modelsummary(fits, vcov={"A": "HC3"}, cluster={"B": "i"})
    want = [*fits["A"].tidy(vcov="HC3")["std.error"], *fits["B"].tidy(cluster="i")["std.error"]]
    np.testing.assert_array_equal(table.table["std.error"], want)
    assert re.search(r"of A: .*HC3..\nCovariance of B: .*by i \(9 clusters", repr(table))
    assert rows(modelsummary([fits["A"]] * 2, vcov=["HC0", None]))[0] == ["", "(1)", "(2)"]


def test_ratios_and_intervals(fits):
    odds = fits["B"].tidy(conf_int=True, conf_level=0.9, exponentiate=True).iloc[1]
    table = modelsummary(fits, exponentiate=[False, True], statistic="conf.int", conf_level=0.9)
    assert cells(table, "z")[1][1] == f"[{odds['conf.low']:.3f}, {odds['conf.high']:.3f}]"
    assert "90% confidence" in repr(table)
    assert "estimates of B are exponentiated" in repr(table)
    errors = cells(modelsummary(fits["B"], exponentiate=True), "z")[1]
    assert errors == [f"({odds['estimate'] * odds['std.error']:.3f})"]


def test_rows_are_chosen_ordered_and_renamed(fits):
    table = modelsummary(fits, coef_map={"z": "Zed", "x": "Ex"}, gof_map={"nobs": "n"}, stars=False)
    assert [row[0] for row in rows(table)[2:]] == ["Zed", "", "Ex", "", "n"]
    assert "*" not in repr(table)
    table = modelsummary(fits, coef_omit="^g|Int", coef_rename={"x": "Ex"}, gof_map=[])
    assert [row[0] for row in rows(table)[2:]] == ["Ex", "", "z", ""]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"coef_map": ["gMd"]}, "gMid"),
        ({"coef_rename": {"z": "x"}}, "share the row"),
        ({"coef_omit": "("}, "regular expression"),
        ({"gof_map": ["rsquared"]}, "r.squared"),
        ({"vcov": ["HC0"]}, "1 items, for 2"),
        ({"cluster": {"C": "g"}}, "no model"),
        ({"stars": {"*": 5}}, "between 0 and 1"),
    ],
)
def test_a_slip_is_refused(fits, options, message):
    with pytest.raises(LinmodError, match=message):
        modelsummary(fits, **options)


@pytest.mark.filterwarnings("ignore:Separation")
def test_other_kinds_of_fit(d):
    separated = glm("I(l & g != 'Mid') ~ g", d, family="binomial")
    table = modelsummary([lm("cbind(y, z) ~ x + I(2 * x)", d), aov("y ~ g", d), separated])
    assert rows(table)[0] == ["", "(1) y", "(1) z", "(2)", "(3)"]
    assert "I(2" not in repr(table)
    assert cells(table, "gMid")[1][3] == "(NaN)"
    assert "no finite estimate for 'gMid'" in repr(table)


def test_exports_keep_text_as_text(fits):
    name = "<b>R&D_1 | 50%</b>"
    table = modelsummary({name: fits["A"]}, coef_rename={"x": name}, notes=name)
    assert "<b>" not in table.to_html()
    latex = table.to_latex(digits=1, caption="Fits", label="tab:fits")
    assert latex.count(r"R\&D\_1") == 3
    assert [latex.count(rf"\{x}rule") for x in ("top", "mid", "bottom")] == [1, 2, 1]
    assert f"({fits['A'].tidy()['std.error'][0]:.1f})" in latex


def test_a_tiny_estimate_keeps_its_sign_and_size(d):
    assert cells(modelsummary(lm("y ~ u", d.assign(u=-1e6 * d["x"]))), "u")[0][0].startswith("-1.")
