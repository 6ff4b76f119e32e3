from unittest import mock

import numpy as np
import pandas as pd
import pytest

import linmod
from linmod import DataError, LinmodError, add1, drop1, lm, step, update
from linmod.rows.partition import Partition


@pytest.mark.parametrize(
    ("start", "scope"),
    [
        ("y ~ 1", "~ (x + z + g + o)^2"),
        ("y ~ 0 + h + g + x + z + l + i", None),
        ("y ~ x:h + x + z + g + poly(w, 2):o", None),
        ("y ~ g * h + i", {"lower": "~ h", "upper": "~ .^2 + x"}),
    ],
)
def test_step_takes_one_pass_and_gives_an_ordinary_fit(d, start, scope):
    fit = lm(start, d, weights="w", contrasts={"g": "contr.sum"} if "g" in start else None)
    with mock.patch.object(
        Partition, "triangle", autospec=True, side_effect=Partition.triangle
    ) as passes:
        best = step(fit, scope, trace=False)
    assert passes.call_count == 1
    assert best.formula != fit.formula
    pd.testing.assert_frame_equal(best.tidy(), update(best).tidy())
    pd.testing.assert_frame_equal(best.augment(), update(best).augment())


def test_anova_and_drop1_take_no_pass(d):
    fit = lm("y ~ x * g + z", d)
    with mock.patch.object(Partition, "block", side_effect=AssertionError):
        assert fit.anova().table["Sum Sq"]["x:g"] == pytest.approx(
            drop1(fit).table["Sum of Sq"]["x:g"]
        )


def test_a_term_that_would_change_the_rows_is_named_before_anything_prints(d, capsys):
    with pytest.raises(DataError, match=r"Adding 'm'.*48 rows without it, and 45"):
        step(lm("y ~ x", d), "~ x + z + m")
    with pytest.raises(DataError, match="Adding 'm'"):
        add1(lm("y ~ x", d), ["z", "m"])
    with pytest.raises(DataError, match="Dropping 'm'"):
        step(lm("y ~ x + m", d))
    assert not capsys.readouterr().out


def test_scopes(d):
    fit = lm("y ~ x * g", d)
    assert list(drop1(fit).table.index) == ["<none>", "x:g"]
    assert list(drop1(fit, "~ .").table.index) == ["<none>", "x", "g", "x:g"]
    assert list(add1(fit, "~ . * z").table.index) == ["<none>", "z"]
    assert step(fit, {"lower": "~ ."}, trace=False).rank == fit.rank
    with pytest.raises(LinmodError, match="z is not a term"):
        drop1(fit, ["z"])
    with pytest.raises(LinmodError, match="upper scope lacks"):
        step(fit, "~ z")


def test_update_changes_and_removes_arguments(d):
    fit = lm("y ~ poly(x, 2)", d, weights="w", subset="z > 0")
    assert (
        update(fit, weights=None).call == "lm(formula = y ~ poly(x, 2), data = d, subset = z > 0)"
    )
    half = d.head(30)
    want = lm("y ~ poly(x, 2)", half, weights="w", subset="z > 0")
    assert repr(update(fit, data=half)) == repr(want)


def test_update_sees_new_columns_and_the_values_it_mentions(d):
    k = 1
    fit = lm("y ~ poly(x, k)", d)
    k, d["added"] = 3, np.cos(d["x"])  # noqa: F841
    assert update(fit, "~ . + added").rank == 3
    assert update(fit, "~ poly(x, k)").rank == 4


def test_new_columns_come_only_from_the_same_rows(d):
    fit = lm("y ~ x", d)
    d = d.sort_values("x", ignore_index=True).assign(added=np.arange(48))
    with pytest.raises(LinmodError, match="'added' is not a column"):
        update(fit, "~ . + added")


def test_an_array_does_not_follow_the_fit_to_other_rows(d):
    fit = lm("y ~ x", d, weights=d["w"].to_numpy())
    with pytest.raises(DataError, match="array for the old rows"):
        update(fit, data=d.sort_values("x"))


def test_a_new_term_cannot_change_a_constant_of_the_fit(d):
    fit = lm("y ~ I(x^p)", d, env={"p": 2})
    with pytest.raises(DataError, match="p has changed"):
        add1(fit, "~ . + I(w^p)", env={"p": 3})


def test_one_of_several_transformed_responses_refits_as_itself(d):
    one = lm("log(cbind(w, x)) ~ z", d)["x"]
    np.testing.assert_allclose(update(one).coefficients, lm("log(x) ~ z", d).coefficients)


@pytest.mark.parametrize("fitter", [lm, linmod.glm])
def test_an_addition_that_recodes_a_term_is_compared_with_the_fit_itself(d, fitter):
    fit = fitter("y ~ g:x", d)
    table = add1(fit, "~ . + x + z").table
    wanted = [fit.deviance(), fit.deviance(), fit.update("~ . + z").deviance()]
    np.testing.assert_allclose(table["RSS" if fitter is lm else "Deviance"], wanted)
    assert table["Df"].tolist()[1:] == [0, 1]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.filterwarnings("ignore:.*essentially perfect")
def test_a_large_mean_does_not_spoil_a_nearly_collinear_term(seed):
    rng, level = np.random.default_rng(seed), np.arange(18) % 3
    z, y = 0.6 * level + rng.normal(0, 3e-7, 18), rng.normal(1e8, 1, 18)
    data = {"g": level.astype(str), "z": z, "y": y}
    fit = lm("y ~ g + z", data)
    explained = lm("y ~ z", data).deviance() - fit.deviance()
    assert fit.drop1().table.loc["g", "Sum of Sq"] == pytest.approx(explained, rel=1e-5)
    assert fit.anova(type=2).table.loc["g", "Sum Sq"] == pytest.approx(explained, rel=1e-5)


@pytest.mark.parametrize("fitter", [lm, linmod.glm])
@pytest.mark.parametrize(
    ("start", "terms"),
    [("y ~ 0", ["g", "h"]), ("y ~ 0 + x", ["g", "h"]), ("y ~ 1", ["x", "x:g", "g:h"])],
)
def test_each_row_of_add1_is_the_fit_with_that_term_alone(fitter, start, terms):
    rng = np.random.default_rng(5)
    data = {"y": rng.normal(9, 1, 60), "x": rng.normal(size=60)}
    data |= {"g": rng.choice(list("abc"), 60), "h": rng.choice(list("uvwz"), 60)}
    fit = fitter(start, data)
    table = add1(fit, terms).table
    deviances = table["RSS" if fitter is lm else "Deviance"]
    for term in terms:
        larger = fitter(f"{start} + {term}", data)
        assert table["Df"][term] == fit.df_residual - larger.df_residual
        assert deviances[term] == pytest.approx(linmod.deviance(larger), rel=1e-10)


def test_dropping_nearly_collinear_columns_keeps_the_digits_of_what_is_left():
    rng = np.random.default_rng(6)
    g = rng.integers(3, size=80)
    data = {"g": g, "x": g + 1e-6 * rng.normal(size=80), "y": g**2 + rng.normal(size=80)}
    table = drop1(lm("y ~ factor(g) + x", data)).table
    gain = linmod.deviance(lm("y ~ x", data)) - table["RSS"].iloc[0]
    assert table["Sum of Sq"].iloc[1] == pytest.approx(gain, rel=2e-11)


def test_two_spellings_of_one_model_differ_by_exactly_nothing():
    data = linmod.datasets.load("mtcars")
    for fitter, column in [(lm, "Sum of Sq"), (linmod.glm, "Deviance")]:
        fits = fitter("mpg ~ wt + hp", data), fitter("mpg ~ I(wt + hp) + I(hp / 3)", data)
        assert linmod.anova(*fits).table[column].iloc[1] == 0


def test_add1_aliases_nearly_collinear_columns_as_the_larger_fit_would():
    rng = np.random.default_rng(7)
    data = {"x": 1e4 + rng.normal(size=30), "g": rng.choice(list("ab"), 30)}
    data["y"] = (data["x"] - 1e4) ** 2 + rng.normal(size=30)
    for start in ["y ~ g:x", "y ~ g:I(x^2)", "y ~ g * x", "y ~ g:log(x)"]:
        fit = lm(start, data)
        for term in ["I(x^3)", "sqrt(x)", "I(1/x)"]:
            row, larger = add1(fit, [term]).table.iloc[1], lm(f"{start} + {term}", data)
            assert row["Df"] == fit.df_residual - larger.df_residual
            assert row["RSS"] == pytest.approx(linmod.deviance(larger), rel=1e-6)


def test_the_first_row_of_add1_is_the_fit_where_a_new_term_would_alias_other_columns():
    rng = np.random.default_rng(8)
    x, g = rng.uniform(1, 5, 30), rng.choice(list("ab"), 30)
    data = {"x": x, "g": g, "rounded": x * (1 + 2e-8 * rng.normal(size=30))}
    fit = lm("y ~ 0 + g:x + rounded", data | {"y": 9 * x + rng.normal(size=30)})
    assert add1(fit, "~ . + g + x").table["RSS"].iloc[0] == pytest.approx(fit.deviance(), rel=1e-12)


def test_a_list_of_terms_keeps_its_order():
    data, terms = linmod.datasets.load("mtcars"), ["wt:hp", "qsec", "drat"]
    added = add1(lm("mpg ~ wt + hp", data), terms).table
    dropped = drop1(lm("mpg ~ wt * hp + qsec", data), ["wt:hp", "qsec", "wt"]).table
    assert list(added.index[1:]) == terms
    # From R 4.5.
    assert list(added["Sum of Sq"][1:]) == pytest.approx([65.286, 8.988, 11.366], abs=1e-3)
    assert list(dropped["Sum of Sq"][1:]) == pytest.approx([65.018, 8.720, 202.247], abs=1e-3)
