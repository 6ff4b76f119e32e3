"""R's other names and arguments for the verbs, and what a miss says."""

import awkward
import numpy as np
import pandas as pd
import pytest
from recorded import records, replay

import linmod
from linmod import Anova, LinmodError, add1, aic, anova, bic, coef, glm, lm, step, summary

FRAMES = {"d": awkward.frame()}


def lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


@pytest.mark.parametrize("case", records.load("habits", "numbers"), ids=replay.label)
def test_gives_the_numbers_of_r(case):
    records.assert_table(replay.run(case, FRAMES), case["answer"], rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("case", records.load("habits", "text"), ids=replay.label)
def test_prints_what_r_prints(case):
    assert lines(repr(replay.run(case, FRAMES))) == lines(case["answer"])


def test_the_path_of_step(d):
    [case] = records.load("habits", "path")
    start = lm("y ~ x + g + z + i", d)
    path = step(start, "~ . + w + l + I(x^2)", k=1, trace=False).path
    assert path.pop("Step").tolist() == case["steps"]
    records.assert_table(path, case["answer"], rtol=1e-8, atol=0)
    assert start.path is None


def test_tests_and_types_under_their_names_in_r(d):
    small, large = lm("y ~ x", d), lm("y ~ x + i", d)
    [case] = records.load("habits", "nested")
    assert lines(repr(anova(small, large, test="Chi"))) == lines(case["answer"])
    assert repr(anova(small, large, test="F")) == repr(anova(small, large))
    assert repr(Anova(large)) == repr(anova(large, type="II")) == repr(large.anova(type=2))
    assert repr(Anova(large, type="III")) == repr(anova(large, type=3))
    pd.testing.assert_frame_equal(coef(summary(large)), summary(large).coefficients)


def test_a_fit_as_a_scope(d):
    small, large = lm("y ~ x", d), lm("y ~ x * g + z", d)
    assert repr(add1(small, large)) == repr(add1(small, "~ x * g + z"))
    assert step(small, large, trace=False).call == step(small, "~ x * g + z", trace=False).call
    assert step(large, {"lower": small}, k=999, trace=False).formula == "y ~ x"


def test_criteria_of_several_fits(d):
    line, plane = lm("y ~ x", d), lm("y ~ x + z", d, weights="w")
    assert aic(line, plane).to_dict("index") == {
        "line": {"df": 3, "AIC": aic(line)},
        "plane": {"df": 4, "AIC": aic(plane)},
    }
    assert bic(line, plane)["BIC"].tolist() == [bic(line), bic(plane)]
    for other, message in (("log(y) ~ x", "different responses"), ("y ~ m", "numbers of rows")):
        with pytest.raises(LinmodError, match=message):
            aic(line, lm(other, d))


def test_a_prefix_must_be_unambiguous(d):
    fit = lm("y ~ x", d)
    assert fit.predict(d, interval="pred").equals(fit.predict(d, interval="prediction"))
    assert fit.step(direction="back", trace=False).rank == 2
    for call in (lambda: fit.resid(type="p"), lambda: fit.step(direction="b")):
        with pytest.raises(LinmodError, match="must be one of"):
            call()


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ x:factor(g)", "y ~ relevel(factor(g), 2)"])
def test_unseen_levels_can_give_nan(d, formula):
    fit, new = lm(formula, d), d.head(3).assign(g=["low", "other", None])
    with pytest.raises(LinmodError, match='unseen="nan"'):
        fit.predict(new)
    for options in ({}, {"interval": "prediction"}):
        found = pd.DataFrame(fit.predict(new, unseen="nan", **options))
        np.testing.assert_array_equal(found[:1], pd.DataFrame(fit.predict(new[:1], **options)))
        assert found[1:].isna().all(axis=None)


def test_attributes_of_the_design(d):
    fit = lm("y ~ g + o + l + C(factor(h), base = 2)", d, contrasts={"g": "contr.sum"})
    assert list(fit.xlevels.items())[:2] == [("g", ["high", "low", "Mid"]), ("o", [*"SML"])]
    assert "l" not in fit.xlevels
    *named, matrix = fit.contrasts.values()
    assert named == ["contr.sum", "contr.poly", "contr.treatment"]
    assert matrix.to_numpy().tolist() == [[1], [0]]
    pd.testing.assert_frame_equal(fit.model, fit.model_frame())


@pytest.mark.parametrize(
    "name", ["rsquared", "r_squared", "params", "bse", "pvalues", "fittedvalues", "conf_int", "llf"]
)
def test_a_wrong_attribute_names_one_that_works(d, name):
    fit = lm("y ~ x", d)
    with pytest.raises(AttributeError, match="Use ") as caught:
        getattr(fit, name)
    advice = str(caught.value).split("Use ")[1].removesuffix(".")
    assert (
        eval(f"fit{advice}" if advice[0] == "." else advice, vars(linmod) | {"fit": fit})
        is not None
    )


def test_a_summary_hints_too_and_refuses_what_it_cannot_use(d):
    with pytest.raises(AttributeError, match=r"Use \.r_squared"):
        _ = summary(lm("y ~ x", d)).rsquared
    for fit, option in ((lm("y ~ x", d), "dispersion"), (glm("y ~ x", d), "level")):
        with pytest.raises(LinmodError, match=f"takes no {option}"):
            summary(fit, **{option: 0.9})


def test_perfect_fits_have_a_test_of_nan(d):
    flat = d.assign(y=0.0)
    assert repr(anova(lm("y ~ 1", flat), lm("y ~ x", flat))).split()[-2:] == ["NaN", "NaN"]


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("linmod.AIC", "Use linmod.aic"),
        ("linmod.logLik", "Use linmod.log_lik"),
        ("linmod.TukeyHSD", "Use linmod.tukey_hsd"),
        ("linmod.vcovHC", 'type="HC3"'),
        ("linmod.lmer", "statsmodels"),
        ("linmod.sumary", "Did you mean 'summary'"),
        ("fit['fitted.values']", "is fit.fitted_values"),
        ("fit.y", "model_frame"),
        ("linmod.summary(d)", "describe"),
        ("linmod.pairs(d)", "scatter_matrix"),
        ("linmod.anova([fit, fit])", r"\*fits"),
        ("linmod.cross_validate(fit, 10)", "folds=10"),
        ("fit.cross_validate().delta", r"Use \.mse"),
        ("linmod.regsubsets(fit).adjr2", r'Use \["adjr2"\]'),
        ("linmod.coef(linmod.regsubsets(fit))", r"\.best\(3\)"),
    ],
)
def test_a_habit_from_r_is_told_what_to_type(d, typed, advice):
    with pytest.raises((AttributeError, LinmodError), match=advice):
        eval(typed, {"linmod": linmod, "d": d, "fit": lm("y ~ x + z", d)})


def test_takes_rs_names_for_na_action_and_the_summary_of_subsets(d):
    d.loc[d.index[0], "x"] = np.nan
    fit = lm("y ~ x + z", d, na_action="na.exclude")
    assert len(fit.residuals) == len(d) and "na.action = na.exclude" in " ".join(fit.call.split())
    found = linmod.regsubsets(fit)
    assert summary(found)["bic"].equals(found["bic"])
