"""Each verb is right on a fit with absorbed effects, or refuses it by name."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from absorbed.panels import panel, with_dummies
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import linmod
from linmod import LinmodError, anova, augment, feols, lm, predict, summary, update

D = panel().assign(o=lambda d: d["o"].mask(d.index < 3))
SLOPES = ["x", "gq", "gr"]
# What a verb needs besides the fit.
ARGUMENTS = {
    "add1": ["~ . + z"],
    "delta_method": ["x / gq"],
    "emmeans": ["~ g"],
    "emtrends": ["~ g", "x"],
    "linear_hypothesis": ["x = gq"],
    "sse": [[1, 2, 3]],
}
# What must be as it is with a column for every level.
AS_WITH_DUMMIES = {
    **dict.fromkeys(["aic", "bic", "deviance", "df_residual", "extract_aic"], np.array),
    **dict.fromkeys(["fitted", "log_lik", "nobs", "predict", "resid", "residuals"], np.array),
    **dict.fromkeys(["coef", "coefficients", "confint"], lambda x: x.loc[SLOPES]),
    "augment": lambda x: x[[".fitted", ".resid"]],
    "Anova": lambda x: x.table.loc[["x", "g"]].filter(regex="Df|F"),
    "delta_method": lambda x: getattr(x, "table", x),
    "coeftest": lambda x: x.table.loc[SLOPES],
    "glance": lambda x: x[["r.squared", "adj.r.squared", "sigma", "AIC", "df.residual", "nobs"]],
    "linear_hypothesis": lambda x: x.table,
    "model_frame": lambda x: x[["y", "x"]],
    "model_matrix": lambda x: x[SLOPES],
    "sigma": np.array,
    "summary": lambda x: x.coefficients.loc[SLOPES],
    "tidy": lambda x: x.set_index("term").loc[SLOPES],
    "update": lambda x: x.coefficients[SLOPES],
    "vcov": lambda x: x.loc[SLOPES, SLOPES],
}


def takes_a_fit(thing):
    parameters = inspect.signature(thing).parameters.values() if inspect.isfunction(thing) else ()
    return any("Fit" in str(first.annotation) for first in list(parameters)[:1])


VERBS = {name for name in linmod.__all__ if takes_a_fit(getattr(linmod, name))}
VERBS |= {"tidy", "plot"}


@pytest.fixture(scope="module")
def fit():
    return feols("y ~ x + g | a + b", D, weights="w")


@pytest.fixture(scope="module")
def full():
    return with_dummies("x + g", ["a", "b"], D, weights="w")


@pytest.mark.parametrize("name", sorted(VERBS - {"fixef", "modelsummary", "save_model"}))
def test_every_verb(name, fit, full):
    verb, arguments = getattr(linmod, name), ARGUMENTS.get(name, [])
    if shown := AS_WITH_DUMMIES.get(name):
        assert_allclose(shown(verb(fit, *arguments)), shown(verb(full, *arguments)), rtol=1e-8)
    else:
        with pytest.raises(LinmodError, match=rf"^{name}\b.* is not available .* feols"):
            verb(fit, *arguments)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("predict", {"se_fit": True}, "predict with a standard error"),
        ("predict", {"newdata": D, "interval": "prediction"}, "predict with a standard error"),
        ("predict", {"type": "terms"}, "terms"),
        ("augment", {"interval": "confidence"}, "augment with a standard error"),
        ("residuals", {"type": "partial"}, "partial"),
        ("Anova", {"type": 3, "cluster": "a"}, "type 2"),
        ("vcov", {"type": "HC2"}, "HC2"),
        ("summary", {"vcov": "HC3"}, "HC3"),
        ("confint", {"vcov": "HC4"}, "HC4"),
        ("tidy", {"vcov": "CR2", "cluster": "a"}, "CR2"),
    ],
)
def test_options_that_need_the_effects_columns(fit, name, options, message):
    with pytest.raises(LinmodError, match=message):
        getattr(linmod, name)(fit, **options)


@pytest.mark.parametrize(
    "options", [{"type": "HC0"}, {"type": "HC1"}, {"cluster": "c"}, {"type": "HAC", "lag": 2}]
)
def test_sandwiches_are_those_of_the_full_model(fit, full, options):
    wanted = linmod.vcov(full, **options).loc[SLOPES, SLOPES]
    assert_allclose(linmod.vcov(fit, **options), wanted, rtol=1e-8)


def test_other_kinds_have_no_fixef(fit, full):
    with pytest.raises(LinmodError, match="fixef is for a fit from feols"):
        linmod.fixef(full)
    with pytest.raises(LinmodError, match="fixef"):
        _ = fit.effects


def test_anova_tests_slopes_or_effects(fit, full):
    small = update(fit, ". ~ . - g | . - b")
    wanted = anova(with_dummies("x", ["a"], D, weights="w"), full)
    assert_allclose(anova(small, fit).table, wanted.table)
    assert "Model 1: y ~ x | a\n" in repr(anova(small, fit))


@pytest.mark.parametrize(
    ("change", "formula"),
    [
        (". ~ . + z", "y ~ x + g + z | a + b"),
        (". ~ . | . + c^g", "y ~ x + g | a + b + c^g"),
        ("log(.) ~ x | c", "log(y) ~ x | c"),
        (". ~ 1", "y ~ 1 | a + b"),
    ],
)
def test_update(fit, change, formula):
    assert repr(summary(update(fit, change))) == repr(summary(feols(formula, D, weights="w")))


def test_update_with_other_rows_brings_singletons_back():
    d = panel(rows=90)
    fit = feols("y ~ x | a + b", d)
    assert fit.singletons
    assert linmod.nobs(update(fit, ". ~ . | b")) == 90
    assert repr(update(fit, data=D)) == repr(feols("y ~ x | a + b", D))
    reweighted = update(fit, weights=fit.fitted_values)
    assert reweighted.residuals.index.equals(fit.residuals.index)


def test_excluded_rows_come_back():
    d = panel(rows=90).assign(w=lambda d: d["w"].where(d.index != 5, 0))
    d.loc[2, "x"] = np.nan
    fit = feols("y ~ x | a", d, weights="w", na_action="exclude")
    rows = augment(fit, d)
    assert rows.index.equals(d.index)
    assert rows[".resid"].isna().sum() == 2 + fit.singletons
    assert "(1 observation deleted due to missingness)" in repr(summary(fit))


def test_augment_new_rows(fit):
    assert_frame_equal(augment(fit, newdata=D), augment(fit, D))


def test_it_pickles_and_needs_no_rows_to_summarise_or_predict(fit):
    again = pickle.loads(pickle.dumps(fit))
    assert repr(summary(again, cluster="a")) == repr(summary(fit, cluster="a"))
    object.__setattr__(again._model, "rows", None)
    assert repr(summary(again)) == repr(summary(fit))
    assert predict(again, D).equals(predict(fit, D))


def test_an_explained_regressor_is_aliased_by_name():
    report = summary(feols("y ~ of_a + x | a", D))
    assert report.aliased.to_dict() == {"of_a": True, "x": False}
    assert "1 not defined because of singularities" in repr(report)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x", "use lm"),
        ("y ~ x | 0", "use lm"),
        ("y ~ x | a | z", "one bar"),
        ("y ~ x | a * b", r"a\^b"),
        ("y ~ x | a^2", "not a factor to absorb"),
        ("y ~ x | poly(z, 2)", "several columns"),
        ("y ~ x | nope", "nope"),
        ("cbind(y, z) ~ x | a", "one response"),
        ("g ~ x | a", "not numeric"),
        ("~ x | a", "needs a response"),
    ],
)
def test_formulas_that_are_refused(formula, message):
    with pytest.raises(LinmodError, match=message):
        feols(formula, D)


def test_the_dot_and_the_intercept():
    d = D[["y", "x", "g", "a"]]
    for formula in ("y ~ . | a", "y ~ 0 + x + g | a", "y ~ x + g | a + a"):
        pd.testing.assert_series_equal(feols(formula, d).coef(), feols("y ~ x + g | a", d).coef())
    with pytest.raises(LinmodError, match="feols"):
        lm("y ~ x | a", d)


@pytest.mark.parametrize("options", [{"cluster": "c"}, {"vcov": "HC1"}, {"cluster": "a + b"}])
def test_a_covariance_given_with_the_fit_is_its_default(options):
    plain, fit = feols("y ~ x + of_a + z | a", D), feols("y ~ x + of_a + z | a", D, **options)
    assert next(iter(options)) in fit.call
    again = pickle.loads(pickle.dumps(fit))
    for verb in (
        linmod.tidy,
        linmod.glance,
        linmod.confint,
        lambda x, **o: x.summary(**o).coefficients,
    ):
        assert_frame_equal(verb(again), verb(plain, **options))
        assert_frame_equal(verb(again, vcov="const"), verb(plain))
    assert repr(summary(fit)).split("Obs")[1] == repr(summary(plain, **options)).split("Obs")[1]
    smaller = update(fit, ". ~ x", subset="z > -1")
    assert repr(summary(smaller)) == repr(
        summary(feols("y ~ x | a", D, subset="z > -1", **options))
    )
    with pytest.raises(LinmodError, match="to summary itself"):
        feols("y ~ x | a", D, cluster=D["c"])


def test_hypotheses_beside_regressors_that_the_effects_explain():
    d = D.assign(h=np.where(D["a"] % 3, "u", "v"))
    slopes = "of_a + x * h + I(x + of_a) + z"
    fit, full = feols(f"y ~ {slopes} | a + b", d), with_dummies(slopes, ["a", "b"], d)
    assert_allclose(*(linmod.linear_hypothesis(x, "z = x:hv").table for x in (fit, full)))
    for options in ({}, {"vcov": "HC1"}):
        found, wanted = (linmod.Anova(x, **options).table for x in (fit, full))
        assert_allclose(found["Pr(>F)"], wanted.loc[found.index, "Pr(>F)"], rtol=1e-7)
    with pytest.raises(LinmodError, match="of_a"):
        linmod.linear_hypothesis(fit, "of_a = 0")


def test_a_wald_test_needs_the_same_effects():
    small, large = feols("y ~ x | a", D), feols("y ~ x + z | a", D, cluster="a")
    wanted = linmod.tidy(large)["p.value"][1]
    assert_allclose(anova(small, large).table["Pr(>F)"].iloc[1], wanted)
    with pytest.raises(LinmodError, match="absorbed effects"):
        anova(feols("y ~ x | I(seq_along(x) %% 30)", D), large)


def test_a_table_of_models_marks_what_each_absorbs(fit):
    lines = repr(linmod.modelsummary([feols("y ~ x | a", D), fit])).splitlines()
    marks = [line.split() for line in lines if line.startswith("FE")]
    assert marks == [["FE:", "a", "X", "X"], ["FE:", "b", "X"]]
