import numpy as np
import pandas as pd
import pytest

import linmod
from linmod import LinmodError, anova, confint, datasets, influence_measures, lm, vcov

FORMULA = "cbind(mpg, hp) ~ wt + factor(cyl)"


@pytest.fixture
def cars():
    return datasets.load("mtcars")


@pytest.mark.parametrize("test", ["Pillai", "Wilks", "Hotelling-Lawley", "Roy"])
def test_a_change_of_the_responses_coordinates_changes_no_test(cars, test):
    fits = lm(FORMULA, cars), lm("cbind(mpg + hp, 1e6 + mpg / 1e3) ~ wt + factor(cyl)", cars)
    pd.testing.assert_frame_equal(*(anova(x, test=test).table[1:] for x in fits), rtol=1e-5)


def test_weights_count_as_repeated_rows(cars):
    weighted = anova(lm(FORMULA, cars, weights="carb - 1"))
    repeated = anova(lm(FORMULA, cars.loc[cars.index.repeat(cars.carb - 1)]))
    np.testing.assert_allclose(weighted["Pillai"], repeated["Pillai"])
    assert weighted["Df"].iloc[-1] == (cars.carb > 1).sum() - 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: anova(lm("mpg ~ wt", d), test="Wilks"), "several responses"),
        (lambda d: anova(lm(FORMULA, d), test="F"), "pick one response"),
        (lambda d: anova(lm(FORMULA, d), lm("mpg ~ wt", d)), "several responses"),
        (lambda d: anova(lm(FORMULA, d), lm("cbind(mpg, qsec) ~ wt", d)), "different responses"),
        (lambda d: anova(lm(FORMULA, d), lm("cbind(mpg, hp) ~ wt", d[1:])), "numbers of rows"),
        (lambda d: anova(lm("cbind(mpg, hp, sum = mpg + hp) ~ wt", d)), "residuals of sum"),
        (lambda d: anova(lm("cbind(mpg, hp, qsec) ~ wt", d[:4])), "the fit has 2"),
    ],
)
def test_refusals(cars, call, message):
    with pytest.raises(LinmodError, match=message):
        call(cars)


def test_fits_that_are_not_nested_get_no_test(cars):
    table = anova(lm("cbind(mpg, hp) ~ wt", cars), lm("cbind(mpg, hp) ~ am + vs", cars))
    assert table["Pr(>F)"].isna().all()


@pytest.mark.parametrize("verb", [linmod.dfbeta, linmod.dfbetas, linmod.rstudent, linmod.dffits])
def test_each_response_has_its_own_influence(cars, verb):
    cars = cars.assign(wt=cars.wt.mask(cars.hp > 300)).set_axis(np.arange(32) // 2)
    fit = lm(FORMULA + " + I(2 * wt)", cars, weights="carb - 1", na_action="exclude")
    expected = pd.concat([verb(fit["mpg"]), verb(fit["hp"])], axis=1)
    np.testing.assert_allclose(verb(fit), expected)
    assert verb(fit).index.equals(expected.index)
    assert verb(fit).columns[-1] in ("hp", "hp:factor(cyl)8")


def test_influence_measures_share_the_leverage(cars):
    fit = lm(FORMULA, cars)
    both, one = influence_measures(fit), influence_measures(fit["hp"])
    np.testing.assert_allclose(both.table.iloc[:, -8:], one.table)
    assert both.table.columns[[0, -2, -1]].tolist() == ["mpg:dfb.1_", "hp:cook.d", "hat"]
    assert set(one.summary().table.index) < set(both.summary().table.index)


def test_aliased_coefficients_and_a_choice_of_them(cars):
    fit = lm("cbind(mpg, hp) ~ wt + I(2 * wt)", cars)
    np.testing.assert_allclose(vcov(fit).iloc[3:, 3:], vcov(fit["hp"]))
    np.testing.assert_allclose(confint(fit, "hp:wt", level=0.9), confint(fit["hp"], 1, level=0.9))


@pytest.mark.parametrize("fitter", [lm, linmod.aov])
def test_a_saved_fit_keeps_its_class_and_its_joint_tests(cars, tmp_path, fitter):
    linmod.save_model(fit := fitter(FORMULA, cars), tmp_path / "fit.json")
    loaded = linmod.load_model(tmp_path / "fit.json")
    for verb in (linmod.summary, anova, vcov):
        assert repr(verb(loaded)) == repr(verb(fit))
