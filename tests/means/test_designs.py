"""The generated designs of tests/recorded/designs.R, and what R has no answer for."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from means import answers
from recorded import records, replay

import linmod
from linmod import LinmodError, LinmodWarning, cld, confint, contrast, emmeans, glm, lm, pairs, tidy
from linmod.inference import Estimates
from linmod.means.adjust import Adjustment, Family

FRAMES = {x["name"]: pd.DataFrame(x["columns"]) for x in records.load("designs", "frame")}
# R gives these notes as messages, or loses them.
ASIDES = ("NOTE: Results may be", "Note: contrasts are still", "      regrid()")


@pytest.fixture
def fit():
    return lm("y ~ g * h + x", answers.frame())


def words(text):
    lines = [line for line in text.splitlines() if not line.startswith(ASIDES)]
    return [word for word in " ".join(lines).split() if not any(map(str.isdigit, word))]


def letter_sets(groups):
    return sorted([letter in own for own in groups] for letter in set("".join(groups)))


@pytest.mark.parametrize("case", records.load("designs", "means"), ids=lambda x: str(x["data"]))
def test_as_in_r(case):
    found = replay.run(case, FRAMES)
    table, wanted = getattr(found, "table", found), case["answer"]
    if ".group" in table:  # R's letters can come in another order.
        assert letter_sets(table[".group"]) == letter_sets(wanted["values"][-1])
        table = table.assign(**{".group": wanted["values"][-1]})
    # R finds Tukey's quantiles only to about four digits.
    records.assert_table(table, wanted, rtol=2e-4, atol=2e-6)
    if case["text"] and ".group" not in table and "(varies)" not in case["text"]:
        assert words(repr(found)) == words(case["text"])


def test_odds_ratios_print_as_in_r():
    d = linmod.datasets.load("warpbreaks").drop(index=[0, 1, 11, 29])
    fit = glm("I(breaks > 26) ~ tension + wool", d, family="binomial")
    assert repr(confint(pairs(emmeans(fit, "tension", type="response")))).splitlines()[:2] == [
        " contrast odds.ratio   SE  df asymp.LCL asymp.UCL",
        " L / M          2.26 1.66 Inf     0.405      12.6",
    ]
    with pytest.raises(LinmodError, match="tukey_hsd"):
        linmod.tukey_hsd(fit)


@pytest.mark.parametrize("apart", "abc")
def test_only_what_diverges_loses_its_standard_error(apart):
    d = pd.DataFrame({"g": np.repeat(list("abc"), 5), "y": [0, 1, 1, 0, 1] * 3})
    with pytest.warns(LinmodWarning):
        fit = glm("y ~ g", d.assign(y=d.y * (d.g != apart)), family="binomial")
    table = pairs(emmeans(fit, "g")).table
    assert table["SE"].isna().tolist() == [apart in name for name in table["contrast"]]
    with pytest.raises(LinmodError, match="pick those with at="):
        cld(emmeans(fit, "g"))
    others = emmeans(fit, "g", at={"g": sorted(set("abc") - {apart})})
    assert cld(others).letters == ("a", "a")


@pytest.mark.parametrize("method", ["tukey", "scheffe", "sidak", "bonferroni", "none"])
def test_each_row_can_have_its_own_df(method):
    adjustment = Adjustment(method, [Family(slice(0, 3), 3, 2)])
    t, df = np.array([1.0, 2.0, 3.0]), np.array([4.5, np.inf, 30])
    margins = adjustment.margins(Estimates(t, np.ones(3), df), 0.9)
    for row, own in enumerate(df.tolist()):
        assert adjustment.p_values(t, df)[row] == pytest.approx(adjustment.p_values(t, own)[row])
        assert margins[row] == adjustment.margins(Estimates(t, np.ones(3), own), 0.9)[row]


@pytest.mark.parametrize("family", ["dunnett", "consec", "mean_chg"])
def test_an_exact_interval_touches_zero_at_its_p_value(fit, family):
    found = contrast(emmeans(fit, "g"), family)
    limits = confint(found, level=float(1 - found.table["p.value"][0])).table
    assert limits.loc[0, ["lower.CL", "upper.CL"]].abs().min() < 1e-5
    answers.assert_same(pickle.loads(pickle.dumps(found)), found)


def test_tidy_keeps_the_contrasts(fit):
    both = emmeans(fit, "pairwise ~ g | h", adjust="holm")
    table, size = tidy(both), len(both.table)
    assert table["contrast"][size:].tolist() == both.contrasts.table["contrast"].tolist()
    np.testing.assert_allclose(table["estimate"][:size], both.table["emmean"])
    np.testing.assert_allclose(table["adj.p.value"][size:], both.contrasts.table["p.value"])


def test_a_control_is_a_level_or_a_position():
    means = emmeans(lm("y ~ factor(k)", answers.frame()), "k")
    for ref, last in [("2", "k2"), (3, "k4"), (4, "k4"), (0, "k0"), ("k2", "k2")]:
        assert contrast(means, "dunnett", ref=ref).table["contrast"][0].endswith(last)
    with pytest.raises(LinmodError, match="level or a position"):
        contrast(
            emmeans(lm("y ~ factor(k)", answers.frame()), "k", at={"k": [2, 4]}), "dunnett", ref=2
        )
    with pytest.raises(LinmodError, match="ref= goes only with"):
        contrast(means, "poly", ref=1)


def test_weights_of_cells_give_the_raw_means_in_partitions_too():
    d = answers.gap().dropna(subset=["y", "g", "h"])
    for data in (d, answers.in_partitions(d)):
        table = emmeans(lm("y ~ g * h", data), "g", weights="cells").table
        np.testing.assert_allclose(table["emmean"], d.groupby("g").y.mean()[list(table["g"])])


def test_other_spellings_of_one_request(fit):
    rows = linmod.model_frame(fit)
    at_median = emmeans(fit, "g", at={"x": rows["x"].median()})
    answers.assert_same(emmeans(fit, "g", cov_reduce=np.median), at_median)
    counts = rows["h"].value_counts().sort_index().tolist()
    answers.assert_same(emmeans(fit, "g", weights=counts), emmeans(fit, "g", weights="prop"))
    compared = pairs(emmeans(fit, "g"))
    answers.assert_same(confint(compared, adjust="bonf"), confint(compared.summary(adjust="holm")))


def test_ordered_differences_are_positive():
    fit = lm("breaks ~ tension", linmod.datasets.load("warpbreaks"))
    table = linmod.tukey_hsd(fit, ordered=True, conf_level=0.9)["tension"]
    assert table.index.tolist() == ["M-H", "L-H", "L-M"]
    assert (table["diff"] > 0).all()


def test_many_means_print_in_part_and_are_lettered_in_full():
    random = np.random.default_rng(0)
    codes = np.append(np.arange(200), random.integers(0, 200, 800))
    d = {"g": [f"g{x:03}" for x in codes], "y": codes / 20 + random.normal(size=1000)}
    means = emmeans(lm("y ~ g", d), "g")
    compared = pairs(means)
    assert "omitted 3234 rows" in repr(compared)
    own = [set(re.findall(r"\.*\w", x)) for x in cld(means, sort=False).letters]
    shared = [bool(own[i] & own[j]) for i, j in zip(*np.triu_indices(200, 1), strict=True)]
    np.testing.assert_array_equal(shared, compared.table["p.value"] >= 0.05)
    with pytest.warns(LinmodWarning, match='"sidak" is used'):
        assert "sidak method" in repr(pairs(means, adjust="mvt"))
