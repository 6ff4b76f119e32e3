import pickle

import numpy as np
import pandas as pd
import pytest
from means import answers

from linmod import LinmodError, confint, emmeans, emtrends, lm, pairs, predict, vcov


@pytest.fixture
def d():
    return answers.frame()


@answers.recorded("emmeans")
def test_as_in_r(case):
    answers.assert_as_in_r(case)


def test_many_other_factors_need_no_full_grid():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({f"f{at}": rng.choice([*"abc"], 300) for at in range(40)})
    data["y"] = rng.normal(size=300)
    fit = lm("y ~ .", data, contrasts=dict.fromkeys(data.columns[:-1], "contr.sum"))
    means = emmeans(fit, "~ f0").table["emmean"]
    np.testing.assert_allclose(means[:2], fit.coefficients.iloc[0] + fit.coefficients.iloc[1:3])


def test_a_nested_factor_is_averaged_within_its_parent(d):
    by_hand = d.groupby(["g", "s"]).y.mean().groupby("g").mean()
    table = emmeans(lm("y ~ g/s", d), "~ g").table
    np.testing.assert_allclose(table["emmean"], by_hand[table["g"].tolist()])


def test_a_covariate_within_groups_takes_any_value_and_has_slopes(d):
    fit = lm("y ~ g/u", d.assign(u=d.i % 2))
    table = emmeans(fit, "~ g", at={"u": 0.25}).table
    np.testing.assert_allclose(table["emmean"], predict(fit, table.assign(u=0.25)))
    np.testing.assert_allclose(emtrends(fit, "~ g", "u").table["u.trend"], fit.coefficients[3:])


def test_variables_from_the_scope_and_dates(d):
    y, g, day = d.y, d.g, d.day  # noqa: F841  (the formula reads them)
    days = [each.toordinal() for each in d.day]
    answers.assert_same(
        emmeans(lm("y ~ g + day"), "g"), emmeans(lm("y ~ g + days", d.assign(days=days)), ["g"])
    )


@pytest.mark.parametrize(
    ("written", "same"),
    [
        ("np.log(y)", "log(y)"),
        ("log(y, 2)", "log(y)"),
        ("I(log(y))", "log(y)"),
        ("log(1 + y)", "log1p(y)"),
        ("sqrt(y) * 2", "sqrt(y)"),
    ],
)
def test_one_transformation_in_two_spellings(d, written, same):
    answers.assert_same(
        *(emmeans(lm(f"{left} ~ g", d), "g", type="response") for left in (written, same))
    )


def test_a_square_root_has_no_negative_limit():
    fit = lm("sqrt(y) ~ g", {"y": [0, 0, 0.1, 4, 9, 1], "g": [*"aaabbb"]})
    assert emmeans(fit, "g", type="response").table["lower.CL"][0] == 0


@pytest.mark.parametrize(
    "response", ["exp(y / 9)", "log(log(y))", "1/log(y)", "sqrt(1 + log(y))", "z^2", "1/z"]
)
def test_what_cannot_be_undone_is_refused(d, response):
    fit = lm(f"{response} ~ g", d)
    with pytest.raises(LinmodError, match='use type="link"'):
        emmeans(fit, "g", type="response")
    assert "emmean" in emmeans(fit, "g", type="link").table


@pytest.mark.parametrize(
    ("response", "undo"),
    [
        ("1/y", lambda m, y: 1 / m),
        ("-1/y", lambda m, y: -1 / m),
        ("100/(y + 1)", lambda m, y: 100 / m - 1),
        ("I(y^2)", lambda m, y: m**0.5),
        ("y^(1/3)", lambda m, y: m**3),
        ("y^-0.5", lambda m, y: m**-2),
        ("1/sqrt(y)", lambda m, y: m**-2),
        ("scale(y)", lambda m, y: y.mean() + m * y.std()),
        ("scale(y, scale = FALSE)", lambda m, y: y.mean() + m),
    ],
)
def test_powers_and_scaling_are_undone(d, response, undo):
    fit = lm(f"{response} ~ g", d)
    link, means = emmeans(fit, "g").table, emmeans(fit, "g", type="response")
    found, limits, m = means.table, ["lower.CL", "upper.CL"], link["emmean"]
    np.testing.assert_allclose(found["response"], undo(m, d.y))
    np.testing.assert_allclose(found[limits], np.sort(undo(link[limits], d.y), axis=1))
    slope = (undo(m + 1e-7, d.y) - undo(m - 1e-7, d.y)) / 2e-7
    np.testing.assert_allclose(found["SE"], slope.abs() * link["SE"], rtol=1e-4)
    assert means.cld().table["response"].is_monotonic_increasing


def test_a_reciprocal_whose_interval_holds_zero_has_no_upper_limit():
    fit = lm("1/y ~ g", {"y": [90, 100, 80, 0.5, 9, 1], "g": [*"aaabbb"]})
    assert emmeans(fit, "g", type="response").table["upper.CL"][0] == np.inf


def test_a_covariance_matrix_and_another_level(d):
    fit = lm("y ~ g + x", d)
    answers.assert_same(
        confint(emmeans(fit, "g", vcov=vcov(fit, type="HC1")), level=0.8),
        emmeans(fit, "g", vcov="HC1", level=0.8),
    )


def test_pairwise_adds_contrasts_and_survives_pickling(d):
    fit = lm("y ~ g * h", d)
    both = pickle.loads(pickle.dumps(emmeans(fit, "revpairwise ~ g | h")))
    answers.assert_same(both.contrasts, pairs(emmeans(fit, "~ g | h"), reverse=True))
    assert repr(both) == f"$emmeans\n{both.emmeans!r}\n\n$contrasts\n{both.contrasts!r}"
    assert "low - high" in both.to_markdown()
    assert not hasattr(both.emmeans, "contrasts")


def test_the_printout_shows_groups_gaps_and_what_was_averaged():
    lines = repr(emmeans(lm("log(y) ~ g * h + o + x", answers.gap()), "~ g | h")).splitlines()
    assert [line for line in lines if line.startswith("h = ")] == ["h = p:", "h = q:"]
    assert lines[3].split() == ["low", "nonEst", "NA", "NA", "NA", "NA"]
    assert lines[-3:] == [
        "Results are averaged over the levels of: o",
        "Results are given on the log (not the response) scale.",
        "Confidence level used: 0.95",
    ]


@pytest.mark.parametrize("formula", ["y ~ g * x + factor(k) + t:z + l", "y ~ g/s + x + m"])
def test_dask_gives_the_same(d, formula):
    fits = [lm(formula, data, weights="w0", offset="z") for data in (d, answers.in_partitions(d))]
    answers.assert_same(*(emmeans(fit, "g") for fit in fits))
    answers.assert_same(*(emtrends(fit, "g", "x") for fit in fits))


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("~ G", {}, "'G' is not a factor or covariate.*Did you mean 'g'"),
        ("~ y", {}, "not a factor or covariate"),
        ("~ g - h", {}, "Cannot read"),
        ("holm ~ g", {}, "pairwise"),
        (3, {}, "specs must be"),
        ("pairwise ~ x", {}, "only one mean"),
        ("~ g", {"at": {"z": 1}}, "'z' is not"),
        ("~ g", {"at": {"g": "mid"}}, "no level 'mid'.*'Mid'"),
        ("~ g", {"at": {"x": [1, 1]}}, "repeats"),
        ("~ g", {"at": {"x": []}}, "one or more"),
        ("~ g", {"at": {"x": "wide"}}, "held numbers"),
        ("~ g", {"at": {"x": 0}}, r"log\(x\) has no finite value"),
        ("~ g", {"at": {"x": -1}}, r"log\(x\) has no finite value"),
        ("~ g", {"at": [1]}, "at must map"),
        ("~ g", {"type": "original"}, "type must be"),
        ("~ g", {"level": 95}, "level must"),
    ],
)
def test_bad_requests(d, spec, options, message):
    with pytest.raises(LinmodError, match=message):
        emmeans(lm("y ~ g + h + log(x)", d), spec, **options)


@pytest.mark.parametrize(("var", "message"), [("k", "no slope"), ("g", "no slope"), ("z", "'z'")])
def test_only_a_covariate_has_a_slope(d, var, message):
    with pytest.raises(LinmodError, match=message):
        emtrends(lm("y ~ g * x + factor(k)", d), "~ g", var)


def test_several_responses_are_taken_one_at_a_time(d):
    fit = lm("cbind(y, z) ~ g", d)
    answers.assert_same(emmeans(fit["z"], "g"), emmeans(lm("z ~ g", d), "g"))
    with pytest.raises(LinmodError, match="one response"):
        emmeans(fit, "g")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("response", "undo"),
    [
        ("sqrt(y + 3/8)", lambda m, y: m**2 - 3 / 8),
        ("log(y + c)", lambda m, y: np.exp(m) - 2),
        ("log(1 + (y + 2))", lambda m, y: np.exp(m) - 3),
        ("log(y - min(y) + 1)", lambda m, y: np.exp(m) + y.min() - 1),
        ("log(y, c)", lambda m, y: 2**m),
        ("log(y) / c", lambda m, y: np.exp(2 * m)),
        ("log(1000 - y)", lambda m, y: np.exp(m)),
    ],
)
def test_constants_in_a_response_are_undone_however_written(d, response, undo):
    d = d[["y", "g"]].dropna()
    fit = lm(f"{response} ~ g", d, env={"c": 2})
    found = emmeans(fit, "g", type="response").table["response"]
    np.testing.assert_allclose(found, undo(emmeans(fit, "g").table["emmean"], d.y))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rest", ["g +", "g *", "g + x +"])
@pytest.mark.parametrize(
    "binned",
    [
        "cut(x, 3)",
        "factor(round(x / 4))",
        "ifelse(x > 5, 'a', 'b')",
        "cut(z/x, 2)",
        "factor(i %% 3)",
    ],
)
def test_bins_count_as_they_would_in_a_column(d, rest, binned):
    fit = lm(f"y ~ {rest} {binned}", d)
    column = lm(f"y ~ {rest} bin", d.assign(bin=fit.model_frame().iloc[:, -1]))
    parted = lm(fit.formula, answers.in_partitions(d))
    for each in (fit, parted):
        answers.assert_same(emmeans(each, "g"), emmeans(column, "g"))
    np.testing.assert_allclose(
        *(x.table["emmean"] for x in (emmeans(fit, f"~ {binned}"), emmeans(column, "bin")))
    )


def test_a_binned_input_names_its_bins_or_takes_values(d):
    fit = lm("y ~ g + cut(x, 3)", d)
    bins = emmeans(fit, "~ x")
    answers.assert_same(bins, emmeans(fit, "~ cut(x,3)"))
    chosen = emmeans(fit, "~ x", at={"x": [d.x.min(), d.x.max()]})
    np.testing.assert_allclose(chosen.table["emmean"], bins.table["emmean"][[0, 2]])
    twice = lm("y ~ cut(x, 2) + cut(x, 3)", d)
    with pytest.raises(LinmodError, match=r"Name one of 'cut\(x, 2\)'"):
        emmeans(twice, "~ x")
    assert len(emmeans(twice, "~ cut(x, 2)").table) == 2


def test_too_many_comparisons_are_refused():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({f"f{at}": rng.choice([*"ab"], 200) for at in range(14)})
    fit, names = lm("y ~ .", data.assign(y=rng.normal(size=200))), list(data)
    means = emmeans(fit, names)
    for compare in (
        means.pairs,
        means.cld,
        lambda: means.contrast("pairwise"),
        lambda: emmeans(fit, "pairwise ~ ."),
    ):
        with pytest.raises(LinmodError, match="134,209,536 comparisons"):
            compare()
    within = emmeans(fit, "~ f0 | " + " * ".join(names[1:]))
    assert len(pairs(within).table) == 8192
    assert len(pairs(emmeans(fit, names, at=dict.fromkeys(names[2:], "a"))).table) == 6
    with pytest.raises(LinmodError, match="fewer contrasts"):
        within.contrast({at: [1, -1] for at in range(300)})


def test_precise_means_keep_their_digits_beside_a_vague_one():
    data = {"y": [1, 2, 3, 5, 8, 9], "g": [*"aabbcc"], "w": [1e-14, 1e-14, 1, 1, 1, 1]}
    fit = lm("y ~ 0 + g", data, weights="w")
    assert pairs(emmeans(fit, "g")).table["SE"][2] == pytest.approx(fit.sigma(), rel=1e-9)
