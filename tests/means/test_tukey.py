import numpy as np
import pytest
from means import answers

from linmod import (
    LinmodError,
    confint,
    datasets,
    emmeans,
    lm,
    pairs,
    tidy,
    tukey_hsd,
)


@answers.recorded("tukey")
def test_as_in_r(case):
    answers.assert_as_in_r(case, 1e-4)  # R finds Tukey's quantiles only to about four digits.


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("formula", "weights"), [("breaks ~ wool + tension", None), ("breaks ~ tension", "1/breaks")]
)
def test_orthogonal_terms_give_the_marginal_means_differences(formula, weights):
    fit = lm(formula, datasets.load("warpbreaks"), weights=weights)
    compared = pairs(emmeans(fit, "tension"), reverse=True)
    wanted = confint(compared).table[["estimate", "lower.CL", "upper.CL"]]
    np.testing.assert_allclose(
        tukey_hsd(fit)["tension"], wanted.assign(p=compared.table["p.value"])
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("term", ["l", "I(z > 0)", "factor(k > 0)", "I(g == 'low')", "cut(x, 2)"])
def test_a_term_with_two_levels_differs_by_its_coefficient(term):
    fit = lm(f"y ~ x + h + {term}", answers.frame(), weights="w0")
    found = tukey_hsd(fit, fit.anova().table.index[-2]).table.iloc[0]
    np.testing.assert_allclose(found[:3], [fit.coefficients.iloc[-1], *confint(fit).iloc[-1]])


@pytest.mark.parametrize(
    ("formula", "term", "cells"),
    [("y ~ g/s", "g:s", "{g}:{s}"), ("y ~ interaction(g, h)", "interaction(g, h)", "{g}.{h}")],
)
def test_cells_differ_by_their_means_unless_one_is_empty(formula, term, cells):
    d = answers.gap()
    means = d.y.groupby([cells.format(**row) for _, row in d.iterrows()]).mean()
    found = tukey_hsd(lm(formula, d))[term]["diff"]
    wanted = [np.subtract(*means.reindex(name.split("-"))) for name in found.index]
    np.testing.assert_allclose(found, wanted)


def test_too_many_comparisons_are_refused():
    rng = np.random.default_rng(1)
    data = {"y": rng.normal(size=90), "a": np.arange(90) % 45, "b": np.arange(90) // 2}
    fit = lm("y ~ factor(a) + factor(a):factor(b)", data)
    with pytest.raises(LinmodError, match=r"limit is 2,000,000.*which="):
        tukey_hsd(fit)
    assert len(tukey_hsd(fit, which="factor(a)").table) == 990


def test_dask_gives_the_same():
    d = answers.frame()
    answers.assert_same(
        *(tukey_hsd(lm("y ~ g * h", data), "g:h") for data in (d, answers.in_partitions(d)))
    )


def test_the_report_lists_each_term():
    result = tukey_hsd(lm("breaks ~ wool * tension", datasets.load("warpbreaks")))
    assert list(result) == ["wool", "tension", "wool:tension"]
    assert "$wool\n" in repr(result) and "$`wool:tension`\n" in repr(result)
    assert "B:H-A:H" in result.to_html()


def test_bad_terms():
    d = answers.frame()
    with pytest.raises(LinmodError, match="no factor"):
        tukey_hsd(lm("y ~ k", d))
    with pytest.raises(LinmodError, match="'x' is not a term made of factors"):
        tukey_hsd(lm("y ~ g + x", d), "x")
    with pytest.raises(LinmodError, match="Did you mean 'g'"):
        tukey_hsd(lm("y ~ g", d))["G"]


def test_another_level_gives_other_limits():
    fit = lm("breaks ~ wool * tension", datasets.load("warpbreaks"))
    usual, wanted = tukey_hsd(fit), tukey_hsd(fit, level=0.8)
    np.testing.assert_allclose(confint(usual, level=0.8).table, wanted.table)
    tidied = tidy(usual, conf_int=True, conf_level=0.8)
    np.testing.assert_allclose(tidied["conf.low"], wanted.table["lwr"])


def test_terms_are_chosen_by_any_sequence_of_names():
    fit = lm("breaks ~ wool * tension", datasets.load("warpbreaks"))
    assert list(tukey_hsd(fit, np.array(["wool", "tension"]))) == ["wool", "tension"]
    with pytest.raises(LinmodError, match="not a term"):
        tukey_hsd(fit, 3)
